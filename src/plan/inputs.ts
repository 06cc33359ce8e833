import { type HowdahError, submissionError } from "../base/errors.ts";
import { shellQuote } from "../base/shell-quote.ts";
import type { Configuration } from "../config/configuration.ts";
import { escapeGlob, glob, hasWildcard, splitPathList } from "../storage/glob.ts";
import { recoverMissing } from "../storage/local-leftovers.ts";
import {
  displayed,
  hasScheme,
  isEmbedded,
  isHidden,
  isLocal,
  localLocation,
  localPath,
  nameOf,
  parentOf,
  pathOf,
  resolveLocation,
  workingLocation,
} from "../storage/location.ts";
import { checkPublished } from "../storage/output-rules.ts";
import type { FileInfo, Location } from "../storage/storage.ts";
import { storageOf } from "../storage/stores.ts";

const RECURSIVE = "mapreduce.input.fileinputformat.input.dir.recursive";
const IGNORE_FOLDERS = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs";

/** The files that lists of paths and globs stand for, in order and checked, as Hadoop's FileInputFormat finds them. */
export async function listInputs(lists: readonly string[], conf: Configuration): Promise<FileInfo[]> {
  const files: FileInfo[] = [];
  const recursive = conf.boolean(RECURSIVE, false);

  async function add(info: FileInfo, isNested: boolean): Promise<void> {
    if (info.kind !== "folder") {
      await checkFile(info);
      files.push(info);
    } else if (!isNested || recursive) {
      const children = await storageOf(info.location).list(info.location);
      checkPublished(info.location, children);
      for (const child of children) if (!isHidden(nameOf(child.location))) await add(child, true);
    } else if (!conf.boolean(IGNORE_FOLDERS, false)) {
      throw submissionError(
        `Not a file: ${displayed(info.location)} is a folder inside an input folder.`,
        `To read folders within folders, add: -D ${RECURSIVE}=true`,
      );
    }
  }

  for (const list of lists) {
    for (const pattern of splitPathList(list)) {
      const matches = pattern === "" ? [] : await matchesOf(pattern);
      const visible = matches.filter(({ location }) => !isHidden(nameOf(location)));
      if (visible.length === 0) throw await nothingToRead(pattern, list, matches);
      for (const match of visible) await add(match, false);
    }
  }
  return files;
}

/** An earlier job's output is missing for as long as a killed overwrite of it is not undone. */
async function matchesOf(pattern: string): Promise<FileInfo[]> {
  const matches = await glob(pattern);
  if (matches.some(({ kind }) => kind !== "other")) return matches;
  const location = resolveLocation(pattern);
  return isLocal(location) && recoverMissing(localPath(location)) ? glob(pattern) : matches;
}

async function checkFile({ location, kind, nameFault }: FileInfo): Promise<void> {
  if (nameFault) throw misnamed(location, nameFault);
  if (kind === "other") {
    throw submissionError(
      `The input ${displayed(location)} is a pipe, a device or a broken link, not a file.`,
      "Save the data to a file first. A typed job can also read stdin, with: -i -",
    );
  }
  await storageOf(location).checkReadable(location);
}

async function nothingToRead(
  pattern: string,
  list: string,
  hidden: readonly FileInfo[],
): Promise<HowdahError> {
  if (pattern === "")
    return submissionError(
      `The input list "${list}" has an empty path.`,
      "Look for a stray comma or an unset variable.",
    );
  const cause = hasWildcard(pattern)
    ? `Input Pattern ${pattern} matches 0 files.`
    : `Input path does not exist: ${pattern}`;
  if (hidden.length > 0) {
    const name = displayed(hidden[0]!.location);
    return submissionError(
      `The input ${name} is hidden: names that start with _ or . are never read.`,
      "Rename it.",
    );
  }
  for (const literal of new Set([pattern, list])) {
    const location = resolveLocation(literal);
    if (await storageOf(location).stat(location)) {
      const escaped = shellQuote(escapeGlob(literal));
      return submissionError(
        cause,
        `That name is read as a pattern or a list. To read the file itself, write ${escaped}`,
      );
    }
  }
  const spelling = `Check the spelling. Relative paths start at ${workingLocation().replace(/^file:/, "")}.`;
  return submissionError(
    cause,
    ...((await foundOnDisk(pattern)) ?? (await foundEmbedded(pattern)) ?? [spelling]),
  );
}

/** The next step, if a plain path is missing from the disk but a script put it in the embedded HDFS. */
export async function foundEmbedded(pattern: string): Promise<string[] | undefined> {
  const uri = `hdfs://${pattern}`;
  if (!pattern.startsWith("/") || !isEmbedded(resolveLocation(uri)) || (await glob(uri)).length === 0)
    return undefined;
  return [`A plain path is the disk here, and this one is in the embedded HDFS. Write: ${shellQuote(uri)}`];
}

/** The next steps, if a path is missing from the embedded HDFS but the disk has it. */
async function foundOnDisk(pattern: string): Promise<string[] | undefined> {
  const location = resolveLocation(pattern);
  if (!isEmbedded(location)) return undefined;
  const path = hasScheme(pattern) ? pathOf(location) : pattern;
  if ((await glob(path, localLocation(process.cwd()))).length === 0) return undefined;
  const folder = shellQuote(parentOf(location));
  return [
    `${path} is on the local disk, but this path points into the embedded HDFS.`,
    `Copy it there: howdah hadoop fs -mkdir -p ${folder} && howdah hadoop fs -put ${shellQuote(path)} ${folder}`,
    "Or make plain paths the disk: howdah exec --standalone, or howdah hadoop --standalone",
  ];
}

export function misnamed(location: Location, nameFault: string): Error {
  return submissionError(`The input ${displayed(location)} has a name that ${nameFault}.`, "Rename it.");
}
