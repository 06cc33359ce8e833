import { linkSync } from "node:fs";
import { dirname } from "node:path";
import { makeFolders } from "../base/files.ts";
import { childOf, isLocal, localPath, nameOf } from "./location.ts";
import type { Location } from "./storage.ts";
import { storageOf } from "./stores.ts";
import { copyInto } from "./whole-files.ts";

/** Copies finished output, which nothing will change, into a folder of another job's. `keeps` chooses at the top. */
export async function copyTree(
  from: Location,
  to: Location,
  keeps: (name: string) => boolean = () => true,
): Promise<void> {
  for (const entry of await storageOf(from).list(from)) {
    const name = nameOf(entry.location);
    if (!keeps(name)) continue;
    const target = childOf(to, name);
    if (entry.kind === "folder") await copyTree(entry.location, target);
    else if (!link(entry.location, target)) await copyInto(storageOf(target).create(target), entry);
  }
}

/** Within one file system, no bytes need move. */
function link(from: Location, to: Location): boolean {
  if (!isLocal(from) || !isLocal(to)) return false;
  makeFolders(dirname(localPath(to)));
  try {
    linkSync(localPath(from), localPath(to));
    return true;
  } catch {
    return false;
  }
}
