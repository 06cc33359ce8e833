import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readVLong } from "../../src/formats/writables/vint.ts";
import { records, sequenceFile } from "../../src/job/formats/index.ts";
import { t } from "../../src/job/types/t.ts";
import { WHOLE, fileReader, written, writtenPair } from "./records-driver.ts";

const RUNS = { seed: 3, numRuns: 100 };
const pairs = Array.from({ length: 30_000 }, (_, at): [string, number] => [
  `key ${at}`.repeat(at % 997 ? 1 : 99),
  at - 9,
]);
const pairFormat = records(t.tuple(t.string, t.desc(t.int)));
const pairFile = written(
  pairFormat,
  pairs.map((pair): [typeof pair] => [pair]),
);

test("records make the round trip, split or compressed", async () => {
  const files = fileReader();
  const { records: found, splits } = await files.read(pairFormat, pairFile, 1000);
  expect(found).toEqual(pairs);
  expect(splits).toBeGreaterThan(5);
  expect(await files.records(pairFormat, gzipSync(pairFile), 1000, "in.gz")).toEqual(pairs);
  expect(await files.records(pairFormat, written(pairFormat, []), 1)).toEqual([]);
  expect(await files.records(pairFormat, writtenPair(pairFormat, "a", 1))).toEqual([["a", 1]]);
});

test("a file of records within a record does not mislead the cutting", async () => {
  const inner = new Uint8Array(pairFile);
  const found = await fileReader().records(
    records(t.bytes),
    written(records(t.bytes), [[inner], [inner]]),
    1000,
  );
  expect(found.map((bytes) => pairFile.equals(bytes))).toEqual([true, true]);
});

test("another type, or another kind of file, is refused", async () => {
  const files = fileReader();
  expect(await files.refusal(records(t.int), pairFile)).toContain(
    "t.tuple(string, desc(int)), but the job reads t.int",
  );
  expect(await files.refusal(pairFormat, "a\t1\n")).toContain("not written by records()");
});

test("any changed byte and any lost end is an error", async () => {
  const files = fileReader();
  const file = written(pairFormat, [[["a", 1]], [["b", 2]]]);
  for (let at = 0; at < file.length; at++) {
    const changed = Buffer.from(file);
    changed[at]! ^= 0x41;
    for (const splitBytes of [1, WHOLE]) {
      expect(await files.refusal(pairFormat, changed, splitBytes)).toBeDefined();
      expect(await files.refusal(pairFormat, file.subarray(0, at), splitBytes)).toBeDefined();
    }
  }
});

test.each([{}, { compress: "deflate", layout: "record" }, { compress: "gzip" }] as const)(
  "a SequenceFile with %j makes the round trip in many splits",
  async (options) => {
    const rows = pairs.slice(0, 2500).map(([key, value]): [string, number] => [key.padEnd(500), value]);
    const format = sequenceFile({ key: t.string, value: t.int, ...options });
    await format.prepare();
    const { records: found, splits } = await fileReader().read(format, written(format, rows), 1000);
    expect(found).toEqual(rows);
    expect(splits).toBeGreaterThan(1);
  },
);

test("a VLongWritable holds any 64 bits", async () => {
  const format = sequenceFile({
    key: t.bigint,
    value: t.optional(t.int),
    keyClass: "VLongWritable",
    valueClass: "NullWritable",
  });
  await format.prepare();
  const start = written(format, []).length + 8;
  const value = fc.oneof(fc.bigInt(-300n, 300n), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n));
  fc.assert(
    fc.property(value, (key) => readVLong(written(format, [[key, undefined]]), start) === key),
    { ...RUNS, numRuns: 1000 },
  );
  expect(await fileReader().records(format, written(format, [[-113n, undefined]]))).toEqual([
    [-113n, undefined],
  ]);
});

test("a Writable never rounds or wraps a value", async () => {
  const format = sequenceFile({
    key: t.int,
    value: t.number,
    keyClass: "IntWritable",
    valueClass: "FloatWritable",
  });
  await format.prepare();
  expect(await fileReader().records(format, written(format, [[-1, 0.1]]))).toEqual([[-1, 0.1]]);
  expect(() => written(format, [[2 ** 31, 1]])).toThrow("outside the range of IntWritable");
  expect(() => written(format, [[1, 1 / 3]])).toThrow("would round it");
  await expect(
    sequenceFile({ key: t.string, value: t.int, keyClass: "IntWritable" }).prepare(),
  ).rejects.toThrow("cannot be written as");
});

test("numbers stored as Text are read as numbers, and other text is a bad record", async () => {
  const format = sequenceFile({ key: t.string, value: t.string });
  await format.prepare();
  const content = written(format, [
    ["a", "x"],
    ["b", "12"],
  ]);
  expect(await fileReader().read(sequenceFile({ key: t.string, value: t.int }), content)).toMatchObject({
    records: [["b", 12]],
    bad: [{ text: "a\tx", error: expect.stringContaining("'x' does not fit t.int") }],
  });
});
