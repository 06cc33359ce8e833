// Figures drawn from a job's view, for both the terminal and the monitor's page.
import { COUNTER } from "../base/counters.ts";
import type { HotKey } from "../shuffle/hot-keys.ts";
import type { Stage } from "../task/attempt-name.ts";
import type { AttemptKey, JobState } from "./format.ts";
import { type AttemptView, type JobView, counterOf } from "./view.ts";

const STRAGGLER_FACTOR = 2;
const STRAGGLER_MARGIN_MS = 1000;
const HOT_KEYS = 5;
/** A key this much smaller than the largest is not worth naming beside it. */
const LUKEWARM_SHARE = 0.01;

export const STAGES = ["map", "reduce"] as const;

export interface StageFigures {
  readonly share: number;
  readonly tasks: number;
  readonly doneTasks: number;
  readonly running: number;
  readonly failed: number;
  /** The rest is absent until the stage starts. */
  readonly elapsedMs?: number;
  readonly bytes?: number;
  readonly bytesPerSecond?: number;
  readonly leftMs?: number;
}

/** `atMs` is the job's age. */
export function stageFigures(view: JobView, stage: Stage, atMs: number): StageFigures {
  const [done, unfinished] = [new Set<number>(), new Set<number>()];
  let [running, failed] = [0, 0];
  for (const attempt of view.attempts.values()) {
    if (attempt.stage !== stage) continue;
    if (attempt.state === "SUCCEEDED") done.add(attempt.task);
    if (attempt.state === "FAILED") failed++;
    if (attempt.state !== "RUNNING") continue;
    running++;
    unfinished.add(attempt.task);
  }
  const { tasks, progress, state } = view.record;
  const times = view.stages[stage];
  const isDone = times?.endMs !== undefined || state === "SUCCEEDED";
  const share = isDone ? 1 : progress[stage];
  // A task that runs in pieces is done only when all of them are.
  const doneTasks = isDone ? tasks[stage] : [...done].filter((task) => !unfinished.has(task)).length;
  const counts = { share, tasks: tasks[stage], doneTasks, running, failed };
  if (!times) return counts;
  const elapsedMs = Math.max((times.endMs ?? atMs) - times.startMs, 1);
  const isEstimable = state === "RUNNING" && !isDone && share > 0.005;
  return {
    ...counts,
    elapsedMs,
    bytes: times.bytes,
    bytesPerSecond: (1000 * share * times.bytes) / elapsedMs,
    leftMs: isEstimable ? (elapsedMs * (1 - share)) / share : undefined,
  };
}

export function durationOf({ startMs, endMs }: AttemptView, atMs: number): number {
  return Math.max((endMs ?? atMs) - startMs, 0);
}

export function median(values: readonly number[]): number | undefined {
  return Float64Array.from(values).toSorted()[(values.length - 1) >> 1];
}

/** The attempts that take over twice as long as their stage's usual one. */
export function stragglers(view: JobView, atMs: number): Set<AttemptKey> {
  const found = new Set<AttemptKey>();
  for (const stage of STAGES) {
    const attempts = [...view.attempts.values()].filter((attempt) => attempt.stage === stage);
    const usualMs = median(
      attempts.filter(({ state }) => state === "SUCCEEDED").map((attempt) => durationOf(attempt, atMs)),
    );
    if (usualMs === undefined) continue;
    const limitMs = Math.max(STRAGGLER_FACTOR * usualMs, usualMs + STRAGGLER_MARGIN_MS);
    for (const attempt of attempts) if (durationOf(attempt, atMs) > limitMs) found.add(attempt.key);
  }
  return found;
}

export interface ReducerFigures {
  readonly task: number;
  /** The one that counts, or else the latest. */
  readonly attempt: AttemptKey;
  readonly state: JobState;
  readonly bytes: number;
  /** Known once it has succeeded. */
  readonly records?: number;
  readonly elapsedMs: number;
  readonly hotKeys: readonly HotKey[];
}

/** By partition, for those that have started. The pieces of one are added up. */
export function reducerFigures(view: JobView, atMs: number): ReducerFigures[] {
  const counted = new Map<string, AttemptView>();
  for (const attempt of view.attempts.values()) {
    if (attempt.stage !== "reduce") continue;
    const piece = attempt.key.replace(/_\d+(?=$|\.)/, "");
    if (counted.get(piece)?.state !== "SUCCEEDED") counted.set(piece, attempt);
  }
  const reducers = new Map<number, ReducerFigures>();
  for (const attempt of counted.values()) {
    const others = reducers.get(attempt.task);
    const records = counterOf(attempt, COUNTER.reduceInputRecords);
    reducers.set(attempt.task, {
      task: attempt.task,
      attempt: attempt.key,
      state: others && others.state !== "SUCCEEDED" ? others.state : attempt.state,
      bytes: attempt.bytes + (others?.bytes ?? 0),
      records: records === undefined ? others?.records : records + (others?.records ?? 0),
      elapsedMs: durationOf(attempt, atMs) + (others?.elapsedMs ?? 0),
      hotKeys: [...(others?.hotKeys ?? []), ...(attempt.hotKeys ?? [])],
    });
  }
  return [...reducers.values()].toSorted((a, b) => a.task - b.task);
}

export function hottestKeys(reducers: readonly ReducerFigures[]): (HotKey & { readonly reducer: number })[] {
  const keys = reducers
    .flatMap(({ task, hotKeys }) => hotKeys.map((hot) => ({ ...hot, reducer: task })))
    .toSorted((a, b) => b.records - a.records)
    .slice(0, HOT_KEYS);
  return keys.filter(({ records }) => records >= keys[0]!.records * LUKEWARM_SHARE);
}

/** The attempt that held the most memory, if any was measured. */
export function hungriest(view: JobView, stage: Stage): AttemptView | undefined {
  let most: AttemptView | undefined;
  for (const attempt of view.attempts.values())
    if (attempt.stage === stage && (attempt.memoryBytes ?? 0) > (most?.memoryBytes ?? 0)) most = attempt;
  return most;
}

/** The attempt that failed last, which in a failed job is the one that ended it. */
export function lastFailure(view: JobView): AttemptView | undefined {
  const failed = [...view.attempts.values()].filter(({ state }) => state === "FAILED");
  return failed.toSorted((a, b) => a.endMs! - b.endMs!).at(-1);
}
