import { usageError } from "../base/errors.ts";
import { sumOf } from "../base/lists.ts";
import { MIB, formatCount } from "../base/units.ts";
import { codecOf } from "../codecs/codec.ts";
import type { Configuration } from "../config/configuration.ts";
import { overlapsItself } from "../formats/record-end.ts";
import type { Split } from "../formats/split.ts";
import { displayed } from "../storage/location.ts";
import type { FileInfo, Location } from "../storage/storage.ts";
import type { PlannedSplit } from "./plan.ts";

const HDFS_BLOCK_BYTES = 128 * MIB;
/** The last split of a file may be this much larger than the rest. */
const SLOP = 1.1;
const MAX_SPLITS = 1_000_000;
const MIN_SIZE = "mapreduce.input.fileinputformat.split.minsize";
export const MAX_SIZE = "mapreduce.input.fileinputformat.split.maxsize";

export function minSplitBytes(conf: Configuration): number {
  return Math.max(conf.integer(MIN_SIZE, 1, -Infinity), 1);
}

export function isUncompressed(file: Location): boolean {
  return !codecOf(file);
}

function isSplittableText(file: Location): boolean {
  return isUncompressed(file) || codecOf(file)!.isSplittable === true;
}

/** A compressed file cannot be read backwards, which a delimiter that overlaps itself calls for. */
export function textSplitRule(conf: Configuration): (file: Location) => boolean {
  const delimiter = conf.get("textinputformat.record.delimiter");
  return delimiter !== undefined && overlapsItself(Buffer.from(delimiter))
    ? isUncompressed
    : isSplittableText;
}

/** Cuts files by the rule of Hadoop's FileInputFormat, since a script may notice where its input ends. */
export function cutFiles(
  files: readonly FileInfo[],
  conf: Configuration,
  isSplittable = textSplitRule(conf),
  smallestBytes = 1,
): Split[] {
  const totalBytes = sumOf(files, (file) => file.bytes);
  const goalBytes = Math.floor(totalBytes / Math.max(conf.integer("mapreduce.job.maps", 1), 1));
  const blockBytes = conf.integer("fs.local.block.size", HDFS_BLOCK_BYTES, 1);
  const splitBytes = Math.max(minSplitBytes(conf), smallestBytes, Math.min(goalBytes, blockBytes));

  const splits: Split[] = [];
  for (const { location: file, bytes: fileBytes } of files) {
    let start = 0;
    for (; (fileBytes - start) / splitBytes > SLOP && isSplittable(file); start += splitBytes) {
      checkSplitCount(
        splits.push({ file, fileBytes, start, length: splitBytes }),
        `Raise ${MIN_SIZE}, which is in bytes.`,
      );
    }
    splits.push({ file, fileBytes, start, length: fileBytes - start });
  }
  return splits;
}

/** Says why a job has fewer map tasks than the user asked for, or than its size calls for. */
export function warnOfUnsplitFile(
  files: readonly FileInfo[],
  splitCount: number,
  conf: Configuration,
  warn: (text: string) => void,
): void {
  const totalBytes = sumOf(files, (file) => file.bytes);
  const wanted = Math.max(conf.integer("mapreduce.job.maps", 1), Math.floor(totalBytes / HDFS_BLOCK_BYTES));
  if (splitCount >= wanted) return;
  const file = files.find(
    ({ location, bytes }) => bytes > totalBytes / wanted && !isSplittableText(location),
  );
  if (!file) return;
  warn(
    `${displayed(file.location)} gets one mapper, because a ${codecOf(file.location)!.extension} file cannot be split. ` +
      "For more, unpack it, cut it into several files, or compress it with bzip2.",
  );
}

export function checkSplitCount(count: number, hint: string): void {
  if (count > MAX_SPLITS)
    throw usageError(`The input makes more than ${formatCount(MAX_SPLITS)} map tasks.`, hint);
}

export function numberSplits(splits: readonly Split[]): PlannedSplit[] {
  const numbers = new Map(splits.toSorted((a, b) => b.length - a.length).map((split, task) => [split, task]));
  return splits.map((split) => ({ ...split, task: numbers.get(split)! }));
}
