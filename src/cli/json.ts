import { counterValues } from "../base/counters.ts";
import type { Failure } from "../base/errors.ts";
import { writeStdout } from "../base/stdio.ts";
import type { JobResult } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";

export interface Outcome {
  /** Absent if the job was refused. */
  readonly plan?: Plan;
  readonly warnings: Iterable<string>;
  readonly result?: JobResult;
  readonly failure?: Failure;
}

export function printOutcomeAsJson({ plan, warnings, result, failure }: Outcome): void {
  const outcome = {
    status: result ? "succeeded" : "failed",
    jobId: plan?.jobId,
    output: plan?.output.location,
    elapsedMs: result?.elapsedMs,
    counters: result && counterValues(result.counters),
    warnings: [...warnings],
    failure,
  };
  writeStdout(`${JSON.stringify(outcome, undefined, 2)}\n`);
}
