// Small chores on this machine's files.
import {
  type Stats,
  accessSync,
  chmodSync,
  closeSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readSync,
  readdirSync,
  rmdirSync,
  statSync,
  unlinkSync,
} from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { errorCode } from "./errors.ts";

const SLASH = Buffer.from("/");
const REMOVAL_TRIES = 4;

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

/** A script may close a folder, which can then be neither emptied nor moved. */
export function openToOwner(folder: string | Buffer, { mode }: Stats): void {
  if ((mode & 0o700) !== 0o700) chmodSync(folder, mode | 0o700);
}

/** Unlike `rmSync`, it opens the folders that a script has closed. */
export function removeTree(path: string | Buffer): void {
  for (let stats, tries = 1; (stats = lstatSync(path, { throwIfNoEntry: false })); tries++) {
    try {
      if (!stats.isDirectory()) return unlinkSync(path);
      openToOwner(path, stats);
      // As bytes, since a name need not be UTF-8. Another user's closed folder can go if it is empty.
      for (const name of isPermitted(path, constants.R_OK) ? readdirSync(path, "buffer") : [])
        removeTree(Buffer.concat([Buffer.from(path), SLASH, name]));
      return rmdirSync(path);
    } catch (error) {
      // Another process may be removing it too, or a dying one still writing.
      const isRefilled =
        errorCode(error) === "ENOTEMPTY" && (error as NodeJS.ErrnoException).path === String(path);
      if (tries === REMOVAL_TRIES || !(isRefilled || errorCode(error) === "ENOENT")) throw error;
    }
  }
}

/** Unlike `existsSync`, it does not take a failure to look for an answer. */
export function exists(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** `mode` is as for `accessSync`. */
export function isPermitted(path: string | Buffer, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

export function canRun(path: string): boolean {
  return isFile(path) && isPermitted(path, constants.X_OK);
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
