import { type ByteSource, sourceOfChunks } from "../base/bytes.ts";
import type { Stretch } from "./codec.ts";

const LF = 10;
const CR = 13;

export interface SplitLines extends ByteSource {
  /** The key that Hadoop gives the first line: the split's start, plus the decoded bytes skipped. */
  readonly offset: number;
}

/**
 * The whole lines that the split from `start` to `end` owns, given `codec.decodeFrom(source, start)`.
 * A `delimiter` replaces line ends.
 *
 * As in Hadoop, a split has the blocks that start in it. All but the first skip to a line end, and each
 * reads on into the next split's first block as far as that one skips, so each line is read once.
 */
export async function openSplitLines(
  stretches: AsyncGenerator<Stretch>,
  start: number,
  end: number,
  delimiter?: Buffer,
): Promise<SplitLines> {
  let offset = start;
  async function* owned(): AsyncGenerator<Buffer> {
    const findFirstEnd = endFinder(delimiter);
    const findLastEnd = endFinder(delimiter);
    let isSkipping = start > 0;
    for await (const { bytes, position } of stretches) {
      const from = isSkipping ? findFirstEnd(bytes) : 0;
      const to = position >= end ? findLastEnd(bytes) : undefined;
      offset += from ?? bytes.length;
      if (from === undefined) continue;
      // This empty chunk says that the offset is known.
      if (isSkipping) yield bytes.subarray(0, 0);
      isSkipping = false;
      yield bytes.subarray(from, to);
      if (to !== undefined) return;
    }
  }
  const chunks = owned();
  if (start > 0) await chunks.next();
  return { ...sourceOfChunks(chunks), offset };
}

/** Is given stretches in turn, until it answers with the offset in one that follows the first record end. */
function endFinder(delimiter: Buffer | undefined): (bytes: Buffer) => number | undefined {
  let carried: Buffer = Buffer.alloc(0);
  return (fresh) => {
    const bytes = Buffer.concat([carried, fresh]);
    const end = delimiter ? endOfDelimiter(bytes, delimiter) : endOfLine(bytes);
    if (end > 0) return end - carried.length;
    carried = bytes.subarray(-(delimiter?.length ?? 1));
    return undefined;
  };
}

/** The offset after the first delimiter, or 0 if there is none. */
export function endOfDelimiter(bytes: Buffer, delimiter: Buffer): number {
  const at = bytes.indexOf(delimiter);
  return at < 0 ? 0 : at + delimiter.length;
}

/** 0 if there is no line end, or only a last CR that an LF may yet follow. */
export function endOfLine(bytes: Buffer): number {
  const lf = bytes.indexOf(LF);
  const cr = bytes.indexOf(CR);
  if (cr < 0 || (lf >= 0 && lf <= cr + 1)) return lf + 1;
  return cr === bytes.length - 1 ? 0 : cr + 1;
}
