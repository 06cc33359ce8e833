// A file is MAGIC, a version byte, the length and the text of its type, and then blocks. A block is MARKER, its
// own offset, the length and the CRC-32 of its content, and that content: values, each after its length.
// An empty block ends the file. Numbers are big-endian.
import { ByteWriter } from "../../base/byte-writer.ts";
import type { ByteSource } from "../../base/bytes.ts";
import { type HowdahError, jobError, placed, usageError } from "../../base/errors.ts";
import { SourceReader } from "../../base/source-reader.ts";
import { KIB, MIB, formatCount } from "../../base/units.ts";
import { displayed } from "../../storage/location.ts";
import { MAX_RECORD_BYTES } from "../../wasm/records.ts";
import { ByteReader } from "../types/byte-reader.ts";
import { type Type, isType, show } from "../types/type.ts";
import type { Cursor, InputFormat, OutputFormat, RecordSplit, RowWriter } from "./format.ts";
import { COMPRESS_RULE, type CompressOptions, checkOptions, extensionOf } from "./options.ts";
import { openDecoded, splitsAt, startsAtLandmarks } from "./splits.ts";
import { nextBlockBytes } from "./writers.ts";

const MAGIC = Buffer.from("\x89Howdah\n", "latin1");
const VERSION = 1;
const HEADER_BYTES = MAGIC.length + 1 + 4;
const MAX_TYPE_BYTES = MIB;
/** Strings and bytes cannot encode to 1 followed by 255, so a file stored within a value hides its markers. */
const MARKER = Buffer.from("01ff9c4e71d2a86b35e0c7f4195bad82", "hex");
const OFFSET_AT = MARKER.length;
const LENGTH_AT = OFFSET_AT + 6;
const CRC_AT = LENGTH_AT + 4;
const FRAME_BYTES = CRC_AT + 4;
const BLOCK_BYTES = 64 * KIB;
/** A value's length is one byte, or this and four more. */
const LONG = 255;

export interface RecordsFormat<T> extends InputFormat<T>, OutputFormat<[value: T], T> {}

/** Howdah's own binary files, which pass values of any type exactly from one job to the next. */
export function records<T>(type: Type<T>, options: CompressOptions = {}): RecordsFormat<T> {
  if (!isType(type)) {
    throw usageError(
      `records() was given ${show(type)}.`,
      "Give it a type, such as t.tuple(t.string, t.int).",
    );
  }
  checkOptions("records", options, COMPRESS_RULE);
  const reader: InputFormat<T> = {
    async cut(file, splitBytes) {
      try {
        await using source = await openDecoded(file);
        await checkHeader(new SourceReader(source, 0, 4 * KIB), type);
      } catch (error) {
        throw placed(error, displayed(file.location));
      }
      const landmark = { bytes: MARKER.length, find: (bytes: Buffer) => bytes.indexOf(MARKER) };
      return splitsAt(file, await startsAtLandmarks(file, splitBytes, landmark, header(type).length));
    },
    read: (source, split) => readBlocks(source, split, type),
  };
  return {
    ...reader,
    reader,
    isForTypedJobsOnly: true,
    codec: extensionOf(options),
    start: (append, context) => blockWriter(type, append, nextBlockBytes(context, BLOCK_BYTES)),
  };
}

/** The type's name, and what any custom types in it are stored as, which their names may hide. */
function signature(root: Type<unknown>): string {
  const stored = ({ shape }: Type<unknown>): string[] => {
    if (shape.kind === "custom") return [shape.as.name, ...stored(shape.as)];
    if ("of" in shape) return stored(shape.of);
    if (shape.kind === "map") return [shape.key, shape.value].flatMap(stored);
    return "fields" in shape ? Object.values(shape.fields).flatMap(stored) : [];
  };
  return [root.name, ...stored(root)].join(" with ");
}

function header(type: Type<unknown>): Buffer {
  const name = Buffer.from(signature(type));
  const bytes = Buffer.concat([MAGIC, Buffer.of(VERSION, 0, 0, 0, 0), name]);
  bytes.writeUInt32BE(name.length, MAGIC.length + 1);
  return bytes;
}

function crc32(bytes: Buffer): number {
  return process.getBuiltinModule("node:zlib").crc32(bytes);
}

function damaged(offset: number, reason: string): HowdahError {
  return jobError(
    `The file of records is damaged at byte ${formatCount(offset)}: ${reason}.`,
    "Copy the file again, or run the job that wrote it again.",
  );
}

async function take(reader: SourceReader, count: number): Promise<Buffer> {
  if (await reader.has(count)) return reader.take(count);
  throw damaged(reader.position, "it is cut short");
}

