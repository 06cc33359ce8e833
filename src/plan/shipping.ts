import { existsSync } from "node:fs";
import { dirname, normalize } from "node:path";
import { usageError } from "../base/errors.ts";
import {
  displayed,
  isLocal,
  localLocation,
  localPath,
  nameOf,
  resolveLocalFirst,
} from "../storage/location.ts";
import type { FileInfo, Location } from "../storage/storage.ts";
import { storageOf } from "../storage/stores.ts";
import type { ShippedFile } from "../task/work-folder.ts";
import { foundEmbedded } from "./inputs.ts";

export const ARCHIVE_LIMIT = "howdah.archive.max.bytes";
export const DEFAULT_ARCHIVE_BYTES = 8e9;
/** YARN ships a file of any other name as it is. */
const ARCHIVE = /\.(zip|jar|tar|tar\.gz|tgz)$/i;

export interface ShippingRequest {
  /** Each `PATH` or `PATH#NAME`, where a plain path is on the disk. */
  readonly files: readonly string[];
  /** The same, to be unpacked. */
  readonly archives?: readonly string[];
  /** The most that one archive may unpack to. */
  readonly archiveLimitBytes?: number;
}

export async function planShipping(request: ShippingRequest): Promise<ShippedFile[]> {
  const { files, archives = [], archiveLimitBytes = DEFAULT_ARCHIVE_BYTES } = request;
  const origins = new Map<string, Location>();
  const plainFiles = new Set<string>();
  const shipped: ShippedFile[] = [];
  for (const [at, entry] of [...files, ...archives].entries()) {
    const { info, name } = await locate(entry);
    const earlier = origins.get(name);
    if (earlier === info.location || (earlier && (await areBothEmpty(earlier, info)))) continue;
    if (earlier !== undefined) {
      throw usageError(
        `Both ${displayed(earlier)} and ${displayed(info.location)} would be shipped as ${name}.`,
        "Rename one: -files PATH#NAME",
      );
    }
    origins.set(name, info.location);
    if (info.kind === "file") plainFiles.add(name);
    const source = isLocal(info.location) ? localPath(info.location) : await fetched(info);
    if (at < files.length || info.kind !== "file" || !ARCHIVE.test(info.location)) {
      shipped.push({ source, origin: info.location, name });
      continue;
    }
    const folder = (await import("./fetch.ts")).temporaryPath();
    const limit = { bytes: archiveLimitBytes, setting: ARCHIVE_LIMIT };
    await (await import("./archives.ts")).unpack(source, displayed(info.location), folder, limit);
    shipped.push({ source: folder, origin: info.location, name, archive: source });
  }
  const holder = shipped.find(
    ({ archive, name }) => archive && shipped.some((other) => other.name.startsWith(`${name}/`)),
  );
  if (holder)
    throw usageError(
      `A file would be shipped into the archive ${holder.name}.`,
      "Rename it: -files PATH#NAME",
    );
  for (const { name } of shipped)
    for (let folder = dirname(name); folder !== "."; folder = dirname(folder))
      if (plainFiles.has(folder))
        throw usageError(
          `${folder} would be shipped both as a file and as the folder of ${name}.`,
          "Rename one: -files PATH#NAME",
        );
  return shipped;
}

/** As the `__init__.py` of two packages are. */
async function areBothEmpty(location: Location, other: FileInfo): Promise<boolean> {
  return [await storageOf(location).stat(location), other].every(
    (info) => info?.kind === "file" && info.bytes === 0,
  );
}

export function originsOf(shipped: readonly ShippedFile[]): Location[] {
  return shipped.map(({ origin, source }) => origin ?? localLocation(source));
}

async function locate(entry: string): Promise<{ info: FileInfo; name: string }> {
  const [, path = entry, alias] = existsSync(entry) ? [] : (/^(.*)#([^#]+)$/s.exec(entry) ?? []);
  const location = resolveLocalFirst(path);
  const info = path === "" ? undefined : await storageOf(location).stat(location);
  if (info?.kind === "other") {
    throw usageError(
      `The file to ship, "${path}", is a pipe, a device or a broken link.`,
      "Save the data to a file, and ship that.",
    );
  }
  if (!info) {
    throw usageError(
      `The file to ship, "${path}", does not exist.`,
      isLocal(location) ? await hintForMissing(path) : "Put it there first, with hadoop fs -put.",
    );
  }
  if (info.kind === "file" || isLocal(location)) await storageOf(location).checkReadable(location);
  const name = normalize(alias ?? nameOf(location)).replace(/(?<=.)\/$/, "");
  if (/^(\/|\.\.?(\/|$))/.test(name)) {
    throw usageError(
      `"${name}" in ${entry} is not a name inside the task's folder.`,
      "Put a plain name after the #.",
    );
  }
  return { info, name };
}

async function hintForMissing(path: string): Promise<string> {
  if (path === "") return "Look for a stray comma or an unset variable.";
  if (path !== path.trim()) return "Put commas and no spaces between the files.";
  if (path.includes(",")) return "-file takes no commas. For a list, use -files.";
  if (path.includes("*"))
    return "As on Hadoop, a pattern is not expanded. Ship the folder, or list its files.";
  return (await foundEmbedded(path))?.[0] ?? `Relative paths start at ${process.cwd()}.`;
}

async function fetched(info: FileInfo): Promise<string> {
  const { download, temporaryPath } = await import("./fetch.ts");
  const path = `${temporaryPath()}/${nameOf(info.location)}`;
  await download(info, path);
  return path;
}
