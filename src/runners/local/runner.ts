import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { HowdahError, toFailure } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import type { JobResult, Runner } from "../../plan/events.ts";
import { storageOf } from "../../storage/stores.ts";
import { planBudget } from "./budget.ts";
import { type JobParts, JobRun } from "./job-run.ts";
import { defaultMemoryBytes, defaultScratchRoot, usableCores } from "./machine.ts";
import { policyOf } from "./policy.ts";
import { WorkerPool } from "./pool.ts";
import { INTERRUPTED } from "./run-stage.ts";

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
  job: Pick<JobParts, "plan" | "options" | "pool">,
  resources: Resources,
  usePool: () => AsyncDisposable,
): Promise<JobResult> {
  const { plan, options, pool } = job;
  const startedMs = Date.now();
  const policy = policyOf(plan);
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
  const run = new JobRun({ ...job, policy, workers, committer, scratchFolder });
  const poolUse = usePool();
  const counters = await run.run().finally(() => poolUse[Symbol.asyncDispose]());

  if (options.signal?.aborted) throw new HowdahError(INTERRUPTED);
  // The spills are deleted while the disk flushes the output. A failure to do so shows on the second try.
  const removing = setImmediate()
    .then(removeScratch)
    .catch(() => undefined);
  for (const warning of await committer.commitJob()) warn(warning);
  await removing;
  return { counters: counters.list(), elapsedMs: Date.now() - startedMs };
}
