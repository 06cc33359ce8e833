import type { Failure } from "../../base/errors.ts";
import type { ProgramSpec } from "../../plan/plan.ts";
import type { Report } from "../../task/program.ts";
import type { Task, TaskResult } from "../../task/run-task.ts";
import type { ShippedFile } from "../../task/work-folder.ts";

/** What every task of a job shares. */
export interface JobSetup {
  readonly jobId: string;
  readonly program: ProgramSpec;
  readonly shipped: readonly ShippedFile[];
  readonly scratchFolder: string;
}

/** A worker that already has the job gets the task alone. */
export interface WorkerRequest {
  readonly job?: JobSetup;
  readonly task: Task;
}

export type WorkerMessage =
  | Report
  /** A process group of the task began or ended. */
  | { readonly kind: "group"; readonly pid: number; readonly isRunning: boolean }
  | { readonly kind: "succeeded"; readonly result: TaskResult }
  | { readonly kind: "failed"; readonly failure: Failure };

/** The way to a worker, which runs one task at a time. */
export interface WorkerChannel {
  send(request: WorkerRequest): void;
  /** Resolves when no more messages can come. */
  close(): Promise<void>;
}
