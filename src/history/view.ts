// What is known of a job from its log. The monitor's page runs this too, so it needs nothing of Node.
import { type CounterList, type CounterName, Counters } from "../base/counters.ts";
import type { Failure } from "../base/errors.ts";
import type { PlannedSplit } from "../plan/plan.ts";
import type { HotKey } from "../shuffle/hot-keys.ts";
import type { Stage } from "../task/attempt-name.ts";
import type { AttemptKey, Entry, JobRecord, JobState, Setup } from "./format.ts";

const KEPT_STATUSES = 50;

/** Times count from the job's start. */
export interface AttemptView {
  readonly key: AttemptKey;
  readonly stage: Stage;
  readonly task: number;
  /** From 0. */
  readonly number: number;
  readonly worker: number;
  readonly bytes: number;
  readonly startMs: number;
  endMs?: number;
  state: JobState;
  doneBytes: number;
  lastStatus?: string;
  memoryBytes?: number;
  memoryLimitBytes?: number;
  hotKeys?: readonly HotKey[];
  counters?: CounterList;
  failure?: Failure;
  hasLog?: boolean;
}

export interface StageView {
  readonly bytes: number;
  readonly startMs: number;
  endMs?: number;
}

export class JobView {
  record: JobRecord;
  setup: Setup | undefined;
  workers = 0;
  cluster: { readonly applicationId: string; readonly trackingUrl?: string } | undefined;
  readonly stages: Partial<Record<Stage, StageView>> = {};
  /** In the order started. */
  readonly attempts = new Map<AttemptKey, AttemptView>();
  readonly steps: { readonly jobId: string; readonly needs: readonly string[] }[] = [];
  readonly warnings: string[] = [];
  /** The latest, oldest first. */
  readonly statuses: { readonly atMs: number; readonly attempt?: AttemptKey; readonly text: string }[] = [];
  diagnosis: readonly string[] = [];
  failure: Failure | undefined;
  #counters = new Counters();
  #names: readonly CounterName[] = [];
  #splits: Map<number, PlannedSplit> | undefined;

  constructor(record: JobRecord) {
    this.record = record;
  }

  /** The job's own once it has succeeded, and until then the sum of its finished attempts. */
  get counters(): Counters {
    return this.#counters;
  }

  elapsedMs(nowMs: number): number {
    return Math.max((this.record.finishedMs ?? nowMs) - this.record.startedMs, 0);
  }

  splitOf({ stage, task }: AttemptView): PlannedSplit | undefined {
    this.#splits ??= new Map(this.setup?.plan?.map.splits.map((split) => [split.task, split]));
    return stage === "map" ? this.#splits.get(task) : undefined;
  }

  /** Call after the entries that were read with it. What still ran when the job ended was stopped. */
  update(record: JobRecord): void {
    this.record = record;
    if (record.state === "RUNNING") return;
    if (record.failure) this.failure ??= { kind: "job", message: record.failure };
    for (const attempt of this.attempts.values())
      if (attempt.state === "RUNNING") Object.assign(attempt, { state: "KILLED", endMs: this.elapsedMs(0) });
  }

  apply(entry: Entry): void {
    const { atMs } = entry;
    const attempt = "attempt" in entry && entry.attempt ? this.#attempt(entry.attempt, atMs) : undefined;
    const change = (changes: Partial<AttemptView>): void => {
      if (attempt) Object.assign(attempt, changes);
    };
    switch (entry.kind) {
      case "setup":
        this.setup = entry;
        break;
      case "step":
        this.steps.push(entry);
        break;
      case "job-started":
        this.workers = entry.workers;
        break;
      case "submitted":
        this.cluster = { applicationId: entry.applicationId, trackingUrl: entry.trackingUrl };
        break;
      case "stage-started":
        this.stages[entry.stage] = { bytes: entry.bytes, startMs: atMs };
        break;
      case "stage-finished":
        this.stages[entry.stage] = { bytes: 0, startMs: atMs, ...this.stages[entry.stage], endMs: atMs };
        break;
      case "attempt-started":
        return change({ worker: entry.worker, bytes: entry.bytes, startMs: atMs });
      case "progress":
        return change({ doneBytes: entry.bytes });
      case "memory":
        return change({ memoryBytes: entry.bytes, memoryLimitBytes: entry.limitBytes });
      case "hot-keys":
        return change({ hotKeys: entry.keys });
      case "log":
        return change({ hasLog: true });
      case "status":
        if (this.statuses.push(entry) > KEPT_STATUSES) this.statuses.shift();
        return change({ lastStatus: entry.text });
      case "warning":
        this.warnings.push(entry.text);
        break;
      case "attempt-succeeded": {
        const names = (this.#names = entry.names ?? this.#names);
        const counters = names.map(([group, name], at) => [group, name, entry.values[at] ?? "0"] as const);
        this.#counters.addAll(counters);
        return change({ state: "SUCCEEDED", endMs: atMs, counters });
      }
      case "attempt-failed":
        return change({ state: "FAILED", endMs: atMs, failure: entry.failure });
      case "attempt-killed":
        return change({ state: "KILLED", endMs: atMs });
      case "job-succeeded":
        this.#counters = Counters.from(entry.counters);
        this.diagnosis = entry.diagnosis ?? [];
        break;
      case "job-failed":
        this.failure = entry.failure;
        break;
      default:
    }
  }

  /** A cluster tells of an attempt only when it has ended, so any entry may be the first. */
  #attempt(key: AttemptKey, startMs: number): AttemptView {
    const known = this.attempts.get(key);
    if (known) return known;
    const [letter, task, number = ""] = key.split("_");
    const name = {
      key,
      stage: letter === "m" ? "map" : "reduce",
      task: Number(task),
      number: parseInt(number),
    } as const;
    const attempt: AttemptView = { ...name, worker: 0, bytes: 0, doneBytes: 0, startMs, state: "RUNNING" };
    this.attempts.set(key, attempt);
    return attempt;
  }
}

export function counterOf({ counters }: AttemptView, [group, name]: CounterName): number | undefined {
  return (
    counters && Number(counters.find((counter) => counter[1] === name && counter[0] === group)?.[2] ?? 0)
  );
}
