// Finds the data files of two outputs, and which of them are compared with each other.
import { submissionError, usageError } from "../../base/errors.ts";
import { foundEmbedded, misnamed } from "../../plan/inputs.ts";
import { escapeGlob, glob, hasWildcard } from "../../storage/glob.ts";
import { displayed, isHidden, nameOf, resolveLocation, workingLocation } from "../../storage/location.ts";
import type { FileInfo, Location } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";

interface DataFile {
  readonly location: Location;
  /** The folders from a glob's first wildcard down to its match. */
  readonly matched: string;
  /** Those below the match. */
  readonly folder: string;
}

/** Each side's files, by subfolder. A glob's folders are pooled, unless the other side has one of their names. */
export async function listOutputs(paths: readonly [string, string]): Promise<Map<string, Location[]>[]> {
  const sides = [await listOutput(paths[0]), await listOutput(paths[1])] as const;
  const names = new Set(sides[0].map(({ matched, folder }) => matched + folder));
  const keepsNames = sides[1].some(
    ({ matched, folder }) => matched + folder !== "" && names.has(matched + folder),
  );
  return sides.map((files) => {
    const byFolder = new Map<string, Location[]>();
    for (const { location, matched, folder } of files) {
      const name = keepsNames ? matched + folder : folder;
      if (!byFolder.has(name)) byFolder.set(name, []);
      byFolder.get(name)!.push(location);
    }
    return byFolder;
  });
}

async function listOutput(path: string): Promise<DataFile[]> {
  if (path === "") throw usageError("The path of an output is empty.", "Look for an unset variable.");
  const literal = await storageOf(resolveLocation(path)).stat(resolveLocation(path));
  const matches = literal
    ? [literal]
    : (await glob(path)).filter(({ location }) => !isHidden(nameOf(location)));
  if (matches.length === 0)
    throw submissionError(
      `${path} does not exist.`,
      ...((await foundEmbedded(path)) ?? ["Give a job's output folder, a file or a glob."]),
    );
  const files: DataFile[] = [];
  async function add(
    { kind, location, nameFault }: FileInfo,
    matched: string,
    folder: string,
  ): Promise<void> {
    if (nameFault) throw misnamed(location, nameFault);
    if (kind === "other")
      throw submissionError(
        `${displayed(location)} is a pipe, a device or a broken link.`,
        "Save the data to a file first.",
      );
    if (kind === "file") return void files.push({ location, matched, folder });
    for (const child of await storageOf(location).list(location)) {
      const name = nameOf(child.location);
      if (!isHidden(name)) await add(child, matched, child.kind === "folder" ? `${folder}${name}/` : folder);
    }
  }
  const depth = resolveLocation(path, escapeGlob(workingLocation())).split("/").findIndex(hasWildcard);
  for (const match of matches) {
    const end = match.kind === "folder" ? undefined : -1;
    const folders = literal || depth < 0 ? [] : match.location.split("/").slice(depth, end);
    await add(match, folders.map((name) => `${name}/`).join(""), "");
  }
  return files;
}
