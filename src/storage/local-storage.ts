import { accessSync, constants, lstatSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { errorCode } from "../base/errors.ts";
import { MIB } from "../base/units.ts";
import { LocalCommitter } from "./local-committer.ts";
import { directSink } from "./local-direct-sink.ts";
import { LocalFile } from "./local-file.ts";
import { checkLocalOutput } from "./local-output-check.ts";
import { localPath } from "./location.ts";
import type { Storage } from "./storage.ts";

/** A smaller output is better left in the page cache, for whatever reads it next. */
const DIRECT_BYTES = 16 * MIB;

export const localStorage: Storage = {
  async stat(location) {
    const path = localPath(location);
    try {
      const stats = statSync(path, { throwIfNoEntry: false }) ?? lstatSync(path, { throwIfNoEntry: false });
      if (!stats) return undefined;
      return {
        location,
        kind: stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "other",
        bytes: stats.size,
      };
    } catch (error) {
      if (errorCode(error) === "ENOTDIR") return undefined;
      throw error;
    }
  },

  async list(folder) {
    return readdirSync(localPath(folder)).toSorted();
  },

  async checkReadable(file) {
    accessSync(localPath(file), constants.R_OK);
  },

  open(location, start, end) {
    const file = new LocalFile(localPath(location), "r");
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
    const path = localPath(location);
    mkdirSync(dirname(path), { recursive: true });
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
