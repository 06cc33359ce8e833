import fc from "fast-check";
import { expect, test } from "vitest";
import { type KeyFields, parseKeySpecs } from "../../src/shuffle/key-fields.ts";
import type { Partitioner } from "../../src/shuffle/partitioner.ts";
import { type Pair, bytesOf, seeded, textOf, utf8 } from "../support/records.ts";
import { compareKeys, hashBytes, select } from "./hadoop-model.ts";
import { shuffleRig } from "./shuffle-rig.ts";

const many = <T>(item: fc.Arbitrary<T>) => fc.array(item, { maxLength: 30, size: "max" });
const unvalued = (key: string) => ({ key, value: "" });
const anyBytes = fc
  .uint8Array({ maxLength: 300, size: "max" })
  .map((bytes) => Buffer.from(bytes).toString("latin1"));
const position = fc.integer({ min: 1, max: 4 });
const textSpec = fc.record({
  startField: position,
  startByte: fc.oneof(fc.constant(1), position),
  endField: fc.nat(4),
  endByte: fc.oneof(fc.constant(0), position),
  numeric: fc.constant(false),
  reverse: fc.boolean(),
});
const specsOf = (options: string) => parseKeySpecs(options, "options").specs;

function checkPartitions(cases: fc.Arbitrary<{ partitioner: Partitioner; hashed: [Pair, number][] }>) {
  const rig = shuffleRig();
  const property = fc.asyncProperty(
    cases,
    fc.integer({ min: 1, max: 40 }),
    async ({ partitioner, hashed }, partitions) => {
      const input = hashed.map(([pair], at) => ({ ...pair, value: String(at) }));
      const actual: number[] = [];
      (await rig.shuffle(input, { partitions, partitioner })).forEach((pairs, partition) => {
        for (const { value } of pairs) actual[Number(value)] = partition;
      });
      expect(actual).toEqual(hashed.map(([, hash]) => (hash & 0x7f_ff_ff_ff) % partitions));
    },
  );
  return fc.assert(property, seeded(40));
}

test("the hash partitioner hashes the visible key as Hadoop's Text", () =>
  checkPartitions(
    many(fc.tuple(anyBytes, textOf("xy", 3))).map((keys) => ({
      partitioner: { kind: "key-bytes" },
      hashed: keys.map(([key, hidden]) => [{ key, hidden, value: "" }, hashBytes(1, key)]),
    })),
  ));

test("offsets are partitioned by their low bits, as LongWritable is", () =>
  checkPartitions(
    many(fc.bigInt(0n, 2n ** 53n)).map((offsets) => ({
      partitioner: { kind: "decimal" },
      hashed: offsets.map((offset) => [unvalued(String(offset)), Number(BigInt.asIntN(32, offset))]),
    })),
  ));

test("a given partition is obeyed", () =>
  checkPartitions(
    many(fc.nat(70_000)).map((numbers) => ({
      partitioner: { kind: "given" },
      hashed: numbers.map((n) => [
        { key: "k", value: "", hidden: String.fromCharCode(0, n >> 16, (n >> 8) & 255, n & 255) },
        n,
      ]),
    })),
  ));

test("a key goes behind every cut that is not above it", () =>
  checkPartitions(
    fc.tuple(many(textOf("\0a\xff", 4)), many(textOf("\0a\xff", 4))).map(([cuts, keys]) => ({
      partitioner: { kind: "cuts", cuts: cuts.toSorted().map((cut) => bytesOf(cut).toString("base64")) },
      hashed: keys.map((key) => [unvalued(key), cuts.filter((cut) => cut <= key).length]),
    })),
  ));

// Encoded surrogates are left to the test against real Hadoop: Node's decoder treats them differently.
const UNICODE = [
  ...["é", "€", "😀"].map(utf8),
  "\xc3",
  "\x80",
  "\xe2\x82",
  "\xf0\x9f",
  "\xff",
  "\xe0",
  "\xf4\x90",
];

test("KeyFieldBasedPartitioner hashes its fields after the key has been a Java string", () =>
  checkPartitions(
    fc
      .tuple(
        many(textOf([...UNICODE, "a", "\0", "\t", ",", "::"], 24)),
        fc.constantFrom("\t", ",", "::"),
        fc.array(textSpec, { maxLength: 3 }),
      )
      .map(([keys, separator, specs]) => ({
        partitioner: { kind: "key-fields", separator, specs },
        hashed: keys.map((key) => {
          const text = bytesOf(key).toString();
          const ranges = specs.map((spec) => select(utf8(text), separator, spec));
          const fields = ranges.map((range) => (range ? utf8(text).slice(range.start, range.end) : ""));
          const ofString = text.split("").reduce((hash, unit) => (31 * hash + unit.charCodeAt(0)) | 0, 0);
          return [unvalued(key), specs.length > 0 ? hashBytes(0, fields.join("")) : ofString];
        }),
      })),
  ));

