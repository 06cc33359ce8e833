import type { ByteSource } from "../../base/bytes.ts";
import { SourceReader } from "../../base/source-reader.ts";
import { MIB } from "../../base/units.ts";
import type { Codec } from "../../codecs/codec.ts";
import { cutShort } from "../../codecs/errors.ts";
import { MAX_RECORD_BYTES } from "../../wasm/records.ts";
import { readVInt, vintBytes } from "../writables/vint.ts";
import { RawBatch } from "./batch.ts";
import { type SequenceHeader, damagedFile, loadCodec, syncEscape, takeBytes, takeSize } from "./header.ts";

const LENGTHS_BYTES = 8;
/** A block is closed by the record that fills it, which may be of the largest size. */
const MAX_BLOCK_BYTES = 2 * MAX_RECORD_BYTES;
const BATCH_RECORDS = 16_384;
const BATCH_BYTES = MIB;

/**
 * The records of the split from `start` to `end`. `source` gives the file from `start` to the file's end,
 * and stays the caller's to dispose of. As in Hadoop, a split owns the records that follow each sync
 * marker that starts in it, and the first split also those before any marker.
 */
export async function* readRecords(
  source: ByteSource,
  header: SequenceHeader,
  start = 0,
  end = Infinity,
): AsyncGenerator<RawBatch> {
  const codec = await loadCodec(header);
  const escape = syncEscape(Buffer.from(header.sync, "hex"));
  const reader = new SourceReader(source, start);
  await takeBytes(reader, Math.max(header.bytes - start, 0));
  if (start > 0 && !(await skipTo(reader, escape, end))) return;
  const isBlocked = header.compression?.type === "block";
  while (await reader.has(1)) {
    if (!(await reader.has(LENGTHS_BYTES))) throw cutShort("SequenceFile");
    const { position } = reader;
    const length = reader.bytes.readInt32BE(reader.at);
    if (isBlocked || length === -1) {
      if (!escape.equals(await takeBytes(reader, escape.length))) {
        throw damagedFile(`the sync marker at byte ${position} is wrong`);
      }
      if (position >= end) return;
      if (isBlocked && (await reader.has(1))) yield* readBlock(reader, codec!);
    } else {
      checkLengths(reader);
      if (!(await reader.has(LENGTHS_BYTES + length))) throw cutShort("SequenceFile");
      yield takeRecords(reader, codec);
    }
  }
}

/** False if no marker starts before `end`. */
async function skipTo(reader: SourceReader, escape: Buffer, end: number): Promise<boolean> {
  while (reader.position < end && (await reader.has(escape.length))) {
    const found = reader.bytes.indexOf(escape, reader.at);
    reader.at = found >= 0 ? found : reader.bytes.length - escape.length + 1;
    if (found >= 0) return true;
  }
  return false;
}

function checkLengths({ bytes, at, position }: SourceReader): void {
  const length = bytes.readUInt32BE(at);
  if (length > MAX_RECORD_BYTES || bytes.readUInt32BE(at + 4) > length) {
    throw damagedFile(
      `the record at byte ${position} has impossible lengths, or is over the limit of ${MAX_RECORD_BYTES / MIB} MiB`,
    );
  }
}

/** The whole records at hand, up to the next sync marker. */
function takeRecords(reader: SourceReader, codec: Codec | undefined): RawBatch {
  const { bytes } = reader;
  const bounds: number[] = [];
  const values: Buffer[] = [];
  let valueBytes = 0;
  while (reader.available >= LENGTHS_BYTES && valueBytes < BATCH_BYTES) {
    const length = bytes.readInt32BE(reader.at);
    if (length === -1 || LENGTHS_BYTES + length > reader.available) break;
    checkLengths(reader);
    const keyStart = reader.at + LENGTHS_BYTES;
    const keyEnd = keyStart + bytes.readInt32BE(reader.at + 4);
    reader.at = keyStart + length;
    if (codec) {
      const value = codec.decompress(bytes.subarray(keyEnd, reader.at), MAX_RECORD_BYTES);
      values.push(value);
      bounds.push(keyStart, keyEnd, valueBytes, valueBytes + value.length);
      valueBytes += value.length;
    } else {
      bounds.push(keyStart, keyEnd, keyEnd, reader.at);
    }
  }
  return new RawBatch(bytes, codec ? Buffer.concat(values) : bytes, bounds);
}

async function* readBlock(reader: SourceReader, codec: Codec): AsyncGenerator<RawBatch> {
  const { position } = reader;
  const mismatch = (): Error =>
    damagedFile(`the lengths in the block at byte ${position} do not fit its records`);
  const buffer = async (): Promise<Buffer> =>
    codec.decompress(await takeBytes(reader, await takeSize(reader, MAX_BLOCK_BYTES)), MAX_BLOCK_BYTES);
  const count = await takeSize(reader, MAX_BLOCK_BYTES);
  const keys = { lengths: await buffer(), bytes: await buffer(), lengthAt: 0, at: 0 };
  const values = { lengths: await buffer(), bytes: await buffer(), lengthAt: 0, at: 0 };
  const columns = [keys, values];
  let bounds: number[] = [];
  for (let i = 0; i < count; i++) {
    const batchBytes = i === 0 ? 0 : keys.at - bounds[0]! + values.at - bounds[2]!;
    if (bounds.length === 4 * BATCH_RECORDS || batchBytes >= BATCH_BYTES) {
      yield new RawBatch(keys.bytes, values.bytes, bounds);
      bounds = [];
    }
    for (const column of columns) {
      const length = readVInt(column.lengths, column.lengthAt);
      if (!(length >= 0 && column.at + length <= column.bytes.length)) throw mismatch();
      column.lengthAt += vintBytes(column.lengths[column.lengthAt]!);
      bounds.push(column.at, column.at + length);
      column.at += length;
    }
  }
  if (columns.some(({ bytes, at, lengths, lengthAt }) => at < bytes.length || lengthAt < lengths.length)) {
    throw mismatch();
  }
  if (count > 0) yield new RawBatch(keys.bytes, values.bytes, bounds);
}
