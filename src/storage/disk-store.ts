import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import {
  chmodSync,
  closeSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  rmdirSync,
  statSync,
  statfsSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { ByteSink } from "../base/bytes.ts";
import { errorCode, jobError } from "../base/errors.ts";
import { exists, makeFolders } from "../base/files.ts";
import { diskPath } from "./disk-paths.ts";
import { flushAll } from "./local-flush.ts";
import { localStorage } from "./local-storage.ts";
import { pathOf } from "./location.ts";
import type { Storage } from "./storage.ts";

/** A name for something that is still being written. No job reads it, since it starts with a dot. */
export function unfinishedName(): string {
  return `.${randomUUID()}._COPYING_`;
}

export const diskStore: Required<Omit<Storage, "checksum">> = {
  ...localStorage,

  async createWhole(file, { overwrite, durable }) {
    const path = diskPath(file, "entry");
    const unfinished = join(dirname(path), unfinishedName());
    const sink = fileSink(unfinished, "wx");
    return {
      write: (bytes) => sink.write(bytes),
      async finish() {
        if (durable || (overwrite && exists(path))) await flushAll([unfinished]);
        if (overwrite) renameSync(unfinished, path);
        else moveToFreeName(unfinished, path);
        if (durable) await flushAll([dirname(path)]);
      },
      async [Symbol.asyncDispose]() {
        await sink[Symbol.asyncDispose]();
        rmSync(unfinished, { force: true });
      },
    };
  },

  async makeFolder(folder, options) {
    if (options?.exclusive) mkdirSync(diskPath(folder));
    else makeFolders(diskPath(folder));
  },

  async remove(location, recursive) {
    if (pathOf(location) === "/") throw jobError("The root folder cannot be deleted.");
    const path = diskPath(location, "entry");
    if (!lstatSync(path).isDirectory()) unlinkSync(path);
    else if (recursive) rmSync(path, { recursive: true });
    else rmdirSync(path);
  },

  async rename(from, to) {
    moveToFreeName(diskPath(from, "entry"), diskPath(to, "entry"));
  },

  async append(file) {
    return fileSink(diskPath(file), "a");
  },

  async setAttributes(location, { mode, owner, group, modifiedMs, accessedMs }) {
    const path = diskPath(location);
    if (modifiedMs !== undefined || accessedMs !== undefined) {
      const { atimeMs, mtimeMs } = statSync(path);
      utimesSync(path, new Date(accessedMs ?? atimeMs), new Date(modifiedMs ?? mtimeMs));
    }
    if (mode !== undefined) chmodSync(path, mode);
    if (owner === undefined && group === undefined) return;
    // Node takes only numeric ids, and cannot look names up.
    await promisify(execFile)("chown", ["--", `${owner ?? ""}${group ? `:${group}` : ""}`, path]).catch(
      (error: { stderr: string }) => {
        throw jobError(error.stderr.trim().replace(/^chown: /, ""));
      },
    );
  },

  async space(location) {
    const { bsize, blocks, bavail } = statfsSync(diskPath(location));
    return { totalBytes: bsize * blocks, freeBytes: bsize * bavail };
  },
};

function fileSink(path: string, flags: string): ByteSink {
  const descriptor = openSync(path, flags);
  return {
    write: async (bytes) => writeFileSync(descriptor, bytes),
    finish: async () => undefined,
    [Symbol.asyncDispose]: async () => closeSync(descriptor),
  };
}

/** A rename would replace a file that took the name a moment ago. Making a hard link fails instead. */
function moveToFreeName(from: string, to: string): void {
  if (lstatSync(from).isFile() && tryLink(from, to)) {
    try {
      return unlinkSync(from);
    } catch (error) {
      unlinkSync(to);
      throw error;
    }
  }
  if (exists(to)) throw Object.assign(new Error(`${to} exists`), { code: "EEXIST" });
  // A folder can replace only an empty one, so a race loses nothing.
  renameSync(from, to);
}

/** False where the file system has no hard links, or allows none to another user's file. */
function tryLink(from: string, to: string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch (error) {
    if (["EPERM", "ENOTSUP", "ENOSYS"].includes(errorCode(error) ?? "")) return false;
    throw error;
  }
}
