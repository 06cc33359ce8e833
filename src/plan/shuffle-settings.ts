import { KIB, MIB } from "../base/units.ts";
import type { Configuration } from "../config/configuration.ts";
import { MAX_MERGE_FACTOR, type ShuffleSpec } from "../shuffle/spec.ts";

const MAX_REDUCERS = 100_000;
/** A small buffer sorts within the processor's cache; a larger one leaves fewer runs, which merge faster. */
const SMALLEST_SORT_BYTES = 6 * MIB;
const LARGEST_SORT_BYTES = 24 * MIB;
/** Up to this, looking for repeats would only slow the start. */
const SMALL_INPUT_BYTES = MIB;
const RUNS_WANTED = 64;
/** With many partitions a larger buffer keeps runs from becoming crumbs. */
const SORT_BYTES_PER_PARTITION = 32 * KIB;

export function reducerCount(conf: Configuration): number {
  return conf.integer("mapreduce.job.reduces", 1, 0, MAX_REDUCERS);
}

/** A combiner can see where the buffer is cut, so with one the size is Hadoop's. Otherwise speed decides. */
export function shuffleSizes(
  conf: Configuration,
  partitions: number,
  inputBytes: number,
  combines: boolean,
): Pick<ShuffleSpec, "partitions" | "sortBytes" | "collapsesRepeats" | "mergeFactor"> {
  const bufferBytes = conf.integer("mapreduce.task.io.sort.mb", 100, 1, 2047) * MIB;
  const hadoopBytes = Math.ceil(bufferBytes * conf.fraction("mapreduce.map.sort.spill.percent", 0.8));
  const mergeFactor = conf.integer("mapreduce.task.io.sort.factor", MAX_MERGE_FACTOR, 1);
  const fastBytes = Math.max(
    SMALLEST_SORT_BYTES,
    Math.min(Math.ceil(inputBytes / RUNS_WANTED), LARGEST_SORT_BYTES),
    partitions * SORT_BYTES_PER_PARTITION,
  );
  return {
    partitions,
    sortBytes: Math.min(hadoopBytes, combines ? 1024 * MIB : fastBytes),
    collapsesRepeats: inputBytes > SMALL_INPUT_BYTES,
    mergeFactor: Math.min(Math.max(mergeFactor, 2), MAX_MERGE_FACTOR),
  };
}
