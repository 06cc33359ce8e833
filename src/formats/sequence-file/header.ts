import type { ByteSource } from "../../base/bytes.ts";
import { type HowdahError, jobError } from "../../base/errors.ts";
import { SourceReader } from "../../base/source-reader.ts";
import { KIB, MIB } from "../../base/units.ts";
import { CODECS, type Codec } from "../../codecs/codec.ts";
import { cutShort } from "../../codecs/errors.ts";
import { bytesOf, toByteText } from "../byte-text.ts";
import { MAX_VINT_BYTES, readVInt, vintBytes } from "../writables/vint.ts";
import { WRITABLES } from "../writables/writables.ts";

export const MAGIC = Buffer.from("SEQ");
export const SYNC_BYTES = 16;
const VERSION = 6;
/** The first with today's layout of records and blocks. */
const OLDEST_VERSION = 4;
const MAX_HEADER_BYTES = 16 * MIB;
const CODEC_PACKAGE = "org.apache.hadoop.io.compress.";

/** What a SequenceFile holds. */
export interface SequenceFormat {
  /** Class names with their packages. */
  readonly keyClass: string;
  readonly valueClass: string;
  /** `codec` is a `className` in CODECS. */
  readonly compression?: { readonly type: "record" | "block"; readonly codec: string };
  readonly metadata?: readonly (readonly [name: string, value: string])[];
}

/** Plain data, which can travel as JSON. */
export interface SequenceHeader extends SequenceFormat {
  /** The sync marker, in hex. */
  readonly sync: string;
  /** The size of the header, and so the offset of the first record. */
  readonly bytes: number;
}

export function damagedFile(reason: string): HowdahError {
  return jobError(
    `The SequenceFile is damaged: ${reason}.`,
    "Copy the file again, or run the job that wrote it again.",
  );
}

export async function takeBytes(reader: SourceReader, count: number): Promise<Buffer> {
  if (!(await reader.has(count))) throw cutShort("SequenceFile");
  return reader.take(count);
}

/** A VInt from 0 to `max`. */
export async function takeSize(reader: SourceReader, max: number): Promise<number> {
  await reader.has(MAX_VINT_BYTES);
  const size = readVInt(await takeBytes(reader, vintBytes(reader.bytes[reader.at] ?? 0)), 0);
  if (size < 0 || size > max) throw damagedFile(`a length of ${size} is outside the range of 0 to ${max}`);
  return size;
}

/** Reads from the start of a file, and may read past the header. */
export async function readHeader(source: ByteSource): Promise<SequenceHeader> {
  const reader = new SourceReader(source, 0, 4 * KIB);
  if (!(await reader.has(MAGIC.length)) || !reader.take(MAGIC.length).equals(MAGIC)) {
    throw jobError(
      "The file is not a SequenceFile: it does not start with SEQ.",
      "Check the path and the input format.",
    );
  }
  const byte = async (): Promise<number> => (await takeBytes(reader, 1))[0]!;
  const text = async (): Promise<string> =>
    (await takeBytes(reader, await takeSize(reader, MAX_HEADER_BYTES - reader.position))).toString();

  const version = await byte();
  if (version < OLDEST_VERSION || version > VERSION) {
    throw jobError(
      `The file starts as a SequenceFile of version ${version}; only ${OLDEST_VERSION} to ${VERSION} are known.`,
      "Check that it is a SequenceFile.",
    );
  }
  const keyClass = await text();
  const valueClass = await text();
  const isCompressed = (await byte()) !== 0;
  const type = (await byte()) === 0 ? "record" : "block";
  const codec = isCompressed && version >= 5 ? (await text()).replace(CODEC_PACKAGE, "") : "DefaultCodec";
  const metadata: [string, string][] = [];
  const pairs = version >= 6 ? (await takeBytes(reader, 4)).readUInt32BE() : 0;
  if (pairs > 64 * KIB) throw damagedFile(`its header claims ${pairs} items of metadata`);
  while (metadata.length < pairs) metadata.push([await text(), await text()]);
  const sync = (await takeBytes(reader, SYNC_BYTES)).toString("hex");
  const compression = isCompressed ? ({ type, codec } as const) : undefined;
  return { keyClass, valueClass, compression, metadata, sync, bytes: reader.position };
}

/** All of a header but the sync marker that ends it. */
export function encodeHeader({ keyClass, valueClass, compression, metadata = [] }: SequenceFormat): Buffer {
  const text = (value: string): Buffer => bytesOf(WRITABLES.Text.serialise(toByteText(value)));
  const pairs = Buffer.alloc(4);
  pairs.writeInt32BE(metadata.length);
  return Buffer.concat([
    MAGIC,
    Buffer.of(VERSION),
    text(keyClass),
    text(valueClass),
    Buffer.of(compression ? 1 : 0, compression?.type === "block" ? 1 : 0),
    ...(compression ? [text(CODEC_PACKAGE + compression.codec)] : []),
    pairs,
    ...metadata.flat().map(text),
  ]);
}

/** What stands between records wherever a split may start: -1 in place of a length, then the marker. */
export function syncEscape(sync: Buffer): Buffer {
  return Buffer.concat([Buffer.alloc(4, 0xff), sync]);
}

export async function loadCodec({ compression }: SequenceFormat): Promise<Codec | undefined> {
  if (!compression) return undefined;
  const codec = await CODECS.find(({ className }) => className === compression.codec)?.load();
  if (codec) return codec;
  throw jobError(
    `The SequenceFile needs the codec ${compression.codec}, which Howdah lacks.`,
    `Write it again with one of ${CODECS.map(({ className }) => className).join(", ")}.`,
  );
}
