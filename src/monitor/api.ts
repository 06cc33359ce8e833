// What the monitor's page asks for. The server answers as the history stands; a report holds the answers.
import type { AttemptKey, Entry, JobRecord } from "../history/format.ts";

export interface JobList {
  /** Newest first, without the steps of flows. */
  readonly jobs: readonly JobRecord[];
}

export interface JobUpdate {
  readonly record: JobRecord;
  /** Those of kind `log` come without their lines. */
  readonly entries: readonly Entry[];
  readonly next: number;
  readonly hasMore: boolean;
  /** The steps of a flow. */
  readonly steps: readonly JobRecord[];
  readonly nowMs: number;
}

export interface LogUpdate {
  readonly lines: readonly string[];
  readonly next: number;
}

export type Preview =
  | {
      readonly file: string;
      readonly files: number;
      readonly bytes: number;
      readonly lines: readonly string[];
    }
  /** Why there is nothing to show. */
  | { readonly note: string };

export const PATHS = {
  list: "api/jobs",
  job: (jobId: string): string => `api/jobs/${jobId}`,
  preview: (jobId: string): string => `api/jobs/${jobId}/preview`,
  log: (jobId: string, attempt: AttemptKey): string => `api/jobs/${jobId}/logs/${attempt}`,
};

export interface Snapshot {
  readonly jobId: string;
  /** By path. */
  readonly answers: Readonly<Record<string, unknown>>;
}
