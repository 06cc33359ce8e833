// Finds where a split's records begin and end, so that the splits together hold the file's own records.
import { chunksOf, readFully } from "../base/bytes.ts";
import { endOfDelimiter, endOfLine } from "../codecs/split-lines.ts";
import { storageOf } from "../storage/stores.ts";
import type { Split } from "./split.ts";

const LOOK_BACK_BYTES = 65_536;

/** Whether two occurrences can share bytes, as two pairs of newlines do in a run of three. */
export function overlapsItself(delimiter: Buffer): boolean {
  return delimiter.some(
    (_, shift) => shift > 0 && delimiter.subarray(shift).equals(delimiter.subarray(0, -shift)),
  );
}

/** The offset after the first record end that starts at or after `from`. */
export async function findRecordEnd(split: Split, from: number, delimiter?: Buffer): Promise<number> {
  const { file, fileBytes } = split;
  if (from >= fileBytes) return fileBytes;
  let position =
    delimiter && overlapsItself(delimiter) ? await outsideDelimiters(split, from, delimiter) : from;
  await using source = storageOf(file).open(file, position, fileBytes);
  const endWithin = (bytes: Buffer): number =>
    delimiter ? endOfDelimiter(bytes, delimiter) : endOfLine(bytes);
  let carried: Buffer = Buffer.alloc(0);
  for await (const chunk of chunksOf(source)) {
    const bytes = Buffer.concat([carried, chunk]);
    let end = 0;
    for (let length; (length = endWithin(bytes.subarray(end))) > 0;) {
      end += length;
      if (position + end - (delimiter?.length ?? 1) >= from) return position + end;
    }
    carried = bytes.subarray(Math.max(end, bytes.length - (delimiter?.length ?? 1)));
    position += bytes.length - carried.length;
  }
  return fileBytes;
}

/**
 * The last offset, up to `from`, that no occurrence of the delimiter lies across. A search from there meets
 * the delimiters that a search from the file's start would. Hadoop searches from `from`, and can repeat a record.
 */
async function outsideDelimiters(
  { file, fileBytes }: Split,
  from: number,
  delimiter: Buffer,
): Promise<number> {
  const reach = delimiter.length - 1;
  for (let last = from; last > 0; last -= LOOK_BACK_BYTES) {
    const first = Math.max(last - LOOK_BACK_BYTES, 0);
    const start = Math.max(first - reach, 0);
    const bytes = Buffer.alloc(Math.min(last + reach, fileBytes) - start);
    await using source = storageOf(file).open(file, start, start + bytes.length);
    await readFully(source, () => bytes);
    for (let at = last - start; at > first - start; at--) {
      if (!bytes.subarray(Math.max(at - reach, 0), at + reach).includes(delimiter)) return start + at;
    }
  }
  return 0;
}
