import { randomUUID } from "node:crypto";
import { HowdahError, toFailure } from "../../base/errors.ts";
import { sumOf } from "../../base/lists.ts";
import { inParallel } from "../../base/parallel.ts";
import { formatBytes, plural } from "../../base/units.ts";
import { hadoopUser } from "../../config/home.ts";
import type { Plan } from "../../plan/plan.ts";
import { childOf, pathOf, resolveLocation, rootOf } from "../../storage/location.ts";
import type { FileInfo, Location } from "../../storage/storage.ts";
import { loadStorage, storageOf } from "../../storage/stores.ts";
import { copyInto } from "../../storage/whole-files.ts";
import { type Cluster, nameOnCluster } from "./cluster.ts";
import { PARALLEL_TRANSFERS } from "./transfer.ts";

const PRESERVE = "mapreduce.task.files.preserve";

/** A private folder on the cluster's store, for one command's inputs, steps and unpublished output. */
export class Staging {
  readonly folder: Location;
  readonly #cluster: Cluster;
  readonly #uploads = new Map<Location, { readonly version: string; readonly done: Promise<void> }>();
  #made: Promise<void> | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.folder = childOf(cluster.stagingRoot, `howdah-${randomUUID()}`);
  }

  /** Where tasks find an input. A copy keeps its whole path, since scripts tell their inputs apart by it. */
  placeOf(location: Location): Location {
    const store = rootOf(location).replace(/\W+/g, "-").replace(/-$/, "");
    // HDFS allows no colon in a name.
    const copy = childOf(this.folder, `input/${store}${pathOf(location).replaceAll(":", "%3A")}`);
    return nameOnCluster(this.#cluster, location) ?? copy;
  }

  needsCopy(location: Location): boolean {
    return nameOnCluster(this.#cluster, location) === undefined;
  }

  make(): Promise<void> {
    return (this.#made ??= this.#make());
  }

  /** A file that an earlier step uploaded is sent again only if it has changed. */
  async upload(
    inputs: readonly Location[],
    say: (line: string) => void,
    signal?: AbortSignal,
  ): Promise<void> {
    const entries: FileInfo[] = [];
    const copied = new Set(inputs.filter((input) => this.needsCopy(input)));
    await inParallel(copied, PARALLEL_TRANSFERS, async (location) => {
      const info = await storageOf(location).stat(location);
      if (!info)
        throw new HowdahError({ kind: "submission", message: `The input ${location} has disappeared.` });
      entries.push(info);
    });
    const files = entries.filter((entry) => entry.kind === "file" && !this.#isUploaded(entry));
    const bytes = sumOf(files, (file) => file.bytes);
    if (files.length > 0) say(`Uploading ${formatBytes(bytes)} in ${plural(files.length, "file")}`);
    await inParallel(entries, PARALLEL_TRANSFERS, (entry) => {
      if (!this.#isUploaded(entry))
        this.#uploads.set(entry.location, { version: versionOf(entry), done: this.#copy(entry, signal) });
      return this.#uploads.get(entry.location)!.done;
    });
  }

  async remove(): Promise<void> {
    const isMade = await this.#made?.then(() => true).catch(() => false);
    if (isMade) await (await loadStorage(this.folder)).remove(this.folder, true);
  }

  #isUploaded(entry: FileInfo): boolean {
    return this.#uploads.get(entry.location)?.version === versionOf(entry);
  }

  async #copy(entry: FileInfo, signal?: AbortSignal): Promise<void> {
    const target = this.placeOf(entry.location);
    const storage = await loadStorage(target);
    await (entry.kind === "folder"
      ? storage.makeFolder(target)
      : copyInto(storage.create(target), entry, signal));
  }

  async #make(): Promise<void> {
    try {
      const storage = await loadStorage(this.folder);
      await storage.makeFolder(this.folder);
      await storage.setAttributes?.(this.folder, { mode: 0o700 });
    } catch (error) {
      const { message, hints = [] } = toFailure(error);
      throw new HowdahError({
        kind: "submission",
        message: `The job's files cannot be staged in ${this.#cluster.stagingRoot}.\n${message}`,
        hints: [...hints, "To stage them elsewhere, add: --staging URI"],
      });
    }
  }
}

/**
 * Only a running application master removes what the client submitted, which holds the shipped files and
 * the variables. A job that is killed early, or whose master fails, would leave them for good.
 */
export async function removeSubmittedFiles(
  { site }: Cluster,
  { settings }: Plan,
  jobId: string,
): Promise<void> {
  const conf = site.copy();
  for (const { name, value } of settings) conf.set(name, value);
  if (conf.boolean(`${PRESERVE}.failedtasks`, false) || conf.get(`${PRESERVE}.filepattern`)) return;
  try {
    const root = conf.get("yarn.app.mapreduce.am.staging-dir") ?? "/tmp/hadoop-yarn/staging";
    const store = resolveLocation(conf.get("fs.defaultFS") ?? "file:///");
    const folder = resolveLocation(`${root}/${hadoopUser()}/.staging/${jobId}`, store);
    await (await loadStorage(folder)).remove(folder, true);
  } catch {
    // Mostly, it has gone already.
  }
}

function versionOf({ bytes, modifiedMs }: FileInfo): string {
  return `${bytes} ${modifiedMs}`;
}
