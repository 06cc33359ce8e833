// Compares and copies one file.
import { setImmediate } from "node:timers/promises";
import { readFully } from "../../base/bytes.ts";
import { HowdahError } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import { editionOf } from "../../storage/changes.ts";
import { displayed, isLocal } from "../../storage/location.ts";
import { changedWhileRead } from "../../storage/remote/resuming-source.ts";
import { StoreError } from "../../storage/remote/retry.ts";
import type { Attributes, FileInfo, Storage, WriteOptions } from "../../storage/storage.ts";
import { groupOf, ownerOf } from "../fs/columns.ts";
import { COPY_INTERRUPTED, type Transfer } from "./plan.ts";

export interface Route {
  readonly from: Storage;
  readonly to: Storage;
  readonly signal: AbortSignal;
}

/** Each block is borrowed, and all but the last are of one size. */
async function* blocksOf(
  storage: Storage,
  file: FileInfo,
  signal: AbortSignal,
): AsyncGenerator<Buffer, undefined> {
  await using source = storage.open(file.location, 0, file.bytes);
  const block = Buffer.allocUnsafe(Math.min(file.bytes, MIB));
  for (;;) {
    // The disk never yields, and would keep signals and other files' connections waiting.
    await setImmediate();
    if (signal.aborted) throw new HowdahError(COPY_INTERRUPTED);
    const count = await readFully(source, () => block);
    if (count === 0) return;
    yield block.subarray(0, count);
  }
}

/** Where the stores' checksums cannot be compared, DistCp takes files of one length to be equal. This reads both. */
export async function hasSameContent(
  { from, to, signal }: Route,
  source: FileInfo,
  copy: FileInfo,
): Promise<boolean> {
  if (source.bytes === 0) return true;
  if (from.checksum && to.checksum) {
    const [one, other] = await Promise.all([from.checksum(source.location), to.checksum(copy.location)]);
    if (one !== undefined && one === other) return true;
  }
  const copied = blocksOf(to, copy, signal);
  try {
    for await (const block of blocksOf(from, source, signal))
      if (!(await copied.next()).value?.equals(block)) return false;
    return true;
  } finally {
    await copied.return(undefined);
  }
}

export async function copyFile(
  { from, to, signal }: Route,
  { source, target }: Transfer,
  options: WriteOptions,
  onBytes: (count: number) => void,
): Promise<void> {
  await using sink = await to.createWhole(target, options);
  for await (const block of blocksOf(from, source, signal)) {
    await sink.write(block);
    onBytes(block.length);
  }
  const now = await from.stat(source.location);
  if (!now || editionOf(now) !== editionOf(source)) throw changedWhileRead(displayed(source.location));
  await sink.finish();
  if ((await to.stat(target))?.bytes !== source.bytes)
    throw new StoreError(`${displayed(target)} does not have the length of its source.`, {
      hint: "See whether something else writes there, then run the command again with -update.",
    });
}

/** The attributes that DistCp's `-p` letters name. */
export function attributesToKeep(source: FileInfo, target: string, letters: string): Attributes {
  // Between two places on the disk, an id needs no name.
  const keepsIds = isLocal(source.location) && isLocal(target);
  const [owner, group] = keepsIds ? [source.owner, source.group] : [ownerOf(source), groupOf(source)];
  return {
    ...(letters.includes("u") && owner && { owner }),
    ...(letters.includes("g") && group && { group }),
    ...(letters.includes("p") && { mode: source.mode }),
    ...(letters.includes("t") && { modifiedMs: source.modifiedMs, accessedMs: source.accessedMs }),
    ...(letters.includes("r") && source.kind === "file" && { replication: source.replication }),
  };
}
