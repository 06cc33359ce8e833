import { readAll } from "../../base/bytes.ts";
import { submissionError } from "../../base/errors.ts";
import { inParallel } from "../../base/parallel.ts";
import { editionOf } from "../../storage/changes.ts";
import { identity } from "../../storage/disk-paths.ts";
import { glob } from "../../storage/glob.ts";
import {
  displayed,
  pathOf,
  resolveLocation,
  rootOf,
  storeName,
  workingLocation,
} from "../../storage/location.ts";
import type { FileInfo, Location, Storage } from "../../storage/storage.ts";
import { loadStorage } from "../../storage/stores.ts";
import { isChecksumFile } from "../fs/session.ts";
import type { CopyRequest } from "./options.ts";

async function readSourceList(path: string, { sourceSettings }: CopyRequest): Promise<string[]> {
  const location = resolveLocation(path);
  const storage = await loadStorage(location, sourceSettings);
  const info = await storage.stat(location);
  if (info?.kind !== "file")
    throw submissionError(
      `The list of sources, ${displayed(location)}, is not a file.`,
      "Check the spelling.",
    );
  await using source = storage.open(location, 0, info.bytes);
  const lines = new TextDecoder().decode(await readAll(source)).split(/\r\n?|\n/);
  const patterns = lines.filter((line) => line.trim() !== "");
  if (patterns.length === 0)
    throw submissionError(`${displayed(location)} lists no source.`, "Put one on each line.");
  return patterns;
}

/** What the user's patterns match, each once. */
export async function findSources(request: CopyRequest): Promise<FileInfo[]> {
  const { sourceList, sourceSettings, width } = request;
  const patterns = sourceList === undefined ? request.sources : await readSourceList(sourceList, request);
  const matches = new Map<string, FileInfo[]>();
  await inParallel(new Set(patterns), width, async (pattern) => {
    const found = await glob(pattern, workingLocation(), (location) => loadStorage(location, sourceSettings));
    if (found.length === 0)
      throw submissionError(`The source ${pattern} does not exist.`, "Check the spelling.");
    matches.set(pattern, found);
  });
  const all = patterns
    .flatMap((pattern) => matches.get(pattern)!)
    .filter((info) => !isChecksumFile(info.location));
  return [...new Map(all.map((info) => [`${info.kind} ${info.location}`, info])).values()];
}

/**
 * The source's name as the target's store would write it, with links resolved. Absent if it lies on
 * another server, however alike the names are.
 */
export async function seenFromTarget(
  source: FileInfo,
  target: Location,
  { sourceSettings, targetSettings }: CopyRequest,
): Promise<Location | undefined> {
  if (source.fileId !== undefined && /^(hdfs|s?webhdfs):/.test(target)) {
    // One cluster has many names.
    const respelled = rootOf(target) + pathOf(source.location);
    const twin = await (await loadStorage(target, targetSettings)).stat(respelled).catch(() => undefined);
    if (twin?.fileId === source.fileId && twin.modifiedMs === source.modifiedMs) return respelled;
  }
  const [bucket] = /(?<=^s3a:\/\/).*/.exec(storeName(target)) ?? [];
  const servers = bucket ? ["fs.s3a.endpoint", `fs.s3a.bucket.${bucket}.endpoint`] : ["howdah.hdfs.urls"];
  const isElsewhere = servers.some((name) => sourceSettings.get(name) !== targetSettings.get(name));
  if (!isElsewhere || !storeName(source.location).includes("://")) return identity(source.location);
  if (!bucket || storeName(source.location) !== storeName(target)) return undefined;
  // One server has many addresses too. A copy on another has a date of its own.
  const own = await firstFile(await loadStorage(source.location, sourceSettings), source);
  const twin =
    own && (await (await loadStorage(target, targetSettings)).stat(own.location).catch(() => undefined));
  return twin && editionOf(twin) === editionOf(own) ? source.location : undefined;
}

async function firstFile(storage: Storage, info: FileInfo): Promise<FileInfo | undefined> {
  if (info.kind !== "folder") return info.kind === "file" ? info : undefined;
  for (const child of await storage.list(info.location)) {
    const found = await firstFile(storage, child);
    if (found) return found;
  }
  return undefined;
}
