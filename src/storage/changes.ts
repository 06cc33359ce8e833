// Whether files are still what a listing said they were.
import { inParallel } from "../base/parallel.ts";
import { isHdfs } from "./location.ts";
import type { FileInfo } from "./storage.ts";
import { storageOf } from "./stores.ts";

const LOOKS_AT_ONCE = 16;

/** As much as a listing of any store tells of a file's content. */
export function editionOf({ bytes, modifiedMs = 0 }: Pick<FileInfo, "bytes" | "modifiedMs">): string {
  return `${bytes} ${Math.floor(modifiedMs)}`;
}

/** The first of the files whose listed bytes may since have become others. */
export async function findRewritten(files: readonly FileInfo[]): Promise<FileInfo | undefined> {
  const rewritten = new Set<FileInfo>();
  // Through Hadoop's own command each look would start a JVM, and could not tell an append from a new file.
  const telling = files.filter(({ location, fileId }) => !isHdfs(location) || fileId !== undefined);
  await inParallel(telling, LOOKS_AT_ONCE, async (listed) => {
    const now = await storageOf(listed.location).stat(listed.location);
    if (now && !keepsBytes(listed, now)) rewritten.add(listed);
  });
  return files.find((file) => rewritten.has(file));
}

/** HDFS tells an append, which leaves the earlier bytes alone, from a new file. */
function keepsBytes(listed: FileInfo, now: FileInfo): boolean {
  if (listed.fileId === undefined) return editionOf(now) === editionOf(listed);
  return now.fileId === listed.fileId && now.bytes >= listed.bytes;
}
