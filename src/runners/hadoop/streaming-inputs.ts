// Makes Hadoop find a Streaming job's files, and cut them where the local runner would.
import { sumOf } from "../../base/lists.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { Split } from "../../formats/split.ts";
import { listInputs } from "../../plan/inputs.ts";
import { escapeGlob, glob, splitPathList } from "../../storage/glob.ts";
import { isHidden, nameOf, resolveLocation, workingLocation } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import type { Staging } from "./staging.ts";
import type { Properties } from "./submission.ts";

export function inputOption(file: Location): string[] {
  return patternOption(escapeGlob(file));
}

/** Hadoop parts a list at every comma outside braces, escaped or not. */
function patternOption(pattern: string): string[] {
  return ["-input", pattern.replace(/\\./gs, (escape) => (escape === "\\," ? "{\\,}" : escape))];
}

/** The -input options, and the files and folders that must be copied for them to match. */
export async function streamingInputs(
  lists: readonly string[],
  conf: Configuration,
  staging: Staging,
): Promise<{ options: string[]; copied: Location[] }> {
  const options: string[][] = [];
  const copied: (readonly { location: Location }[])[] = [];
  for (const pattern of lists.flatMap(splitPathList)) {
    const resolved = resolveLocation(pattern, escapeGlob(workingLocation()));
    const place = staging.placeOf(resolved);
    if (!staging.needsCopy(resolved)) {
      options.push(patternOption(place));
      continue;
    }
    options.push(patternOption(escapeGlob(staging.folder) + place.slice(staging.folder.length)));
    const matches = (await glob(pattern)).filter(({ location }) => !isHidden(nameOf(location)));
    copied.push(matches, await listInputs([pattern], conf));
  }
  return { options: options.flat(), copied: copied.flat().map(({ location }) => location) };
}

/**
 * FileInputFormat cuts at max(minsize, min(total / maps, block size)). With these it cuts at the
 * plan's size, whatever the block size of the files.
 */
export function splitProperties(splits: readonly Split[]): Properties {
  const cut = splits.find(({ start, length, fileBytes }) => start === 0 && length < fileBytes);
  const splitBytes = cut?.length ?? splits.reduce((most, { length }) => Math.max(most, length), 1);
  const totalBytes = sumOf(splits, ({ length }) => length);
  return {
    "mapreduce.input.fileinputformat.split.minsize": splitBytes,
    "mapreduce.job.maps": Math.max(Math.ceil(totalBytes / splitBytes), 1),
    // Hadoop's local runner always asks for one map, which leaves only the disk's block size.
    "fs.local.block.size": splitBytes,
  };
}
