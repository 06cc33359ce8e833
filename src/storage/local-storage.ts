import { accessSync, constants, existsSync, lstatSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "../base/errors.ts";
import { makeFolders } from "../base/files.ts";
import { MIB } from "../base/units.ts";
import { diskPath } from "./disk-paths.ts";
import { LocalCommitter } from "./local-committer.ts";
import { directSink } from "./local-direct-sink.ts";
import { LocalFile } from "./local-file.ts";
import { isInUse } from "./local-leftovers.ts";
import { checkLocalOutput } from "./local-output-check.ts";
import { childOf, isLocal } from "./location.ts";
import type { FileInfo, JobStorage, Location } from "./storage.ts";

/** A smaller output is better left in the page cache, for whatever reads it next. */
const DIRECT_BYTES = 16 * MIB;

function describe(location: Location, path: string): FileInfo | undefined {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (!entry) return undefined;
  const isLink = entry.isSymbolicLink();
  const stats = isLink && isLocal(location) && existsSync(path) ? statSync(path) : entry;
  return {
    location,
    kind: stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "other",
    isLink,
    bytes: stats.size,
    modifiedMs: Math.floor(stats.mtimeMs),
    accessedMs: Math.floor(stats.atimeMs),
    mode: stats.mode & 0o1777,
    owner: String(stats.uid),
    group: String(stats.gid),
  };
}

/** Serves the disk, and the embedded HDFS on it. */
export const localStorage: JobStorage = {
  async stat(location) {
    try {
      return describe(location, diskPath(location, "entry"));
    } catch (error) {
      if (errorCode(error) === "ENOTDIR") return undefined;
      throw error;
    }
  },

  async list(folder) {
    const path = diskPath(folder);
    return readdirSync(path)
      .filter((name) => !isInUse(name))
      .toSorted()
      .flatMap((name): FileInfo | [] => {
        const location = childOf(folder, name);
        // A name that is not UTF-8 must not drop out of sight.
        const lost: FileInfo | [] = name.includes("\uFFFD")
          ? { location, kind: "other", nameFault: "is not UTF-8", bytes: 0 }
          : [];
        return describe(location, join(path, name)) ?? lost;
      });
  },

  async checkReadable(file) {
    accessSync(diskPath(file), constants.R_OK);
  },

  open(location, start, end) {
    // If a named pipe has taken the file's place, the read fails. A plain open would wait for a writer.
    const file = new LocalFile(diskPath(location), constants.O_RDONLY | constants.O_NONBLOCK);
    let position = start;
    return {
      async read(space) {
        const target = space().subarray(0, end - position);
        file.read(target, position);
        position += target.length;
        return target.length;
      },
      [Symbol.asyncDispose]: async () => file[Symbol.dispose](),
    };
  },

  create(location, range) {
    const path = diskPath(location);
    makeFolders(dirname(path));
    const file = new LocalFile(path, range ? constants.O_WRONLY | constants.O_CREAT : "w");
    const direct = range && range.bytes >= DIRECT_BYTES && directSink(path, file, range.offset);
    if (direct) return direct;
    const close = async (): Promise<void> => file[Symbol.dispose]();
    let position = range?.offset ?? 0;
    return {
      async write(bytes) {
        file.write(bytes, position);
        position += bytes.length;
      },
      finish: close,
      [Symbol.asyncDispose]: close,
    };
  },

  async checkOutput(request) {
    checkLocalOutput(request);
  },

  async startOutput(request) {
    return new LocalCommitter(request);
  },
};
