import { jobError } from "../../base/errors.ts";
import { javaDouble, javaFloat } from "./java-number.ts";
import { TYPE, typedBytesText } from "./typed-bytes.ts";
import { readVInt, readVLong, vintBytes, writeVInt } from "./vint.ts";

/**
 * One of Hadoop's stock key and value classes. Its *serialised* form is what a SequenceFile stores. Its
 * *content* is that without the length, which only Text, BytesWritable and TypedBytesWritable have.
 * Results may be views of the argument.
 */
export interface Writable {
  /** With its package. */
  readonly className: string;
  /** Checks that the bytes are one whole value. */
  content(serialised: Buffer): Buffer;
  serialise(content: Buffer): Buffer;
  /** Java's `toString()`, except that bytes which are not UTF-8 are kept. */
  text(content: Buffer): Buffer;
  /** As Hadoop's TypedBytesWritableOutput writes it. */
  typedBytes(content: Buffer): Buffer;
}

interface Layout {
  /** Where the content starts, or -1 if the bytes are not one value. */
  readonly contentStart: (serialised: Buffer) => number;
  readonly serialise: (content: Buffer) => Buffer;
}

const IO = "org.apache.hadoop.io.";
const same = (bytes: Buffer): Buffer => bytes;

const fixed = (size: number): Layout => ({
  contentStart: (bytes) => (bytes.length === size ? 0 : -1),
  serialise: same,
});

const VINT: Layout = {
  contentStart: (bytes) => (bytes.length === vintBytes(bytes[0] ?? 0) ? 0 : -1),
  serialise: same,
};

const AFTER_INT: Layout = {
  contentStart: (bytes) => (bytes.length >= 4 && bytes.readInt32BE() === bytes.length - 4 ? 4 : -1),
  serialise(content) {
    const bytes = Buffer.allocUnsafe(4 + content.length);
    bytes.set(content, bytes.writeInt32BE(content.length));
    return bytes;
  },
};

const AFTER_VINT: Layout = {
  contentStart(bytes) {
    const start = vintBytes(bytes[0] ?? 0);
    return readVInt(bytes, 0) === bytes.length - start && start <= bytes.length ? start : -1;
  },
  serialise(content) {
    const bytes = Buffer.allocUnsafe(5 + content.length);
    const start = writeVInt(bytes, 0, content.length);
    bytes.set(content, start);
    return bytes.subarray(0, start + content.length);
  },
};

function writable(
  className: string,
  { contentStart, serialise }: Layout,
  text: Writable["text"],
  typedBytes: Writable["typedBytes"] = (content) => asNamedWritable(className, content),
): Writable {
  return {
    className,
    content(serialised) {
      const start = contentStart(serialised);
      if (start >= 0) return start === 0 ? serialised : serialised.subarray(start);
      throw jobError(
        `A key or value of ${serialised.length} bytes is not a valid ${simpleName(className)}.`,
        "If SequenceFileAsBinaryOutputFormat wrote the file, read it with SequenceFileAsBinaryInputFormat.",
        "Otherwise the file is damaged: copy it again.",
      );
    },
    serialise,
    text,
    typedBytes,
  };
}

function printed(read: (content: Buffer) => string | number | bigint | boolean): Writable["text"] {
  return (content) => Buffer.from(String(read(content)), "latin1");
}

function typed(type: number, convert = same): Writable["typedBytes"] {
  const code = Buffer.of(type);
  return (content) => Buffer.concat([code, convert(content)]);
}

/** How a class with no type code of its own travels. */
function asNamedWritable(className: string, serialised: Buffer): Buffer {
  const named = Buffer.concat([AFTER_INT.serialise(Buffer.from(className)), serialised]);
  return typed(TYPE.writable, AFTER_INT.serialise)(named);
}

function vlongAsLong(content: Buffer): Buffer {
  const bytes = Buffer.allocUnsafe(8);
  bytes.writeBigInt64BE(readVLong(content, 0));
  return bytes;
}

const HEX_DIGITS = Buffer.from("0123456789abcdef");

function spacedHex(content: Buffer): Buffer {
  const text = Buffer.allocUnsafe(Math.max(3 * content.length - 1, 0)).fill(" ");
  for (let i = 0; i < content.length; i++) {
    text[3 * i] = HEX_DIGITS[content[i]! >> 4]!;
    text[3 * i + 1] = HEX_DIGITS[content[i]! & 15]!;
  }
  return text;
}

function scalar(name: string, size: number, read: Parameters<typeof printed>[0], type?: number): Writable {
  return writable(IO + name, fixed(size), printed(read), type === undefined ? undefined : typed(type));
}

const vlongText = printed((content) => readVLong(content, 0));

/** By simple class name. */
export const WRITABLES = {
  Text: writable(`${IO}Text`, AFTER_VINT, same, typed(TYPE.string, AFTER_INT.serialise)),
  BytesWritable: writable(`${IO}BytesWritable`, AFTER_INT, spacedHex, typed(TYPE.bytes, AFTER_INT.serialise)),
  TypedBytesWritable: writable(
    "org.apache.hadoop.typedbytes.TypedBytesWritable",
    AFTER_INT,
    typedBytesText,
    same,
  ),
  NullWritable: scalar("NullWritable", 0, () => "(null)"),
  BooleanWritable: scalar("BooleanWritable", 1, (bytes) => bytes[0] !== 0, TYPE.boolean),
  ByteWritable: scalar("ByteWritable", 1, (bytes) => bytes.readInt8(), TYPE.byte),
  ShortWritable: scalar("ShortWritable", 2, (bytes) => bytes.readInt16BE()),
  IntWritable: scalar("IntWritable", 4, (bytes) => bytes.readInt32BE(), TYPE.int),
  LongWritable: scalar("LongWritable", 8, (bytes) => bytes.readBigInt64BE(), TYPE.long),
  FloatWritable: scalar("FloatWritable", 4, (bytes) => javaFloat(bytes.readFloatBE()), TYPE.float),
  DoubleWritable: scalar("DoubleWritable", 8, (bytes) => javaDouble(bytes.readDoubleBE()), TYPE.double),
  VIntWritable: writable(
    `${IO}VIntWritable`,
    VINT,
    vlongText,
    typed(TYPE.int, (bytes) => vlongAsLong(bytes).subarray(4)),
  ),
  VLongWritable: writable(`${IO}VLongWritable`, VINT, vlongText, typed(TYPE.long, vlongAsLong)),
} as const satisfies Record<string, Writable>;

function simpleName(className: string): string {
  return className.slice(className.lastIndexOf(".") + 1);
}

/** Takes a class name with its package, as a SequenceFile's header has it. */
export function findWritable(className: string): Writable | undefined {
  return Object.values(WRITABLES).find((known) => known.className === className);
}

/** Like `findWritable`, but an unknown class is an error. */
export function writableOf(className: string): Writable {
  const found = findWritable(className);
  if (found) return found;
  throw jobError(
    `Records of the class ${className} can only be decoded by its Java code.`,
    `The known classes are ${Object.keys(WRITABLES).join(", ")}.`,
    "To get the stored bytes, use -inputformat SequenceFileAsBinaryInputFormat.",
  );
}
