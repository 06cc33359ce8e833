import { usageError } from "../base/errors.ts";
import type { Configuration } from "../config/configuration.ts";
import { type WritableName, isByteString, isHeldAsText } from "../formats/record-types.ts";
import { type KeyFields, type KeySpec, WHOLE_KEY, parseKeySpecs } from "../shuffle/key-fields.ts";
import type { Partitioner } from "../shuffle/partitioner.ts";
import type { ShuffleSpec } from "../shuffle/spec.ts";
import type { KeyPrefix } from "../streaming/spec.ts";
import type { ShippedFile } from "../task/work-folder.ts";
import { reducerCount } from "./shuffle-settings.ts";
import { NeedsJava, stockClass } from "./stock-classes.ts";

const COMPARATOR = "mapreduce.job.output.key.comparator.class";
const GROUPERS = [
  "mapreduce.job.output.group.comparator.class",
  "mapreduce.job.combiner.group.comparator.class",
];
const SORT_OPTIONS = "mapreduce.partition.keycomparator.options";
const PARTITION_OPTIONS = "mapreduce.partition.keypartitioner.options";
const PARTITION_FIELDS = "num.key.fields.for.partition";
export const PARTITIONERS = [
  "HashPartitioner",
  "KeyFieldBasedPartitioner",
  "TotalOrderPartitioner",
  "BinaryPartitioner",
] as const;
export const COMPARATORS = [
  "KeyFieldBasedComparator",
  "Text$Comparator",
  "BytesWritable$Comparator",
  "IntWritable$Comparator",
  "LongWritable$Comparator",
  "LongWritable$DecreasingComparator",
  "FloatWritable$Comparator",
  "DoubleWritable$Comparator",
] as const;

export interface KeySettings {
  readonly conf: Configuration;
  /** The class given with -partitioner. */
  readonly partitioner: string | undefined;
  readonly type: WritableName;
  /** The keys are the offsets of lines: LongWritables that are never negative. */
  readonly keysAreOffsets: boolean;
  readonly shipped: readonly ShippedFile[];
  readonly warn: (text: string) => void;
}

export interface PlannedKeys extends Pick<ShuffleSpec, "partitioner" | "order"> {
  readonly keyPrefix?: KeyPrefix;
}

/** How a Streaming job's keys are partitioned and ordered. */
export async function planKeys(settings: KeySettings): Promise<PlannedKeys> {
  const { conf, type, keysAreOffsets, warn } = settings;
  const reducers = reducerCount(conf);
  // Drivers share options between steps, and a job with no reducers reads none of these.
  if (reducers === 0) return { partitioner: { kind: "key-bytes" } };
  const grouper = GROUPERS.find((name) => conf.get(name) !== undefined);
  if (grouper) {
    throw new NeedsJava(
      `${grouper} is not supported.`,
      "Remove it, and let the reducer compare the fields that make a group.",
    );
  }
  const given = settings.partitioner ?? conf.get("mapred.partitioner.class") ?? PARTITIONERS[0];
  const name = stockClass("-partitioner", given, PARTITIONERS);
  const unused = [PARTITION_OPTIONS, PARTITION_FIELDS].find((setting) => conf.get(setting) !== undefined);
  if (unused && name !== "KeyFieldBasedPartitioner")
    warn(
      `${unused} has no effect without: -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner`,
    );

  const { order, keyPrefix } = planOrder(settings);
  const refuse = (needs: string): Error =>
    usageError(
      `${name} needs ${needs}, and this job's keys are ${type}.`,
      "Use HashPartitioner, or have the mapper print text.",
    );
  const partitionedHere = (range?: readonly [number, number]): PlannedKeys => ({
    partitioner: { kind: "given" },
    keyPrefix: { type, descending: false, ...keyPrefix, partition: { of: reducers, range } },
  });
  if (reducers === 1 && name !== "KeyFieldBasedPartitioner")
    return { partitioner: { kind: "key-bytes" }, order, keyPrefix };
  switch (name) {
    case "HashPartitioner":
      if (isByteString(type)) return { partitioner: { kind: "key-bytes" }, order };
      return keysAreOffsets ? { partitioner: { kind: "decimal" }, order, keyPrefix } : partitionedHere();
    case "KeyFieldBasedPartitioner":
      if (!isHeldAsText(type) && !isBistreamed(settings) && reducers > 1) throw refuse("keys of text");
      return { partitioner: fieldPartitioner(settings), order, keyPrefix };
    case "TotalOrderPartitioner": {
      const { readCuts } = await import("./streaming-cuts.ts");
      const cuts = await readCuts(conf, settings.shipped, { type, order, keyPrefix });
      return { partitioner: { kind: "cuts", cuts }, order, keyPrefix };
    }
    case "BinaryPartitioner": {
      if (!isByteString(type) || order) throw refuse("keys of text or bytes, in their natural order");
      const offset = (side: string, fallback: number): number =>
        conf.integer(`mapreduce.partition.binarypartitioner.${side}.offset`, fallback, -Infinity);
      return partitionedHere([offset("left", 0), offset("right", -1)]);
    }
  }
}

