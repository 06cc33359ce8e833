// Decides what goes where, by the rules of DistCp's SimpleCopyListing, before anything is changed.
import { setImmediate } from "node:timers/promises";
import { HowdahError, type Failure, submissionError, toFailure } from "../../base/errors.ts";
import { inParallel } from "../../base/parallel.ts";
import { identity, leadsBack } from "../../storage/disk-paths.ts";
import {
  childOf,
  displayed,
  nameOf,
  parentOf,
  pathOf,
  pathWithin,
  resolveLocation,
  storeName,
} from "../../storage/location.ts";
import type { FileInfo, Location, Storage } from "../../storage/storage.ts";
import { loadStorage } from "../../storage/stores.ts";
import { isChecksumFile } from "../fs/session.ts";
import type { CopyRequest } from "./options.ts";
import { findSources, seenFromTarget } from "./sources.ts";

export interface Transfer {
  readonly source: FileInfo;
  readonly target: Location;
  /** What the target holds now. */
  readonly present: FileInfo | undefined;
}

export interface FolderTransfer {
  /** Absent for a target that only gathers the sources. */
  readonly source: FileInfo | undefined;
  readonly target: Location;
  readonly exists: boolean;
  readonly isEmpty: boolean;
}

export interface CopyPlan {
  readonly target: Location;
  readonly existing: CopyRequest["existing"];
  /** Each after the one that holds it. */
  readonly folders: FolderTransfer[];
  readonly files: Transfer[];
  readonly extras: FileInfo[];
  /** What cannot be copied, if that is to be ignored. */
  readonly failures: Failure[];
}

interface Entry {
  readonly info: FileInfo;
  readonly parent?: Entry;
}

/** A folder of the target, and all that goes into it. */
interface Meeting {
  readonly target: Location;
  readonly present: FileInfo | undefined;
  readonly folders: readonly Entry[];
  readonly loose?: readonly Entry[];
  /** What a link leads to is not the target's own, so nothing there is deleted. */
  readonly isBehindLink?: boolean;
}

export const COPY_INTERRUPTED: Failure = {
  kind: "interrupted",
  message: "The copy was interrupted.",
  hints: ["No file was left half written."],
};

export async function planCopy(request: CopyRequest, signal: AbortSignal): Promise<CopyPlan> {
  const sources = await findSources(request);
  const target = resolveLocation(request.target);
  const storage = await loadStorage(target, request.targetSettings);
  const present = await storage.stat(target);
  const isSolitary = sources.length === 1;
  const isFileToFile = isSolitary && sources[0]!.kind !== "folder" && present?.kind !== "folder";
  // As in DistCp's CopyMapper, a target that is itself a file is replaced.
  const existing = isFileToFile && present && request.existing === "skip" ? "overwrite" : request.existing;
  const plan: CopyPlan = { target, existing, folders: [], files: [], extras: [], failures: [] };
  const planner = new Planner(request, plan, storage);
  const entries = sources.map((info) => ({ info }));

  if (isFileToFile) {
    if (!present)
      plan.folders.push({ source: undefined, target: parentOf(target), exists: false, isEmpty: false });
    planner.place(entries, target, present, false);
  } else if (present && present.kind !== "folder") {
    throw submissionError(
      `The target ${displayed(target)} is a file, so it cannot hold the sources.`,
      "Name a folder.",
    );
  } else {
    const spills = ({ info }: Entry): boolean =>
      info.kind === "folder" &&
      (existing !== "skip" || (isSolitary && !present) || pathOf(info.location) === "/");
    let level: Meeting[] = [
      { target, present, folders: entries.filter(spills), loose: entries.filter((entry) => !spills(entry)) },
    ];
    while (level.length > 0) {
      const next: Meeting[][] = [];
      await inParallel(level, request.width, async (meeting) => {
        await setImmediate();
        if (signal.aborted) throw new HowdahError(COPY_INTERRUPTED);
        next.push(await planner.meet(meeting));
      });
      level = next.flat();
    }
  }
  await checkSourcesAreSafe(sources, plan, request);
  return plan;
}

class Planner {
  readonly #request: CopyRequest;
  readonly #plan: CopyPlan;
  readonly #storage: Storage;

  constructor(request: CopyRequest, plan: CopyPlan, storage: Storage) {
    this.#request = request;
    this.#plan = plan;
    this.#storage = storage;
  }

