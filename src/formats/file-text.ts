import { type ByteSource, chunksOf, readFully, sourceOfChunks } from "../base/bytes.ts";
import { jobError, placed } from "../base/errors.ts";
import { codecOf } from "../codecs/codec.ts";
import { displayed } from "../storage/location.ts";
import type { Location } from "../storage/storage.ts";
import { storageOf } from "../storage/stores.ts";
import { ByteBuilder } from "./byte-builder.ts";
import { type ByteText, int32Bytes } from "./byte-text.ts";
import { MAGIC, type SequenceHeader, readHeader } from "./sequence-file/header.ts";
import { readRecords } from "./sequence-file/reader.ts";
import { findWritable, writableOf } from "./writables/writables.ts";

export interface PayloadOptions {
  /** Whether a 4-byte length comes before each key and each value. */
  readonly withLengths: boolean;
  readonly byteOrder: "big" | "little";
}

const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);
const AVRO_MAGIC = Buffer.from("Obj\x01");
const TAB = 9;

/** What `hadoop fs -text` prints. Errors come from reading, and name the file. */
export function openAsText(location: Location): ByteSource {
  return fromFile(location, async function* (open) {
    const head = Buffer.alloc(4);
    {
      await using source = open();
      await readFully(source, () => head);
    }
    // Text may start with SEQ too, but no control character follows.
    if (head.indexOf(MAGIC) === 0 && head[3]! > 0 && head[3]! < TAB) {
      yield* printRecords(open, (header) => {
        const keys = writableOf(header.keyClass);
        const values = writableOf(header.valueClass);
        return (key, value) => `${keys.text(keys.content(key))}\t${values.text(values.content(value))}\n`;
      });
    } else if (head.equals(AVRO_MAGIC)) {
      throw jobError("Avro files cannot be shown as text.", "Copy it with -get, and use an Avro tool.");
    } else {
      const codec = await codecOf(head.indexOf(GZIP_MAGIC) === 0 ? ".gz" : location)?.load();
      await using file = open();
      await using plain = codec?.decode(file);
      yield* chunksOf(plain ?? file);
    }
  });
}

/** A SequenceFile's keys and values, one after another, as some vendors' `fs -copySeqFileToLocal` writes them. */
export function sequencePayload(location: Location, { withLengths, byteOrder }: PayloadOptions): ByteSource {
  const framed = (content: ByteText): ByteText =>
    withLengths ? int32Bytes(content.length, byteOrder === "little") + content : content;
  return fromFile(location, (open) =>
    printRecords(open, (header) => {
      const keys = findWritable(header.keyClass);
      const values = findWritable(header.valueClass);
      return (key, value) => framed(keys?.content(key) ?? key) + framed(values?.content(value) ?? value);
    }),
  );
}

function fromFile(location: Location, read: (open: () => ByteSource) => AsyncGenerator<Buffer>): ByteSource {
  async function* chunks(): AsyncGenerator<Buffer> {
    try {
      const storage = storageOf(location);
      const info = await storage.stat(location);
      if (info?.kind !== "file") throw jobError("There is no such file.", "Check the path.");
      yield* read(() => storage.open(location, 0, info.bytes));
    } catch (error) {
      throw placed(error, displayed(location));
    }
  }
  return sourceOfChunks(chunks());
}

async function* printRecords(
  open: () => ByteSource,
  printer: (header: SequenceHeader) => (key: ByteText, value: ByteText) => ByteText,
): AsyncGenerator<Buffer> {
  await using start = open();
  const header = await readHeader(start);
  const print = printer(header);
  const out = new ByteBuilder();
  await using source = open();
  for await (const batch of readRecords(source, header)) {
    for (let i = 0; i < batch.count; i++) out.addText(print(batch.key(i), batch.value(i)));
    yield Buffer.from(out.take());
  }
}