/** The bytes of such a key are cut into fields as text is. */
function isBistreamed({ conf, type }: KeySettings): boolean {
  return type === "BytesWritable" && conf.get("stream.map.output")?.trim().toLowerCase() === "bistreaming";
}

function fieldPartitioner(settings: KeySettings): Partitioner {
  const { conf } = settings;
  if (conf.get(PARTITION_FIELDS) === undefined)
    return { kind: "key-fields", ...keyFields(conf, readSpecs(PARTITION_OPTIONS, settings)) };
  const endField = conf.integer(PARTITION_FIELDS, 0, 0, 1e9);
  return { kind: "key-fields", ...keyFields(conf, endField > 0 ? [{ ...WHOLE_KEY, endField }] : []) };
}

function planOrder(settings: KeySettings): Omit<PlannedKeys, "partitioner"> {
  const { conf, type, keysAreOffsets, warn } = settings;
  const given = conf.get(COMPARATOR);
  const name = given === undefined ? undefined : stockClass(COMPARATOR, given, COMPARATORS);
  const compared =
    name === "KeyFieldBasedComparator" ? (isBistreamed(settings) ? type : "Text") : name?.split("$")[0];
  if (compared && compared !== type) {
    throw usageError(
      `${name} compares ${compared} keys, and this job's keys are ${type}.`,
      "To choose an order, have a mapper print the keys as text, and use KeyFieldBasedComparator with -k, -n or -r.",
    );
  }
  if (name === "KeyFieldBasedComparator") {
    const specs = readSpecs(SORT_OPTIONS, settings);
    return { order: specs.length > 0 ? keyFields(conf, specs) : undefined };
  }
  if (conf.get(SORT_OPTIONS) !== undefined) {
    warn(
      `${SORT_OPTIONS} has no effect without: -D ${COMPARATOR}=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator`,
    );
  }
  if (isByteString(type)) return {};
  const descending = name === "LongWritable$DecreasingComparator";
  if (keysAreOffsets && !descending) return { order: keyFields(conf, [{ ...WHOLE_KEY, numeric: true }]) };
  return { keyPrefix: { type, descending } };
}

function readSpecs(setting: string, { conf, warn }: KeySettings): readonly KeySpec[] {
  const { specs, ignored } = parseKeySpecs(conf.get(setting) ?? "", setting);
  if (ignored.length > 0)
    warn(`As on Hadoop, ${ignored.join(" ")} in ${setting} has no effect. It knows -k, -n, -r and -nr.`);
  return specs;
}

function keyFields(conf: Configuration, specs: readonly KeySpec[]): KeyFields {
  return { separator: conf.get("mapreduce.map.output.key.field.separator") ?? "\t", specs };
}
