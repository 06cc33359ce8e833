import { linkSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { chunksOf } from "../base/bytes.ts";
import { MIB } from "../base/units.ts";
import { childOf, isLocal, localPath, nameOf } from "./location.ts";
import type { FileInfo, Location } from "./storage.ts";
import { storageOf } from "./stores.ts";

/** Copies finished output, which nothing will change, into a folder of another job's. `keeps` chooses at the top. */
export async function copyTree(
  from: Location,
  to: Location,
  keeps: (name: string) => boolean = () => true,
): Promise<void> {
  for (const entry of await storageOf(from).list(from)) {
    const name = nameOf(entry.location);
    if (!keeps(name)) continue;
    if (entry.kind === "folder") await copyTree(entry.location, childOf(to, name));
    else if (!link(entry.location, childOf(to, name))) await copyFile(entry, childOf(to, name));
  }
}

/** Within one file system, no bytes need move. */
function link(from: Location, to: Location): boolean {
  if (!isLocal(from) || !isLocal(to)) return false;
  mkdirSync(dirname(localPath(to)), { recursive: true });
  try {
    linkSync(localPath(from), localPath(to));
    return true;
  } catch {
    return false;
  }
}

async function copyFile({ location, bytes }: FileInfo, to: Location): Promise<void> {
  await using source = storageOf(location).open(location, 0, bytes);
  await using sink = storageOf(to).create(to);
  for await (const chunk of chunksOf(source, MIB)) await sink.write(chunk);
  await sink.finish();
}
