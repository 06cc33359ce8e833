import { existsSync, readdirSync, rmSync, unlink } from "node:fs";
import { join } from "node:path";
import { type CounterList, type Counters, FAILED_TASKS } from "../../base/counters.ts";
import { toFailure, unfailing } from "../../base/errors.ts";
import { removeTree } from "../../base/files.ts";
import { sumOf } from "../../base/lists.ts";
import { MIB, formatCount, plural } from "../../base/units.ts";
import { displayedFiles, rangesOf } from "../../formats/split.ts";
import type { RunOptions } from "../../plan/events.ts";
import { checkLimit, startingCounters } from "../../plan/job-counters.ts";
import type { Plan } from "../../plan/plan.ts";
import { type MapOutput, ShuffleIndex } from "../../shuffle/map-output.ts";
import { sideFolder } from "../../storage/attempt-folders.ts";
import { diskPath } from "../../storage/disk-paths.ts";
import { LocalCommitter } from "../../storage/local-committer.ts";
import { childOf } from "../../storage/location.ts";
import type { Committer } from "../../storage/storage.ts";
import { type AttemptName, type Stage, attemptId, partName } from "../../task/attempt-name.ts";
import type { TaskResult } from "../../task/run-task.ts";
import { snapshotOf } from "../../task/work-folder.ts";
import { Attempt } from "./attempt.ts";
import { type StageTask, mapTasks, reduceTasks } from "./divide.ts";
import { givenUpWarning } from "./given-up.ts";
import { InputWatch, isOnDisk } from "./input-watch.ts";
import type { Policy } from "./policy.ts";
import type { Demand, WorkerPool } from "./pool.ts";
import type { Placement } from "./pooled-worker.ts";
import type { Recorder } from "./recorder.ts";
import type { Reused } from "./resume/earlier.ts";
import { type Launched, runStage } from "./run-stage.ts";
import type { JobSetup } from "./worker.ts";

/** A stage this small is over before a worker process could start, so the coordinator runs its scripts. */
const INLINE_BYTES = MIB;
const INLINE_TASKS = 32;

export interface JobParts {
  readonly plan: Plan;
  readonly policy: Policy;
  readonly options: RunOptions;
  readonly workers: number;
  /** The number of workers that the maps are cut into pieces for. */
  readonly cutFor: number;
  readonly committer: Committer;
  readonly recorder: Recorder | undefined;
  readonly pool: WorkerPool;
  readonly scratchFolder: string;
}

export interface Finished {
  readonly attempt: AttemptName;
  readonly result: TaskResult;
}

const keyOf = (stage: Stage, { task, piece }: Pick<StageTask, "task" | "piece">): string =>
  `${stage} ${task} ${piece}`;

/** The stages of one job. Each task's one result is committed and counted only when all are there. */
export class JobRun {
  readonly #parts: JobParts;
  readonly #setup: JobSetup;
  readonly #local: LocalCommitter | undefined;
  readonly #inputs: InputWatch;
  readonly #maps: readonly StageTask[];
  readonly #finished = new Map<string, Finished>();
  /** Task numbers. They are not in the journal, so `--resume` tries them again. */
  readonly #givenUp = { map: new Set<number>(), reduce: new Set<number>() };
  readonly #attemptCounts = new Map<string, number>();
  #counters: Counters;

  constructor(parts: JobParts) {
    const { plan, policy, committer, scratchFolder } = parts;
    const { jobId, program } = plan;
    const shipped = snapshotOf(plan.shipped, scratchFolder);
    this.#parts = parts;
    this.#setup = { jobId, program, shipped, scratchFolder, logBytes: policy.logBytes };
    this.#local = committer instanceof LocalCommitter ? committer : undefined;
    this.#inputs = new InputWatch(plan.map.splits, plan.listed);
    this.#maps = mapTasks(plan.map, this.#cutFor("map", parts.cutFor));
    this.#counters = startingCounters(plan);
  }

  get isComplete(): boolean {
    return this.#givenUp.map.size + this.#givenUp.reduce.size === 0;
  }

