// Writes the rows of a table straight into bytes. Joining strings, and printing numbers as strings, would be
// the largest cost of a job that writes as much as it reads.
import { KIB } from "../../base/units.ts";
import type { RowWriter } from "./format.ts";
import { fieldText, wellFormed } from "./field-text.ts";

type Append = (data: string | Uint8Array) => void;

export interface RowStyle {
  /** ASCII. */
  readonly delimiter: string;
  /** The character that starts a quoted field or an escape. */
  readonly escape: string;
  /** Whether spaces at a field's ends, or a formula's start, may need care. */
  readonly guardsEnds: boolean;
  /** The delimiter is one character, which no number holds. Otherwise every field needs care. */
  readonly isSimple: boolean;
  /** Goes before a row whose fields are all empty. */
  readonly emptyMark: string;
  /** Quotes or escapes a field, if it needs that. */
  protect(text: string, isNumber: boolean): string;
}

const LF = 10;
const SPACE = 32;
const MINUS = 45;
const POINT = 46;
const ZEROS = 0x30_30_30_30;
const FULL_BYTES = 64 * KIB;
const SHORT_STRING = 40;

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

export function rowWriter(style: RowStyle, append: Append): RowWriter<readonly unknown[]> {
  return {
    write: (row) => writeRow(style, append, row),
    stage(row, hold) {
      const fields = row.map((field) =>
        typeof field === "number" && !Number.isNaN(field) ? field : wellFormed(fieldText(field)),
      );
      hold(() => writeRow(style, append, fields));
    },
    rowOf: (pair) => pair.columns,
    end: flush,
  };
}

function flush(): void {
  const [append, length] = [owner, filled];
  [owner, filled, lastCount] = [undefined, 0, 0];
  append?.(buffer.subarray(0, length));
}

/** A row that throws leaves nothing behind. */
function writeRow(style: RowStyle, append: Append, row: readonly unknown[]): void {
  if (owner !== append || filled >= FULL_BYTES) flush();
  owner = append;
  const start = filled;
  const { delimiter, isSimple } = style;
  const mark = delimiter.charCodeAt(0);
  const escape = style.escape.charCodeAt(0);
  // A reducer's rows mostly start as the row before did, and bytes copy faster than characters.
  let column = 0;
  while (column < lastCount && row[column] === lastFields[column]) column++;
  let at = column > 0 ? repeat(lastEnds[column - 1]!) : start;
  let strings = column;
  lastCount = 0;
  for (; column < row.length; column++) {
    if (column > 0 && isSimple) view.setInt8(at++, mark);
    else if (column > 0) at = anyText(at, delimiter);
    if (at + SHORT_STRING + 2 > capacity) reserve(at, SHORT_STRING);
    const field = row[column];
    let end = isSimple && typeof field === "number" ? plainNumber(at, field) : -1;
    if (end < 0) {
      const text = typeof field === "string" ? field : fieldText(field);
      if (isSimple && (!style.guardsEnds || hasPlainEnds(text))) end = plainString(at, text, mark, escape);
      if (end < 0) end = anyText(at, style.protect(text, typeof field === "number"));
    }
    at = end;
    if (strings === column && typeof field === "string") {
      lastFields[column] = field;
      lastEnds[strings++] = at - start;
    }
  }
  if (style.emptyMark && at - start <= delimiter.length * Math.max(0, row.length - 1)) {
    at = anyText(start, style.emptyMark + row.map(() => "").join(delimiter));
    strings = 0;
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

function anyText(at: number, text: string): number {
  reserve(at, text.length < FULL_BYTES ? 3 * text.length : Buffer.byteLength(text));
  return at + buffer.write(text, at);
}

/** It starts with a letter or a digit, and does not end with a space. */
function hasPlainEnds(text: string): boolean {
  if (text.length === 0) return true;
  const first = text.charCodeAt(0);
  return (first > 64 || (first >= 48 && first <= 57)) && text.charCodeAt(text.length - 1) !== SPACE;
}

/** Returns the end, or -1 for text that needs more care. */
function plainString(at: number, text: string, mark: number, escape: number): number {
  const { length } = text;
  if (length > SHORT_STRING) return -1;
  const words = view;
  let faults = 0;
  // Two at a time, since a store costs as much as a character. An odd last one is stored twice.
  for (let index = 0; index < length; index += 2) {
    const first = text.charCodeAt(index);
    const second = text.charCodeAt(Math.min(index + 1, length - 1));
    faults |= needsCare(first, mark, escape) | needsCare(second, mark, escape);
    words.setInt16(at + index, first | (second << 8), true);
  }
  return faults < 0 ? -1 : at + length;
}

/** Negative for the two that are given, and for all but printable ASCII. */
function needsCare(code: number, mark: number, escape: number): number {
  return (code - SPACE) | (126 - code) | ((code ^ mark) - 1) | ((code ^ escape) - 1);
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
