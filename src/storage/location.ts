import { posix } from "node:path";
import { submissionError } from "../base/errors.ts";
import type { Location } from "./storage.ts";

const FILE_SCHEME = /^file:(\/\/(localhost)?(?=\/))?/;
const OTHER_SCHEME = /^([a-z][a-z\d+.-]*):\/\/|^(hdfs):\//i;

/** The place that a user's path or URI names. */
export function resolveLocation(text: string, workingFolder = process.cwd()): Location {
  const path = text.replace(FILE_SCHEME, "");
  const [, scheme = ""] = OTHER_SCHEME.exec(path)?.filter(Boolean) ?? [];
  if (scheme) {
    throw submissionError(
      `${text} is on ${scheme}, and only the local disk is supported.`,
      "Copy it here first.",
    );
  }
  return localLocation(posix.resolve(workingFolder, path));
}

export function localLocation(absolutePath: string): Location {
  return `file:${absolutePath}`;
}

export function localPath(location: Location): string {
  return location.slice("file:".length);
}

export function childOf(folder: Location, name: string): Location {
  return folder.endsWith("/") ? folder + name : `${folder}/${name}`;
}

export function nameOf(location: Location): string {
  return location.slice(location.lastIndexOf("/") + 1);
}

/** Hadoop never reads such a name as input. */
export function isHidden(name: string): boolean {
  return name.startsWith("_") || name.startsWith(".");
}

/** A location as a message shows it: relative, if it lies under the working folder. */
export function displayed(location: Location): string {
  const path = localPath(location);
  const relative = posix.relative(process.cwd(), path);
  return relative.startsWith("..") ? path : relative || ".";
}
