import { rmSync } from "node:fs";
import { COUNTER, type Counters } from "../base/counters.ts";
import { MIB } from "../base/units.ts";
import type { Kernel } from "../wasm/kernel.ts";
import { type MergedRecords, mergeRuns, windowBytes } from "./merge.ts";
import { type Run, SpillWriter } from "./spill-file.ts";

/** Enough for the smallest windows of the widest merge. */
export const MERGE_MEMORY_BYTES = 32 * MIB;

export interface MergeOptions {
  readonly kernel: Kernel;
  readonly mergeFactor: number;
  readonly memoryBytes: number;
  /** Intermediate files get this path and a number. */
  readonly filePrefix: string;
  readonly counters: Counters;
  /** Called after each batch of an early pass, which the consumer does not see. */
  readonly pause: () => Promise<void>;
}

/** Merges any number of runs. If they are too many for one pass, neighbours are merged first. */
export async function mergeAll(
  inputs: readonly Run[],
  options: MergeOptions,
): Promise<Iterable<MergedRecords>> {
  const { kernel, memoryBytes, counters } = options;
  const written = new Set<string>();
  const remove = (runs: readonly Run[]): void => {
    for (const { file } of runs) if (written.has(file)) rmSync(file, { force: true });
  };
  async function* pausing(group: readonly Run[]): AsyncGenerator<MergedRecords> {
    for (const records of mergeRuns(kernel, group, memoryBytes)) {
      yield records;
      await options.pause();
    }
  }

  const runs = inputs.filter((run) => run.bytes > 0);
  for (let at = 0; widestGroup(runs, 0, options) < runs.length; at++) {
    if (at >= runs.length - 1) at = 0;
    // No more than brings the count down to one pass, so that little is written twice.
    const surplus = runs.length - options.mergeFactor;
    const group = runs.slice(
      at,
      at + Math.min(widestGroup(runs, at, options), surplus > 0 ? surplus + 1 : Infinity),
    );
    const file = `${options.filePrefix}.${written.size}`;
    written.add(file);
    using writer = new SpillWriter(kernel, file);
    runs.splice(at, group.length, await writer.writeRun(pausing(group)));
    counters.add(COUNTER.spilledRecords, writer.records);
    remove(group);
  }
  return (function* lastPass() {
    yield* mergeRuns(kernel, runs, memoryBytes);
    remove(runs);
  })();
}

/** How many runs from `first` on one pass can take: always two, if there are two. */
function widestGroup(
  runs: readonly Run[],
  first: number,
  { mergeFactor, memoryBytes }: MergeOptions,
): number {
  let count = 0;
  for (let bytes = 0; first + count < runs.length && count < mergeFactor; count++) {
    bytes += windowBytes(runs[first + count]!);
    if (bytes > memoryBytes && count >= 2) break;
  }
  return count;
}
