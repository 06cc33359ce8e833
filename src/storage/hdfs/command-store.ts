// HDFS through the user's own `hadoop fs`, for clusters that need Kerberos or have no WebHDFS.
import { text } from "node:stream/consumers";
import type { ByteSink } from "../../base/bytes.ts";
import { errorCode, jobError } from "../../base/errors.ts";
import { StreamSource } from "../../base/stream-source.ts";
import { MIB } from "../../base/units.ts";
import type { Configuration } from "../../config/configuration.ts";
import { unfinishedName } from "../disk-store.ts";
import { escapeGlob } from "../glob.ts";
import { byLocation, childOf, nameOf, parentOf, pathOf } from "../location.ts";
import { checkFolderOutput } from "../remote/output-check.ts";
import { changedWhileRead } from "../remote/resuming-source.ts";
import { StoreError } from "../remote/retry.ts";
import type { FileInfo, Location, Storage } from "../storage.ts";
import { type RenamingStorage, startHdfsOutput } from "./committer.ts";
import { type ShellRun, hadoopShell } from "./hadoop-command.ts";
import { wholeFileSink } from "./whole-file.ts";

/** The name comes last, and a slash ends it, because it may hold any other character. */
const STAT_FORMAT = "howdah/%F/%b/%Y/%X/%a/%r/%u:%g:%n/";
const STAT_ROW = /howdah\/([a-z ]+)\/(\d+)\/(\d+)\/(\d+)\/(\d+)\/(\d+)\/([^:]*):([^:]*):([^/]*)\//g;

function parseRows(printed: string, locationOf: (name: string) => Location): FileInfo[] {
  return [...printed.matchAll(STAT_ROW)].map(
    ([, type, bytes, modified, accessed, mode, copies, owner, group, name]) => ({
      location: locationOf(name!),
      kind: type === "directory" ? "folder" : type === "regular file" ? "file" : "other",
      bytes: Number(bytes),
      modifiedMs: Number(modified),
      accessedMs: Number(accessed),
      mode: parseInt(mode!, 8),
      replication: Number(copies),
      owner,
      group,
    }),
  );
}

function sinkOf(run: ShellRun): ByteSink {
  return {
    async write(bytes) {
      const error = await new Promise((resolve) => run.stdin.write(Buffer.from(bytes), resolve));
      if (error) await run.done.then(() => Promise.reject(jobError("hadoop fs stopped reading an upload.")));
    },
    finish() {
      run.stdin.end();
      return run.done;
    },
    [Symbol.asyncDispose]: () => run.stop(),
  };
}

export function commandStore(root: string, settings: Configuration): Storage {
  const start = hadoopShell(root, settings);

  async function shell(...args: string[]): Promise<string> {
    const { stdin, stdout, done } = start(...args);
    stdin.end();
    return (await Promise.all([text(stdout), done]))[0];
  }

  /** Empty if nothing matches. */
  const statRows = (pattern: string): Promise<string> =>
    shell("-stat", STAT_FORMAT, pattern).catch((error: unknown) => {
      if (errorCode(error) === "ENOENT") return "";
      throw error;
    });

  /** The shell reads a name as a pattern if that matches anything, and otherwise takes it as it stands. */
  function newName(location: Location): string {
    if (!/[*?[{\\]/.test(location)) return location;
    throw new StoreError(`hadoop fs cannot create ${location}, since it would read the name as a pattern.`, {
      hint: "Choose a name without * ? [ { or a backslash.",
    });
  }

  const store: RenamingStorage = {
    stat: async (location) => parseRows(await statRows(escapeGlob(location)), () => location)[0],

    async list(folder) {
      const printed = await statRows(childOf(escapeGlob(folder), "*"));
      // A pattern matches nothing in a folder that cannot be read, and -ls says why.
      if (printed === "") await shell("-ls", escapeGlob(folder));
      return parseRows(printed, (name) => childOf(folder, name)).toSorted(byLocation);
    },

    // A JVM for each input would take longer than the job. The task that reads it will say.
    checkReadable: async () => undefined,

    // `-cat` cannot start at an offset, so what comes before the range is read and dropped.
    open(file, from, end) {
      const run = start("-cat", escapeGlob(file));
      const source = new StreamSource(run.stdout);
      const dropped = Buffer.allocUnsafe(Math.min(from, MIB));
      let position = 0;
      async function take(space: () => Uint8Array, limit: number): Promise<number> {
        const count = await source.read(() => space().subarray(0, limit - position));
        if (count === 0) await run.done.then(() => Promise.reject(changedWhileRead(file)));
        position += count;
        return count;
      }
      return {
        async read(space) {
          for (let left = from - position; left > 0;) left -= await take(() => dropped, from);
          return position < end ? take(space, end) : 0;
        },
        [Symbol.asyncDispose]: () => run.stop(),
      };
    },

    create: (file) => sinkOf(start("-put", "-f", "-d", "-", newName(file))),
    append: async (file) => sinkOf(start("-appendToFile", "-", newName(file))),

    createWhole: async (file, options) =>
      wholeFileSink(store, newName(file), options, async (unfinished) => {
        // `-mv` never replaces, so the old file waits under another name until the new one is in place.
        const replaces = options.overwrite && (await store.stat(file))?.kind === "file";
        const old = childOf(parentOf(file), unfinishedName());
        if (replaces) await store.rename(file, old);
        await store.rename(unfinished, file).catch(async (error: unknown) => {
          if (replaces) await store.rename(old, file);
          throw error;
        });
        if (replaces) await store.remove(old, false);
      }),

    async makeFolder(folder, options) {
      await shell("-mkdir", ...(options?.exclusive ? [] : ["-p"]), newName(folder));
    },

    async remove(location, recursive) {
      if (pathOf(location) === "/") throw jobError("The root folder cannot be deleted.");
      const isFolder = !recursive && (await store.stat(location))?.kind === "folder";
      const command = isFolder ? ["-rmdir"] : ["-rm", ...(recursive ? ["-r"] : []), "-skipTrash"];
      await shell(...command, escapeGlob(location));
    },

    async rename(from, to) {
      await shell("-mv", escapeGlob(from), newName(to));
      // Onto a folder that has just taken the name, `-mv` moves the source inside it. That is undone.
      const inside = childOf(to, nameOf(from));
      if (!nameOf(from).startsWith(".howdah-") || !(await store.stat(inside))) return;
      await shell("-mv", escapeGlob(inside), from);
      throw new StoreError(`${to} already exists.`, { code: "EEXIST" });
    },

    async setAttributes(location, { mode, owner, group, replication }) {
      const path = escapeGlob(location);
      if (mode !== undefined) await shell("-chmod", mode.toString(8).padStart(4, "0"), path);
      if (owner ?? group) await shell("-chown", `${owner ?? ""}${group ? `:${group}` : ""}`, path);
      if (replication !== undefined) await shell("-setrep", String(replication), path);
    },

    async checkOutput(request) {
      await checkFolderOutput(store, request);
    },

    startOutput: (request) => startHdfsOutput(store, request),
  };
  return store;
}
