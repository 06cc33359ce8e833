import type { ByteSink } from "../../base/bytes.ts";
import { jobError, usageError } from "../../base/errors.ts";
import { codecOf } from "../../codecs/codec.ts";
import { type ByteText, bytesOf, int64Bytes, toByteText } from "../../formats/byte-text.ts";
import { type SequenceFormat, loadCodec } from "../../formats/sequence-file/header.ts";
import { SequenceWriter } from "../../formats/sequence-file/writer.ts";
import { WRITABLES } from "../../formats/writables/writables.ts";
import type { Type } from "../types/type.ts";
import { fieldText, unwritable } from "./field-text.ts";
import type { OutputFormat } from "./format.ts";
import { extensionOf } from "./options.ts";
import type { SequenceFileOptions, WritableClass } from "./sequence-file.ts";
import { storedType } from "./sequence-input.ts";
import { typedField } from "./typed-field.ts";
import { encodingRows, nextBlockBytes } from "./writers.ts";

/** The default of io.seqfile.compress.blocksize. */
const BLOCK_BYTES = 1_000_000;
const INTEGERS = [
  "LongWritable",
  "IntWritable",
  "ShortWritable",
  "ByteWritable",
  "VLongWritable",
  "VIntWritable",
] as const;

/** The classes that can hold each kind of type, the default first. Any other kind is Text. */
const CLASSES: Readonly<Record<string, readonly WritableClass[]>> = {
  int: [...INTEGERS, "Text"],
  bigint: [...INTEGERS, "Text"],
  number: ["DoubleWritable", "FloatWritable", "Text"],
  boolean: ["BooleanWritable", "Text"],
  bytes: ["BytesWritable"],
};

export async function sequenceStarter<K, V>(
  options: SequenceFileOptions<K, V>,
): Promise<OutputFormat<[K, V]>["start"]> {
  const keys = encoder(options.key, options.keyClass, "key");
  const values = encoder(options.value, options.valueClass, "value");
  const codecEntry = codecOf(extensionOf(options) ?? "");
  const format: SequenceFormat = {
    keyClass: keys.className,
    valueClass: values.className,
    compression: codecEntry && { type: options.layout ?? "block", codec: codecEntry.className },
  };
  const codec = await loadCodec(format);

  return (append, context) => {
    // The writer hands over its bytes before it first waits. They are appended outside its promise, so
    // that a failure is thrown from `write`.
    const ready: Uint8Array[] = [];
    const sink: ByteSink = {
      write: async (bytes) => void ready.push(bytes),
      async finish() {},
      async [Symbol.asyncDispose]() {},
    };
    const drain = (): void => ready.splice(0).forEach((bytes) => append(bytes));
    const writer = new SequenceWriter(sink, format, codec, nextBlockBytes(context, BLOCK_BYTES));
    const put = ([key, value]: readonly [ByteText, ByteText]): void => {
      if (writer.append(key, value)) return;
      void writer.flush();
      drain();
    };
    const rows = encodingRows((row: readonly unknown[]) => {
      if (row.length !== 2) throw unwritable(row, "a SequenceFile holds pairs", "Call write(key, value).");
      return [keys.encode(row[0]), values.encode(row[1])] as const;
    }, put);
    return {
      ...rows,
      rowOf: ({ key, value }) => [key, value],
      end() {
        void writer.finish();
        drain();
      },
    };
  };
}

function encoder(
  type: Type<unknown>,
  chosen: WritableClass | undefined,
  role: string,
): { className: string; encode: (value: unknown) => ByteText } {
  const isOptional = type.shape.kind === "optional";
  const ofKind = CLASSES[storedType(type).shape.kind] ?? ["Text", "BytesWritable"];
  // Only text and bytes can be empty.
  const allowed = isOptional
    ? [...ofKind.filter((name) => name === "Text" || name === "BytesWritable"), "NullWritable" as const]
    : ofKind;
  const name = chosen ?? allowed[0]!;
  if (!allowed.includes(name)) {
    throw usageError(
      `A ${role} of t.${type.name} cannot be written as ${name}.`,
      `Set ${role}Class to one of ${allowed.join(", ")}.`,
    );
  }
  const writable = WRITABLES[name];
  const toField = typedField(type, `the ${role}`);
  return {
    className: writable.className,
    encode: (value) => writable.serialise(content(name, toField(value))),
  };
}

function content(name: WritableClass, field: unknown): ByteText {
  switch (name) {
    case "Text":
    case "BytesWritable":
      return field instanceof Uint8Array
        ? Buffer.from(field).toString("latin1")
        : toByteText(fieldText(field));
    case "NullWritable":
      if (field !== "") throw unwritable(field, "a NullWritable holds nothing", "Write undefined.");
      return "";
    case "BooleanWritable":
      return String.fromCharCode(Number(field));
    case "DoubleWritable": {
      const bytes = Buffer.allocUnsafe(8);
      bytes.writeDoubleBE(field as number);
      return bytes.toString("latin1");
    }
    case "FloatWritable":
      return float(field as number);
    case "ByteWritable":
      return integer(field, 1, name);
    case "ShortWritable":
      return integer(field, 2, name);
    case "IntWritable":
      return integer(field, 4, name);
    case "LongWritable":
      return integer(field, 8, name);
    case "VIntWritable":
      return variableLength(integer(field, 4, name));
    case "VLongWritable":
      return variableLength(integer(field, 8, name));
  }
}

function float(value: number): ByteText {
  const buffer = Buffer.allocUnsafe(4);
  const bytes = buffer.toString("latin1", 0, buffer.writeFloatBE(value));
  if (Math.fround(value) === value || Number(WRITABLES.FloatWritable.text(bytes)) === value) return bytes;
  throw unwritable(
    value,
    "a FloatWritable would round it",
    "Use DoubleWritable, or round it with Math.fround.",
  );
}

function integer(field: unknown, size: number, name: WritableClass): ByteText {
  const value = field as number | bigint;
  const limit = 2 ** (8 * size - 1);
  if (value < -limit || value >= limit) {
    throw jobError(
      `${value} is outside the range of ${name}.`,
      `Write it as ${size < 8 ? "LongWritable" : "Text"}.`,
    );
  }
  return int64Bytes(value).slice(8 - size);
}

/** As Hadoop's WritableUtils.writeVLong writes the big-endian integer `bytes`, over all 64 bits. */
function variableLength(bytes: ByteText): ByteText {
  const fixed = bytesOf(bytes);
  const isNegative = fixed[0]! >= 128;
  const magnitude = isNegative ? fixed.map((byte) => ~byte) : fixed;
  const first = magnitude.findIndex((byte) => byte !== 0);
  const digits = magnitude.subarray(first < 0 ? -1 : first);
  if (digits.length === 1 && digits[0]! < (isNegative ? 112 : 128)) return bytes.slice(-1);
  return String.fromCharCode((isNegative ? 0x88 : 0x90) - digits.length, ...digits);
}
