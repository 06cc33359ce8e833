import type { ByteSource } from "../base/bytes.ts";
import { type Codec, codecOf } from "../codecs/codec.ts";
import { openSplitLines } from "../codecs/split-lines.ts";
import type { Location } from "../storage/storage.ts";
import { storageOf } from "../storage/stores.ts";
import { findRecordEnd } from "./record-end.ts";
import type { Split } from "./split.ts";

/** Is told of each read from a file. */
export type OnRead = (bytes: number) => Promise<void>;

export interface TextSplit extends ByteSource {
  /** Where the first record starts in the file, or in its decoded bytes. */
  readonly offset: number;
}

/** The bytes of a split's whole records, decoded. `delimiter` replaces line ends. */
export async function openTextSplit(
  split: Split,
  delimiter: Buffer | undefined,
  onRead: OnRead,
): Promise<TextSplit> {
  const decodeFrom = split.length < split.fileBytes && (await codecOf(split.file)?.load())?.decodeFrom;
  if (decodeFrom) return openCompressedSplit(split, decodeFrom, delimiter, onRead);
  // As in Hadoop's LineRecordReader, a record that starts exactly on a boundary belongs to the earlier
  // split. Both neighbours look for the same record end, so no record is lost or read twice.
  const limit = split.start + split.length;
  const offset = split.start === 0 ? 0 : await findRecordEnd(split, split.start, delimiter);
  const ownsNothing = offset - (delimiter?.length ?? 1) >= limit;
  const end = ownsNothing ? offset : await findRecordEnd(split, limit, delimiter);
  return { ...(await openDecoded(split.file, offset, end, onRead)), offset };
}

async function openCompressedSplit(
  { file: location, fileBytes, start, length }: Split,
  decodeFrom: NonNullable<Codec["decodeFrom"]>,
  delimiter: Buffer | undefined,
  onRead: OnRead,
): Promise<TextSplit> {
  const file = openRange(location, start, fileBytes, onRead);
  try {
    const lines = await openSplitLines(decodeFrom(file, start), start, start + length, delimiter);
    return { ...owning(lines, file), offset: lines.offset };
  } catch (error) {
    await file[Symbol.asyncDispose]();
    throw error;
  }
}

export function openRange(location: Location, start: number, end: number, onRead: OnRead): ByteSource {
  const file = storageOf(location).open(location, start, end);
  return {
    async read(space) {
      const count = await file.read(space);
      await onRead(count);
      return count;
    },
    [Symbol.asyncDispose]: () => file[Symbol.asyncDispose](),
  };
}

/** A range of a file, through the codec that its name calls for. */
export async function openDecoded(
  location: Location,
  start: number,
  end: number,
  onRead: OnRead = async () => undefined,
): Promise<ByteSource> {
  const codec = await codecOf(location)?.load();
  const file = openRange(location, start, end, onRead);
  return codec ? owning(codec.decode(file), file) : file;
}

/** Disposing of the result also closes the file that `plain` is decoded from. */
function owning(plain: ByteSource, file: ByteSource): ByteSource {
  return {
    read: (space) => plain.read(space),
    async [Symbol.asyncDispose]() {
      await plain[Symbol.asyncDispose]();
      await file[Symbol.asyncDispose]();
    },
  };
}
