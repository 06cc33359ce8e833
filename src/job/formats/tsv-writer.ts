// Writes the default output straight into bytes. Joining strings, and printing numbers as strings, would be
// the largest cost of a job that writes as much as it reads.
import { KIB } from "../../base/units.ts";
import type { RowWriter } from "./format.ts";
import { tsvField } from "./tsv-text.ts";

type Append = (data: string | Uint8Array) => void;

const TAB = 9;
const LF = 10;
const BACKSLASH = 92;
const FULL_BYTES = 64 * KIB;
const SHORT_STRING = 64;
/** Up to 15 digits, a decimal that gives a number back is the shortest that does, which is what JavaScript prints. */
const SCALE = 10_000;
const LARGEST_QUICK = 2 ** 31 - 1;

/** One buffer serves all of a task's files, of which there may be thousands. */
let buffer = Buffer.allocUnsafeSlow(2 * FULL_BYTES);
let view = new DataView(buffer.buffer);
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
    if (at + SHORT_STRING + 2 > buffer.length) reserve(at, SHORT_STRING);
    if (column > 0) buffer[at++] = TAB;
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
  buffer[at] = LF;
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
  if (used + count + 2 <= buffer.length) return;
  buffer = Buffer.concat([buffer.subarray(0, used)], 2 * (used + count));
  view = new DataView(buffer.buffer);
}

function anyField(at: number, field: unknown): number {
  const text = tsvField(field);
  reserve(at, Buffer.byteLength(text));
  return at + buffer.write(text, at);
}

/** Returns the end, or -1 for text that needs more care. */
function plainString(at: number, text: string): number {
  const bytes = buffer;
  const { length } = text;
  if (length > SHORT_STRING) return -1;
  for (let index = 0; index < length; index++) {
    const code = text.charCodeAt(index);
    if (code < 32 || code > 126 || code === BACKSLASH) return -1;
    bytes[at + index] = code;
  }
  return at + length;
}

/** Returns the end, or -1 for a number with many digits. */
function plainNumber(start: number, value: number): number {
  const size = Math.abs(value);
  if (!(size <= LARGEST_QUICK)) return -1;
  const whole = size | 0;
  let fraction = 0;
  if (whole !== size) {
    const scaled = Math.round(size * SCALE);
    if (scaled / SCALE !== size) return -1;
    fraction = (scaled - whole * SCALE) | 0;
  }
  const bytes = buffer;
  let at = start;
  if (value < 0) bytes[at++] = 45;
  for (let rest = whole; rest >= 10; rest = (rest / 10) | 0) at++;
  for (let rest = whole, digit = at++; ; digit--) {
    bytes[digit] = 48 + (rest % 10);
    rest = (rest / 10) | 0;
    if (rest === 0) break;
  }
  if (fraction > 0) bytes[at++] = 46;
  for (; fraction > 0; fraction = (fraction % 1000) * 10) bytes[at++] = 48 + ((fraction / 1000) | 0);
  return at;
}
