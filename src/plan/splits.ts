import { usageError } from "../base/errors.ts";
import { MIB, formatCount } from "../base/units.ts";
import { codecOf } from "../codecs/codec.ts";
import type { Configuration } from "../config/configuration.ts";
import type { Split } from "../formats/split.ts";
import type { FileInfo } from "../storage/storage.ts";
import type { PlannedSplit } from "./plan.ts";

const HDFS_BLOCK_BYTES = 128 * MIB;
/** The last split of a file may be this much larger than the rest. */
const SLOP = 1.1;
const MAX_SPLITS = 1_000_000;

/** Cuts files by the rule of Hadoop's FileInputFormat, since a script may notice where its input ends. */
export function planSplits(files: readonly FileInfo[], conf: Configuration): PlannedSplit[] {
  const totalBytes = files.reduce((sum, file) => sum + file.bytes, 0);
  const goalBytes = Math.floor(totalBytes / Math.max(conf.integer("mapreduce.job.maps", 1), 1));
  const blockBytes = conf.integer("fs.local.block.size", HDFS_BLOCK_BYTES, 1);
  const minimumBytes = conf.integer("mapreduce.input.fileinputformat.split.minsize", 1, -Infinity);
  const splitBytes = Math.max(minimumBytes, 1, Math.min(goalBytes, blockBytes));

  const splits: Split[] = [];
  for (const { location: file, bytes: fileBytes } of files) {
    let start = 0;
    for (; !codecOf(file) && (fileBytes - start) / splitBytes > SLOP; start += splitBytes) {
      if (splits.push({ file, fileBytes, start, length: splitBytes }) > MAX_SPLITS) {
        throw usageError(
          `Splits of ${formatCount(splitBytes)} bytes make more than ${formatCount(MAX_SPLITS)} map tasks.`,
          "Raise mapreduce.input.fileinputformat.split.minsize, which is in bytes.",
        );
      }
    }
    splits.push({ file, fileBytes, start, length: fileBytes - start });
  }
  const numbers = new Map(splits.toSorted((a, b) => b.length - a.length).map((split, task) => [split, task]));
  return splits.map((split) => ({ ...split, task: numbers.get(split)! }));
}
