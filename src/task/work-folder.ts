import {
  type Stats,
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { usageError } from "../base/errors.ts";
import { exists, makeFolders, removeTree } from "../base/files.ts";
import { isInUse } from "../storage/local-leftovers.ts";
import type { Location } from "../storage/storage.ts";

export interface ShippedFile {
  /** An absolute path, to a file or a folder. */
  readonly source: string;
  /** Where the user has it: `source` may be a download, or unpacked. */
  readonly origin?: Location;
  /** Its relative path in a task's folder. */
  readonly name: string;
  /** The archive that `source` was unpacked from. As on YARN, tasks share such a folder through a link. */
  readonly archive?: string;
}

/**
 * A task's private folder. One worker's tasks take turns in it: copying a large side file for each of
 * 8,000 tasks would cost more than the job, so only what a task changed is undone.
 */
export class WorkFolder {
  readonly path: string;
  readonly #shipped: readonly ShippedFile[];
  /** The fingerprint of each copy and of each folder that holds one. */
  readonly #known = new Map<string, string>();
  readonly #listings = new Map<string, string[]>();
  /** In whole seconds, which every file system keeps. */
  readonly #listedDate = new Date((Math.floor(Date.now() / 1000) - 2) * 1000);

  constructor(path: string, shipped: readonly ShippedFile[]) {
    this.path = path;
    this.#shipped = shipped;
  }

  /** Leaves exactly the shipped files, as they were shipped. */
  async reset(): Promise<void> {
    if (this.#known.size > 0 && this.#removeChanges(this.path) === this.#known.size) return;
    this.fill();
  }

  /** Adds what is missing. */
  fill(): void {
    this.#makeFolder(this.path);
    for (const { source, name, archive } of this.#shipped) {
      if (archive) this.#link(source, join(this.path, name));
      else this.#copy(source, join(this.path, name));
    }
  }

  #link(source: string, target: string): void {
    if (lstatSync(target, { throwIfNoEntry: false })) return;
    this.#makeFolder(dirname(target));
    symlinkSync(source, target);
    this.#known.set(target, fingerprint(lstatSync(target)));
  }

  /** Returns how many of the known files and folders are intact. */
  #removeChanges(path: string): number {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return 0;
    if (this.#known.get(path) !== fingerprint(stats)) {
      removeTree(path);
      return 0;
    }
    const inside = stats.isDirectory() ? this.#list(path, stats) : [];
    return inside.reduce((count, name) => count + this.#removeChanges(join(path, name)), 1);
  }

  /** A listing costs several times a stat, so it is kept for as long as the folder keeps an old date. */
  #list(folder: string, { mtimeMs }: Stats): string[] {
    const kept = this.#listings.get(folder);
    if (kept && mtimeMs === this.#listedDate.getTime()) return kept;
    utimesSync(folder, this.#listedDate, this.#listedDate);
    const names = readdirSync(folder);
    this.#listings.set(folder, names);
    return names;
  }

  #makeFolder(path: string): void {
    if (path !== this.path) this.#makeFolder(dirname(path));
    makeFolders(path);
    this.#known.set(path, fingerprint(lstatSync(path)));
  }

  #copy(source: string, target: string, above: readonly string[] = []): void {
    const stats = statSync(source, { throwIfNoEntry: false });
    if (stats?.isDirectory()) {
      const real = realpathSync(source);
      if (above.includes(real))
        throw usageError(
          `${source} cannot be shipped: it leads back to a folder that holds it.`,
          "Remove the link, or ship the files one by one.",
        );
      this.#makeFolder(target);
      for (const name of readdirSync(source).filter((each) => !isInUse(each)))
        this.#copy(join(source, name), join(target, name), [...above, real]);
    } else if (stats?.isFile() && !lstatSync(target, { throwIfNoEntry: false })) {
      this.#makeFolder(dirname(target));
      // Unless it is exclusive, a copy is truncated first, which makes ext4 write it out at once.
      copyFileSync(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
      // As on YARN, every shipped file can be run. An old date makes any later write show.
      chmodSync(target, 0o700);
      utimesSync(target, stats.atime, new Date(Math.min(stats.mtimeMs, Date.now() - 2000)));
      this.#known.set(target, fingerprint(lstatSync(target)));
    } else if (source.includes("\uFFFD") && !exists(source)) {
      throw usageError(`${source} cannot be shipped: its name is not UTF-8.`, "Rename it.");
    }
  }
}

/** Copies the files into `parent`, as YARN does at submission, so that an edit during a job reaches no task. */
export function snapshotOf(shipped: readonly ShippedFile[], parent: string): readonly ShippedFile[] {
  const live = shipped.filter(({ archive }) => !archive);
  if (live.length === 0) return shipped;
  const path = mkdtempSync(join(parent, "shipped-"));
  new WorkFolder(path, live).fill();
  return shipped.map((file) => (file.archive ? file : { ...file, source: join(path, file.name) }));
}

function fingerprint(stats: Stats): string {
  return stats.isDirectory() ? `${stats.mode}` : `${stats.mode} ${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}
