import { rmSync } from "node:fs";
import { join } from "node:path";
import { COUNTER, Counters } from "../../base/counters.ts";
import { jobError } from "../../base/errors.ts";
import { MIB, formatCount } from "../../base/units.ts";
import type { RunOptions } from "../../plan/events.ts";
import type { Plan } from "../../plan/plan.ts";
import { ShuffleIndex } from "../../shuffle/map-output.ts";
import { LocalCommitter } from "../../storage/local-committer.ts";
import { displayed } from "../../storage/location.ts";
import type { Committer } from "../../storage/storage.ts";
import { type AttemptName, type Stage, attemptId } from "../../task/attempt-name.ts";
import type { TaskResult } from "../../task/run-task.ts";
import { Attempt } from "./attempt.ts";
import { type StageTask, mapTasks, reduceTasks } from "./divide.ts";
import { InputWatch } from "./input-watch.ts";
import type { Policy } from "./policy.ts";
import type { WorkerPool } from "./pool.ts";
import type { Placement } from "./pooled-worker.ts";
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
  readonly committer: Committer;
  readonly pool: WorkerPool;
  readonly scratchFolder: string;
}

interface Finished {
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
  readonly #finished = new Map<string, Finished>();
  readonly #attemptCounts = new Map<string, number>();
  #counters: Counters;

  constructor(parts: JobParts) {
    const { plan, policy, committer, scratchFolder } = parts;
    const { jobId, program, shipped } = plan;
    this.#parts = parts;
    this.#setup = { jobId, program, shipped, scratchFolder, logBytes: policy.logBytes };
    this.#local = committer instanceof LocalCommitter ? committer : undefined;
    this.#inputs = new InputWatch(plan.map.splits);
    this.#counters = initialCounters(plan);
  }

  async run(): Promise<Counters> {
    const { plan, workers, committer } = this.#parts;
    if (plan.inherited) {
      const { copyTree } = await import("../../storage/copy-tree.ts");
      await copyTree(
        plan.inherited.folder,
        committer.startAttempt("inherited"),
        (name) => !/^_(SUCCESS|prepared-)/.test(name),
      );
      committer.commitAttempt("inherited");
    }
    const maps = mapTasks(plan.map, workers);
    await this.#runStage("map", maps);
    if (plan.reduce) await this.#runStage("reduce", this.#reduceTasks(maps));
    for (const { attempt } of this.#finished.values()) committer.commitAttempt(attemptId(attempt));
    return this.#counters;
  }

  #reduceTasks(maps: readonly StageTask[]): StageTask[] {
    const { plan, workers, committer } = this.#parts;
    const outputs = maps.map((task) => this.#finished.get(keyOf("map", task))!.result.mapOutput!);
    const index = new ShuffleIndex(outputs, plan.reduce!.shuffle.partitions);
    return reduceTasks(plan.reduce!, index, workers, committer.sharedFolder);
  }

  async #runStage(stage: Stage, tasks: readonly StageTask[]): Promise<void> {
    const { onEvent } = this.#parts.options;
    onEvent({ kind: "stage-started", stage, bytes: bytesOf(tasks) });
    await this.#runTasks(stage, tasks);
    onEvent({ kind: "stage-finished", stage });
  }

  /** Runs those that have no result yet. */
  #runTasks(stage: Stage, all: readonly StageTask[]): Promise<void> {
    const { plan, policy, options, workers } = this.#parts;
    const tasks = all.filter((task) => !this.#finished.has(keyOf(stage, task)));
    const isTiny = tasks.length <= INLINE_TASKS && bytesOf(tasks) <= INLINE_BYTES;
    const placement = plan.program.kind === "typed" ? "typed" : isTiny ? "inline" : "scripts";
    return runStage({
      ...options,
      // Largest first, so that no long task starts last.
      tasks: tasks.toSorted((a, b) => b.bytes - a.bytes),
      slots: workers,
      policy: policy[stage],
      launch: (task, onStart) => this.#launch(stage, task, placement, onStart),
      accept: (_, attempt, result) => this.#accept({ attempt, result }),
      discard: (attempt) => this.#discard(attempt),
    });
  }

  #launch(stage: Stage, task: StageTask, placement: Placement, onStart: () => void): Launched {
    const { plan, policy, options, workers, committer, pool } = this.#parts;
    const { jobId } = plan;
    const number = this.#attemptCounts.get(keyOf(stage, task)) ?? 0;
    this.#attemptCounts.set(keyOf(stage, task), number + 1);
    const name: AttemptName = { jobId, stage, task: task.task, piece: task.piece, attempt: number };
    const { split } = task;
    const attempt = new Attempt(pool, {
      name,
      job: this.#setup,
      demand: { jobId, placement, slots: workers },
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
          ? `${displayed(split.file)}, in the split at byte ${formatCount(split.start)}`
          : `partition ${task.task}, after about ${formatCount(doneBytes)} bytes`,
    });
    // A changed input is the true cause of a failure, too.
    const result = split ? attempt.result.finally(() => this.#inputs.check(split)) : attempt.result;
    return { name, result, kill: () => attempt.kill() };
  }

  #accept(finished: Finished): void {
    const { attempt, result } = finished;
    const { counterLimit } = this.#parts.plan;
    this.#local?.endAttempt(attemptId(attempt));
    this.#finished.set(keyOf(attempt.stage, attempt), finished);
    this.#counters.addAll(result.counters);
    if (counterLimit && this.#counters.get(counterLimit.counter) > counterLimit.most)
      throw jobError(counterLimit.message);
  }

  #discard(attempt: AttemptName): void {
    this.#local?.discardAttempt(attemptId(attempt));
    rmSync(join(this.#parts.scratchFolder, attemptId(attempt)), { force: true });
  }
}

function bytesOf(tasks: readonly StageTask[]): number {
  return tasks.reduce((sum, task) => sum + task.bytes, 0);
}

/** Hadoop lists a stage's counters even when they stay at zero. */
function initialCounters({ map, reduce, inherited }: Plan): Counters {
  const counters = new Counters();
  const mapOnly = [
    COUNTER.launchedMaps,
    COUNTER.mapInputRecords,
    COUNTER.mapOutputRecords,
    COUNTER.bytesRead,
    COUNTER.bytesWritten,
  ];
  for (const name of reduce ? Object.values(COUNTER) : mapOnly) counters.add(name, 0);
  counters.add(COUNTER.launchedMaps, map.splits.length);
  if (reduce) counters.add(COUNTER.launchedReduces, reduce.shuffle.partitions);
  counters.addAll(inherited?.counters ?? []);
  return counters;
}
