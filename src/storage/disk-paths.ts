// Two stores live on the disk: the disk itself, and the embedded HDFS, which is one folder of it.
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { submissionError } from "../base/errors.ts";
import { makeFolders } from "../base/files.ts";
import { howdahHome } from "../config/home.ts";
import {
  homePath,
  isEmbedded,
  isLocal,
  localLocation,
  localPath,
  pathOf,
  pathWithin,
  rootOf,
} from "./location.ts";
import type { Location } from "./storage.ts";

let root: string | undefined;

/** What a cluster has before a user's first command. */
export function standardFolders(): string[] {
  return ["/tmp", "/user", homePath()];
}

export function embeddedRoot(): string {
  if (root !== undefined) return root;
  makeFolders(howdahHome(), 0o700);
  makeFolders(join(howdahHome(), "hdfs"));
  root = realpathSync(join(howdahHome(), "hdfs"));
  for (const folder of standardFolders()) {
    const path = join(root, folder);
    if (!firstLink(folder) && !obstructed(path)) makeFolders(path);
  }
  return root;
}

function obstructed(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return true;
  }
}

/** HDFS has no links, and one that was put there by hand must not lead to the rest of the disk. */
function firstLink(path: string): string | undefined {
  let walked = "";
  for (const name of path.split("/").filter(Boolean)) {
    walked += `/${name}`;
    const stats = lstatSync(root + walked, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) return walked;
    if (!stats?.isDirectory()) break;
  }
  return undefined;
}

/** The file behind a location. With `entry`, the caller will not follow the last name, so it may be a link. */
export function diskPath(location: Location, use: "content" | "entry" = "content"): string {
  if (isLocal(location)) return localPath(location);
  const path = join("/", pathOf(location));
  const base = embeddedRoot();
  const link = firstLink(path);
  if (link !== undefined && (use === "content" || link !== path)) {
    throw submissionError(
      `${link} is a link, which the embedded HDFS does not follow.`,
      "Remove it, and copy the data in with: hadoop fs -put",
    );
  }
  return path === "/" ? base : base + path;
}

/** The location of a file on the disk, in the store that `neighbour` is in. */
export function locationBeside(neighbour: Location, path: string): Location {
  return isLocal(neighbour) ? localLocation(path) : `${rootOf(neighbour)}/${relative(embeddedRoot(), path)}`;
}

/** One name for a place that links, or the embedded HDFS's folder, give several. */
export function identity(location: Location): Location {
  if (!isLocal(location) && !isEmbedded(location)) return location;
  const real = (path: string): string =>
    existsSync(path) && !path.startsWith("/dev/")
      ? realpathSync(path)
      : join(real(dirname(path)), basename(path));
  return localLocation(real(diskPath(location, "entry")));
}

/** Whether following a link would lead to one of the folders that a walk has come through. */
export function leadsBack<Step extends { readonly parent?: Step }>(
  link: Step,
  locationOf: (step: Step) => Location,
): boolean {
  const real = identity(locationOf(link));
  for (let above = link.parent; above; above = above.parent)
    if (pathWithin(real, identity(locationOf(above))) !== undefined) return true;
  return false;
}
