import { recordJob } from "../history/registry.ts";
import type { JobEvent, JobResult, Runner } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";

/** Runs a job on record, until it ends, a signal comes or someone kills it by its id. */
export async function runUntilInterrupted(
  runner: Runner,
  plan: Plan,
  onEvent: (event: JobEvent) => void,
): Promise<JobResult> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  for (const signal of signals) process.on(signal, abort);
  const record = recordJob(plan, abort);
  try {
    return await runner.run(plan, {
      signal: controller.signal,
      onEvent(event) {
        record(event);
        onEvent(event);
      },
    });
  } finally {
    for (const signal of signals) process.off(signal, abort);
  }
}
