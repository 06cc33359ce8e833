// What every command of the file shell shares: operands, walks, output and Hadoop's way with errors.
import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { HowdahError, errorCode, failureLines, toFailure } from "../../base/errors.ts";
import { writeStderr } from "../../base/stdio.ts";
import type { Configuration } from "../../config/configuration.ts";
import { leadsBack } from "../../storage/disk-paths.ts";
import { escapeGlob, glob, hasWildcard } from "../../storage/glob.ts";
import {
  childOf,
  hasScheme,
  isLocal,
  localLocation,
  nameOf,
  pathOf,
  pathWithin,
  resolveLocation,
  rootOf,
  workingLocation,
} from "../../storage/location.ts";
import type { FileInfo, Location, Storage } from "../../storage/storage.ts";
import { loadStorage } from "../../storage/stores.ts";

/** A path of the command line, or one found below it. */
export interface Item {
  /** In the form that the user gave: relative, absolute or a URI. */
  readonly shown: string;
  readonly location: Location;
  readonly storage: Storage;
  /** Absent if nothing is there. */
  readonly info?: FileInfo;
  readonly parent?: Item;
}

export interface Found extends Item {
  readonly info: FileInfo;
}

export interface Command {
  /** What follows the name in the usage line. */
  readonly usage: string;
  readonly summary: string;
  /** Space-separated. A final `=` marks one that takes a value. */
  readonly flags?: string;
  readonly operands: readonly [least: number, most?: number];
  run(session: Session, operands: string[], flags: ReadonlyMap<string, string>): Promise<void>;
}

/** Ends the command with its usage and status 255. */
export class BadUsage extends Error {}

/** Ends the command, where any other error ends only the work on one path. */
export class Stop extends Error {}

const REASONS = {
  ENOENT: "No such file or directory",
  EEXIST: "File exists",
  EISDIR: "Is a directory",
  ENOTDIR: "Is not a directory",
  ENOTEMPTY: "Directory is not empty",
  EACCES: "Permission denied",
  EPERM: "Operation not permitted",
  ENOTSUP: "Operation not supported",
} as const;

/** In Hadoop's words, which clients match. */
export function pathError(shown: string, reason: string): HowdahError {
  const text = (REASONS as Record<string, string>)[reason] ?? reason;
  return new HowdahError({ kind: "job", message: `\`${shown}': ${text}` });
}

/** Words a store's error as one about `shown`. */
export function about(shown: string, error: unknown): unknown {
  const code = errorCode(error);
  if (code === undefined || !(code in REASONS)) return error;
  // A remote store says whom it refused, and how to be someone else.
  const hints = code === "EACCES" && error instanceof HowdahError ? failureLines(error.failure) : [];
  return new HowdahError({ ...pathError(shown, code).failure, hints });
}

export function isFound(item: Item): item is Found {
  return item.info !== undefined;
}

export function misnamed(shown: string, nameFault: string): HowdahError {
  return pathError(shown, `Has a name that ${nameFault}. Rename it`);
}

export function isFolder(item: Item): boolean {
  return item.info?.kind === "folder";
}

/** Hadoop's own notes on local files, which it never lists. */
export function isChecksumFile(location: Location): boolean {
  return isLocal(location) && /^\..*\.crc$/s.test(nameOf(location));
}

export class Session {
  readonly conf: Configuration;
  readonly signal: AbortSignal;
  readonly #name: string;
  #pending = "";
  errors = 0;
  /** Operands that are no pattern, and name nothing. */
  missingNames = 0;

  constructor(name: string, conf: Configuration, signal: AbortSignal) {
    this.#name = name;
    this.conf = conf;
    this.signal = signal;
  }

  async print(line: string): Promise<void> {
    this.#pending += `${line}\n`;
    if (this.#pending.length > 16_384) await this.flush();
  }

  async flush(): Promise<void> {
    const text = this.#pending;
    this.#pending = "";
    if (text) await this.write(Buffer.from(text));
  }

  write(bytes: Uint8Array): Promise<void> {
    if (process.stdout.listenerCount("error") === 0) process.stdout.on("error", () => undefined);
    return new Promise((resolve, reject) => {
      process.stdout.write(bytes, (error) =>
        error ? reject(new Stop("Unable to write to output stream.")) : resolve(),
      );
    });
  }

  warn(text: string): void {
    writeStderr(`${this.#name}: ${text}\n`);
  }

  /** Lets a signal in, which work on the disk otherwise never does. */
  async pause(): Promise<void> {
    await setImmediate();
    if (this.signal.aborted) throw new Stop("Interrupted");
  }

  /** Reports a failure and goes on, as Hadoop does from one operand to the next. */
  async attempt(shown: string, work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (error instanceof Stop || error instanceof BadUsage) throw error;
      if (this.signal.aborted) throw new Stop("Interrupted");
      await this.flush();
      this.errors++;
      this.warn(failureLines(toFailure(about(shown, error))).join("\n"));
    }
  }

