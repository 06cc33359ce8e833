// Engines order equal keys differently and cut their output into different files. So two outputs agree when
// they hold the same lines in any order, and each file is in key order.
import { closeSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";

const TAB = 9;
const NEWLINE = 10;
/** Must hold two lines at once. Generated lines are under a kilobyte. */
const BUFFER_BYTES = 1 << 20;

export type KeyOrder = "bytes" | "numeric";

/** The count of lines, and two wrapping 32-bit sums of their hashes. A sum, unlike xor, sees duplicates. */
interface Totals {
  lines: number;
  sumA: number;
  sumB: number;
}

/** Digests a file, or a folder's `part-*` files. Throws if they are empty, or a file is out of key order. */
export function outputDigest(path: string, order: KeyOrder = "bytes"): string {
  const files = statSync(path).isDirectory()
    ? readdirSync(path)
        .filter((name) => name.startsWith("part-"))
        .map((name) => join(path, name))
    : [path];
  const totals: Totals = { lines: 0, sumA: 0, sumB: 0 };
  for (const file of files) addFile(file, totals, order === "bytes" ? keyIsGreater : numberIsGreater);
  if (totals.lines === 0) throw new Error(`${path} holds no lines`);
  const hex = (sum: number): string => (sum >>> 0).toString(16).padStart(8, "0");
  return `${totals.lines} lines, digest ${hex(totals.sumA)}${hex(totals.sumB)}`;
}

function addFile(path: string, totals: Totals, isGreater: typeof keyIsGreater): void {
  const buffer = Buffer.alloc(BUFFER_BYTES);
  const view = new DataView(buffer.buffer);
  const linesBefore = totals.lines;
  const file = openSync(path, "r");
  try {
    // The buffer holds the previous line, then from `start` to `filled` the bytes that are not yet digested.
    let start = 0;
    let filled = 0;
    for (let count: number; (count = readSync(file, buffer, filled, BUFFER_BYTES - filled, null)) > 0;) {
      const bytes = buffer.subarray(0, filled + count);
      let previous = 0;
      for (let end: number; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
        if (isGreater(view, previous, start)) {
          throw new Error(`${path} is out of key order at line ${totals.lines - linesBefore + 1}`);
        }
        addLine(view, start, end, totals);
        previous = start;
      }
      filled = bytes.copy(buffer, 0, previous);
      start -= previous;
    }
    if (start < filled) throw new Error(`${path} ends without a newline, or has a line too long to check`);
  } finally {
    closeSync(file);
  }
}

/** Compares the bytes before the first tab of the lines that start at `left` and `right`. */
function keyIsGreater(view: DataView, left: number, right: number): boolean {
  for (let offset = 0; ; offset++) {
    const a = view.getUint8(left + offset);
    const b = view.getUint8(right + offset);
    if (a === TAB || a === NEWLINE) return false;
    if (b === TAB || b === NEWLINE) return true;
    if (a !== b) return a > b;
  }
}

function numberIsGreater(view: DataView, left: number, right: number): boolean {
  const numberAt = (at: number): number =>
    Number.parseFloat(Buffer.from(view.buffer).toString("latin1", at, at + 20));
  return numberAt(left) > numberAt(right);
}

// Two multiply-and-shift hashes, a word at a time: a call into node:crypto for each line would outlast the job.
function addLine(view: DataView, start: number, end: number, totals: Totals): void {
  let a = end - start;
  let b = ~a;
  for (let at = start; at < end;) {
    const wholeWord = at + 4 <= end;
    const word = wholeWord ? view.getInt32(at, true) : view.getUint8(at);
    at += wholeWord ? 4 : 1;
    a = mix(a ^ word, 0x85ebca6b);
    b = mix(b ^ word, 0xc2b2ae35);
  }
  totals.lines++;
  totals.sumA = (totals.sumA + mix(a, 0xc2b2ae35)) | 0;
  totals.sumB = (totals.sumB + mix(b, 0x85ebca6b)) | 0;
}

function mix(value: number, multiplier: number): number {
  const product = Math.imul(value, multiplier);
  return product ^ (product >>> 15);
}
