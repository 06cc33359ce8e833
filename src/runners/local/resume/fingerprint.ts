import { createHash, randomUUID } from "node:crypto";
import { existsSync, readFileSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { MIB } from "../../../base/units.ts";
import { rangesOf } from "../../../formats/split.ts";
import type { Plan } from "../../../plan/plan.ts";
import { diskPath } from "../../../storage/disk-paths.ts";
import type { Location } from "../../../storage/storage.ts";
import { storageOf } from "../../../storage/stores.ts";
import { filesInPlace } from "../../../streaming/command.ts";
import type { ShippedFile } from "../../../task/work-folder.ts";
import { isOnDisk } from "../input-watch.ts";

/** A shipped file up to this size is known by its content, since tools write theirs anew for each run. */
const HASHED_BYTES = 4 * MIB;
/** The part of a step's path that differs from run to run. */
const RUN_FOLDER = /\/howdah-[\da-z]+-\d+-\w{6}\/run-\w{6}\/(\d+-)?/g;

/** What a job's result depends on, in the order in which a change is reported. */
export const PARTS = ["settings", "code", "shipped files", "inputs"] as const;

export type Fingerprint = Readonly<Record<(typeof PARTS)[number], string>>;

/** It may be taken some time after `startedMs`: a file that has changed since then matches nothing. */
export async function fingerprintOf(plan: Plan, startedMs: number): Promise<Fingerprint> {
  const { program, settings, shipped, map, reduce, inherited, jobId } = plan;
  const digest = (...values: unknown[]): string =>
    hash(JSON.stringify(values).replaceAll(RUN_FOLDER, "/").replaceAll(jobId, ""));
  const stamp = (path: string): unknown => stampOf(path, startedMs);
  const { skipBad, ...code } = { skipBad: 0, ...program };
  const bundle = program.kind === "typed" ? readFileSync(program.bundle.path, "utf8") : "";
  const files = [...new Set(map.splits.flatMap(rangesOf).map(({ file }) => file))];
  const remote = files.filter((file) => !isOnDisk(file));
  return {
    settings: digest(settings.map(({ name, value }) => `${name}=${value}`).toSorted(), skipBad),
    code: digest(
      code,
      bundle.replace(/\/\/# sourceMappingURL=.*\s*$/, ""),
      packagesOf(bundle).map(stamp),
      program.kind === "streaming" &&
        filesInPlace(program).map((source) => shippedStamp({ source }, startedMs)),
      ownBuild(),
    ),
    "shipped files": digest(shipped.map((file) => [file.name, shippedStamp(file, startedMs)])),
    inputs: digest(
      map,
      reduce,
      inherited,
      files.filter(isOnDisk).map((file) => stamp(diskPath(file))),
      await remoteStamps(remote, startedMs),
    ),
  };
}

function hash(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("base64url");
}

function ownBuild(): unknown {
  return statSync(join(import.meta.dirname, "worker.cjs"), { throwIfNoEntry: false })?.mtimeMs;
}

function stampOf(path: string, startedMs: number): unknown {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    const names = readdirSync(path).toSorted();
    return names.map((name) => [name, stampOf(join(path, name), startedMs)]);
  }
  if (!stats) return undefined;
  // The change time also shows an edit that put the old date back, but a step's files are linked and moved.
  const changedMs = path.match(RUN_FOLDER) ? stats.mtimeMs : stats.ctimeMs;
  return changedMs > startedMs + 1 ? randomUUID() : [stats.size, stats.mtimeMs, changedMs, stats.ino];
}

function shippedStamp({ source, archive }: Omit<ShippedFile, "name">, startedMs: number): unknown {
  const path = archive && existsSync(archive) ? archive : source;
  const stats = statSync(path);
  const isHashed = stats.isFile() && stats.size <= HASHED_BYTES && stats.ctimeMs <= startedMs + 1;
  return isHashed ? hash(readFileSync(path)) : stampOf(path, startedMs);
}

/** One listing for each folder, instead of a request for each file. */
async function remoteStamps(files: readonly Location[], startedMs: number): Promise<unknown[]> {
  const stamps = new Map<Location, unknown>();
  for (const folder of new Set(files.map((file) => dirname(file)))) {
    for (const { location, bytes, modifiedMs = Infinity } of await storageOf(folder).list(folder))
      if (modifiedMs <= startedMs) stamps.set(location, [bytes, modifiedMs]);
  }
  return files.map((file) => stamps.get(file) ?? randomUUID());
}

/** The folders of the packages that a bundle loads from outside, and of all that those depend on. */
function packagesOf(bundle: string): string[] {
  const named = bundle.matchAll(/"(file:\/\/)?(\/[^"\n]*\/node_modules\/(?:@[^/"]+\/)?[^/"]+)\//g);
  const folders = new Set([...named].map(([, isUrl, path]) => (isUrl ? decodeURIComponent(path!) : path!)));
  for (const folder of folders) {
    const file = join(folder, "package.json");
    if (!existsSync(file)) continue;
    const manifest = JSON.parse(readFileSync(file, "utf8")) as Record<string, object | undefined>;
    const { dependencies, optionalDependencies, peerDependencies } = manifest;
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
      let at = folder;
      while (basename(at) && !existsSync(join(at, "node_modules", name))) at = dirname(at);
      if (existsSync(join(at, "node_modules", name)))
        folders.add(realpathSync(join(at, "node_modules", name)));
    }
  }
  return [...folders];
}
