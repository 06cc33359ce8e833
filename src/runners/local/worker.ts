import type { Failure } from "../../base/errors.ts";
import type { ProgramSpec } from "../../plan/plan.ts";
import type { Position, Report } from "../../task/program.ts";
import type { Task, TaskResult } from "../../task/run-task.ts";
import type { ShippedFile } from "../../task/work-folder.ts";

/** A worker process writes its messages here, a line of JSON each. */
export const MESSAGE_FD = 4;
/** Any byte sent here asks a typed job's worker for its whereabouts. */
export const LOOKOUT_FD = 5;

/** What every task of a job shares. */
export interface JobSetup {
  readonly jobId: string;
  readonly program: ProgramSpec;
  readonly shipped: readonly ShippedFile[];
  readonly scratchFolder: string;
  /** The limit on each attempt's log, if not the usual one. */
  readonly logBytes?: number;
}

/** A worker that already has the job gets the task alone. */
export interface WorkerRequest {
  readonly job?: JobSetup;
  readonly task: Task;
}

export interface Whereabouts extends Partial<Position> {
  /** The frames of user code that are running. */
  readonly trace?: readonly string[];
}

export type WorkerMessage =
  | Report
  /** A process group of the task began or ended. */
  | { readonly kind: "group"; readonly pid: number; readonly isRunning: boolean }
  | ({ readonly kind: "whereabouts" } & Whereabouts)
  | { readonly kind: "succeeded"; readonly result: TaskResult; readonly peakBytes?: number }
  | { readonly kind: "failed"; readonly failure: Failure; readonly hasDied?: true };

/** The way to a worker, which runs one task at a time. */
export interface WorkerChannel {
  /** Absent for a worker inside this process. */
  readonly pid?: number;
  send(request: WorkerRequest): void;
  askWhereabouts?(): void;
  /** Says whether the worker keeps this process alive. */
  hold?(isHeld: boolean): void;
  /** Resolves when no more messages can come. */
  close(mayHaveChildren: boolean): Promise<void>;
}
