import type { CounterList } from "../base/counters.ts";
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
    counters: result && nested(result.counters),
    warnings: [...warnings],
    failure,
  };
  writeStdout(`${JSON.stringify(outcome, undefined, 2)}\n`);
}

/** A value that a JSON reader would round stays a string. */
function nested(counters: CounterList): Record<string, Record<string, number | string>> {
  const groups = Object.create(null) as Record<string, Record<string, number | string>>;
  for (const [group, name, value] of counters) {
    const counts = (groups[group.trim()] ??= Object.create(null) as Record<string, number | string>);
    counts[name] = Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }
  return groups;
}
