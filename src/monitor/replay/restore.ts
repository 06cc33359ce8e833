// Makes a recorded plan runnable again, though the files that its run made for itself are gone.
import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { submissionError } from "../../base/errors.ts";
import { type Split, rangesOf } from "../../formats/split.ts";
import type { JobRecord } from "../../history/format.ts";
import { findJob, readView } from "../../history/registry.ts";
import type { JobView } from "../../history/view.ts";
import { bundleJob } from "../../job/load/bundle.ts";
import type { Plan } from "../../plan/plan.ts";
import { planShipping } from "../../plan/shipping.ts";
import { isOnDisk } from "../../runners/local/input-watch.ts";
import { localRunner } from "../../runners/local/runner.ts";
import { diskPath } from "../../storage/disk-paths.ts";
import { displayed, isLocal, localLocation, localPath, pathWithin } from "../../storage/location.ts";
import type { FileInfo, Location } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import type { ShippedFile } from "../../task/work-folder.ts";
import { changedAt } from "./changes.ts";

const NAMED_CHANGES = 5;

export interface Surroundings {
  /** A private folder for all that is made again. */
  readonly folder: string;
  readonly signal: AbortSignal;
  /** Tells the user what is being done. */
  say(text: string): void;
  warn(text: string): void;
  /** Puts the masked values back. */
  reveal(plan: Plan): Plan;
}

export class Restorer {
  readonly #surroundings: Surroundings;
  /** By job: where its output was, and where it has been made again. */
  readonly #rebuilt = new Map<string, readonly [from: Location, to: Location]>();
  #changes = 0;

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  /** With `mapTask`, the plan keeps that split alone, and the other inputs may be gone. */
  async restore({ record, setup }: JobView, mapTask?: number): Promise<Plan> {
    if (!setup?.plan)
      throw submissionError(`The history of ${record.jobId} is damaged: its plan is missing.`);
    const recorded = this.#surroundings.reveal(setup.plan);
    for (const jobId of setup.needs) if (!this.#rebuilt.has(jobId)) await this.#rebuild(jobId);

    const splits = recorded.map.splits
      .filter(({ task }) => mapTask === undefined || task === mapTask)
      .map((split) => ({
        ...this.#moveSplit(split),
        parts: split.parts?.map((part) => this.#moveSplit(part)),
      }));
    const files = new Map(splits.flatMap(rangesOf).map((split) => [split.file, split]));
    for (const split of files.values()) await this.#checkInput(split, record);

    let { program } = recorded;
    if (program.kind === "typed") {
      const { bundle } = await bundleJob(
        program.bundle.entry,
        mkdtempSync(join(this.#surroundings.folder, "bundle-")),
      );
      this.#noteChange(bundle.entry, record);
      program = { ...program, bundle };
    }
    const { inherited } = recorded;
    return {
      ...recorded,
      program,
      map: { ...recorded.map, splits },
      shipped: await this.#ship(recorded, record),
      inherited: inherited && { ...inherited, folder: this.#move(inherited.folder) },
      scratchRoot: this.#surroundings.folder,
    };
  }

  /** Runs an earlier step again, into a folder of the replay's own. */
  async #rebuild(jobId: string): Promise<void> {
    const { folder, signal } = this.#surroundings;
    const job = findJob(jobId);
    if (!job)
      throw submissionError(
        `The task reads the output of ${jobId}, which is no longer in the history.`,
        "Run the job again.",
      );
    const plan = await this.restore(readView(job));
    const location = localLocation(join(folder, jobId));
    this.#surroundings.say(`Running the step ${job.name} again, since its output is gone.`);
    const output = { location, overwrite: false, marksSuccess: true, sources: [] };
    await localRunner({}).run({ ...plan, output }, { signal, onEvent: () => undefined });
    this.#rebuilt.set(jobId, [plan.output.location, location]);
  }

  #move(location: Location): Location {
    for (const [from, to] of this.#rebuilt.values())
      if (location === from || location.startsWith(`${from}/`)) return to + location.slice(from.length);
    return location;
  }

  #moveSplit<Moved extends Split>(split: Moved): Moved {
    return { ...split, file: this.#move(split.file) };
  }

  #isOwn(location: Location): boolean {
    return isLocal(location) && pathWithin(localLocation(this.#surroundings.folder), location) !== undefined;
  }

  async #checkInput({ file, fileBytes }: Split, job: JobRecord): Promise<void> {
    const info = await storageOf(file).stat(file);
    const isOwn = this.#isOwn(file);
    if (info?.bytes === fileBytes) {
      if (!isOwn && isChanged(info, job)) this.#warnOfChange(`The input ${displayed(file)}`);
      return;
    }
    const sizes = info && `it had ${fileBytes} bytes, and now has ${info.bytes}`;
    if (isOwn) {
      throw submissionError(
        `An earlier step gave another output this time (${sizes ?? "a file is missing"}), so the task's input cannot be made again.`,
        "Its code or its input has changed, or it depends on time or chance. Run the job again.",
      );
    }
    throw submissionError(
      `The input ${displayed(file)} ${sizes ? `has changed since the job ran: ${sizes}` : "is no longer there"}.`,
      "Put it back as it was, or run the job again. Input from stdin is not kept.",
    );
  }

  /** Archives are unpacked again, and files from other stores fetched again. */
  async #ship({ shipped, request }: Plan, job: JobRecord): Promise<ShippedFile[]> {
    const moved = shipped.map((file) => ({
      ...file,
      source: localPath(this.#move(localLocation(file.source))),
    }));
    const isGone = ({ source }: ShippedFile): boolean => !existsSync(source);
    const again = request && moved.some(isGone) ? await planShipping(request.shipping) : [];
    for (const { origin } of again) {
      const info = origin && !isLocal(origin) ? await storageOf(origin).stat(origin) : undefined;
      if (info && isChanged(info, job)) this.#warnOfChange(displayed(info.location));
    }
    return moved.map((file) => {
      const found = isGone(file) ? again.find(({ name }) => name === file.name) : file;
      if (!found)
        throw submissionError(`The shipped file ${file.source} is no longer there.`, "Put it back.");
      if (found === file || found.archive === file.archive)
        this.#noteChange(file.archive ?? file.source, job);
      return found;
    });
  }

  #noteChange(path: string, { startedMs }: JobRecord): void {
    if (this.#isOwn(localLocation(path))) return;
    for (const changed of changedAt(path, startedMs)) this.#warnOfChange(displayed(localLocation(changed)));
  }

  #warnOfChange(what: string): void {
    if (++this.#changes <= NAMED_CHANGES)
      this.#surroundings.warn(`${what} has been modified since the job ran. It is used as it is now.`);
    else if (this.#changes === NAMED_CHANGES + 1) this.#surroundings.warn("More files have been modified.");
  }
}

function isChanged({ location, modifiedMs = 0 }: FileInfo, { startedMs }: JobRecord): boolean {
  return isOnDisk(location) ? changedAt(diskPath(location), startedMs).length > 0 : modifiedMs > startedMs;
}
