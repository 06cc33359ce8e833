import { type ByteSource, readFully } from "../../base/bytes.ts";
import { jobError } from "../../base/errors.ts";
import { KIB, MIB, formatCount } from "../../base/units.ts";

export const LF = 10;
export const CR = 13;
export const PIECE_BYTES = 64 * KIB;
const MAX_TEXT_RECORD_BYTES = 64 * MIB;
const BOM = Buffer.of(0xef, 0xbb, 0xbf);

/** Where the records of a text format end. A record is always one or more whole lines. */
export interface Framing {
  /** How many of the bytes, which start with a record, are whole records whatever follows. */
  wholeBytes(bytes: Buffer): number;
  /** Where a record ends, before its last line end, given where its first line does. */
  extend?(text: string, start: number, lineEnd: number): number;
  /** The next step for a record that is too long. */
  readonly sizeHint: string;
}

/** As in Hadoop, a line ends with LF, CRLF or CR. */
export const LINES: Framing = {
  wholeBytes(bytes) {
    const afterLf = bytes.lastIndexOf(LF) + 1;
    // An LF may yet follow a CR that comes last.
    return afterLf + bytes.subarray(afterLf, -1).lastIndexOf(CR) + 1;
  },
  sizeHint: "Check that the file is text with line ends, or read it with wholeFiles().",
};

/** Whole records. The bytes are borrowed until the next piece is asked for. */
export interface Piece {
  readonly bytes: Buffer;
  readonly offset: number;
}

/** `start` is the offset of the source's first byte. A byte order mark at offset 0 is left out. */
export async function* readPieces(
  source: ByteSource,
  start: number,
  framing: Framing,
  pieceBytes = PIECE_BYTES,
): AsyncGenerator<Piece> {
  let store = Buffer.allocUnsafeSlow(pieceBytes + BOM.length);
  let offset = start;
  let length = 0;
  for (;;) {
    // An unfinished record is scanned again after each read, so each read doubles it.
    const wanted = Math.min(Math.max(pieceBytes + BOM.length, 2 * length), MAX_TEXT_RECORD_BYTES + 2);
    if (wanted === length) {
      throw jobError(
        `The record at byte ${formatCount(offset)} is longer than the limit of ${MAX_TEXT_RECORD_BYTES / MIB} MiB.`,
        framing.sizeHint,
      );
    }
    if (wanted > store.length) store = Buffer.concat([store.subarray(0, length)], wanted);
    const space = store.subarray(length, wanted);
    length += await readFully(source, () => space);
    const from = offset === 0 && BOM.equals(store.subarray(0, Math.min(length, BOM.length))) ? BOM.length : 0;
    const isLast = length < wanted;
    const end = isLast ? length : from + framing.wholeBytes(store.subarray(from, length));
    if (end > from) yield { bytes: store.subarray(from, end), offset: offset + from };
    if (isLast) return;
    store.copyWithin(0, end, length);
    offset += end;
    length -= end;
  }
}