  /** Works on everything that the operands match. One that matches nothing is an error. */
  async each(operands: readonly string[], work: (item: Found) => Promise<unknown>): Promise<void> {
    for (const item of await this.existing(operands)) await this.attempt(item.shown, () => work(item));
  }

  async existing(operands: readonly string[]): Promise<Found[]> {
    const found: Found[] = [];
    for (const operand of operands) {
      await this.attempt(operand, async () => {
        const items = (await this.expand(operand)).filter(isFound);
        if (items.length === 0) throw this.notFound(operand);
        for (const item of items) found.push(item);
      });
    }
    return found;
  }

  notFound(operand: string): HowdahError {
    if (!hasWildcard(operand)) this.missingNames++;
    return pathError(operand, "ENOENT");
  }

  /** A glob's matches. A plain name gives one item, whether or not it exists. */
  async expand(operand: string): Promise<Item[]> {
    if (!hasWildcard(operand)) {
      const item = await this.item(operand.replace(/\\(.)/gs, "$1"));
      return [item.info ? { ...item, shown: shownAs(operand, resolveLocation(item.shown)) } : item];
    }
    const staging = taskStaging();
    const inside = staging && pathWithin(staging.output, resolveLocation(operand));
    const matches = await glob(
      inside === undefined ? operand : childOf(escapeGlob(staging!.attempt), inside),
      workingLocation(),
      loadStorage,
    );
    const items: Item[] = [];
    for (const info of matches.filter((match) => !isChecksumFile(match.location))) {
      const { location, nameFault } = info;
      const seen =
        inside === undefined ? location : childOf(staging!.output, pathWithin(staging!.attempt, location)!);
      const shown = shownAs(operand, seen);
      if (nameFault) await this.attempt(shown, () => Promise.reject(misnamed(shown, nameFault)));
      else items.push({ shown, location, info, storage: await loadStorage(location) });
    }
    return items;
  }

  /** A name taken literally. With `side` local, a plain path is the disk. */
  async item(text: string, side?: "local"): Promise<Item> {
    if (text === "") throw new BadUsage("Can not create a Path from an empty string");
    const location = resolveLocation(text, side && localLocation(process.cwd()));
    const staging = taskStaging();
    const inside = staging && pathWithin(staging.output, location);
    if (inside === undefined) {
      if (staging && pathWithin(staging.attempt, location) !== undefined) await makeFolder(staging.attempt);
      return itemAt(location, text);
    }
    await makeFolder(staging!.attempt);
    return itemAt(inside ? childOf(staging!.attempt, inside) : staging!.attempt, text);
  }

  async children(folder: Item): Promise<Found[]> {
    if (folder.info?.isLink && leadsBack(folder, ({ location }) => location))
      throw pathError(folder.shown, "Is a link to a folder above it");
    await this.pause();
    return (await folder.storage.list(folder.location))
      .filter(({ location }) => !isChecksumFile(location))
      .map((info) => ({
        shown: shownBelow(folder, nameOf(info.location)),
        location: info.location,
        storage: folder.storage,
        info,
        parent: folder,
      }));
  }

  /** Visits an item and all below it, each folder before its content. */
  async walk(item: Found, visit: (item: Found) => Promise<unknown>): Promise<void> {
    await visit(item);
    if (!isFolder(item)) return;
    for (const child of await this.children(item))
      await this.attempt(child.shown, () => this.walk(child, visit));
  }
}

async function itemAt(location: Location, shown: string): Promise<Item> {
  const storage = await loadStorage(location);
  return { shown, location, storage, info: await storage.stat(location) };
}

export function itemBelow(folder: Item, name: string): Promise<Item> {
  return itemAt(childOf(folder.location, name), shownBelow(folder, name));
}

function shownBelow({ shown }: Item, name: string): string {
  return shown === "." ? name : childOf(shown, name);
}

/** As Hadoop's PathData: a match keeps the form of the pattern that found it. */
function shownAs(pattern: string, location: Location): string {
  const path = pathOf(location);
  if (!hasScheme(pattern))
    return pattern.startsWith("/") ? path : posix.relative(pathOf(workingLocation()), path) || ".";
  const scheme = pattern.slice(0, pattern.indexOf(":"));
  return /^[^:]+:\/\/[^/]/.test(pattern) && !isLocal(location)
    ? rootOf(location) + path
    : `${scheme}://${path}`;
}

/** Inside a task, the job's output folder stands for the attempt's own, which is published with the job. */
function taskStaging(): { output: Location; attempt: Location } | undefined {
  const { mapreduce_output_fileoutputformat_outputdir: output, mapreduce_task_output_dir: attempt } =
    process.env;
  if (!output || !attempt) return undefined;
  const staging = { output: resolveLocation(output), attempt: resolveLocation(attempt) };
  // Real Hadoop keeps attempts inside an output folder that already exists.
  return pathWithin(staging.output, staging.attempt) === undefined ? staging : undefined;
}

async function makeFolder(folder: Location): Promise<void> {
  await (await loadStorage(folder)).makeFolder(folder);
}
