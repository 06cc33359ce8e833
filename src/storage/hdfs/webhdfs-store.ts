import { errorCode, jobError } from "../../base/errors.ts";
import { unlessStopped } from "../../base/signals.ts";
import type { Configuration } from "../../config/configuration.ts";
import { unfinishedName } from "../disk-store.ts";
import { byLocation, childOf, parentOf, pathOf } from "../location.ts";
import { checkFolderOutput } from "../remote/output-check.ts";
import { changedWhileRead, resumingSource } from "../remote/resuming-source.ts";
import { StoreError, notFound, retrying } from "../remote/retry.ts";
import type { FileInfo, Location, Storage } from "../storage.ts";
import { WebHdfsClient } from "./client.ts";
import { startHdfsOutput } from "./committer.ts";
import { uploadSink } from "./upload.ts";
import { wholeFileSink } from "./whole-file.ts";

interface FileStatus {
  readonly pathSuffix: string;
  readonly type: "FILE" | "DIRECTORY" | "SYMLINK";
  readonly fileId?: number;
  readonly length: number;
  readonly modificationTime: number;
  readonly accessTime: number;
  readonly permission: string;
  readonly owner: string;
  readonly group: string;
  readonly replication: number;
}

interface Listing {
  readonly FileStatuses: { readonly FileStatus: readonly FileStatus[] };
}

interface Page {
  readonly DirectoryListing: { readonly partialListing: Listing; readonly remainingEntries: number };
}

/** Some operations fail with status 200, and say so here. */
interface Outcome {
  readonly boolean?: boolean;
}

const KINDS = { FILE: "file", DIRECTORY: "folder", SYMLINK: "other" } as const;

function describe(location: Location, status: FileStatus): FileInfo {
  return {
    location,
    kind: KINDS[status.type],
    bytes: status.length,
    fileId: status.fileId,
    modifiedMs: status.modificationTime,
    accessedMs: status.accessTime,
    mode: parseInt(status.permission, 8) & 0o1777,
    owner: status.owner,
    group: status.group,
    replication: status.replication,
  };
}