test("hidden bytes alone decide their partition, and even numbers spread", async () => {
  const input = Array.from({ length: 1000 }, (_, at) => ({
    hidden: String.fromCharCode(0, 2 * (at % 100)),
    key: String(at),
    value: String(at % 100),
  }));
  const partitions = await shuffleRig().shuffle(input, {
    partitions: 2,
    partitioner: { kind: "hidden-bytes" },
  });
  const groups = partitions.map((pairs) => new Set(pairs.map(({ value }) => value)).size);
  expect(groups[0]! + groups[1]!).toBe(100);
  expect(Math.min(...groups)).toBeGreaterThan(30);
});

test("key fields partition within the largest sort buffer", async () => {
  const partitioner = { kind: "key-fields", separator: "\t", specs: specsOf("-k1,1") } as const;
  const input = [unvalued("a"), unvalued("b")];
  const partitions = await shuffleRig().shuffle(input, { partitions: 2, partitioner, sortBytes: 2 ** 30 });
  expect(partitions).toEqual([[input[1]], [input[0]]]);
});

function checkOrder(cases: fc.Arbitrary<[string[], KeyFields]>, runs: number) {
  const rig = shuffleRig();
  const property = fc.asyncProperty(cases, async ([keys, order]) => {
    const [pairs] = await rig.shuffle(keys.map(unvalued), { order, sortBytes: 600 });
    const sorted = pairs!.map(({ key }) => key);
    expect(sorted.toSorted()).toEqual(keys.toSorted());
    const reversed = sorted.flatMap((a, at) =>
      sorted
        .slice(at + 1)
        .filter((b) => compareKeys(a, b, order) === 1)
        .map((b) => [a, b]),
    );
    expect(reversed).toEqual([]);
    expect(sorted.filter((key, at) => key !== sorted[at - 1])).toHaveLength(new Set(keys).size);
  });
  return fc.assert(property, seeded(runs));
}

test("text fields sort as in KeyFieldBasedComparator, and equal keys stay together", () =>
  checkOrder(
    fc.tuple(
      many(textOf(["\0", "\x01", "\x02", "a", "\xff", ",", ",", "::", "z".repeat(130)], 10)),
      fc.record({
        separator: fc.constantFrom(",", "::"),
        specs: fc.array(textSpec, { minLength: 1, maxLength: 3 }),
      }),
    ),
    200,
  ));

// Over arbitrary text Hadoop's numeric order has cycles. Within each of these kinds of column it has none.
// Left out for that reason: 1.0% is below 1.00%, yet both equal 1%.
const COLUMNS = {
  decimals: /^-?(0|[1-9][01]{0,2})(\.(0|[015]?[15]0?))?$/,
  "padded integers": /^-?0{0,2}[17][07]?$/,
  "hundreds of digits": /^-?[12]0{124,129}[01]$/,
  "integers among words and blanks": /^(-?[1-3]|0|[ab][ab]|)$/,
  "numbers with a unit": /^-?[12](\.(0|5|50))?%$/,
  addresses: /^1[01]\.(0|1|10)\.[12][01]?\.[12][01]?$/,
};

test.each(Object.entries(COLUMNS))("a numeric field of %s sorts as on Hadoop", (_, pattern) => {
  const key = fc
    .tuple(fc.stringMatching(pattern), textOf("ab", 1))
    .map(([number, tag]) => `${number},x${tag}`);
  const options = ["-k1,1n", "-k1,1nr", "-k1,1n -k2,2r", "-k2,2 -k1,1n", "-k1n", "-nr"];
  const order = fc.constantFrom(...options).map((text) => ({ separator: ",", specs: specsOf(text) }));
  return checkOrder(fc.tuple(many(key), order), 40);
});

test("a numeric key that runs on past a fraction is decided by the digits of later fields", () => {
  const order = fc.constantFrom("-n", "-nr").map((text) => ({ separator: "\t", specs: specsOf(text) }));
  return checkOrder(fc.tuple(many(fc.stringMatching(/^-?[12]\.[05]\t[1-3a][1-3]?$/)), order), 40);
});