  /** Plans one folder, and returns those below it. */
  async meet({ target, present, folders, loose = [], isBehindLink = false }: Meeting): Promise<Meeting[]> {
    const byName = new Map<string, Entry[]>();
    const listings = [loose];
    for (const folder of folders) listings.push(await this.#children(folder));
    for (const entry of listings.flat()) {
      const name = nameOf(entry.info.location);
      if (!byName.get(name)?.push(entry)) byName.set(name, [entry]);
    }
    const held = new Map(
      (present ? await this.#storage.list(target) : []).map((info) => [nameOf(info.location), info]),
    );
    const source = folders.length === 1 ? folders[0]!.info : undefined;
    this.#plan.folders.push({ source, target, exists: present !== undefined, isEmpty: byName.size === 0 });
    for (const [name, info] of this.#request.deletes && !isBehindLink ? held : []) {
      const isOddKey = /^\.{0,2}$/.test(name);
      if (!byName.has(name) && !isChecksumFile(info.location) && !isOddKey) this.#plan.extras.push(info);
    }
    return [...byName].flatMap(([name, entries]) =>
      this.place(entries, childOf(target, name), held.get(name), isBehindLink),
    );
  }

  /** `entries` all lead to `target`. */
  place(
    entries: readonly Entry[],
    target: Location,
    present: FileInfo | undefined,
    isBehindLink: boolean,
  ): Meeting[] {
    const [source, other] = entries.map(({ info }) => info) as [FileInfo, FileInfo?];
    const shown = displayed(source.location);
    if (other) {
      throw submissionError(
        `${shown} and ${displayed(other.location)} would both be copied to ${displayed(target)}.`,
        "Copy them to different targets.",
      );
    }
    if (source.kind === "other") this.#fail(submissionError(`${shown} is neither a file nor a folder.`));
    else if (present && present.kind !== source.kind)
      this.#fail(
        submissionError(`The ${source.kind} ${shown} cannot replace ${displayed(target)}, which is not one.`),
      );
    else if (source.kind === "file") this.#plan.files.push({ source, target, present });
    else return [{ target, present, folders: entries, isBehindLink: isBehindLink || present?.isLink }];
    return [];
  }

  async #children(parent: Entry): Promise<Entry[]> {
    const { location } = parent.info;
    try {
      if (parent.info.isLink && leadsBack(parent, ({ info }) => info.location))
        throw submissionError(`${displayed(location)} is a link to a folder above it.`);
      const listing = await (await loadStorage(location, this.#request.sourceSettings)).list(location);
      return listing.filter((info) => !isChecksumFile(info.location)).map((info) => ({ info, parent }));
    } catch (error) {
      this.#fail(error);
      return [];
    }
  }

  #fail(error: unknown): void {
    const failure = toFailure(error, "submission");
    if (this.#request.ignoresFailures) this.#plan.failures.push(failure);
    else
      throw new HowdahError({
        ...failure,
        hints: [...(failure.hints ?? []), "Add -i to copy everything else."],
      });
  }
}

/** Refuses a plan that would write into a source, or delete one. */
async function checkSourcesAreSafe(
  sources: readonly FileInfo[],
  plan: CopyPlan,
  request: CopyRequest,
): Promise<void> {
  const key = (location: Location): string => storeName(location) + pathOf(location);
  const realTarget = identity(plan.target);
  const real = (location: Location): Location => {
    const below = pathWithin(plan.target, location)!;
    return below ? childOf(realTarget, below) : realTarget;
  };
  const places = new Map<string, FileInfo>();
  const extras = new Set(plan.extras.map(({ location }) => key(real(location))));
  const linked = plan.files.map(({ source }) => source).filter(({ isLink }) => isLink);
  await inParallel([...sources, ...linked], request.width, async (source) => {
    const place = await seenFromTarget(source, plan.target, request);
    if (place === undefined) return;
    places.set(key(place), source);
    if (withParents(place).some((folder) => extras.has(key(folder))))
      throw submissionError(
        `-delete would delete the source ${displayed(source.location)}.`,
        "Choose another target.",
      );
  });
  for (const { target } of plan.files) {
    const source = withParents(real(target))
      .map((folder) => places.get(key(folder)))
      .find(Boolean);
    if (source)
      throw submissionError(
        `The source ${displayed(source.location)} would be copied into itself.`,
        "Choose another target.",
      );
  }
}

function withParents(location: Location): Location[] {
  return pathOf(location) === "/" ? [location] : [location, ...withParents(parentOf(location))];
}