export function webHdfsStore(root: string, settings: Configuration): Storage {
  const client = new WebHdfsClient(root, settings);
  const { patience } = client;

  async function statOnce(location: Location): Promise<FileInfo | undefined> {
    try {
      const answer = await client.callOnce<{ FileStatus: FileStatus }>("GET", location, {
        op: "GETFILESTATUS",
      });
      return describe(location, answer.FileStatus);
    } catch (error) {
      // HDFS reports a path below a file as a lack of permission.
      const isBelowFile =
        errorCode(error) === "EACCES" && /is not a directory/.test((error as Error).message);
      if (isBelowFile || errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
      throw error;
    }
  }

  const stat = (location: Location): Promise<FileInfo | undefined> =>
    unlessStopped(retrying(patience, () => statOnce(location)));

  async function listInPages(folder: Location): Promise<readonly FileStatus[]> {
    const statuses: FileStatus[] = [];
    const names = new Set<string>();
    for (;;) {
      // With a capital in any name, as in the documented `startAfter`, the NameNode decodes each value twice.
      const query = { op: "LISTSTATUS_BATCH", startafter: statuses.at(-1)?.pathSuffix };
      const { partialListing, remainingEntries } = (await client.call<Page>("GET", folder, query))
        .DirectoryListing;
      for (const status of partialListing.FileStatuses.FileStatus) {
        if (names.has(status.pathSuffix))
          throw new StoreError(`The pages of ${folder} overlap.`, { code: "EINVAL" });
        names.add(status.pathSuffix);
        statuses.push(status);
      }
      if (remainingEntries === 0) return statuses;
    }
  }

  /** Without an option, HDFS would move `from` inside a folder that has taken the name. */
  async function rename(from: Location, to: Location, renameoptions: "NONE" | "OVERWRITE"): Promise<void> {
    const query = { op: "RENAME", destination: pathOf(to), renameoptions };
    const source = await stat(from);
    if (!source) throw notFound(from);
    try {
      if ((await client.call<Outcome>("PUT", from, query)).boolean === false)
        throw new StoreError(`HDFS refused to rename ${from} to ${to}.`, {
          hint: "See whether that exists.",
        });
    } catch (error) {
      // If only the answer was lost, the repeat finds the work done.
      if (source.fileId === undefined || (await stat(to))?.fileId !== source.fileId) throw error;
    }
  }

  const store: Required<Storage> = {
    stat,

    async list(folder) {
      const statuses = await unlessStopped(listInPages(folder)).catch(async (error: unknown) => {
        // Before Hadoop 2.8 there are no pages, and a gateway may garble the request for the next.
        if (errorCode(error) !== "EINVAL") throw error;
        return (await client.call<Listing>("GET", folder, { op: "LISTSTATUS" })).FileStatuses.FileStatus;
      });
      return statuses
        .map((status) => describe(status.pathSuffix ? childOf(folder, status.pathSuffix) : folder, status))
        .toSorted(byLocation);
    },

    async checkReadable(file) {
      await unlessStopped(
        retrying(patience, async () => (await client.get(file, { op: "OPEN", length: 0 })).resume()),
      );
    },

    open(file, start, end, listed) {
      let first = listed;
      return resumingSource({ file, start, end }, patience, async (offset) => {
        const info = await statOnce(file);
        if (!info) throw notFound(file);
        first ??= info;
        if (info.fileId !== first.fileId || info.bytes < end) throw changedWhileRead(file);
        return client.get(file, { op: "OPEN", offset, length: end - offset });
      });
    },

    create(file) {
      const sink = uploadSink(client, file, "CREATE");
      let sentBytes = 0;
      return {
        ...sink,
        write(bytes) {
          sentBytes += bytes.length;
          return sink.write(bytes);
        },
        async finish() {
          await sink.finish();
          if ((await stat(file))?.bytes !== sentBytes)
            throw new StoreError(`HDFS did not store all of ${file}.`, { isPassing: true });
        },
      };
    },

    createWhole: async (file, options) =>
      wholeFileSink(store, file, options, (unfinished) =>
        rename(unfinished, file, options.overwrite ? "OVERWRITE" : "NONE"),
      ),

    append: async (file) => uploadSink(client, file, (await stat(file)) ? "APPEND" : "CREATE"),

    async makeFolder(folder, options) {
      // MKDIRS succeeds for all who race, and a rename for only one.
      const made = options?.exclusive ? childOf(parentOf(folder), unfinishedName()) : folder;
      if ((await client.call<Outcome>("PUT", made, { op: "MKDIRS" })).boolean === false)
        throw new StoreError(`HDFS refused to make ${folder}.`);
      if (made === folder) return;
      await rename(made, folder, "NONE").catch(async (error: unknown) => {
        await store.remove(made, false);
        throw error;
      });
    },

    async remove(location, recursive) {
      if (pathOf(location) === "/") throw jobError("The root folder cannot be deleted.");
      await retrying(patience, async (isRepeat) => {
        const outcome = await client.callOnce<Outcome>("DELETE", location, { op: "DELETE", recursive });
        if (outcome.boolean === false && !isRepeat) throw notFound(location);
      });
    },

    rename: (from, to) => rename(from, to, "NONE"),

    async setAttributes(location, { mode, owner, group, modifiedMs, accessedMs, replication }) {
      const changes = {
        SETTIMES: { modificationtime: modifiedMs, accesstime: accessedMs },
        SETREPLICATION: { replication },
        SETPERMISSION: { permission: mode?.toString(8) },
        SETOWNER: { owner, group },
      };
      for (const [op, values] of Object.entries(changes)) {
        if (Object.values(values).some((value) => value !== undefined))
          await client.call("PUT", location, { op, ...values });
      }
    },

    async space(location) {
      type Answer = { FsStatus: { capacity: number; remaining: number } };
      const { capacity, remaining } = (await client.call<Answer>("GET", location, { op: "GETSTATUS" }))
        .FsStatus;
      return { totalBytes: capacity, freeBytes: remaining };
    },

    async checksum(file) {
      type Answer = { FileChecksum?: { algorithm: string; bytes: string } };
      const { FileChecksum } = await client.call<Answer>("GET", file, { op: "GETFILECHECKSUM" });
      return FileChecksum && `${FileChecksum.algorithm}:${FileChecksum.bytes}`;
    },

    async checkOutput(request) {
      await checkFolderOutput(store, request);
    },

    startOutput: (request) => startHdfsOutput(store, request),
  };
  return store;
}
