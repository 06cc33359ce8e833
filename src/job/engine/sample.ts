// A total order is cut at keys from a sample, which a small job of its own takes first.
import { sumOf } from "../../base/lists.ts";
import type { Kernel } from "../../wasm/kernel.ts";
import { type RecordStream, boundsOf } from "../../wasm/records.ts";

const KEYS_PER_TASK = 512;
/** Any bytes make a valid cut, so long keys are cut short. */
const MAX_KEY_BYTES = 512;

export interface Sample {
  /** How many records of the whole input each key stands for. */
  readonly weight: number;
  /** Groups' bytes, as Latin-1. */
  readonly keys: readonly string[];
}

/** Keeps a fair, repeatable choice of the records' groups. The weight is that within the records read. */
export async function sampleGroups(kernel: Kernel, input: RecordStream): Promise<Sample> {
  const keys: string[] = [];
  let [seen, random] = [0, 1];
  for await (const { start, end } of input) {
    for (let record = start; record < end; seen++) {
      const bounds = boundsOf(kernel.bytes, record);
      random = (random * 48_271) % 2_147_483_647;
      const slot = seen < KEYS_PER_TASK ? seen : random % (seen + 1);
      if (slot < KEYS_PER_TASK)
        keys[slot] = kernel.bytes.toString(
          "latin1",
          bounds.key,
          Math.min(bounds.visibleKey, bounds.key + MAX_KEY_BYTES),
        );
      record = bounds.end;
    }
  }
  return { weight: seen / (keys.length || 1), keys };
}

/** The keys, in base64, that divide the samples' weight evenly. */
export function chooseCuts(samples: readonly Sample[], partitions: number): string[] {
  const weighted = samples.flatMap(({ weight, keys }) => keys.map((key) => ({ key, weight })));
  weighted.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
  const share = sumOf(weighted, ({ weight }) => weight) / partitions;
  const cuts: string[] = [];
  let passed = 0;
  for (const { key, weight } of weighted) {
    while (cuts.length < partitions - 1 && passed >= share * (cuts.length + 1))
      cuts.push(Buffer.from(key, "latin1").toString("base64"));
    passed += weight;
  }
  return cuts;
}
