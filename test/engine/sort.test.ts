import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Counters } from "../../src/base/counters.ts";
import { WHOLE_KEY } from "../../src/shuffle/key-fields.ts";
import { mergeAll } from "../../src/shuffle/merge-passes.ts";
import { mergeRuns } from "../../src/shuffle/merge.ts";
import { SpillWriter } from "../../src/shuffle/spill-file.ts";
import { type Pair, byKey, randomBelow, seeded, textOf, toPairs, toRecords } from "../support/records.ts";
import { firstDifference, readRanges, shuffleRig } from "./shuffle-rig.ts";

// Lengths on both sides of a sort prefix, a vector, a short header and the search for shared bytes.
const sharedPrefix = fc.constantFrom(0, 0, 3, 6, 7, 8, 14, 16, 250, 254, 255, 263, 600);
const key = fc
  .tuple(sharedPrefix, fc.constantFrom("\0", "a", "\xff"), textOf("\0\x01a\x7f\x80\xff", 9))
  .map(([length, filler, tail]) => filler.repeat(length) + tail);

/** Few keys make long ties, down to all keys equal; values are numbered, or make identical records. */
const pairs = fc
  .tuple(fc.array(key, { minLength: 1, maxLength: 80, size: "max" }), fc.nat(500), fc.nat(), fc.boolean())
  .map(([keys, length, seed, isNumbered]) => {
    const below = randomBelow(seed);
    return Array.from({ length }, (_, at) => ({
      key: keys[below(keys.length)]!,
      value: isNumbered ? String(at) : "",
    }));
  });
const sortBytes = fc.oneof(fc.integer({ min: 1, max: 3000 }), fc.integer({ min: 1, max: 200_000 }));

test("spills and a merge are a stable sort, for any buffer, batches and map tasks", async () => {
  const rig = shuffleRig();
  const property = fc.asyncProperty(
    pairs,
    sortBytes,
    fc.nat(500),
    fc.nat(99),
    async (input, size, cut, batch) => {
      const [runs] = await rig.spill([input.slice(0, cut), input.slice(cut)], { sortBytes: size }, batch + 1);
      expect(firstDifference(await rig.merge(runs!), input.toSorted(byKey))).toBe(-1);
      const groups = Array.from(mergeRuns(rig.kernel, runs!, 0)).reduce((sum, { groups }) => sum + groups, 0);
      expect(groups).toBe(new Set(input.map(({ key }) => key)).size);
    },
  );
  await fc.assert(property, seeded(120));
});

test("where a buffer spills does not depend on how its records are batched", async () => {
  const rig = shuffleRig();
  const property = fc.asyncProperty(pairs, sortBytes, fc.nat(20), async (input, size, batch) => {
    const sizes = async (batchSize?: number) =>
      (await rig.spill([input], { sortBytes: size }, batchSize))[0]!.map((run) => run.bytes);
    expect(await sizes(batch + 1)).toEqual(await sizes());
  });
  await fc.assert(property, seeded(30));
});

test("a merge in several passes keeps the order, and removes its files", async () => {
  const rig = shuffleRig();
  const { kernel, folder } = rig;
  const limits = fc.record({ mergeFactor: fc.integer({ min: 2, max: 12 }), memoryBytes: fc.nat(100_000) });
  const property = fc.asyncProperty(pairs, limits, async (input, limit) => {
    const [runs] = await rig.spill([input], { sortBytes: 3000 });
    const options = { ...limit, kernel, counters: new Counters(), filePrefix: join(folder, "pass") };
    const merged = await toPairs(kernel, await mergeAll(runs!, { ...options, pause: async () => undefined }));
    expect(firstDifference(merged, input.toSorted(byKey))).toBe(-1);
    expect(readdirSync(folder).filter((name) => name.startsWith("pass"))).toEqual([]);
  });
  await fc.assert(property, seeded(30));
});

test("key ranges add up to the partition, know their offsets and never cut a group", async () => {
  const rig = shuffleRig();
  const property = fc.asyncProperty(pairs, fc.nat(8), fc.nat(2000), async (short, extra, padding) => {
    fc.pre(short.length > 0);
    const input = short.map(({ key, value }) => ({ key, value: value.padEnd(padding) }));
    const [runs] = await rig.spill([input], { sortBytes: 200_000 });
    expect(firstDifference(await readRanges(rig, runs!, 2 + extra), input.toSorted(byKey))).toBe(-1);
  });
  await fc.assert(property, seeded(40));
});

