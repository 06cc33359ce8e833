// Brings what a job ships onto the disk, in a folder that lasts as long as this process.
import { join } from "node:path";
import { submissionError } from "../base/errors.ts";
import { temporaryFolder } from "../storage/local-leftovers.ts";
import { localLocation, nameOf } from "../storage/location.ts";
import type { FileInfo } from "../storage/storage.ts";
import { loadStorage, storageOf } from "../storage/stores.ts";
import { copyInto } from "../storage/whole-files.ts";

let folder: string | undefined;
let pathsGiven = 0;

/** A path at which nothing exists yet. */
export function temporaryPath(): string {
  if (folder === undefined) {
    const made = temporaryFolder();
    folder = made.path;
    process.on("exit", made[Symbol.dispose]);
  }
  return join(folder, String(pathsGiven++));
}

export async function download(info: FileInfo, path: string): Promise<void> {
  const { location, kind } = info;
  const [storage, target] = [storageOf(location), localLocation(path)];
  if (kind === "other")
    throw submissionError(`${location} is not a file, so it cannot be shipped.`, "Remove it.");
  if (kind === "folder") {
    await (await loadStorage(target)).makeFolder(target);
    for (const child of await storage.list(location))
      await download(child, join(path, nameOf(child.location)));
    return;
  }
  await copyInto(storageOf(target).create(target), info);
}
