// Writes the default output straight into bytes. Joining strings, and printing numbers as strings, would be
// the largest cost of a job that writes as much as it reads.
import { KIB } from "../../base/units.ts";
import type { RowWriter } from "./format.ts";
import { tsvField } from "./tsv-text.ts";

type Append = (data: string | Uint8Array) => void;

const TAB = 9;
const LF = 10;
const MINUS = 45;
const POINT = 46;
const ZEROS = 0x30_30_30_30;
const FULL_BYTES = 64 * KIB;
const SHORT_STRING = 64;

/** One buffer serves all of a task's files, of which there may be thousands. */
let buffer = Buffer.allocUnsafeSlow(2 * FULL_BYTES);
let view = new DataView(buffer.buffer);
/** The length of `buffer`, which V8 would read as a float. */
let capacity = 2 * FULL_BYTES;
let filled = 0;
let owner: Append | undefined;
/** The leading strings of the buffer's last row, and where it starts and each of them ends. */
const lastFields: string[] = [];
const lastEnds: number[] = [];
let lastCount = 0;
let lastStart = 0;

export function tsvWriter(append: Append): RowWriter<readonly unknown[]> {
  return {
    write: (row) => writeRow(append, row),
    writePair: (pair) => writeRow(append, pair.columns),
    end: flush,
  };
}

function flush(): void {
  const [append, length] = [owner, filled];
  [owner, filled, lastCount] = [undefined, 0, 0];
  append?.(buffer.subarray(0, length));
}

/** A row that throws leaves nothing behind. */
function writeRow(append: Append, row: readonly unknown[]): void {
  if (owner !== append || filled >= FULL_BYTES) flush();
  owner = append;
  const start = filled;
  // A reducer's rows mostly start as the row before did, and bytes copy faster than characters.
  let column = 0;
  while (column < lastCount && row[column] === lastFields[column]) column++;
  let at = column > 0 ? repeat(lastEnds[column - 1]!) : start;
  let strings = column;
  lastCount = 0;
  for (; column < row.length; column++) {
    if (at + SHORT_STRING + 2 > capacity) reserve(at, SHORT_STRING);
    if (column > 0) view.setInt8(at++, TAB);
    const field = row[column];
    const end =
      typeof field === "string"
        ? plainString(at, field)
        : typeof field === "number"
          ? plainNumber(at, field)
          : -1;
    at = end >= 0 ? end : anyField(at, field);
    if (strings === column && typeof field === "string") {
      lastFields[column] = field;
      lastEnds[strings++] = at - start;
    }
  }
  view.setInt8(at, LF);
  filled = at + 1;
  lastStart = start;
  lastCount = strings;
}

/** Copies the start of the last row. Returns the end of the copy. */
function repeat(length: number): number {
  reserve(filled, length + 4);
  const words = view;
  const from = lastStart;
  const to = filled;
  for (let at = 0; at < length; at += 4) words.setInt32(to + at, words.getInt32(from + at, true), true);
  return to + length;
}

function reserve(used: number, count: number): void {
  if (used + count + 2 <= capacity) return;
  buffer = Buffer.concat([buffer.subarray(0, used)], 2 * (used + count));
  view = new DataView(buffer.buffer);
  capacity = buffer.length;
}

function anyField(at: number, field: unknown): number {
  const text = tsvField(field);
  reserve(at, Buffer.byteLength(text));
  return at + buffer.write(text, at);
}

/** Returns the end, or -1 for text that needs more care. */
function plainString(at: number, text: string): number {
  const { length } = text;
  if (length > SHORT_STRING) return -1;
  const words = view;
  let faults = 0;
  // Two at a time, since a store costs as much as a character. An odd last one is stored twice.
  for (let index = 0; index < length; index += 2) {
    const first = text.charCodeAt(index);
    const second = text.charCodeAt(Math.min(index + 1, length - 1));
    faults |= unprintable(first) | unprintable(second);
    words.setInt16(at + index, first | (second << 8), true);
  }
  return faults < 0 ? -1 : at + length;
}

/** Negative for a backslash, and for all but printable ASCII. */
function unprintable(code: number): number {
  return (code - 32) | (126 - code) | ((code ^ 92) - 1);
}

/** Returns the end, or -1 for a number with many digits. */
function plainNumber(start: number, value: number): number {
  const size = Math.abs(value);
  if (!(size < 100_000_000)) return -1;
  const whole = size | 0;
  // Up to 15 digits, a decimal that gives a number back is the shortest that does, which is what JavaScript prints.
  const scaled = Math.floor(size * 10_000 + 0.5);
  if (scaled / 10_000 !== size) return -1;
  let at = start;
  if (value < 0) view.setInt8(at++, MINUS);
  const high = (whole / 10_000) | 0;
  at = putLeading(at, high > 0 ? high : whole);
  if (high > 0) {
    view.setInt32(at, fourDigits(whole - high * 10_000) | ZEROS, true);
    at += 4;
  }
  const fraction = fourDigits((scaled - whole * 10_000) | 0);
  if (fraction === 0) return at;
  view.setInt8(at, POINT);
  view.setInt32(at + 1, fraction | ZEROS, true);
  return at + 5 - (Math.clz32(fraction) >> 3);
}

/** Writes a number below 10,000 with no leading zeros, and returns its end. */
function putLeading(at: number, value: number): number {
  const zeros = ((value - 10) >>> 31) + ((value - 100) >>> 31) + ((value - 1000) >>> 31);
  view.setInt32(at, (fourDigits(value) | ZEROS) >>> (zeros << 3), true);
  return at + 4 - zeros;
}

/** The digits of a number below 10,000, one in each byte and the first in the lowest. */
function fourDigits(value: number): number {
  const hundreds = (value / 100) | 0;
  const pairs = hundreds | ((value - hundreds * 100) << 16);
  const tens = (Math.imul(pairs, 103) >> 10) & 0xf_00_0f;
  return tens | ((pairs - tens * 10) << 8);
}
