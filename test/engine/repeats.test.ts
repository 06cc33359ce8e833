import { statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { COUNTER, Counters } from "../../src/base/counters.ts";
import { ShuffleIndex, writeMapOutput } from "../../src/shuffle/map-output.ts";
import type { Records } from "../../src/wasm/records.ts";
import { type Pair, byKey, randomBelow, seeded, toRecords } from "../support/records.ts";
import { firstDifference, readRanges, shuffleRig } from "./shuffle-rig.ts";

const SPEC = {
  partitions: 1,
  partitioner: { kind: "key-bytes" },
  sortBytes: 200_000,
  mergeFactor: 1024,
  collapsesRepeats: true,
} as const;

async function spill({ kernel, folder }: ReturnType<typeof shuffleRig>, pairs: Pair[], batchSize: number) {
  kernel.reset();
  const [file, counters] = [join(folder, `map-${batchSize}`), new Counters()];
  const output = await writeMapOutput(toRecords(kernel, pairs, batchSize), {
    kernel,
    spec: SPEC,
    file,
    counters,
  });
  return { output, counters, index: new ShuffleIndex([output], 1) };
}

const total = (pairs: readonly Pair[], extra: number) =>
  pairs.reduce((sum, { key, value }) => sum + key.length + value.length + extra, 0);

/** Mostly repeats, with other values between them: some too long for a slot. Many outlast the trial. */
const repetitive = fc
  .record({
    seed: fc.nat(),
    length: fc.constantFrom(50, 3000, 32_768, 40_000),
    keys: fc.constantFrom(1, 30, 6000, 1e6),
    padding: fc.constantFrom(0, 0, 11, 50, 52),
    oddEvery: fc.constantFrom(2, 40, 5000),
  })
  .map(({ seed, length, keys, padding, oddEvery }) => {
    const below = randomBelow(seed);
    return Array.from({ length }, () => ({
      key: String(below(keys)).padEnd(padding, "\0"),
      value: below(oddEvery) > 0 ? "1" : "2".repeat([0, 1, 3, 4, 5, 70][below(6)]!),
    }));
  });

test("repeated records keep their order, their counts and their offsets, however they are batched", async () => {
  const rig = shuffleRig();
  const property = fc.asyncProperty(
    repetitive,
    fc.integer({ min: 7, max: 900 }),
    async (input, batchSize) => {
      const whole = await spill(rig, input, input.length);
      const { output, counters, index } = await spill(rig, input, batchSize);
      expect(output.digest).toBe(whole.output.digest);
      expect(firstDifference(await readRanges(rig, index.runsOf(0), 3), input.toSorted(byKey))).toBe(-1);
      expect(index.partitionBytes).toEqual([total(input, 4)]);
      const { mapOutputRecords, spilledRecords, mapOutputBytes, materializedBytes } = COUNTER;
      expect(
        [mapOutputRecords, spilledRecords, mapOutputBytes, materializedBytes].map((name) =>
          Number(counters.get(name)),
        ),
      ).toEqual([input.length, input.length, total(input, 2), total(input, 4)]);
    },
  );
  await fc.assert(property, seeded(25));
});

test("a word count spills a small part of what it maps", async () => {
  const below = randomBelow(1);
  const input = Array.from({ length: 100_000 }, () => ({ key: `word${below(500)}`, value: "1" }));
  const { output } = await spill(shuffleRig(), input, 5000);
  expect(statSync(output.file).size).toBeLessThan(total(input, 4) / 5);
});

test.each([300, 70_000, 600_000])(
  "a value of %i bytes stays between the repeats of its key",
  async (bytes) => {
    const rig = shuffleRig();
    const repeats = Array.from({ length: 1500 }, () => ({ key: "k", value: "1" }));
    const input = [...repeats, { key: "k", value: "v".repeat(bytes) }, ...repeats];
    const { index } = await spill(rig, input, 1000);
    expect(firstDifference(await rig.merge(index.runsOf(0)), input)).toBe(-1);
  },
);

test("a combiner is given every repeat", async () => {
  const { kernel, folder } = shuffleRig();
  const input = Array.from({ length: 3000 }, () => ({ key: "k", value: "1" }));
  let given = 0;
  function* combine(sorted: Iterable<Records>) {
    for (const records of sorted) {
      given += records.count;
      yield records;
    }
  }
  const options = { kernel, spec: SPEC, file: join(folder, "map"), counters: new Counters(), combine };
  await writeMapOutput(toRecords(kernel, input), options);
  expect(given).toBe(input.length);
});
