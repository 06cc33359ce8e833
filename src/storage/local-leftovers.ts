// A run's temporary folders carry their owner in their names, so that a later run can tell which were
// left by a process that was killed.
import { existsSync, lstatSync, mkdtempSync, readdirSync, readlinkSync, renameSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { unfailing } from "../base/errors.ts";
import { exists, makeFolders, removeTree } from "../base/files.ts";
import { isAlive } from "../base/process-tree.ts";
import { DAY_MS } from "../base/units.ts";

export const SCRATCH_PREFIX = "howdah-";
export const STAGING_PREFIX = ".howdah-";
/** The name of a run's scratch folder. A staging folder's has a dot before it. */
export const SCRATCH_NAME = String.raw`howdah-[\da-z]+-\d+-\w{6}`;
const OWNED_NAME = new RegExp(String.raw`^\.?${SCRATCH_NAME}$`);
/** Inside a staging folder: the output to be, and the folder that holds the old output under its own name. */
export const [STAGED, REPLACED] = ["output", "replaced"];

/** Whether an owner on another machine is alive cannot be asked, so its folder must lie untouched this long. */
const ABANDONED_MS = 7 * DAY_MS;
/** No living process takes this long between the two renames of an overwrite. */
const STUCK_MS = 60_000;

let space: string | undefined;
const madeHere = new Set<string>();

/** Stands for the machine and the container, within which a process id means something. */
function processSpace(): string {
  if (space) return space;
  const namespace = existsSync("/proc/self/ns/pid") ? readlinkSync("/proc/self/ns/pid") : "";
  const hash = Buffer.from(hostname() + namespace).reduce(
    (sum, byte) => (Math.imul(sum, 31) + byte) >>> 0,
    0,
  );
  return (space = hash.toString(36));
}

const ownPrefix = (prefix: string): string => `${prefix}${processSpace()}-${process.pid}-`;

/** Whether a folder of this name is the spills or the staged output of some run. */
export const isOwnedName = (name: string): boolean => OWNED_NAME.test(name);

/** Whether a run on this machine is still writing a folder of this name, which is then none of the user's files. */
export function isInUse(name: string): boolean {
  if (!isOwnedName(name)) return false;
  const [, owner, pid] = name.split("-");
  return owner === processSpace() && isAlive(Number(pid));
}

/** Where the run's folder that holds `path` lies, and whether it is for spills. */
export function ownedFolderAbove(path: string): { parent: string; isScratch: boolean } | undefined {
  const [parent, name] = [dirname(path), basename(path)];
  if (isOwnedName(name)) return { parent, isScratch: name.startsWith(SCRATCH_PREFIX) };
  return parent === path ? undefined : ownedFolderAbove(parent);
}

/** Makes a folder that only this user can enter. Its path is absolute, since tasks have other working folders. */
export function makeOwnedFolder(parent: string, prefix: string): string {
  const path = mkdtempSync(resolve(parent, ownPrefix(prefix)));
  madeHere.add(basename(path));
  return path;
}

/** A private folder in `root`. If this process is killed before it disposes of it, a later job clears it. */
export function temporaryFolder(root = tmpdir()): Disposable & { readonly path: string } {
  makeFolders(root);
  const path = makeOwnedFolder(root, SCRATCH_PREFIX);
  return { path, [Symbol.dispose]: () => removeTree(path) };
}

function ownedFolders(parent: string, prefix: string): { path: string; isAbandoned: boolean }[] {
  return (unfailing(() => readdirSync(parent)) ?? []).flatMap((name) => {
    if (!name.startsWith(prefix)) return [];
    const [, owner, pid] = /^([\da-z]+)-(\d+)-\w{6}$/.exec(name.slice(prefix.length)) ?? [];
    const path = resolve(parent, name);
    const stats = owner ? unfailing(() => lstatSync(path)) : undefined;
    if (!stats?.isDirectory() || stats.uid !== process.getuid!()) return [];
    // A container that is started again gives its process the id of the last one.
    const isEarlier =
      Number(pid) === process.pid && !madeHere.has(name) && stats.ctimeMs < performance.timeOrigin;
    const isAbandoned =
      owner === processSpace()
        ? isEarlier || !isAlive(Number(pid))
        : Date.now() - stats.mtimeMs > ABANDONED_MS;
    return [{ path, isAbandoned }];
  });
}

export function abandonedFolders(parent: string, prefix: string): string[] {
  return ownedFolders(parent, prefix).flatMap(({ path, isAbandoned }) => (isAbandoned ? [path] : []));
}

export function ownScratchFolders(root: string): string[] {
  return ownedFolders(root, SCRATCH_PREFIX)
    .map(({ path }) => path)
    .filter((path) => basename(path).startsWith(ownPrefix(SCRATCH_PREFIX)));
}

/** Undoes the overwrites that killed runs left half done in a folder, and removes what they had staged. */
export function clearStaging(parent: string): void {
  // The steps of a flow stage side by side, hundreds at a time, and go with their run's folder.
  if (parent.split("/").some((name) => madeHere.has(name))) return;
  for (const { path, isAbandoned } of ownedFolders(parent, STAGING_PREFIX)) {
    unfailing(() => {
      const replaced = lstatSync(join(path, REPLACED), { throwIfNoEntry: false });
      if (isAbandoned || (replaced && Date.now() - replaced.mtimeMs > STUCK_MS)) restoreReplaced(path);
      if (isAbandoned) removeTree(path);
    });
  }
}

/** For a path that is missing: brings it back if a killed overwrite has it, even from behind a link. */
export function recoverMissing(path: string): boolean {
  const link = unfailing(() => readlinkSync(path));
  clearStaging(dirname(link ? resolve(dirname(path), link) : path));
  return existsSync(path);
}

/** Puts the old output back, unless the new one was published. Throws if something else has taken its place. */
export function restoreReplaced(staging: string): void {
  const replaced = join(staging, REPLACED);
  if (!exists(replaced) || !exists(join(staging, STAGED))) return;
  for (const name of readdirSync(replaced)) renameSync(join(replaced, name), join(dirname(staging), name));
}
