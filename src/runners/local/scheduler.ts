import type { Failure } from "../../base/errors.ts";

export type SchedulerEvent =
  | { readonly kind: "start" }
  | { readonly kind: "succeeded"; readonly task: number }
  | { readonly kind: "failed"; readonly task: number; readonly failure: Failure }
  | { readonly kind: "cancelled"; readonly failure: Failure };

export type Action =
  | { readonly kind: "launch"; readonly task: number; readonly attempt: number }
  | { readonly kind: "commit"; readonly task: number }
  /** The stage is over. With a failure, attempts that still run must be stopped. */
  | { readonly kind: "finish"; readonly failure?: Failure };

export interface StageState {
  readonly tasks: number;
  readonly slots: number;
  readonly launched: number;
  readonly committed: number;
  readonly finished: boolean;
}

export function newStage(tasks: number, slots: number): StageState {
  return { tasks, slots, launched: 0, committed: 0, finished: false };
}

/** Decides what a stage does next. It touches no clock, process or file. */
export function schedule(state: StageState, event: SchedulerEvent): { state: StageState; actions: Action[] } {
  if (state.finished) return { state, actions: [] };
  if ("failure" in event)
    return { state: { ...state, finished: true }, actions: [{ kind: "finish", failure: event.failure }] };

  const actions: Action[] = event.kind === "succeeded" ? [{ kind: "commit", task: event.task }] : [];
  const committed = state.committed + actions.length;
  const launched = Math.min(state.tasks, committed + state.slots);
  for (let task = state.launched; task < launched; task++) actions.push({ kind: "launch", task, attempt: 0 });
  const finished = committed === state.tasks;
  if (finished) actions.push({ kind: "finish" });
  return { state: { ...state, launched, committed, finished }, actions };
}
