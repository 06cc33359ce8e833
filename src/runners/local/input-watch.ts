import { statSync } from "node:fs";
import { HowdahError } from "../../base/errors.ts";
import { type Split, rangesOf } from "../../formats/split.ts";
import { editionOf, findRewritten } from "../../storage/changes.ts";
import { diskPath } from "../../storage/disk-paths.ts";
import { displayed, isEmbedded, isLocal } from "../../storage/location.ts";
import type { FileInfo, Location } from "../../storage/storage.ts";

export const isOnDisk = (location: Location): boolean => isLocal(location) || isEmbedded(location);

interface Stamp {
  readonly edition: string;
  /** Absent for anything but a plain file. */
  readonly version: string | undefined;
  readonly changedMs: number;
  /** What moves the change time without a write. */
  readonly attributes: string;
}

/** Notices an input that is not what it was when the job began. */
export class InputWatch {
  readonly #stamps = new Map<Location, Stamp | undefined>();
  readonly #remote: readonly FileInfo[];

  constructor(splits: readonly Split[], listed: readonly FileInfo[] = []) {
    this.#remote = listed.filter(({ location }) => !isOnDisk(location));
    for (const { file } of splits.flatMap(rangesOf))
      if (isOnDisk(file) && !this.#stamps.has(file)) this.#stamps.set(file, stampOf(file));
    // The splits were cut from the listing, which a sample or a join's small side may have left far behind.
    for (const file of listed) {
      const stamp = this.#stamps.get(file.location);
      if (stamp && stamp.edition !== editionOf(file)) throw inputChanged(file.location, "changed");
    }
  }

  /** The same as `check` for all that the tasks have read from other stores, where each look is a request. */
  async checkRemote(): Promise<void> {
    const rewritten = await findRewritten(this.#remote);
    if (rewritten) throw inputChanged(rewritten.location, "changed");
  }

  /** Throws if what a task has just read may be a mixture of two versions. */
  check(split: Split): void {
    for (const { file } of rangesOf(split)) {
      if (!this.#stamps.has(file)) continue;
      const [before, now] = [this.#stamps.get(file), stampOf(file)];
      if (!now?.version || now.version !== before?.version)
        throw inputChanged(file, now ? "changed" : "vanished");
      // Only the change time shows a write that put the old date back. A chmod or a backup by hard links
      // moves it too, and should not cost a long job.
      if (now.changedMs !== before.changedMs && now.attributes === before.attributes)
        throw inputChanged(
          file,
          "changed",
          "Its size and date are the same, but its change time (ctime) is not.",
        );
      this.#stamps.set(file, now);
    }
  }
}

function stampOf(file: Location): Stamp | undefined {
  const stats = statSync(diskPath(file), { throwIfNoEntry: false });
  if (!stats) return undefined;
  return {
    edition: editionOf({ bytes: stats.size, modifiedMs: stats.mtimeMs }),
    // A new file may get the inode of a deleted one, but not its time of birth.
    version: stats.isFile() ? `${stats.ino} ${stats.birthtimeMs} ${stats.size} ${stats.mtimeMs}` : undefined,
    changedMs: stats.ctimeMs,
    attributes: `${stats.mode} ${stats.uid} ${stats.gid} ${stats.nlink}`,
  };
}

export function inputChanged(
  file: Location,
  how: "changed" | "vanished",
  ...evidence: string[]
): HowdahError {
  return new HowdahError({
    kind: "job",
    message: [`The input ${displayed(file)} ${how} while the job was running.`, ...evidence].join("\n"),
    hints: ["Run the job again when nothing else is writing there, or on a copy."],
    retry: "never",
    isExternal: true,
  });
}
