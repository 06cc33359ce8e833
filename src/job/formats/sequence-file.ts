import { usageError } from "../../base/errors.ts";
import type { Type } from "../types/type.ts";
import type { InputFormat, OutputFormat } from "./format.ts";
import { COMPRESS_RULE, type Compression, checkOptions } from "./options.ts";

const CLASSES = [
  "Text",
  "BytesWritable",
  "NullWritable",
  "BooleanWritable",
  "ByteWritable",
  "ShortWritable",
  "IntWritable",
  "LongWritable",
  "VIntWritable",
  "VLongWritable",
  "FloatWritable",
  "DoubleWritable",
] as const;

export type WritableClass = (typeof CLASSES)[number];

export interface SequenceFileOptions<K, V> {
  readonly key: Type<K>;
  readonly value: Type<V>;
  /** The class that keys are written as. By default it follows from their type. */
  readonly keyClass?: WritableClass;
  readonly valueClass?: WritableClass;
  /** Compresses within the file, which can still be split. */
  readonly compress?: Compression;
  /** What is compressed at a time: a block of records by default, or each value. */
  readonly layout?: "block" | "record";
}

export interface SequenceFileFormat<K, V>
  extends InputFormat<[key: K, value: V]>, OutputFormat<[key: K, value: V], [key: K, value: V]> {
  /** Loads what `start` needs. */
  prepare(): Promise<void>;
}

/**
 * Hadoop's SequenceFiles, as input or output. A record is `[key, value]`.
 *
 * @example
 * sequenceFile({ key: t.string, value: t.int, valueClass: "IntWritable", compress: "snappy" })
 */
export function sequenceFile<K, V>(options: SequenceFileOptions<K, V>): SequenceFileFormat<K, V> {
  const layout = ["block", "record"];
  checkOptions("sequenceFile", options, {
    key: "type",
    value: "type",
    keyClass: CLASSES,
    valueClass: CLASSES,
    layout,
    ...COMPRESS_RULE,
  });
  if (!options.key || !options.value) {
    throw usageError(
      "sequenceFile() needs the types of keys and values.",
      "Give it { key: t.string, value: t.int }, say.",
    );
  }
  if (options.layout && !options.compress) {
    throw usageError(
      "The layout of a SequenceFile says how it is compressed.",
      "Add `compress`, or remove `layout`.",
    );
  }
  const reader: InputFormat<[K, V]> = {
    cut: async (file, splitBytes) =>
      (await import("./sequence-input.ts")).cutSequence(file, splitBytes, options),
    async *read(source, split) {
      yield* (await import("./sequence-input.ts")).readSequence(source, split, options);
    },
  };
  let start: OutputFormat<[K, V]>["start"] | undefined;
  return {
    ...reader,
    reader,
    async prepare() {
      start ??= await (await import("./sequence-output.ts")).sequenceStarter(options);
    },
    start(append, context) {
      if (!start) throw new Error("A SequenceFile was started before its format was prepared.");
      return start(append, context);
    },
  };
}
