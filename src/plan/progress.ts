import { type Stage, attemptId } from "../task/attempt-name.ts";
import type { JobEvent } from "./events.ts";

interface StageState {
  readonly totalBytes: number;
  readonly startedMs: number;
  finishedMs?: number;
  finishedBytes: number;
  readonly running: Map<string, { readonly bytes: number; done: number }>;
}

export interface StageProgress {
  /** From 0 to 1; 1 only when the stage has finished. */
  readonly share: number;
  readonly doneBytes: number;
  readonly elapsedMs: number;
  readonly running: number;
}

/** Folds a job's events into the progress of its stages. */
export class JobProgress {
  readonly #stages = new Map<Stage, StageState>();

  apply(event: JobEvent, nowMs: number): void {
    if (event.kind === "stage-started") {
      this.#stages.set(event.stage, {
        totalBytes: event.bytes,
        startedMs: nowMs,
        finishedBytes: 0,
        running: new Map(),
      });
    }
    if (event.kind === "stage-finished") this.#stages.get(event.stage)!.finishedMs = nowMs;
    if (event.kind === "stage-progress") {
      const stage = this.#stages.get(event.stage)!;
      stage.finishedBytes = event.share * stage.totalBytes;
    }
    if (!("attempt" in event) || !event.attempt) return;
    const stage = this.#stages.get(event.attempt.stage)!;
    const id = attemptId(event.attempt);
    if (event.kind === "attempt-started") stage.running.set(id, { bytes: event.bytes, done: 0 });
    const attempt = stage.running.get(id);
    if (!attempt) return;
    if (event.kind === "progress") attempt.done = Math.min(event.bytes, attempt.bytes);
    if (event.kind === "attempt-succeeded") stage.finishedBytes += attempt.bytes;
    if (["attempt-succeeded", "attempt-failed", "attempt-killed"].includes(event.kind))
      stage.running.delete(id);
  }

  /** Undefined until the stage starts. */
  of(name: Stage, nowMs: number): StageProgress | undefined {
    const stage = this.#stages.get(name);
    if (!stage) return undefined;
    const doneBytes = [...stage.running.values()].reduce((sum, { done }) => sum + done, stage.finishedBytes);
    return {
      share: stage.finishedMs === undefined ? Math.min(doneBytes / (stage.totalBytes || 1), 0.99) : 1,
      doneBytes,
      elapsedMs: (stage.finishedMs ?? nowMs) - stage.startedMs,
      running: stage.running.size,
    };
  }
}
