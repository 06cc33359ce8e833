import { type ByteSource, chunksOf } from "../../base/bytes.ts";
import { KIB } from "../../base/units.ts";
import { codecOf } from "../../codecs/codec.ts";
import type { FileInfo } from "../../storage/storage.ts";
import { openDecoded as openDecodedRange } from "../../formats/text-split.ts";
import { storageOf } from "../../storage/stores.ts";
import type { RecordSplit } from "./format.ts";

/** The splits that start at each of `starts`, which ascend. */
export function splitsAt(file: FileInfo, starts: readonly number[], header?: unknown): RecordSplit[] {
  return starts
    .filter((start) => start < file.bytes)
    .map((start, index) => ({
      file: file.location,
      fileBytes: file.bytes,
      start,
      length: (starts[index + 1] ?? file.bytes) - start,
      header,
    }));
}

export function isCompressed(file: FileInfo): boolean {
  return codecOf(file.location) !== undefined;
}

/** A whole file, decoded if its name has a codec's extension. */
export function openDecoded(file: FileInfo): Promise<ByteSource> {
  return openDecodedRange(file.location, 0, file.bytes);
}

/** A place in a file that can be recognised without reading what comes before it. */
export interface Landmark {
  /** The most bytes that it takes to recognise. */
  readonly bytes: number;
  /** Where the first record that it marks starts, or -1. */
  find(bytes: Buffer): number;
}

/** Where splits start: at 0, and then at the first landmark after each `splitBytes`. */
export async function startsAtLandmarks(
  file: FileInfo,
  splitBytes: number,
  landmark: Landmark,
  firstRecord = 0,
): Promise<number[]> {
  const starts = [0];
  if (isCompressed(file)) return starts;
  for (let from = firstRecord + splitBytes; from < file.bytes; from = starts.at(-1)! + splitBytes) {
    starts.push(await findLandmark(file, from, landmark));
  }
  return starts;
}

async function findLandmark(file: FileInfo, from: number, landmark: Landmark): Promise<number> {
  await using source = storageOf(file.location).open(file.location, from, file.bytes);
  let position = from;
  let carried: Buffer = Buffer.alloc(0);
  for await (const chunk of chunksOf(source, 16 * KIB)) {
    const bytes = Buffer.concat([carried, chunk]);
    const found = landmark.find(bytes);
    if (found >= 0) return position + found;
    carried = bytes.subarray(-landmark.bytes);
    position += bytes.length - carried.length;
  }
  return file.bytes;
}
