import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "../../base/files.ts";
import { inParallel } from "../../base/parallel.ts";
import { sideFolder, stagingNameOf } from "../attempt-folders.ts";
import { copyTree } from "../copy-tree.ts";
import { temporaryFolder } from "../local-leftovers.ts";
import { childOf, localPath } from "../location.ts";
import type { Location } from "../storage.ts";

/** How many requests a commit has under way. */
export const COMMIT_WIDTH = 16;

/** A job's attempts on a remote store, and which of them count. */
export class Attempts {
  readonly staging: Location;
  /** The folder on the disk that holds each attempt's twin. */
  readonly twins: string;
  readonly #committed: Location[] = [];

  constructor(anchor: Location) {
    this.twins = temporaryFolder().path;
    this.staging = childOf(anchor, stagingNameOf(this.twins));
  }

  folderOf(attemptId: string): Location {
    return childOf(this.staging, attemptId);
  }

  commit(attemptId: string): void {
    this.#committed.push(this.folderOf(attemptId));
  }

  /** Uploads their scripts' side files, and gives the committed folders in task order: the last wins a clash. */
  async gather(): Promise<Location[]> {
    const withSideFiles = this.#committed.filter((folder) => existsSync(localPath(sideFolder(folder))));
    await inParallel(withSideFiles, COMMIT_WIDTH, (folder) => {
      removeChecksumFiles(localPath(sideFolder(folder)));
      return copyTree(sideFolder(folder), folder);
    });
    return this.#committed.toSorted();
  }

  removeTwins(): void {
    removeTree(this.twins);
  }
}

/** Real Hadoop's `fs -put` leaves one beside each file on the disk. */
function removeChecksumFiles(folder: string): void {
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }))
    if (/(^|\/)\.[^/]*\.crc$/.test(name)) rmSync(join(folder, name));
}
