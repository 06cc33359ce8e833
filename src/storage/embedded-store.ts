import { existsSync, lstatSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeFolders } from "../base/files.ts";
import { hadoopUser, howdahHome } from "../config/home.ts";
import { diskPath } from "./disk-paths.ts";
import { diskStore } from "./disk-store.ts";
import type { Attributes, FileInfo, Location, Storage } from "./storage.ts";

/**
 * Owners and replication mean nothing to the disk, so those that a user has set are noted here. A note is
 * named after its file's identity, and so follows it through renames.
 */
const notesFolder = (): string => join(howdahHome(), "hdfs-attributes-v1");

function notePath(location: Location): string {
  const stats = lstatSync(diskPath(location, "entry"), { bigint: true, throwIfNoEntry: false });
  return join(notesFolder(), `${stats?.ino}-${stats?.birthtimeNs}.json`);
}

function readNote(location: Location): Attributes {
  const path = existsSync(notesFolder()) && notePath(location);
  return path && existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as Attributes) : {};
}

function asOnHdfs(info: FileInfo): FileInfo {
  const bytes = info.kind === "file" ? info.bytes : 0;
  return { ...info, bytes, owner: hadoopUser(), group: "supergroup", ...readNote(info.location) };
}

export const embeddedStore: Storage = {
  ...diskStore,

  async stat(location) {
    const info = await diskStore.stat(location);
    return info && asOnHdfs(info);
  },

  list: async (folder) => (await diskStore.list(folder)).map(asOnHdfs),

  async setAttributes(location, { owner, group, replication, ...onDisk }) {
    await diskStore.setAttributes(location, onDisk);
    const changes = Object.entries({ owner, group, replication }).filter(([, value]) => value !== undefined);
    if (changes.length === 0) return;
    const path = notePath(location);
    makeFolders(notesFolder());
    writeFileSync(
      `${path}.${process.pid}`,
      JSON.stringify({ ...readNote(location), ...Object.fromEntries(changes) }),
    );
    renameSync(`${path}.${process.pid}`, path);
  },
};