  /** Takes over the results of an earlier run, and says which. */
  async reuse(tasks: ReadonlyMap<string, Reused>): Promise<string> {
    const { plan, recorder } = this.#parts;
    const { linkTree } = await import("./resume/files.ts");
    const take = (stage: Stage): number => {
      const taken = [...tasks].filter(([key, { attempt: earlier, result, folder }]) => {
        if (earlier.stage !== stage) return false;
        const attempt = { ...earlier, jobId: plan.jobId, attempt: this.#nextAttemptNumber(key) };
        try {
          linkTree(folder, this.#folderOnDisk(attempt));
        } catch {
          this.#discard(attempt);
          return false;
        }
        this.#accept({ attempt, result });
        return true;
      });
      return taken.length;
    };
    const maps = take("map");
    // A map that runs again may give other records, which every reducer must then see.
    const reduces = maps === this.#maps.length ? take("reduce") : 0;
    for (const key of tasks.keys()) if (!this.#finished.has(key)) recorder?.noteTask(key);
    const ofMaps = `${formatCount(maps)} of ${plural(this.#maps.length, "map task")}`;
    return reduces > 0 ? `${ofMaps} and ${plural(reduces, "reduce task")}` : ofMaps;
  }

  async run(): Promise<CounterList> {
    const { plan, committer } = this.#parts;
    if (plan.inherited) {
      const { copyTree } = await import("../../storage/copy-tree.ts");
      await copyTree(
        plan.inherited.folder,
        committer.startAttempt("inherited"),
        (name) => !/^_(SUCCESS|prepared-)/.test(name),
      );
      committer.commitAttempt("inherited");
    }
    await this.#runStage("map", this.#maps, () => this.#runMaps(this.#maps));
    if (plan.reduce) {
      const tasks = this.#reduceTasks();
      await this.#runStage("reduce", tasks, () => this.#runReduces(tasks));
    }
    for (const { attempt } of this.#finished.values()) committer.commitAttempt(attemptId(attempt));
    for (const stage of ["map", "reduce"] as const) {
      const { size } = this.#givenUp[stage];
      if (size > 0) this.#counters.add(FAILED_TASKS[stage], size);
    }
    return this.#counters.list();
  }

  /** All that only tasks use. The journal stays, for a commit that fails. */
  async removeTaskFiles(): Promise<void> {
    const { scratchFolder } = this.#parts;
    const outputs = [...this.#finished.values()].flatMap(({ result }) => result.mapOutput ?? []);
    // Side by side: freeing a gigabyte of cached pages can take a core half a second.
    const spills = outputs.map(({ file }) => new Promise((resolve) => unlink(file, resolve)));
    unfailing(() => {
      for (const name of readdirSync(scratchFolder))
        if (/^(worker|shipped|pipe)-/.test(name)) removeTree(join(scratchFolder, name));
    });
    await Promise.all(spills);
  }

  /** A task is given up whole, so where that may happen it is not cut into pieces for several workers. */
  #cutFor(stage: Stage, workers: number): number {
    return this.#parts.policy[stage].maxGivenUp > 0 ? 1 : workers;
  }

  /** Undefined for a map that was given up. */
  #outputOf(map: StageTask): MapOutput | undefined {
    return this.#finished.get(keyOf("map", map))?.result.mapOutput;
  }

  #reduceTasks(): StageTask[] {
    const { plan, workers, committer } = this.#parts;
    const outputs = this.#maps.flatMap((map) => this.#outputOf(map) ?? []);
    const index = new ShuffleIndex(outputs, plan.reduce!.shuffle.partitions);
    const tasks = reduceTasks(plan.reduce!, index, this.#cutFor("reduce", workers), committer.sharedFolder);
    // An earlier run may have finished as a whole what this one would cut into ranges.
    return tasks.filter(({ task }) => !this.#finished.has(keyOf("reduce", { task })));
  }

  async #runStage(stage: Stage, tasks: readonly StageTask[], run: () => Promise<void>): Promise<void> {
    const { onEvent } = this.#parts.options;
    const bytes = bytesOf(tasks.filter((task) => !this.#finished.has(keyOf(stage, task))));
    onEvent({ kind: "stage-started", stage, bytes });
    await run();
    onEvent({ kind: "stage-finished", stage });
  }

  async #runMaps(maps: readonly StageTask[]): Promise<void> {
    await this.#runTasks("map", maps);
    await this.#inputs.checkRemote();
  }

  async #runReduces(first: readonly StageTask[]): Promise<void> {
    const losses = new Map<string, number>();
    for (let tasks = first; ; tasks = this.#reduceTasks()) {
      try {
        return await this.#runTasks("reduce", tasks);
      } catch (error) {
        const { lostSpill } = toFailure(error);
        if (lostSpill === undefined) throw error;
        const lost = this.#maps.filter((map) => {
          const spill = this.#outputOf(map);
          return spill && (spill.file === lostSpill || (spill.runs.length > 0 && !existsSync(spill.file)));
        });
        // With no map to blame, it was a file of the reducer's own merge.
        for (const key of lost.length > 0 ? lost.map((map) => keyOf("map", map)) : ["merge"]) {
          losses.set(key, (losses.get(key) ?? 0) + 1);
          if (losses.get(key)! >= this.#parts.policy.map.maxAttempts) throw error;
        }
        await this.#runAgain(lost);
      }
    }
  }

  async #runAgain(maps: readonly StageTask[]): Promise<void> {
    const digests = maps.map((map) => this.#outputOf(map)!.digest);
    this.#forget(maps.map((map) => keyOf("map", map)));
    await this.#runMaps(maps);
    if (maps.every((map, at) => this.#outputOf(map)?.digest === digests[at])) return;
    // A mixture of two versions of a map's output would lose some records and repeat others.
    this.#forget([...this.#finished.keys()].filter((key) => key.startsWith("reduce")));
    const { plan, committer } = this.#parts;
    for (let task = 0; this.#local && task < plan.reduce!.shuffle.partitions; task++) {
      const part = partName({ jobId: plan.jobId, stage: "reduce", task, attempt: 0 });
      rmSync(diskPath(childOf(committer.sharedFolder!, part)), { force: true });
    }
  }

  #forget(keys: readonly string[]): void {
    for (const key of keys) {
      this.#discard(this.#finished.get(key)!.attempt);
      this.#finished.delete(key);
      this.#parts.recorder?.noteTask(key);
    }
    this.#counters = startingCounters(this.#parts.plan);
    for (const { result } of this.#finished.values()) this.#counters.addAll(result.counters);
  }

  #nextAttemptNumber(key: string): number {
    const number = this.#attemptCounts.get(key) ?? 0;
    this.#attemptCounts.set(key, number + 1);
    return number;
  }

  /** Runs those that have no result yet. */
  #runTasks(stage: Stage, all: readonly StageTask[]): Promise<void> {
    const { plan, policy, options, workers, recorder } = this.#parts;
    const givenUp = this.#givenUp[stage];
    const tasks = all.filter((task) => !this.#finished.has(keyOf(stage, task)) && !givenUp.has(task.task));
    const placement = placementOf(plan, tasks);
    return runStage({
      ...options,
      // Largest first, so that no long task starts last.
      tasks: tasks.toSorted((a, b) => b.bytes - a.bytes),
      slots: workers,
      policy: { ...policy[stage], maxGivenUp: policy[stage].maxGivenUp - givenUp.size },
      launch: (task, isRetry, onStart) =>
        this.#launch(stage, task, { jobId: plan.jobId, placement, slots: workers, isRetry }, onStart),
      accept: (task, attempt, result) => {
        const folder = this.#accept({ attempt, result });
        if (!task.sharesFile) recorder?.noteTask(keyOf(stage, task), { attempt, result }, folder);
      },
      giveUp: ({ task, split }, attempt, failure) => {
        givenUp.add(task);
        options.onEvent({ kind: "warning", text: givenUpWarning(attempt, split, failure) });
      },
      discard: (attempt) => this.#discard(attempt),
    });
  }

  #launch(stage: Stage, task: StageTask, demand: Demand, onStart: () => void): Launched {
    const { plan, policy, options, committer, pool } = this.#parts;
    const { jobId } = plan;
    const number = this.#nextAttemptNumber(keyOf(stage, task));
    const name: AttemptName = { jobId, stage, task: task.task, piece: task.piece, attempt: number };
    const { split } = task;
    const attempt = new Attempt(pool, {
      name,
      job: this.#setup,
      demand,
      policy: policy[stage],
      onEvent: options.onEvent,
      start(worker) {
        onStart();
        options.onEvent({ kind: "attempt-started", attempt: name, bytes: task.bytes, worker });
        const outputFolder = committer.startAttempt(attemptId(name));
        return { attempt: name, input: task.input(), shuffle: plan.reduce?.shuffle, outputFolder };
      },
      place: (doneBytes) =>
        split
          ? `${displayedFiles(split)}, in the split at byte ${formatCount(split.start)}`
          : `partition ${task.task}, after about ${formatCount(doneBytes)} bytes`,
    });
    // A changed input is the true cause of a failure, too.
    const result = split ? attempt.result.finally(() => this.#inputs.check(split)) : attempt.result;
    return { name, result, kill: () => attempt.kill() };
  }

  /** Returns the folder of the attempt's output files, if all of them are on this machine. */
  #accept(finished: Finished): string | undefined {
    const { attempt, result } = finished;
    this.#finished.set(keyOf(attempt.stage, attempt), finished);
    this.#counters.addAll(result.counters);
    checkLimit(this.#parts.plan, this.#counters);
    if (this.#local) return this.#local.endAttempt(attemptId(attempt));
    return result.storedFiles ? undefined : this.#folderOnDisk(attempt);
  }

  #folderOnDisk(attempt: AttemptName): string {
    return diskPath(sideFolder(this.#parts.committer.startAttempt(attemptId(attempt))));
  }

  #discard(attempt: AttemptName): void {
    this.#local?.discardAttempt(attemptId(attempt));
    unfailing(() => rmSync(join(this.#parts.scratchFolder, attemptId(attempt)), { force: true }));
  }
}

function placementOf({ program, map, output }: Plan, tasks: readonly StageTask[]): Placement {
  if (program.kind === "typed") return "typed";
  // A user's pattern may backtrack for ever, and only a worker can be stopped in that.
  const steps = [...program.sources.map(({ mapper }) => mapper), program.reducer];
  const hasPattern = steps.some((step) => step?.kind === "regex" || step?.kind === "field-selection");
  if (tasks.length <= INLINE_TASKS && bytesOf(tasks) <= INLINE_BYTES && !hasPattern) return "inline";
  const files = [output.location, ...map.splits.flatMap(rangesOf).map(({ file }) => file)];
  return files.every(isOnDisk) ? "local-scripts" : "scripts";
}

function bytesOf(tasks: readonly StageTask[]): number {
  return sumOf(tasks, (task) => task.bytes);
}
