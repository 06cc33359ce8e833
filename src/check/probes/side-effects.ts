import { readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { unfailing } from "../../base/errors.ts";
import { userHome } from "../../config/home.ts";
import { statOf } from "../sources.ts";
import { mentionsOf, outsidePathOf } from "./named-paths.ts";
import type { Baseline, ProbeResult, Suspicion } from "./probe.ts";

const MOST_ENTRIES = 2000;
const DEPTH = 3;
const QUIET_MS = 300;
const MOST_REPORTED = 3;

export interface Places {
  readonly launchFolder: string;
  /** What the job's tasks are told is the output folder. */
  readonly outputFolder: string;
  /** The check's own files. */
  readonly scratchFolder: string;
}

type Snapshot = Map<string, string>;

/**
 * Watches the places that the job could know of while its tasks run again. Other programs write there too,
 * so a change counts only if it comes with each of two runs, and not in a pause between them.
 */
export class SideEffects {
  /** The files that were seen to be written. */
  readonly written = new Set<string>();
  readonly #places: Places;

  constructor(places: Places) {
    this.#places = places;
  }

  async probe({ lab, subject, sample, schedule }: Baseline): Promise<ProbeResult> {
    const { launchFolder, outputFolder } = this.#places;
    const mentions = mentionsOf(subject);
    const named = mentions.flatMap((mention) => outsidePathOf(mention) ?? []);
    const own = [outputFolder, ...named].filter((path) => !isShared(path) && resolve(path) !== launchFolder);
    const stems = mentions.map(({ word }) => basename(word)).filter((stem) => /\w{3}/.test(stem));
    // In a folder that other programs use too, the job must spell at least the start of the file's name.
    const couldBeTheJob = (path: string): boolean =>
      own.some((start) => path.startsWith(start)) || stems.some((stem) => basename(path).startsWith(stem));
    const look = (): Snapshot => this.#snapshot([outputFolder, ...named, launchFolder]);
    const changesDuring = async (
      work: () => Promise<unknown>,
    ): Promise<{ changed: string[]; added: string[] }> => {
      const before = look();
      await work();
      const changed = [...look()]
        .filter(([path, mark]) => before.get(path) !== mark && couldBeTheJob(path))
        .map(([path]) => path);
      return { changed, added: changed.filter((path) => !before.has(path)) };
    };
    const combining = subject.hasCombiner ? ("once" as const) : undefined;
    const retry = (): Promise<unknown> =>
      lab.run(sample.pieces, { ...schedule, combining }, { isRetry: true });
    const tried = "watched the current folder, the output folder and the paths that the job names";

    const first = await changesDuring(retry);
    if (first.changed.length === 0) return { tried, found: [] };
    const idle = await changesDuring(() => setTimeout(QUIET_MS));
    const second = await changesDuring(retry);

    const gains = (folder: string, added: readonly string[]): boolean =>
      added.some((path) => dirname(path) === folder);
    const repeated = first.changed.filter(
      (path) => second.changed.includes(path) && !idle.changed.includes(path),
    );
    const growing = new Set(
      first.added

        .map((path) => dirname(path))
        .filter((folder) => gains(folder, second.added) && !gains(folder, idle.added)),
    );
    for (const path of repeated) this.written.add(path);
    const shown = (path: string): string => path.replace(outputFolder, "the job's output folder");
    const acts = [
      ...repeated.map((path) => `writes ${shown(path)}`),
      ...[...growing].map((folder) => `adds a file to ${shown(folder)}`),
    ];
    const found = acts.slice(0, MOST_REPORTED).map((act): Suspicion => ({
      kind: "side-effect",
      severity: "advice",
      cause: `Each attempt ${act}. A retry or a speculative attempt would do so again, and on a cluster each on its own machine.`,
      fix:
        subject.kind === "typed"
          ? "Write it with writeTo or a named output, which only a successful attempt publishes."
          : "Print it as a record, or write it in the folder $mapreduce_task_output_dir, which only a successful attempt publishes.",
    }));
    return { tried, found };
  }

  #snapshot(roots: readonly string[]): Snapshot {
    const snapshot: Snapshot = new Map();
    const { scratchFolder, outputFolder } = this.#places;

    for (const root of new Set(roots)) {
      let room = MOST_ENTRIES;
      const visit = (path: string, depth: number): void => {
        const stats =
          path.startsWith(scratchFolder) && !path.startsWith(outputFolder) ? undefined : statOf(path);
        if (stats?.isFile()) snapshot.set(path, `${stats.size} ${stats.mtimeMs}`);
        if (!stats?.isDirectory() || depth === 0) return;
        for (const name of namesIn(path)) if (room-- > 0) visit(join(path, name), depth - 1);
      };
      visit(resolve(root), isShared(root) ? 1 : DEPTH);
      // The job may add to a name, as in "/data/log-" + task.
      if (!statOf(root))
        for (const name of namesIn(dirname(root)))
          if (join(dirname(root), name).startsWith(root)) visit(join(dirname(root), name), 1);
    }
    return snapshot;
  }
}

function isShared(folder: string): boolean {
  return ["/", "/tmp", "/var/tmp", tmpdir(), userHome()].includes(resolve(folder));
}

function namesIn(folder: string): string[] {
  return (unfailing(() => readdirSync(folder)) ?? []).filter(
    (name) => !/^(\.git|node_modules|__pycache__)$/.test(name),
  );
}
