import { join } from "node:path";
import type { ByteSink } from "../base/bytes.ts";
import { COUNTER, type CounterList, Counters } from "../base/counters.ts";
import { sumOf } from "../base/lists.ts";
import type { Split } from "../formats/split.ts";
import { type RangeNumber, cutKeyRange } from "../shuffle/key-range.ts";
import { type MapOutput, writeMapOutput } from "../shuffle/map-output.ts";
import type { ShuffleSpec } from "../shuffle/spec.ts";
import type { Run } from "../shuffle/spill-file.ts";
import { childOf, isLocal, localPath } from "../storage/location.ts";
import type { FileRange, Location } from "../storage/storage.ts";
import { storageOf } from "../storage/stores.ts";
import type { Records } from "../wasm/records.ts";
import { type AttemptName, attemptId, partName } from "./attempt-name.ts";
import type { Program, SortedInput, TaskContext, TaskEnvironment } from "./program.ts";
import { Progress } from "./progress.ts";
import { sortedInput } from "./sorted-input.ts";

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
  /** It made files through the output's store, and not only in its side folder. */
  readonly storedFiles?: boolean;
}

/** Runs one attempt of a map or reduce task. */
export async function runTask(
  loadProgram: (context: TaskContext) => Program | Promise<Program>,
  task: Task,
  environment: TaskEnvironment,
): Promise<TaskResult> {
  const { attempt, input, shuffle, outputFolder } = task;
  const counters = new Counters();
  let storedFiles = false;
  function create(folder: Location, name: string, range?: FileRange): ByteSink {
    storedFiles = true;
    return countingSink(storageOf(folder).create(childOf(folder, name), range), counters);
  }
  using progress = new Progress(environment);
  const context: TaskContext = {
    attempt,
    counters,
    outputFolder,
    localOutputFolder: isLocal(outputFolder) ? localPath(outputFolder) : undefined,
    advance: (bytes) => progress.advance(bytes),
    openSplit: ({ file, start, length }) => storageOf(file).open(file, start, start + length),
    createFile: (name) => create(outputFolder, name),
    createPart: (extension = "") => create(outputFolder, partName(attempt) + extension),
    // Last: after a leading spread V8 gives each context a new shape, which discards optimised code.
    ...environment,
  };
  const program = await loadProgram(context);
  const file = join(environment.scratchFolder, attemptId(attempt));
  const { kernel } = environment;
  const merged = (runs: readonly Run[]): Promise<SortedInput> =>
    sortedInput(runs, {
      spec: shuffle!,
      filePrefix: file,
      context,
      progress,
      countsGroups: !program.countsGroups,
    });

  let mapOutput: MapOutput | undefined;
  if (input.stage === "reduce" && input.range) {
    const { folder, bytesPerRecord } = input.range;
    const { runs, before } = cutKeyRange(kernel, input.runs, input.range);
    const offset = before.plainBytes + before.records * bytesPerRecord;
    const bytes = sumOf(runs, (run) => run.bytes);
    const createPart = (): ByteSink => create(folder, partName(attempt), { offset, bytes });
    await program.reduce(await merged(runs), { ...context, createPart });
  } else if (input.stage === "reduce") {
    await program.reduce(input.runs.length > 0 ? await merged(input.runs) : undefined, context);
  } else if (shuffle) {
    const combine =
      program.combine && ((sorted: Iterable<Records>) => program.combine!(sorted, input.split, context));
    const options = { kernel, spec: shuffle, file, counters, combine };
    mapOutput = await writeMapOutput(program.map(input.split, context), options);
  } else {
    await program.mapToOutput(input.split, context);
  }
  await program.finish?.();
  return { counters: counters.list(), mapOutput, storedFiles };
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
