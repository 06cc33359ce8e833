// What a check is asked for, and what it answers, as plain data.
import type { Failure } from "../base/errors.ts";

export const KINDS = [
  "nondeterministic",
  "split-dependent",
  "order-dependent",
  "combiner-unsafe",
  "partition-dependent",
  "empty-output",
  "side-effect",
  "unshipped-file",
  "memory-growth",
  "skew",
] as const;

export type Kind = (typeof KINDS)[number];

export interface CheckSettings {
  readonly seed: number;
  /** Absent if the job's speed decides. */
  readonly sampleBytes?: number;
  readonly taskMemoryBytes?: number;
  readonly kinds: readonly Kind[];
}

export interface ShownRecord {
  readonly file: string;
  readonly text: string;
  /** In the second result, a new map task starts here. */
  readonly startsSplit?: boolean;
}

export interface ShownResult {
  /** How the job was run. */
  readonly schedule: string;
  /** Of a long result, only those that the other lacks. */
  readonly records: readonly string[];
  readonly omitted: number;
  readonly failure?: Failure;
}

export interface Finding {
  readonly kind: Kind;
  readonly severity: "fault" | "advice";
  readonly cause: string;
  readonly fix: string;
  readonly input?: readonly ShownRecord[];
  /** The records of the example that `input` leaves out. */
  readonly inputOmitted?: number;
  readonly results?: readonly ShownResult[];
  /** A command that finds it again. */
  readonly reproduce?: string;
}

/** What was done to look for one kind, or why nothing was. */
export interface Trial {
  readonly kind: Kind;
  readonly wasTried: boolean;
  readonly detail: string;
}

export interface SampleSize {
  /** Absent for a binary input, which is sampled in blocks. */
  readonly records?: number;
  readonly bytes: number;
  readonly files: number;
  readonly inputBytes: number;
  readonly isWholeInput: boolean;
  /** With the seed, takes the same sample again. */
  readonly askedBytes: number;
  readonly seed: number;
}

export interface CheckReport {
  readonly findings: readonly Finding[];
  readonly tried: readonly Trial[];
  readonly sample?: SampleSize;
  /** How often a task of the job was run. */
  readonly attempts?: number;
  /** How the job failed on a wider sample, so that it was checked on the start of each file instead. */
  readonly widerFailure?: Failure;
  /** Why the job cannot run. */
  readonly failure?: Failure;
}

export function exitStatusOf({ findings, failure }: CheckReport): number {
  if (failure) return failure.kind === "interrupted" ? 130 : 2;
  return findings.some(({ severity }) => severity === "fault") ? 1 : 0;
}
