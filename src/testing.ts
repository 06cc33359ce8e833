export {
  type JobOutcome,
  type MapOutcome,
  type TestOptions,
  runJob,
  runMap,
  runReduce,
} from "./library/in-process.ts";