async function checkHeader(reader: SourceReader, type: Type<unknown>): Promise<void> {
  if (!(await reader.has(MAGIC.length)) || !MAGIC.equals(reader.take(MAGIC.length))) {
    throw jobError("The file was not written by records().", "Check the path and the input format.");
  }
  const rest = await take(reader, HEADER_BYTES - MAGIC.length);
  if (rest[0] !== VERSION) {
    throw jobError(
      `The file of records has version ${rest[0]}, and this Howdah reads version ${VERSION}.`,
      "Read it with the Howdah that wrote it.",
    );
  }
  if (rest.readUInt32BE(1) > MAX_TYPE_BYTES) throw damaged(0, "its header is too long");
  const found = (await take(reader, rest.readUInt32BE(1))).toString();
  if (found !== signature(type)) {
    throw jobError(
      `The file holds records of t.${found}, but the job reads t.${signature(type)}.`,
      "Give records() the type that the file was written with.",
    );
  }
}

async function* readBlocks<T>(
  source: ByteSource,
  split: RecordSplit,
  type: Type<T>,
): AsyncGenerator<Cursor<T>> {
  const reader = new SourceReader(source, split.start);
  if (split.start === 0) await checkHeader(reader, type);
  const isLastSplit = split.start + split.length === split.fileBytes;
  while (isLastSplit || (await reader.has(1))) {
    const { position } = reader;
    const frame = await take(reader, FRAME_BYTES);
    const length = frame.readUInt32BE(LENGTH_AT);
    const isInPlace = frame.indexOf(MARKER) === 0 && frame.readUIntBE(OFFSET_AT, 6) === position;
    if (!isInPlace || length > 2 * MAX_RECORD_BYTES)
      throw damaged(position, "a block is missing or out of place");
    const content = await take(reader, length);
    if (crc32(content) !== frame.readUInt32BE(CRC_AT)) throw damaged(position, "a block fails its checksum");
    if (length === 0) {
      if (!isLastSplit || (await reader.has(1))) throw damaged(reader.position, "it goes on after its end");
      return;
    }
    yield blockCursor(content, position + FRAME_BYTES, type);
  }
}

function blockCursor<T>(content: Buffer, contentOffset: number, type: Type<T>): Cursor<T> {
  const input = new ByteReader(content);
  let start = 0;
  let following = 0;
  const cursor = {
    record: undefined as T,
    next() {
      if (following >= content.length) return false;
      start = following;
      const isLong = content[start] === LONG;
      input.position = start + (isLong ? 5 : 1);
      input.end = following = input.position + (isLong ? content.readUInt32BE(start + 1) : content[start]!);
      cursor.record = undefined as T;
      cursor.record = type.read(input);
      return true;
    },
    offset: () => contentOffset + start,
    line: () => undefined,
    text: (): string => show(cursor.record),
  };
  return cursor;
}

function blockWriter<T>(
  type: Type<T>,
  append: (data: Uint8Array) => void,
  blockBytes: number,
): RowWriter<[value: T]> {
  const out = new ByteWriter();
  out.position = FRAME_BYTES;
  const top = header(type);
  append(top);
  let offset = top.length;

  function closeBlock(): void {
    const block = out.written();
    block.set(MARKER);
    block.writeUIntBE(offset, OFFSET_AT, 6);
    block.writeUInt32BE(block.length - FRAME_BYTES, LENGTH_AT);
    block.writeUInt32BE(crc32(block.subarray(FRAME_BYTES)), CRC_AT);
    append(block);
    offset += block.length;
    out.position = FRAME_BYTES;
  }

  function encode(value: T): void {
    const start = out.position;
    out.byte(LONG);
    type.write(out, value);
    const length = out.position - start - 1;
    if (length < LONG) {
      out.bytes[start] = length;
      return;
    }
    if (length > MAX_RECORD_BYTES) {
      throw jobError(
        `A record is longer than the limit of ${MAX_RECORD_BYTES / MIB} MiB.`,
        "Write it in parts.",
      );
    }
    out.reserve(4);
    out.bytes.copyWithin(start + 5, start + 1, out.position);
    out.position = out.bytes.writeUInt32BE(length, start + 1) + length;
  }

  function add(value: T): void {
    const start = out.position;
    try {
      encode(value);
    } catch (error) {
      // The job may go on, and half a value would spoil the block.
      out.position = start;
      throw error;
    }
  }

  function write(value: T): void {
    add(value);
    if (out.position >= blockBytes) closeBlock();
  }

  return {
    write: (row) => write(onlyValue(row)),
    stage(row, hold) {
      const start = out.position;
      add(onlyValue(row));
      const bytes = Buffer.from(out.written().subarray(start));
      out.position = start;
      hold(() => {
        out.append(bytes);
        if (out.position >= blockBytes) closeBlock();
      });
    },
    rowOf: ({ key, value }) => [[key, value]],
    end() {
      if (out.position > FRAME_BYTES) closeBlock();
      closeBlock();
    },
  };
}

function onlyValue<T>(row: readonly T[]): T {
  if (row.length === 1) return row[0]!;
  throw jobError(`records() takes one value a row, but was given ${show(row)}.`, "Write them as one tuple.");
}
