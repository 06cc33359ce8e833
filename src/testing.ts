/// <reference types="node" preserve="true" />
export type { JobOutcome, TestOptions } from "./library/array-run.ts";
export { type MapOutcome, runJob, runMap, runReduce } from "./library/in-process.ts";
export { type CheckOptions, type CheckedJob, assertSound, checkJob } from "./check/assertion.ts";
export type { CheckReport, Finding } from "./check/report.ts";
