import type { CheckSettings, Finding } from "../report.ts";
import type { Lab, Outcome } from "../run/lab.ts";
import type { Schedule } from "../run/schedule.ts";
import type { Sample } from "../sample.ts";
import type { Piece, Subject } from "../subject.ts";

/** What every probe starts from: the job, its sample, and its result under the plainest schedule. */
export interface Baseline {
  readonly lab: Lab;
  readonly subject: Subject;
  readonly settings: CheckSettings;
  readonly sample: Sample;
  readonly schedule: Schedule;
  readonly outcome: Outcome;
  /** How long that run took. */
  readonly elapsedMs: number;
}

/** One way to run the job, and how a report names it. */
export interface Variant {
  readonly label: string;
  readonly schedule: Schedule;
  readonly isRetry?: boolean;
  /** It starts this long after the other has ended. */
  readonly delayMs?: number;
}

/** Two ways to run the job that gave different results. */
export interface Contrast {
  readonly variants: readonly [Variant, Variant];
  readonly outcomes: readonly [Outcome, Outcome];
  readonly pieces: readonly Piece[];
}

export interface Suspicion extends Pick<Finding, "kind" | "severity" | "cause" | "fix"> {
  /** Where there is one, it is shrunk and shown. */
  readonly contrast?: Contrast;
}

export type ProbeResult =
  | { readonly skipped: string }
  | { readonly tried: string; readonly found: readonly Suspicion[] };

export type Probe = (baseline: Baseline) => Promise<ProbeResult>;

/** Enough reducers to stand for any number, and few enough to start a process for each. */
const MOST_REDUCERS = 16;

/** The job's own count of reducers, as far as a trial can afford it. */
export function affordableReducers({ reducers, reducersPinnedBy }: Subject): number {
  return reducersPinnedBy ? reducers : Math.min(reducers, MOST_REDUCERS);
}
