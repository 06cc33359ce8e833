import { usageError } from "../base/errors.ts";
import { CODECS, type CodecEntry } from "../codecs/codec.ts";
import type { Configuration } from "../config/configuration.ts";
import { type RecordTypes, describeTypes, isHeldAsText } from "../formats/record-types.ts";
import type { FileFormat, StreamingSpec } from "../streaming/spec.ts";
import { MAX_RECORD_BYTES } from "../wasm/records.ts";
import { NeedsJava, stockClass } from "./stock-classes.ts";
import { choice } from "./streaming-scripts.ts";

export const OUTPUT_FORMATS = [
  "TextOutputFormat",
  "SequenceFileOutputFormat",
  "SequenceFileAsBinaryOutputFormat",
  "MultipleTextOutputFormat",
  "MultipleSequenceFileOutputFormat",
  "NullOutputFormat",
] as const;
const COMPRESS = "mapreduce.output.fileoutputformat.compress";
const BY_KEY = "howdah.output.by.key";
const TRAILING_LEGS = "mapred.outputformat.numOfTrailingLegs";

/** How records of the given types become a Streaming job's output files. */
export async function planOutput(
  types: RecordTypes,
  conf: Configuration,
): Promise<Pick<StreamingSpec, "outputFormat" | "outputSeparator" | "outputCodec">> {
  const name = stockClass(
    "-outputformat",
    conf.get("mapred.output.format.class") ?? OUTPUT_FORMATS[0],
    OUTPUT_FORMATS,
  );
  const isMultiple = name.startsWith("Multiple");
  if (isMultiple && conf.integer(TRAILING_LEGS, 0, -Infinity) > 0) {
    throw new NeedsJava(
      `${TRAILING_LEGS} is not supported.`,
      `Print the name from $mapreduce_map_input_file as the key, and add: -D ${BY_KEY}=drop`,
    );
  }
  const keyUse = choice(conf, BY_KEY, ["off", "keep", "drop"]);
  const byKey = keyUse === "off" ? undefined : { keepsKey: keyUse === "keep" };
  const isLazy = isMultiple || conf.boolean("stream.lazy.output", false);
  const codec = outputCodec(conf);
  const rowTypes: RecordTypes = keyUse === "drop" ? { ...types, key: "NullWritable" } : types;
  const file: FileFormat = name.includes("SequenceFile")
    ? await sequenceFile(name === "SequenceFileAsBinaryOutputFormat", rowTypes, codec, conf)
    : { kind: name === "NullOutputFormat" ? "none" : "text" };
  const isPlain =
    file.kind === "text" && !isLazy && !byKey && isHeldAsText(types.key) && isHeldAsText(types.value);
  return {
    outputFormat: isPlain ? undefined : { file, types, isLazy, byKey },
    outputSeparator: conf.get("mapreduce.output.textoutputformat.separator") ?? "\t",
    outputCodec: file.kind === "text" ? codec?.extension : undefined,
  };
}

function outputCodec(conf: Configuration): CodecEntry | undefined {
  if (!conf.boolean(COMPRESS, false)) return undefined;
  const setting = `${COMPRESS}.codec`;
  const names = CODECS.map(({ className }) => className);
  return CODECS[names.indexOf(stockClass(setting, conf.get(setting) ?? "DefaultCodec", names))];
}

async function sequenceFile(
  storesBytes: boolean,
  types: RecordTypes,
  codec: CodecEntry | undefined,
  conf: Configuration,
): Promise<FileFormat> {
  const { WRITABLES } = await import("../formats/writables/writables.ts");
  if (storesBytes && ![types.key, types.value].every((type) => /Bytes|Null/.test(type))) {
    throw usageError(
      `SequenceFileAsBinaryOutputFormat takes bytes, but would get ${describeTypes(types)}.`,
      "Use -io rawbytes, or -outputformat SequenceFileOutputFormat.",
    );
  }
  const classOf = (side: "key" | "value"): string =>
    (storesBytes && conf.get(`mapreduce.output.seqbinaryoutputformat.${side}.class`)?.trim()) ||
    WRITABLES[types[side]].className;
  const type = codec ? choice(conf, `${COMPRESS}.type`, ["record", "block", "none"]) : "none";
  return {
    kind: "sequence",
    format: {
      keyClass: classOf("key"),
      valueClass: classOf("value"),
      compression: type === "none" ? undefined : { type, codec: codec!.className },
    },
    storesBytes,
    blockBytes: conf.integer("io.seqfile.compress.blocksize", 1_000_000, 1, MAX_RECORD_BYTES),
  };
}
