import { join } from "node:path";
import { expect } from "vitest";
import { Counters } from "../../src/base/counters.ts";
import { cutKeyRange } from "../../src/shuffle/key-range.ts";
import { ShuffleIndex, writeMapOutput } from "../../src/shuffle/map-output.ts";
import { mergeRuns } from "../../src/shuffle/merge.ts";
import type { ShuffleSpec } from "../../src/shuffle/spec.ts";
import type { Run } from "../../src/shuffle/spill-file.ts";
import { Kernel } from "../../src/wasm/kernel.ts";
import { type Pair, byKey, toPairs, toRecords } from "../support/records.ts";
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
      collapsesRepeats: true,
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

/** The place of the first difference, since a diff of megabytes takes minutes. */
export function firstDifference(actual: readonly Pair[], expected: readonly Pair[]) {
  const at = expected.findIndex(
    ({ key, value }, at) => actual[at]?.key !== key || actual[at].value !== value,
  );
  return at < 0 && actual.length > expected.length ? expected.length : at;
}

/** Reads the runs as that many key ranges, and checks the borders between them. */
export async function readRanges(
  rig: ReturnType<typeof shuffleRig>,
  runs: Parameters<typeof rig.merge>[0],
  of: number,
) {
  const all: Pair[] = [];
  for (let index = 0; index < of; index++) {
    const range = cutKeyRange(rig.kernel, runs, { index, of });
    expect(range.before).toEqual({
      records: all.length,
      plainBytes: all.reduce((sum, { key, value }) => sum + key.length + value.length, 0),
    });
    const own = await rig.merge(range.runs.filter((run) => run.bytes > 0));
    if (own[0] && all.length > 0) expect(byKey(all.at(-1)!, own[0])).toBe(-1);
    for (const pair of own) all.push(pair);
  }
  return all;
}
