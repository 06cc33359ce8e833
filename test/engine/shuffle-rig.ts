import { join } from "node:path";
import { Counters } from "../../src/base/counters.ts";
import { ShuffleIndex, writeMapOutput } from "../../src/shuffle/map-output.ts";
import { mergeRuns } from "../../src/shuffle/merge.ts";
import type { ShuffleSpec } from "../../src/shuffle/spec.ts";
import type { Run } from "../../src/shuffle/spill-file.ts";
import { Kernel } from "../../src/wasm/kernel.ts";
import { type Pair, toPairs, toRecords } from "../support/records.ts";
import { sandbox } from "../support/sandbox.ts";

/** Drives the shuffle without processes. The kernel is reused, so each case finds the last one's litter. */
export function shuffleRig() {
  const { folder } = sandbox();
  const kernel = new Kernel();

  /** Runs a map task for each list of pairs, and returns the runs of each partition. */
  async function spill(maps: readonly Pair[][], settings: Partial<ShuffleSpec> = {}, batchSize?: number) {
    kernel.reset();
    const spec: ShuffleSpec = {
      partitions: 1,
      partitioner: { kind: "key-bytes" },
      sortBytes: 1 << 20,
      mergeFactor: 1024,
      ...settings,
    };
    const outputs = [];
    for (const [task, pairs] of maps.entries()) {
      const options = { kernel, spec, file: join(folder, `map-${task}`), counters: new Counters() };
      outputs.push(await writeMapOutput(toRecords(kernel, pairs, batchSize), options));
    }
    const index = new ShuffleIndex(outputs, spec.partitions);
    return Array.from({ length: spec.partitions }, (_, partition) => index.runsOf(partition));
  }

  const merge = (runs: readonly Run[]) => toPairs(kernel, mergeRuns(kernel, runs, 0));

  /** What each reducer would be fed. */
  async function shuffle(pairs: Pair[], settings: Partial<ShuffleSpec>) {
    const partitions = [];
    for (const runs of await spill([pairs], settings)) partitions.push(await merge(runs));
    return partitions;
  }

  return { folder, kernel, spill, merge, shuffle };
}
