import type { CounterList } from "../base/counters.ts";
import type { Failure } from "../base/errors.ts";
import type { Location } from "../storage/storage.ts";
import type { AttemptName, Stage } from "../task/attempt-name.ts";
import type { Report } from "../task/program.ts";
import type { Plan } from "./plan.ts";

/** What happens in a run, as plain data. Every runner tells the same story. */
export type JobEvent =
  | {
      readonly kind: "job-started";
      readonly jobId: string;
      /** 0 where the runner cannot tell. */
      readonly workers: number;
    }
  /** A cluster has taken the job. */
  | { readonly kind: "submitted"; readonly applicationId: string; readonly trackingUrl?: string }
  /** `bytes` is the size of the stage's input, which is the unit of all progress. */
  | { readonly kind: "stage-started"; readonly stage: Stage; readonly bytes: number }
  /** From a runner that does not see single attempts. */
  | { readonly kind: "stage-progress"; readonly stage: Stage; readonly share: number }
  | {
      readonly kind: "attempt-started";
      readonly attempt: AttemptName;
      readonly bytes: number;
      /** The slot that it runs in, from 0. */
      readonly worker: number;
    }
  | (Report & { readonly attempt?: AttemptName })
  /** The most memory that the attempt's processes have held so far, and the limit on it, if any. */
  | {
      readonly kind: "memory";
      readonly attempt: AttemptName;
      readonly bytes: number;
      readonly limitBytes?: number;
    }
  | { readonly kind: "attempt-succeeded"; readonly attempt: AttemptName; readonly counters: CounterList }
  | {
      readonly kind: "attempt-failed";
      readonly attempt: AttemptName;
      readonly failure: Failure;
      readonly willRetry?: boolean;
    }
  /** It was stopped through no fault of its own, as when another attempt of its task has won. */
  | { readonly kind: "attempt-killed"; readonly attempt: AttemptName }
  | { readonly kind: "stage-finished"; readonly stage: Stage }
  | {
      readonly kind: "job-succeeded";
      readonly counters: CounterList;
      readonly elapsedMs: number;
      /** What is worth knowing about how the run went, a line each. */
      readonly diagnosis?: readonly string[];
    }
  | { readonly kind: "job-failed"; readonly failure: Failure };

export interface RunOptions {
  readonly signal?: AbortSignal;
  readonly onEvent: (event: JobEvent) => void;
}

export interface JobResult {
  readonly counters: CounterList;
  readonly elapsedMs: number;
}

export interface WorkspaceRequest {
  /** Where the last run's result will go. */
  readonly output: Location;
  readonly scratchRoot?: string;
}

/** Where a job file's bundle and the outputs of its steps are kept while it runs. */
export interface Workspace {
  /** A private folder on this machine. */
  readonly localFolder: string;
  /** Tasks run where the user's npm packages are not installed. */
  readonly bundlesPackages: boolean;
  /** Names a folder that does not exist yet. */
  newStepFolder(name: string): Location;
  close(succeeded: boolean): Promise<void>;
}

export interface Runner {
  /** It can run a Streaming job that has Java classes of its own. */
  readonly loadsJava?: boolean;
  /** Publishes the plan's output whole, or throws a HowdahError and publishes nothing. */
  run(plan: Plan, options: RunOptions): Promise<JobResult>;
  /** Starts the runs of one job file, so that the runner can get ready, and stay so between them. */
  openWorkspace(request: WorkspaceRequest): Promise<Workspace>;
}
