// Small chores on this machine's files.
import {
  type Stats,
  accessSync,
  closeSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readSync,
  readdirSync,
  rmSync,
  statSync,
} from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { errorCode } from "./errors.ts";

/** As `mkdir -p`. Returns the first folder that it made. */
export function makeFolders(path: string, mode?: number): string | undefined {
  try {
    return mkdirSync(path, { recursive: true, mode });
  } catch (error) {
    // A recursive call reports a full or read-only disk as ENOENT. A plain one throws the true cause.
    if (errorCode(error) === "ENOENT")
      mkdirSync(ancestors(path).findLast((up) => !existsSync(up)) ?? path, { mode });
    throw error;
  }
}

export function removeTree(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Unlike `existsSync`, it does not take a failure to look for an answer. */
export function exists(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** `mode` is as for `accessSync`. */
export function isPermitted(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

export function canRun(path: string): boolean {
  return isPermitted(path, constants.X_OK) && statSync(path).isFile();
}

export function findOnPath(name: string, searchPath: string): string | undefined {
  return searchPath
    .split(delimiter)
    .map((folder) => resolve(folder, name))
    .find(canRun);
}

/** The start of a file, or nothing if it cannot be read, which a program may be and still run. */
export function readHead(file: string, bytes: number): string | undefined {
  const head = Buffer.alloc(bytes);
  try {
    const descriptor = openSync(file, "r");
    const length = readSync(descriptor, head);
    closeSync(descriptor);
    return head.toString("utf8", 0, length);
  } catch {
    return undefined;
  }
}

/** Everything below a folder but folders, by relative name. A folder that is not there is empty. */
export function filesIn(folder: string, prefix = ""): [name: string, stats: Stats][] {
  if (!exists(folder)) return [];
  return readdirSync(folder)
    .toSorted()
    .flatMap((name): [string, Stats][] => {
      const stats = lstatSync(join(folder, name), { throwIfNoEntry: false });
      if (stats?.isDirectory()) return filesIn(join(folder, name), `${prefix}${name}/`);
      return stats ? [[prefix + name, stats]] : [];
    });
}

/** The path itself, then each folder above it. */
export function ancestors(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestors(dirname(path))];
}
