import type { CounterList } from "../base/counters.ts";
import type { Failure } from "../base/errors.ts";
import type { AttemptName, Stage } from "../task/attempt-name.ts";
import type { Report } from "../task/program.ts";
import type { Plan } from "./plan.ts";

/** What happens in a run, as plain data. Every runner tells the same story. */
export type JobEvent =
  | { readonly kind: "job-started"; readonly jobId: string; readonly workers: number }
  /** `bytes` is the size of the stage's input, which is the unit of all progress. */
  | { readonly kind: "stage-started"; readonly stage: Stage; readonly bytes: number }
  | { readonly kind: "attempt-started"; readonly attempt: AttemptName; readonly bytes: number }
  | (Report & { readonly attempt?: AttemptName })
  | { readonly kind: "attempt-succeeded"; readonly attempt: AttemptName }
  | { readonly kind: "attempt-failed"; readonly attempt: AttemptName; readonly failure: Failure }
  | { readonly kind: "stage-finished"; readonly stage: Stage }
  | { readonly kind: "job-succeeded"; readonly counters: CounterList; readonly elapsedMs: number }
  | { readonly kind: "job-failed"; readonly failure: Failure };

export interface RunOptions {
  readonly signal?: AbortSignal;
  readonly onEvent: (event: JobEvent) => void;
}

export interface JobResult {
  readonly counters: CounterList;
  readonly elapsedMs: number;
}

export interface Runner {
  /** Publishes the plan's output whole, or throws a HowdahError and publishes nothing. */
  run(plan: Plan, options: RunOptions): Promise<JobResult>;
}
