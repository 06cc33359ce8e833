import { type ByteSource, readFully } from "../base/bytes.ts";
import { type Kernel, Region } from "../wasm/kernel.ts";
import { BATCH_BYTES, MAX_HEADER_BYTES, type Records, type Span } from "../wasm/records.ts";
import { Window } from "./window.ts";

const LF = 10;
const CR = 13;
const BOM = Buffer.of(0xef, 0xbb, 0xbf);
const MAX_OFFSET_DIGITS = 16;

/** Text in kernel memory that ends `count` lines. */
export interface Lines extends Span {
  readonly count: number;
}

/** Whole lines, each ending in LF whether the source had LF, CRLF, CR or, at its end, nothing. */
export async function* readLines(
  kernel: Kernel,
  source: ByteSource,
  dropsBom = false,
): AsyncGenerator<Lines> {
  using window = new Window(kernel);
  if (dropsBom) {
    const space = window.makeRoom();
    window.length = await readFully(source, () => space().subarray(0, BOM.length));
    if (BOM.equals(kernel.view(window))) window.length = 0;
  }
  let scanned = 0;
  let afterCr = false;
  for (;;) {
    const added = await source.read(window.makeRoom());
    window.length += added;
    if (window.length > scanned) {
      const fresh = window.start + scanned;
      // A CR at the end of the last read has already ended its line, so nothing is held back.
      if (afterCr && kernel.bytes[fresh] === LF) window.consume(fresh + 1);
      afterCr = window.length > 0 && kernel.bytes[window.end - 1] === CR;
      let count = kernel.call.countLines(fresh, window.end);
      if (count < 0) {
        window.length = (kernel.call.normaliseLineEnds(fresh, window.end) >>> 0) - window.start;
        count = kernel.call.countLines(fresh, window.end);
      }
      if (count > 0) {
        const end = fresh + kernel.bytes.subarray(fresh, window.end).lastIndexOf(LF) + 1;
        yield { start: window.start, end, count };
        window.consume(end);
      }
      scanned = window.length;
    }
    if (added === 0) break;
  }
  if (window.length === 0) return;
  kernel.bytes[window.end] = LF;
  yield { start: window.start, end: window.end + 1, count: 1 };
}

/** The lines that a script prints. They end in LF or CRLF; any other CR is data, and `onInnerCr` is told. */
export async function* readPrintedLines(
  kernel: Kernel,
  source: ByteSource,
  onInnerCr: () => void,
): AsyncGenerator<Lines> {
  using window = new Window(kernel);
  const linesUpTo = (end: number): Lines => {
    const { start } = window;
    const count = kernel.call.countLines(start, end);
    if (count >= 0) return { start, end, count };
    const text = kernel.bytes.toString("latin1", start, end).replaceAll("\r\n", "\n");
    if (text.includes("\r")) onInnerCr();
    return {
      start,
      end: start + kernel.bytes.write(text, start, "latin1"),
      count: text.split("\n").length - 1,
    };
  };
  for (let added; (added = await source.read(window.makeRoom())) > 0;) {
    const fresh = window.end;
    window.length += added;
    const end = fresh + kernel.bytes.subarray(fresh, window.end).lastIndexOf(LF) + 1;
    if (end === fresh) continue;
    yield linesUpTo(end);
    window.consume(end);
  }
  if (window.length === 0) return;
  kernel.bytes[window.end] = LF;
  yield linesUpTo(window.end + 1);
}

/**
 * Records as Hadoop's TextInputFormat gives them: the offset as key, the line as value. A `delimiter`
 * replaces line ends, and `offset` is that of the source's first byte.
 */
export async function* readOffsetRecords(
  kernel: Kernel,
  source: ByteSource,
  offset: number,
  delimiter: Buffer = Buffer.alloc(0),
): AsyncGenerator<Records> {
  using window = new Window(kernel);
  using mark = Region.holding(kernel, delimiter);
  using out = new Region(kernel, 0);
  let position = offset;
  for (let isLast = false; !isLast;) {
    // An unfinished record is scanned again after each read, so each read doubles it.
    const space = window.makeRoom(window.length);
    const added = await readFully(source, space);
    isLast = added < space().length;
    window.length += added;

    let from = window.start;
    const to = out.reserve(BATCH_BYTES + MAX_HEADER_BYTES + MAX_OFFSET_DIGITS + window.length);
    for (;;) {
      const next =
        kernel.call.cutRecords(
          from,
          window.end,
          to,
          BATCH_BYTES,
          mark.start,
          delimiter.length,
          position,
          isLast,
        ) >>> 0;
      const records = kernel.reportedRecords();
      if (records.count === 0) break;
      yield records;
      position += next - from;
      from = next;
    }
    window.consume(from);
  }
}
