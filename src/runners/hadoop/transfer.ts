// Moves files between this machine and the cluster's store.
import { inParallel } from "../../base/parallel.ts";
import { childOf, nameOf } from "../../storage/location.ts";
import type { FileInfo, Location } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import { copyInto } from "../../storage/whole-files.ts";

export const PARALLEL_TRANSFERS = 8;

/** Copies the files that Hadoop wrote. On a disk it keeps checksums beside them, which are left behind. */
export async function fetchOutput(from: Location, to: Location, signal?: AbortSignal): Promise<void> {
  const copies: [FileInfo, Location][] = [];
  async function gather(folder: Location, target: Location): Promise<void> {
    for (const entry of await visibleEntries(folder)) {
      const child = childOf(target, nameOf(entry.location));
      if (entry.kind === "folder") await gather(entry.location, child);
      else copies.push([entry, child]);
    }
  }
  await gather(from, to);
  await inParallel(copies, PARALLEL_TRANSFERS, ([file, target]) =>
    copyInto(storageOf(target).create(target), file, signal),
  );
}

export async function visibleEntries(folder: Location): Promise<FileInfo[]> {
  const storage = storageOf(folder);
  const entries = (await storage.stat(folder)) ? await storage.list(folder) : [];
  return entries.filter(({ location }) => !/^\..*\.crc$/s.test(nameOf(location)));
}

export async function writeText(location: Location, content: string): Promise<void> {
  await using sink = storageOf(location).create(location);
  await sink.write(Buffer.from(content));
  await sink.finish();
}
