import { HowdahError, toFailure } from "../../base/errors.ts";
import type { RunOptions } from "../../plan/events.ts";
import type { AttemptName, Stage } from "../../task/attempt-name.ts";
import type { Report } from "../../task/program.ts";
import type { TaskResult } from "../../task/run-task.ts";
import type { StageTask } from "./divide.ts";
import { type Action, type SchedulerEvent, newStage, schedule } from "./scheduler.ts";

export const INTERRUPTED = {
  kind: "interrupted",
  message: "The job was interrupted. No output was written.",
} as const;

export interface StageRun extends RunOptions {
  readonly jobId: string;
  readonly stage: Stage;
  /** In the order to start them. */
  readonly tasks: readonly StageTask[];
  readonly slots: number;
  launch(
    task: StageTask,
    attempt: AttemptName,
    onStart: (worker: number) => void,
    onReport: (report: Report) => void,
  ): Promise<TaskResult>;
  commit(task: StageTask, attempt: AttemptName, result: TaskResult): void;
}

/** Carries out what the scheduler decides, and feeds it what comes of that. */
export async function runStage(run: StageRun): Promise<void> {
  const { jobId, stage, tasks, signal, onEvent } = run;
  let state = newStage(tasks.length, run.slots);
  const finishedAttempts = new Map<number, { attempt: AttemptName; result: TaskResult }>();
  let finish!: (action: Extract<Action, { kind: "finish" }>) => void;
  const finished = new Promise<Parameters<typeof finish>[0]>((resolve) => (finish = resolve));

  function handle(event: SchedulerEvent): void {
    const next = schedule(state, event);
    state = next.state;
    try {
      for (const action of next.actions) {
        if (action.kind === "launch") void launch(action.task, action.attempt);
        else if (action.kind === "commit") commit(action.task);
        else finish(action);
      }
    } catch (error) {
      state = { ...state, finished: true };
      finish({ kind: "finish", failure: toFailure(error) });
    }
  }

  async function launch(index: number, number: number): Promise<void> {
    const task = tasks[index]!;
    const attempt: AttemptName = { jobId, stage, task: task.task, piece: task.piece, attempt: number };
    const onStart = (worker: number): void =>
      onEvent({ kind: "attempt-started", attempt, bytes: task.bytes, worker });
    try {
      const result = await run.launch(
        task,
        attempt,
        onStart,
        (report) => state.finished || onEvent({ ...report, attempt }),
      );
      finishedAttempts.set(index, { attempt, result });
      handle({ kind: "succeeded", task: index });
    } catch (error) {
      const failure = toFailure(error);
      if (!state.finished) onEvent({ kind: "attempt-failed", attempt, failure });
      handle({ kind: "failed", task: index, failure });
    }
  }

  function commit(index: number): void {
    const { attempt, result } = finishedAttempts.get(index)!;
    finishedAttempts.delete(index);
    run.commit(tasks[index]!, attempt, result);
    onEvent({ kind: "attempt-succeeded", attempt, counters: result.counters });
  }

  const cancel = (): void => handle({ kind: "cancelled", failure: INTERRUPTED });
  onEvent({ kind: "stage-started", stage, bytes: tasks.reduce((sum, task) => sum + task.bytes, 0) });
  signal?.addEventListener("abort", cancel);
  if (signal?.aborted) cancel();
  handle({ kind: "start" });
  const { failure } = await finished;
  signal?.removeEventListener("abort", cancel);
  if (failure) throw new HowdahError(failure);
  onEvent({ kind: "stage-finished", stage });
}