test("key ranges know their offsets among hidden bytes, and records larger than a stretch", async () => {
  const rig = shuffleRig();
  const random = randomBelow(3);
  const input = Array.from({ length: 9000 }, (_, at) => ({
    key: String(random(5000)).padStart(4, "0"),
    value: String(at).padEnd(at % 900 === 0 ? 66_000 : 200),
  }));
  for (const order of [undefined, { separator: ",", specs: [WHOLE_KEY] }]) {
    const [runs] = await rig.spill([input], { sortBytes: 1_500_000, order });
    const pairs = (await readRanges(rig, runs!, 5)).map(({ key, value }) => ({ key, value }));
    expect(firstDifference(pairs, input.toSorted(byKey))).toBe(-1);
  }
});

const below = randomBelow(7);
const tail = (length: number) => Array.from({ length }, () => "\0a\xff"[below(3)]).join("");
const numbered = (length: number, keyOf: (at: number) => string) =>
  Array.from({ length }, (_, at) => ({ key: keyOf(at), value: String(at) }));

test.each<[string, () => Pair[], number]>([
  ["many random keys", () => numbered(40_000, () => tail(below(20))), 400_000],
  ["all keys empty", () => numbered(20_000, () => ""), 100_000],
  ["identical records", () => numbered(200_000, () => "").map(() => ({ key: "the", value: "1" })), 3 << 20],
  ["1,024 runs", () => numbered(1024, () => tail(below(6))), 1],
  ["keys that are each other's prefixes", () => numbered(1500, () => "\0".repeat(below(1500))), 700_000],
  ["keys around 64 KiB", () => numbered(60, () => "k".repeat(65_532) + tail(below(8))), 500_000],
  [
    "keys that share 2 MiB",
    () => numbered(14, () => "k".repeat(2_097_134 + below(3) * 5) + tail(below(9))),
    7 << 20,
  ],
  [
    "values larger than a batch and the buffer",
    () =>
      numbered(40, () => tail(2)).map(({ key, value }) => ({
        key,
        value: value.padEnd([1, 65_535, 65_536, 700_000][below(4)]!),
      })),
    600_000,
  ],
])("sorts %s", async (_, generate, size) => {
  const rig = shuffleRig();
  const input = generate();
  const [runs] = await rig.spill([input], { sortBytes: size }, 5000);
  const sorted = input.toSorted(byKey);
  expect(firstDifference(await rig.merge(runs!), sorted)).toBe(-1);
  expect(firstDifference(await readRanges(rig, runs!, 3), sorted)).toBe(-1);
});

test.each([1, 200])("a buffer that grows keeps what it held, with values of %i bytes", async (bytes) => {
  const rig = shuffleRig();
  const input = numbered(30_000, () => tail(6)).map(({ key, value }) => ({
    key,
    value: value.padEnd(bytes),
  }));
  const [runs] = await rig.spill([input], { sortBytes: 4 << 20, collapsesRepeats: false }, 100);
  expect(firstDifference(await rig.merge(runs!), input.toSorted(byKey))).toBe(-1);
});

test("runs that a combiner left out of order merge as on Hadoop: the least head comes next", async () => {
  const { kernel, folder, merge } = shuffleRig();
  const lists = fc.array(fc.array(key, { minLength: 1 }), { minLength: 1 });
  const property = fc.asyncProperty(lists, async (keys) => {
    kernel.reset();
    const queues = keys.map((run, index) => run.map((key) => ({ key, value: String(index) })));
    using writer = new SpillWriter(kernel, join(folder, "runs"));
    const runs = [];
    for (const queue of queues) runs.push(await writer.writeRun(toRecords(kernel, queue)));
    const expected = queues.flat().map(() =>
      queues
        .filter((queue) => queue.length > 0)
        .toSorted((a, b) => byKey(a[0]!, b[0]!))[0]!
        .shift(),
    );
    expect(await merge(runs)).toEqual(expected);
  });
  await fc.assert(property, seeded(100));
});
