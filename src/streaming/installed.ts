// Looks at the programs of this machine.
import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  openSync,
  readSync,
  readdirSync,
  statSync,
} from "node:fs";
import { basename, delimiter, resolve } from "node:path";

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

export function canRun(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findOnPath(name: string, searchPath: string): string | undefined {
  return searchPath
    .split(delimiter)
    .map((folder) => resolve(folder, name))
    .find((path) => isFile(path) && canRun(path));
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

/** Names the installed versions of a missing program, and leaves the choice to the user. */
export function describeAlternatives(missing: string, searchPath: string): string {
  const wanted = basename(missing);
  const versions = searchPath
    .split(delimiter)
    .flatMap(namesIn)
    .filter((name) => withoutVersion(name) === withoutVersion(wanted));
  const installed = [...new Set(versions)]
    .toSorted()
    .map((name) => (name === wanted ? findOnPath(name, searchPath) : name))
    .filter(Boolean);
  return installed.length > 0
    ? `Installed here: ${installed.join(", ")}.`
    : "Check the spelling, or install it.";
}

function withoutVersion(name: string): string {
  return name.replace(/[\d.]+$/, "");
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return []; // PATH often lists folders that are missing or closed.
  }
}
