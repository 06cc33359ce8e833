// Starting a task costs more than mapping a small file, so neighbouring small files share one.
import { MIB } from "../base/units.ts";
import type { Configuration } from "../config/configuration.ts";
import type { TypedSplit } from "../job/spec.ts";

const MAX_FILES = "howdah.pack.max.files";
/** Past either, a task's own cost is a few percent of its work, and a larger pack only makes a retry dearer. */
const PACK_FILES = 256;
const PACK_BYTES = 4 * MIB;
/** A job may spend seconds on each tiny file, so no pack takes more than this share of the splits. */
const PACKS_WANTED = 32;

/** The splits of the map tasks, in input order. A pack holds whole files of one input, within `splitBytes`. */
export function packSmallFiles(
  splits: readonly TypedSplit[],
  splitBytes: number,
  conf: Configuration,
): TypedSplit[] {
  const share = Math.floor(splits.length / Math.max(PACKS_WANTED, conf.integer("mapreduce.job.maps", 0)));
  const mostFiles = Math.min(share, conf.integer(MAX_FILES, PACK_FILES, 1));
  const mostBytes = Math.min(splitBytes, PACK_BYTES);
  const packs: { parts: TypedSplit[]; length: number }[] = [];
  for (const split of splits) {
    const last = packs.at(-1);
    const fits = last && last.parts.length < mostFiles && last.length + split.length <= mostBytes;
    if (fits && canShareTask(last.parts[0]!, split)) {
      last.parts.push(split);
      last.length += split.length;
    } else {
      packs.push({ parts: [split], length: split.length });
    }
  }
  return packs.map(({ parts, length }) => (parts.length > 1 ? { ...parts[0]!, length, parts } : parts[0]!));
}

function canShareTask(a: TypedSplit, b: TypedSplit): boolean {
  return a.input === b.input && a.length === a.fileBytes && b.length === b.fileBytes;
}
