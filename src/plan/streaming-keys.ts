import { usageError } from "../base/errors.ts";
import type { Configuration } from "../config/configuration.ts";
import { type KeyFields, type KeySpec, WHOLE_KEY, parseKeySpecs } from "../shuffle/key-fields.ts";
import type { Partitioner } from "../shuffle/partitioner.ts";
import type { ShuffleSpec } from "../shuffle/spec.ts";
import { stockClass } from "./stock-classes.ts";

const COMPARATOR = "mapreduce.job.output.key.comparator.class";
const GROUPER = "mapreduce.job.output.group.comparator.class";
const SORT_OPTIONS = "mapreduce.partition.keycomparator.options";
const PARTITION_OPTIONS = "mapreduce.partition.keypartitioner.options";
const PARTITION_FIELDS = "num.key.fields.for.partition";

export interface KeySettings {
  readonly conf: Configuration;
  /** The class given with -partitioner. */
  readonly partitioner: string | undefined;
  /** With no mapper, keys are the offsets of lines, which Hadoop holds as numbers. */
  readonly keysAreOffsets: boolean;
  readonly warn: (text: string) => void;
}

/** How a Streaming job's keys are partitioned and ordered. */
export function planKeys(settings: KeySettings): Pick<ShuffleSpec, "partitioner" | "order"> {
  if (settings.conf.get(GROUPER) !== undefined) {
    throw usageError(
      `${GROUPER} is not supported.`,
      "Remove it, and let the reducer compare the fields that make a group.",
    );
  }
  return { partitioner: planPartitioner(settings), order: planOrder(settings) };
}

function planPartitioner(settings: KeySettings): Partitioner {
  const { conf, warn } = settings;
  const given = settings.partitioner ?? conf.get("mapred.partitioner.class") ?? "HashPartitioner";
  if (
    stockClass("-partitioner", given, ["HashPartitioner", "KeyFieldBasedPartitioner"]) === "HashPartitioner"
  ) {
    const unused = [PARTITION_OPTIONS, PARTITION_FIELDS].find((name) => conf.get(name) !== undefined);
    if (unused)
      warn(
        `${unused} has no effect without: -partitioner org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner`,
      );
    return { kind: settings.keysAreOffsets ? "decimal" : "key-bytes" };
  }
  if (conf.get(PARTITION_FIELDS) === undefined)
    return { kind: "key-fields", ...keyFields(conf, readSpecs(PARTITION_OPTIONS, settings)) };
  const endField = conf.integer(PARTITION_FIELDS, 0, 0, 1e9);
  return { kind: "key-fields", ...keyFields(conf, endField > 0 ? [{ ...WHOLE_KEY, endField }] : []) };
}

function planOrder(settings: KeySettings): KeyFields | undefined {
  const { conf, warn } = settings;
  const given = conf.get(COMPARATOR);
  if (
    given !== undefined &&
    stockClass(COMPARATOR, given, ["KeyFieldBasedComparator", "Text$Comparator"]) ===
      "KeyFieldBasedComparator"
  ) {
    const specs = readSpecs(SORT_OPTIONS, settings);
    return specs.length > 0 ? keyFields(conf, specs) : undefined;
  }
  if (conf.get(SORT_OPTIONS) !== undefined) {
    warn(
      `${SORT_OPTIONS} has no effect without: -D ${COMPARATOR}=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator`,
    );
  }
  return settings.keysAreOffsets ? keyFields(conf, [{ ...WHOLE_KEY, numeric: true }]) : undefined;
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
