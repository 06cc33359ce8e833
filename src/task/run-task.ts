import { join } from "node:path";
import type { ByteSink } from "../base/bytes.ts";
import { COUNTER, type CounterList, Counters } from "../base/counters.ts";
import type { Split } from "../formats/split.ts";
import { type RangeNumber, cutKeyRange } from "../shuffle/key-range.ts";
import { type MapOutput, writeMapOutput } from "../shuffle/map-output.ts";
import { MERGE_MEMORY_BYTES, mergeAll } from "../shuffle/merge-passes.ts";
import type { ShuffleSpec } from "../shuffle/spec.ts";
import type { Run } from "../shuffle/spill-file.ts";
import { childOf } from "../storage/location.ts";
import type { FileRange, Location } from "../storage/storage.ts";
import { storageOf } from "../storage/stores.ts";
import type { RecordStream, Records } from "../wasm/records.ts";
import { type AttemptName, attemptId, partName } from "./attempt-name.ts";
import type { Program, TaskContext, TaskEnvironment } from "./program.ts";
import { progressReporter } from "./progress.ts";

/** One of several key ranges of a partition, all written into one part file. */
export interface OutputRange extends RangeNumber {
  readonly folder: Location;
  /** What the output adds to each record's key and value, which makes its offsets predictable. */
  readonly bytesPerRecord: number;
}

export type TaskInput =
  | { readonly stage: "map"; readonly split: Split }
  | { readonly stage: "reduce"; readonly runs: readonly Run[]; readonly range?: OutputRange };

export interface Task {
  readonly attempt: AttemptName;
  readonly input: TaskInput;
  /** Absent for a job with no reducers. */
  readonly shuffle?: ShuffleSpec;
  readonly outputFolder: Location;
}

export interface TaskResult {
  readonly counters: CounterList;
  readonly mapOutput?: MapOutput;
}

/** Runs one attempt of a map or reduce task. */
export async function runTask(
  program: Program,
  task: Task,
  environment: TaskEnvironment,
): Promise<TaskResult> {
  const { attempt, input, shuffle, outputFolder } = task;
  const counters = new Counters();
  const createPart = (folder: Location, extension = "", range?: FileRange): ByteSink =>
    countingSink(storageOf(folder).create(childOf(folder, partName(attempt) + extension), range), counters);
  const context: TaskContext = {
    ...environment,
    attempt,
    counters,
    outputFolder,
    advance: progressReporter(environment),
    createPart: (extension) => createPart(outputFolder, extension),
  };
  const file = join(environment.scratchFolder, attemptId(attempt));
  const { kernel } = environment;

  let mapOutput: MapOutput | undefined;
  if (input.stage === "reduce" && input.range) {
    const { folder, bytesPerRecord } = input.range;
    const { runs, before } = cutKeyRange(kernel, input.runs, input.range);
    const offset = before.plainBytes + before.records * bytesPerRecord;
    const bytes = runs.reduce((sum, run) => sum + run.bytes, 0);
    const rangeContext: TaskContext = {
      ...context,
      createPart: (extension) => createPart(folder, extension, { offset, bytes }),
    };
    await program.reduce(reduceInput(runs, shuffle!, file, context), rangeContext);
  } else if (input.stage === "reduce") {
    await program.reduce(
      input.runs.length > 0 ? reduceInput(input.runs, shuffle!, file, context) : undefined,
      context,
    );
  } else if (shuffle) {
    const combine =
      program.combine && ((sorted: RecordStream) => program.combine!(sorted, input.split, context));
    mapOutput = await writeMapOutput(program.map(input.split, context), {
      kernel,
      spec: shuffle,
      file,
      counters,
      combine,
    });
  } else {
    await program.mapToOutput(input.split, context);
  }
  return { counters: counters.list(), mapOutput };
}

async function* reduceInput(
  runs: readonly Run[],
  spec: ShuffleSpec,
  filePrefix: string,
  context: TaskContext,
): AsyncGenerator<Records> {
  const { kernel, counters } = context;
  const pause = (): Promise<void> => context.advance(0);
  const options = {
    kernel,
    counters,
    filePrefix,
    pause,
    mergeFactor: spec.mergeFactor,
    memoryBytes: MERGE_MEMORY_BYTES,
  };
  let [count, groups, bytes, descents] = [0, 0, 0, 0];
  for await (const records of mergeAll(runs, options)) {
    count += records.count;
    groups += records.groups;
    descents += records.descents;
    bytes += records.end - records.start;
    yield records;
    await context.advance(records.end - records.start);
  }
  counters.add(COUNTER.reduceInputRecords, count);
  counters.add(COUNTER.reduceInputGroups, groups);
  counters.add(COUNTER.shuffleBytes, bytes);
  if (descents > 0) {
    const text =
      "The combiner wrote keys out of order, so the reducer may see one key as several groups, as on Hadoop. " +
      "A combiner must keep its keys and their order.";
    await context.report({ kind: "warning", text });
  }
}

function countingSink(sink: ByteSink, counters: Counters): ByteSink {
  return {
    ...sink,
    write(bytes) {
      counters.add(COUNTER.bytesWritten, bytes.length);
      return sink.write(bytes);
    },
  };
}
