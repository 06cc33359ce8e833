import { setImmediate } from "node:timers/promises";
import { HowdahError, toFailure, unfailing } from "../../base/errors.ts";
import { removeTree } from "../../base/files.ts";
import { MIB } from "../../base/units.ts";
import type { JobResult, RunOptions, Runner } from "../../plan/events.ts";
import type { Plan } from "../../plan/plan.ts";
import { LocalCommitter } from "../../storage/local-committer.ts";
import { localLocation } from "../../storage/location.ts";
import { storageOf } from "../../storage/stores.ts";
import { planBudget } from "./budget.ts";
import { type JobParts, JobRun } from "./job-run.ts";
import { defaultMemoryBytes, usableCores } from "./machine.ts";
import { policyOf } from "./policy.ts";
import { WorkerPool } from "./pool.ts";
import { Recorder } from "./recorder.ts";
import { INTERRUPTED } from "./run-stage.ts";
import { Scratch, linkStaging } from "./scratch.ts";

export interface Resources {
  readonly workers?: number;
  /** For all of the engine's processes together. */
  readonly memoryBytes?: number;
  /** Whether to reuse an unfinished run's work. If it is set at all, this run's work is kept for another. */
  readonly resume?: boolean;
}

export function localRunner(resources: Resources): Runner {
  const pool = new WorkerPool();
  /** Those of the open workspaces. */
  const scratches = new Set<Scratch>();
  let users = 0;
  const usePool = (): AsyncDisposable => {
    users++;
    return { [Symbol.asyncDispose]: async () => (--users === 0 ? pool.closeIdle() : undefined) };
  };

  async function run(plan: Plan, options: RunOptions): Promise<JobResult> {
    const policy = policyOf(plan);
    const { location } = plan.output;
    const shared = [...scratches].find((each) => each.output === location || isStepOf(each, plan));
    const scratch =
      shared ?? (await Scratch.open({ output: location, scratchRoot: plan.scratchRoot }, resources.resume));
    let succeeded = false;
    try {
      const result = await runJob({ plan, policy, options, pool }, scratch, resources, usePool);
      succeeded = true;
      return result;
    } finally {
      if (!shared) await scratch.close(succeeded);
    }
  }

  return {
    async openWorkspace(request) {
      const scratch = await Scratch.open(request, resources.resume);
      const workspace = (await import("./workspace.ts")).localWorkspace(scratch);
      // Two start while the job is bundled. More wait until the job shows that it has work for them.
      pool.warmUp("typed", Math.min(resources.workers ?? usableCores(), 2));
      const poolUse = usePool();
      scratches.add(scratch);
      return {
        ...workspace,
        async close(succeeded) {
          scratches.delete(scratch);
          await poolUse[Symbol.asyncDispose]();
          await workspace.close(succeeded);
        },
      };
    },
    async run(plan, options) {
      try {
        const result = await run(plan, options);
        options.onEvent({ kind: "job-succeeded", ...result });
        return result;
      } catch (error) {
        const {
          retry: _retry,
          isExternal: _isExternal,
          lostSpill: _lostSpill,
          ...failure
        } = toFailure(error);
        options.onEvent({ kind: "job-failed", failure });
        throw new HowdahError(failure);
      }
    },
  };
}

function isStepOf({ folder }: Scratch, { output }: Plan): boolean {
  return output.location.startsWith(`${localLocation(folder)}/`);
}

async function runJob(
  job: Pick<JobParts, "plan" | "policy" | "options" | "pool">,
  scratch: Scratch,
  resources: Resources,
  usePool: () => AsyncDisposable,
): Promise<JobResult> {
  const { plan, options } = job;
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

  const isStep = isStepOf(scratch, plan);
  const title = isStep ? `the step ${plan.name}` : "the job";
  const reuse = await scratch.earlier?.take(plan, isStep);
  if (reuse?.kind === "nothing") warn(`--resume could not reuse ${title}: ${reuse.reason}.`);
  if (reuse?.kind === "step") {
    warn(`--resume reused ${title}, which had finished.`);
    return { counters: reuse.counters, elapsedMs: Date.now() - startedMs };
  }
  const earlier = reuse?.kind === "tasks" ? reuse : undefined;

  const committer = await storageOf(plan.output.location).startOutput(plan.output);
  await using _staging = { [Symbol.asyncDispose]: () => committer.cleanUp().catch(() => undefined) };
  const jobFolder = earlier?.folder ?? scratch.newFolder("job");
  if (committer instanceof LocalCommitter) linkStaging(jobFolder, committer.stagingParent);
  const cutFor = earlier?.header.workers ?? workers;
  using recorder =
    scratch.resumes === undefined
      ? undefined
      : new Recorder({ scratch, jobFolder, plan, workers: cutFor, header: earlier?.header });
  const run = new JobRun({ ...job, workers, cutFor, committer, recorder, scratchFolder: jobFolder });
  if (earlier) warn(`--resume reused ${await run.reuse(earlier.tasks)} of ${title}.`);

  const poolUse = usePool();
  const counters = await run
    .run()
    .catch(async (error: unknown) => {
      await recorder?.flush();
      throw error;
    })
    .finally(() => poolUse[Symbol.asyncDispose]());
  await recorder?.settle();
  if (options.signal?.aborted) throw new HowdahError(INTERRUPTED);

  // These are deleted while the disk flushes the output.
  const removing = setImmediate().then(() => run.removeTaskFiles());
  const warnings = await committer.commitJob().finally(() => removing);
  for (const warning of warnings) warn(warning);
  // A step that lacks some tasks is not worth reusing.
  if (isStep && run.isComplete) await recorder?.noteStep(counters).catch(() => undefined);
  unfailing(() => removeTree(jobFolder));
  return { counters, elapsedMs: Date.now() - startedMs };
}
