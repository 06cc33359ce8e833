import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { errorCode, jobError } from "../base/errors.ts";
import { MIB } from "../base/units.ts";
import { locationBeside } from "./disk-paths.ts";
import { BackgroundFlusher, flushAll } from "./local-flush.ts";
import { checkLocalOutput } from "./local-output-check.ts";
import { displayed } from "./location.ts";
import type { Committer, Location, OutputRequest } from "./storage.ts";

const FLUSH_BYTES = 4 * MIB;
/** Large ranges mostly go straight to the disk, and each flush holds those writes up. */
const SHARED_FLUSH_BYTES = 512 * MIB;

/**
 * Builds the output in a hidden folder beside its final place, and publishes it with one rename.
 *
 *   .howdah-XXXXXX/ATTEMPT/   what one attempt wrote
 *   .howdah-XXXXXX/output/    the output to be
 *   .howdah-XXXXXX/replaced/  the old output, between the two renames of an overwrite
 */
export class LocalCommitter implements Committer {
  readonly sharedFolder: Location;
  readonly #request: OutputRequest;
  readonly #staging: string;
  readonly #output: string;
  readonly #committed: string[] = [];
  readonly #flusher: BackgroundFlusher;
  #holdsOnlyCopyOfOld = false;

  constructor(request: OutputRequest) {
    this.#request = request;
    this.#staging = mkdtempSync(join(checkLocalOutput(request).anchor, ".howdah-"));
    this.#output = join(this.#staging, "output");
    this.sharedFolder = locationBeside(request.location, this.#output);
    mkdirSync(this.#output);
    this.#flusher = new BackgroundFlusher();
    this.#flusher.watch(this.#output, SHARED_FLUSH_BYTES);
  }

  startAttempt(attemptId: string): Location {
    const folder = join(this.#staging, attemptId);
    this.#flusher.watch(folder, FLUSH_BYTES);
    return locationBeside(this.#request.location, folder);
  }

  /** The attempt writes no more. */
  endAttempt(attemptId: string): void {
    this.#flusher.forget(join(this.#staging, attemptId));
  }

  discardAttempt(attemptId: string): void {
    this.endAttempt(attemptId);
    rmSync(join(this.#staging, attemptId), { recursive: true, force: true, maxRetries: 3 });
  }

  commitAttempt(attemptId: string): void {
    const folder = join(this.#staging, attemptId);
    this.#flusher.forget(folder);
    if (existsSync(folder)) this.#committed.push(folder);
  }

  async commitJob(): Promise<string[]> {
    await this.#flusher.stop();
    // In task order, so that the same task wins a clash of names every time.
    const clashes = new Set(this.#committed.toSorted().flatMap((folder) => moveInto(folder, this.#output)));
    if (this.#request.marksSuccess) writeFileSync(join(this.#output, "_SUCCESS"), "");
    await flushAll(filesAndFolders(this.#output));
    await this.#publish();
    return [...clashes].slice(0, 10).map((path) => {
      const name = relative(this.#output, path);
      return `Several tasks wrote ${name}, and only the last one's is kept. Put $mapreduce_task_id in the name.`;
    });
  }

  async cleanUp(): Promise<void> {
    await this.#flusher.stop().catch(() => undefined);
    if (!this.#holdsOnlyCopyOfOld) rmSync(this.#staging, { recursive: true, force: true, maxRetries: 3 });
  }

  async #publish(): Promise<void> {
    // Checked again, because a long job leaves time for someone else to use the name.
    const { path, exists, anchor } = checkLocalOutput(this.#request);
    const replaced = join(this.#staging, "replaced");
    mkdirSync(dirname(path), { recursive: true });
    if (exists) renameSync(path, replaced);
    this.#holdsOnlyCopyOfOld = exists;
    try {
      renameSync(this.#output, path);
    } catch (error) {
      if (exists) renameSync(replaced, path);
      this.#holdsOnlyCopyOfOld = false;
      if (errorCode(error) !== "ENOTEMPTY" && errorCode(error) !== "EEXIST") throw error;
      throw jobError(
        `Another job wrote ${displayed(this.#request.location)} first.`,
        "Choose another output folder.",
      );
    }
    const changed = [anchor];
    for (let folder = dirname(path); folder !== anchor; folder = dirname(folder)) changed.push(folder);
    await flushAll(changed);
    this.#holdsOnlyCopyOfOld = false;
  }
}

/** Moves a folder's content into another, merging subfolders. Returns the files that it replaced. */
function moveInto(from: string, to: string): string[] {
  return readdirSync(from, { withFileTypes: true }).flatMap((entry) => {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    const present = lstatSync(target, { throwIfNoEntry: false });
    if (present?.isDirectory() && entry.isDirectory()) return moveInto(source, target);
    renameSync(source, target);
    return present ? [target] : [];
  });
}

function filesAndFolders(folder: string): string[] {
  const inside = readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? filesAndFolders(path) : entry.isFile() ? [path] : [];
  });
  return [...inside, folder];
}
