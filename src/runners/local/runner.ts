import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { COUNTER, Counters } from "../../base/counters.ts";
import { HowdahError, jobError, toFailure } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import type { JobResult, RunOptions, Runner } from "../../plan/events.ts";
import type { Plan } from "../../plan/plan.ts";
import { type MapOutput, ShuffleIndex } from "../../shuffle/map-output.ts";
import type { Committer } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import { type Stage, attemptId } from "../../task/attempt-name.ts";
import { planBudget } from "./budget.ts";
import { type StageTask, mapTasks, reduceTasks } from "./divide.ts";
import { defaultMemoryBytes, defaultScratchRoot, usableCores } from "./machine.ts";
import { WorkerPool } from "./pool.ts";
import { INTERRUPTED, runStage } from "./run-stage.ts";

/** A stage this small is over before a worker process could start, so the coordinator runs its scripts. */
const INLINE_BYTES = MIB;
const INLINE_TASKS = 32;

export interface Resources {
  readonly workers?: number;
  /** For all of the engine's processes together. */
  readonly memoryBytes?: number;
}

export function localRunner(resources: Resources): Runner {
  const pool = new WorkerPool();
  let users = 0;
  const usePool = (): AsyncDisposable => {
    users++;
    return { [Symbol.asyncDispose]: async () => (--users === 0 ? pool.closeIdle() : undefined) };
  };
  return {
    async openWorkspace(request) {
      // Two start while the job is bundled. More wait until the job shows that it has work for them.
      pool.warmUp("typed", Math.min(resources.workers ?? usableCores(), 2));
      const poolUse = usePool();
      const workspace = (await import("./workspace.ts")).localWorkspace(request);
      return {
        ...workspace,
        async close(succeeded) {
          await poolUse[Symbol.asyncDispose]();
          await workspace.close(succeeded);
        },
      };
    },
    async run(plan, options) {
      try {
        const result = await runJob({ plan, options, pool }, resources, usePool);
        options.onEvent({ kind: "job-succeeded", ...result });
        return result;
      } catch (error) {
        const failure = toFailure(error);
        options.onEvent({ kind: "job-failed", failure });
        throw new HowdahError(failure);
      }
    },
  };
}

async function runJob(
  job: Pick<RunningJob, "plan" | "options" | "pool">,
  resources: Resources,
  usePool: () => AsyncDisposable,
): Promise<JobResult> {
  const { plan, options, pool } = job;
  const startedMs = Date.now();
  const warn = (text: string): void => options.onEvent({ kind: "warning", text });
  const limitBytes = resources.memoryBytes ?? defaultMemoryBytes();
  const { workers, memoryBytes } = planBudget(plan, resources.workers ?? usableCores(), limitBytes);
  options.onEvent({ kind: "job-started", jobId: plan.jobId, workers });
  if (memoryBytes > limitBytes) {
    warn(
      `Even with one worker, this job can take up to ${Math.ceil(memoryBytes / MIB)}m, which is more than --memory.`,
    );
  }

  const committer = await storageOf(plan.output.location).startOutput(plan.output);
  await using _staging = { [Symbol.asyncDispose]: () => committer.cleanUp() };
  const scratchRoot = plan.scratchRoot ?? defaultScratchRoot();
  mkdirSync(scratchRoot, { recursive: true });
  const scratchFolder = mkdtempSync(join(scratchRoot, "howdah-"));
  const removeScratch = (): void => rmSync(scratchFolder, { recursive: true, force: true, maxRetries: 3 });
  using _scratch = { [Symbol.dispose]: removeScratch };
  const poolUse = usePool();
  const counters = await runStages({ ...job, workers, committer, scratchFolder }).finally(async () => {
    await pool.stop(plan.jobId);
    await poolUse[Symbol.asyncDispose]();
  });

  if (options.signal?.aborted) throw new HowdahError(INTERRUPTED);
  // The spills are deleted while the disk flushes the output. A failure to do so shows on the second try.
  const removing = setImmediate()
    .then(removeScratch)
    .catch(() => undefined);
  for (const warning of await committer.commitJob()) warn(warning);
  await removing;
  return { counters: counters.list(), elapsedMs: Date.now() - startedMs };
}

interface RunningJob {
  readonly plan: Plan;
  readonly options: RunOptions;
  readonly workers: number;
  readonly committer: Committer;
  readonly pool: WorkerPool;
  readonly scratchFolder: string;
}

async function runStages({
  plan,
  options,
  workers,
  committer,
  pool,
  scratchFolder,
}: RunningJob): Promise<Counters> {
  const { jobId, program, shipped, reduce, counterLimit } = plan;
  const setup = { jobId, program, shipped, scratchFolder };
  const counters = initialCounters(plan);
  const mapOutputs = new Map<StageTask, MapOutput>();

  function run(stage: Stage, tasks: readonly StageTask[]): Promise<void> {
    const isTiny =
      tasks.length <= INLINE_TASKS && tasks.reduce((sum, task) => sum + task.bytes, 0) <= INLINE_BYTES;
    return runStage({
      ...options,
      jobId,
      stage,
      // Largest first, so that no long task starts last.
      tasks: tasks.toSorted((a, b) => b.bytes - a.bytes),
      slots: workers,
      launch: (task, attempt, onStart, onReport) =>
        pool.run({
          job: setup,
          placement: program.kind === "typed" ? "typed" : isTiny ? "inline" : "scripts",
          slots: workers,
          onReport,
          start(worker) {
            onStart(worker);
            const outputFolder = committer.startAttempt(attemptId(attempt));
            return { attempt, input: task.input(), shuffle: reduce?.shuffle, outputFolder };
          },
        }),
      commit(task, attempt, result) {
        committer.commitAttempt(attemptId(attempt));
        counters.addAll(result.counters);
        if (counterLimit && counters.get(counterLimit.counter) > counterLimit.most)
          throw jobError(counterLimit.message);
        if (result.mapOutput) mapOutputs.set(task, result.mapOutput);
      },
    });
  }

  if (plan.inherited) {
    const { copyTree } = await import("../../storage/copy-tree.ts");
    await copyTree(
      plan.inherited.folder,
      committer.startAttempt("inherited"),
      (name) => !/^_(SUCCESS|prepared-)/.test(name),
    );
    committer.commitAttempt("inherited");
    counters.addAll(plan.inherited.counters);
  }
  const maps = mapTasks(plan.map, workers);
  await run("map", maps);
  if (reduce) {
    const index = new ShuffleIndex(
      maps.map((task) => mapOutputs.get(task)!),
      reduce.shuffle.partitions,
    );
    await run("reduce", reduceTasks(reduce, index, workers, committer.sharedFolder));
  }
  return counters;
}

/** Hadoop lists a stage's counters even when they stay at zero. */
function initialCounters({ map, reduce }: Plan): Counters {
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
  return counters;
}
