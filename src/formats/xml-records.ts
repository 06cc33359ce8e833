// Hadoop's StreamXmlRecordReader: each stretch from a begin mark to an end mark is a key, with no value.
import { type ByteSource, readFully } from "../base/bytes.ts";
import { jobError } from "../base/errors.ts";
import { formatCount } from "../base/units.ts";
import type { Kernel } from "../wasm/kernel.ts";
import { BATCH_BYTES, type Records } from "../wasm/records.ts";
import { javaByteRegex, literalPattern } from "./java-regex.ts";
import { type ByteText, toByteText } from "./byte-text.ts";
import { PairWriter, checkRecordLength } from "./pairs.ts";

/** As far as Hadoop looks for a mark. This much of the text between records is searched again after a read. */
const LOOKAHEAD_BYTES = 100_000;

export interface XmlMarks {
  readonly begin: string;
  readonly end: string;
  /** The marks are regular expressions, and do not count inside CDATA. */
  readonly slowMatch: boolean;
}

type Finder = (text: ByteText, from: number) => { start: number; end: number } | undefined;

/** Reads the records that begin before `limit`. `offset` is that of the source's first byte. */
export async function* readXmlRecords(
  kernel: Kernel,
  source: ByteSource,
  range: { readonly offset: number; readonly limit: number },
  marks: XmlMarks,
): AsyncGenerator<Records> {
  using out = new PairWriter(kernel);
  const [findBegin, findEnd] = [finder(marks, "begin"), finder(marks, "end")];
  let { offset } = range;
  let text = "";
  for (let isLast = false; !isLast && offset < range.limit;) {
    checkRecordLength(text.length);
    // An unfinished record is searched again after each read, so each read doubles it.
    const chunk = Buffer.allocUnsafe(Math.max(BATCH_BYTES, text.length));
    const count = await readFully(source, () => chunk);
    isLast = count < chunk.length;
    text += chunk.toString("latin1", 0, count);

    let done = 0;
    for (;;) {
      const begin = findBegin(text, done);
      done = begin?.start ?? Math.max(done, text.length - LOOKAHEAD_BYTES);
      if (!begin || offset + done >= range.limit) break;
      const end = findEnd(text, done)?.end;
      if (end === undefined && isLast) throw unterminated(marks, offset + done);
      if (end === undefined || (end === text.length && !isLast)) break;
      out.emit(text.slice(done, end), "");
      done = end;
    }
    yield* out.take();
    text = text.slice(done);
    offset += done;
  }
}

function finder(marks: XmlMarks, which: "begin" | "end"): Finder {
  const { source, flags } = marks.slowMatch
    ? javaByteRegex(marks[which], `-inputreader's ${which}`)
    : new RegExp(literalPattern(toByteText(marks[which])), "gu");
  const pattern = new RegExp(marks.slowMatch ? `(CDATA\\[[^]*?(?:\\]\\]>|$))|${source}` : source, flags);
  return (text, from) => {
    pattern.lastIndex = from;
    for (let match; (match = pattern.exec(text));) {
      if (match[0] === "") pattern.lastIndex++;
      else if (match[1] === undefined) return { start: match.index, end: pattern.lastIndex };
    }
    return undefined;
  };
}

function unterminated({ begin, end }: XmlMarks, offset: number): Error {
  return jobError(
    `The record that starts with ${begin} at byte ${formatCount(offset)} has no ${end}.`,
    "Check the end mark in -inputreader. If it is right, the file is cut short: copy it again.",
  );
}
