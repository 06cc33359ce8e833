// Hadoop's `aggregate` package. Unlike there, sums do not wrap around and bytes that are not UTF-8 are kept.
import { jobError } from "../../base/errors.ts";
import { sumOf } from "../../base/lists.ts";
import { formatCount } from "../../base/units.ts";
import { type ByteText, bytesOf } from "../../formats/byte-text.ts";
import { type Group, quoted } from "../../formats/pairs.ts";
import { javaDouble } from "../../formats/writables/java-number.ts";
import type { StockClass } from "../spec.ts";

interface Aggregator {
  add(value: ByteText): void;
  report(): ByteText;
  /** What a combiner passes on, where that is not the report. */
  partials?(): Iterable<ByteText>;
}

/** The most that a Map holds. */
const MAX_DISTINCT_VALUES = 2 ** 24;
const INTEGER = /^[+-]?\d{1,40}$/;
/** What Java's parseDouble takes, short of hexadecimal. */
const DOUBLE = /^[\0- ]*([+-]?(?:NaN|Infinity|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?))[fFdD]?[\0- ]*$/; // oxlint-disable-line no-control-regex

const AGGREGATORS: Readonly<Record<string, (key: ByteText, uniqueLimit: number) => Aggregator>> = {
  LongValueSum: longSum,
  LongValueMax: (key) =>
    best(
      (value) => BigInt(integer(key, value)),
      (a, b) => a > b,
    ),
  LongValueMin: (key) =>
    best(
      (value) => BigInt(integer(key, value)),
      (a, b) => a < b,
    ),
  DoubleValueSum: doubleSum,
  StringValueMax: () => best(String, (a, b) => precedesInUtf16(b, a)),
  StringValueMin: () => best(String, precedesInUtf16),
  UniqValueCount: uniqueCount,
  ValueHistogram: histogram,
};
const BY_LOWER_CASE = new Map(
  Object.entries(AGGREGATORS).map(([type, start]) => [type.toLowerCase(), start]),
);

/** Folds the values of a key `Type:name`. */
export function aggregateGroup(
  key: ByteText,
  { isCombiner, uniqueLimit }: Extract<StockClass, { kind: "aggregate" }>,
): Group {
  const colon = key.indexOf(":");
  const aggregator = BY_LOWER_CASE.get(key.slice(0, Math.max(colon, 0)).toLowerCase())?.(key, uniqueLimit);
  if (!aggregator) {
    throw jobError(
      `aggregate needs keys of the form TYPE:NAME, but the mapper wrote ${quoted(key)}.`,
      `The types are: ${Object.keys(AGGREGATORS).join(", ")}.`,
    );
  }
  return {
    add: (value) => aggregator.add(value),
    finish(emit) {
      if (!isCombiner) emit(key.slice(colon + 1), aggregator.report());
      else for (const partial of aggregator.partials?.() ?? [aggregator.report()]) emit(key, partial);
    },
  };
}

function notANumber(key: ByteText, value: ByteText, wanted: string): Error {
  return jobError(
    `The key ${quoted(key)} has the value ${quoted(value)}, which is not ${wanted}.`,
    "Have the mapper print the key, a tab and the number, and skip rows that have none, such as a header.",
  );
}

function integer(key: ByteText, value: ByteText): string {
  if (INTEGER.test(value)) return value;
  throw notANumber(key, value, "a whole number");
}

export function longSum(key: ByteText): Aggregator {
  // Short numbers add up exactly in a double, which is much faster than a bigint.
  let [small, large] = [0, 0n];
  return {
    add(value) {
      if (integer(key, value).length > 15 || Math.abs(small) > 2 ** 52) large += BigInt(value);
      else small += Number(value);
    },
    report: () => String(large + BigInt(small)),
  };
}

function doubleSum(key: ByteText): Aggregator {
  let sum = 0;
  return {
    add(value) {
      const number = DOUBLE.exec(value)?.[1];
      if (number === undefined) throw notANumber(key, value, "a number");
      sum += Number(number);
    },
    report: () => javaDouble(sum),
  };
}

function best<Value extends bigint | string>(
  parse: (text: ByteText) => Value,
  beats: (a: Value, b: Value) => boolean,
): Aggregator {
  let leader: Value | undefined;
  return {
    add(text) {
      const value = parse(text);
      if (leader === undefined || beats(value, leader)) leader = value;
    },
    report: () => String(leader),
  };
}

/** Java's order of strings is that of UTF-8, except that U+E000 to U+FFFF follow the four-byte characters. */
function precedesInUtf16(a: ByteText, b: ByteText): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at < b.length && (at === a.length || utf16Rank(a.charCodeAt(at)) < utf16Rank(b.charCodeAt(at)));
}

function utf16Rank(byte: number): number {
  return byte === 0xee || byte === 0xef ? byte + 256 : byte;
}

function addDistinct<Value>(items: Map<ByteText, Value>, key: ByteText, item: ByteText, value: Value): void {
  if (items.size === MAX_DISTINCT_VALUES) {
    throw jobError(
      `The key ${quoted(key)} has more than ${formatCount(MAX_DISTINCT_VALUES)} distinct values, the most that aggregate holds.`,
      "Make the value part of the key, and count the keys in a second job.",
    );
  }
  // A slice would keep its whole batch in memory.
  items.set(bytesOf(item).toString("latin1"), value);
}

/** As on Hadoop, it stops at one value past a limit, if that is positive. */
function uniqueCount(key: ByteText, limit: number): Aggregator {
  const items = new Map<ByteText, true>();
  return {
    add(value) {
      if (!items.has(value) && (limit <= 0 || items.size <= limit)) addDistinct(items, key, value, true);
    },
    report: () => String(items.size),
    partials: () => items.keys(),
  };
}

function histogram(key: ByteText): Aggregator {
  const items = new Map<ByteText, bigint>();
  return {
    add(value) {
      const tab = value.lastIndexOf("\t");
      const item = tab < 0 ? value : value.slice(0, tab);
      const count = tab < 0 ? 1n : BigInt(integer(key, value.slice(tab + 1)));
      const before = items.get(item);
      if (before === undefined) addDistinct(items, key, item, count);
      else items.set(item, before + count);
    },
    report() {
      const counts = [...items.values()].toSorted((a, b) => Number(a - b));
      const mean = Number(counts.reduce((sum, count) => sum + count)) / counts.length;
      const squares = sumOf(counts, (count) => (Number(count) - mean) ** 2);
      const spread = [mean, Math.sqrt(squares / counts.length)].map(javaDouble);
      return [counts.length, counts[0], counts[counts.length >> 1], counts.at(-1), ...spread].join("\t");
    },
    partials: () => Array.from(items, ([item, count]) => `${item}\t${count}`),
  };
}
