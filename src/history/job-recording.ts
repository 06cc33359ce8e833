import type { CounterList } from "../base/counters.ts";
import type { JobEvent } from "../plan/events.ts";
import { JobProgress } from "../plan/progress.ts";
import { type Stage, attemptKey } from "../task/attempt-name.ts";
import { type AttemptKey, type EntryBody, type Header } from "./format.ts";
import { LogBudget } from "./log-budget.ts";
import type { Secrets } from "./secrets.ts";
import { LogWriter } from "./writer.ts";

/** Readings are taken ever more rarely as a job ages, so that their number grows only with the log of its time. */
const READING_GAP_SHARE = 0.001;
const BATCH_EVENTS = 2000;
const MAX_WARNINGS = 200;
const MAX_STATUS_LENGTH = 2000;

/** Turns one job's events into entries of its log. */
export class JobRecording {
  readonly writer: LogWriter;
  readonly #progress = new JobProgress();
  readonly #logs = new LogBudget();
  /** The latest progress, status and memory of each attempt, where not yet written. */
  readonly #readings = new Map<AttemptKey | undefined, Record<string, EntryBody>>();
  readonly #queue: [event: JobEvent, timeMs: number][] = [];
  /** When the latest event that has left the queue happened. */
  #timeMs = 0;
  #readingsAtMs = 0;
  #lastCounters: CounterList | undefined;
  #warnings = 0;

  constructor(header: Header, secrets: Secrets, onKillRequest: () => void) {
    const share = (stage: Stage): number =>
      Math.floor(10_000 * (this.#progress.of(stage, Date.now())?.share ?? 0)) / 10_000;
    this.writer = new LogWriter(header, {
      secrets,
      onKillRequest,
      progress: () => ({ map: share("map"), reduce: share("reduce") }),
      onTick: (elapsedMs) => {
        this.#drain();
        if (elapsedMs - this.#readingsAtMs < elapsedMs * READING_GAP_SHARE) return;
        this.#readingsAtMs = elapsedMs;
        for (const attempt of this.#readings.keys()) this.#writeReadings(attempt);
      },
    });
  }

  /** Events are worked through in batches, off the path from one task's end to the next one's start. */
  note(event: JobEvent): void {
    if (event.kind === "heartbeat") return;
    const isUrgent = event.kind === "job-succeeded" || event.kind === "job-failed" || event.kind === "log";
    if (this.#queue.push([event, Date.now()]) >= BATCH_EVENTS || isUrgent) this.#drain();
  }

  #drain(): void {
    for (const [event, timeMs] of this.#queue.splice(0)) {
      this.#timeMs = timeMs;
      this.#record(event);
    }
  }

  #add(body: EntryBody): void {
    this.writer.add(body, this.#timeMs);
  }

  #record(event: JobEvent): void {
    if (event.kind !== "memory" && event.kind !== "log") this.#progress.apply(event, this.#timeMs);
    const attempt = "attempt" in event && event.attempt ? attemptKey(event.attempt) : undefined;
    switch (event.kind) {
      case "status":
        if (event.text.length > MAX_STATUS_LENGTH)
          return this.#addReading(attempt, { kind: "status", attempt, text: "[A status too long to keep]" });
        return this.#addReading(attempt, { ...event, attempt });
      case "stage-progress":
      case "progress":
      case "memory":
        return this.#addReading(attempt, { ...event, attempt } as EntryBody);
      case "log":
        return this.#addLog(attempt, this.#logs.admit(attempt ?? "", event.lines));
      case "warning":
        if (++this.#warnings > MAX_WARNINGS) return;
        break;
      case "attempt-succeeded":
        this.#endAttempt(attempt, false);
        return this.#addSuccess(attempt!, event.counters);
      case "attempt-failed":
      case "attempt-killed":
        this.#endAttempt(attempt!, event.kind === "attempt-failed");
        break;
      case "job-succeeded":
      case "job-failed":
        for (const open of [...this.#logs.open(), ...this.#readings.keys()]) this.#endAttempt(open, true);
        this.#add(event);
        return this.writer.end(event.kind === "job-failed" ? event.failure : undefined);
      default:
    }
    this.#add({ ...event, attempt } as EntryBody);
  }

  #addReading(attempt: AttemptKey | undefined, body: EntryBody): void {
    const readings = this.#readings.get(attempt) ?? {};
    readings[body.kind] = body;
    this.#readings.set(attempt, readings);
  }

  #writeReadings(attempt: AttemptKey | undefined, hasEnded = false): void {
    const readings = this.#readings.get(attempt);
    if (!readings) return;
    this.#readings.delete(attempt);
    for (const body of Object.values(readings)) if (!hasEnded || body.kind !== "progress") this.#add(body);
  }

  #addLog(attempt: AttemptKey | undefined, lines: readonly string[]): void {
    if (lines.length > 0) this.#add({ kind: "log", attempt: attempt || undefined, lines });
  }

  #endAttempt(attempt: AttemptKey | undefined, hasFailed: boolean): void {
    this.#writeReadings(attempt, true);
    this.#addLog(attempt, this.#logs.finish(attempt ?? "", hasFailed));
  }

  #addSuccess(attempt: AttemptKey, counters: CounterList): void {
    const last = this.#lastCounters;
    const hasSameNames =
      last?.length === counters.length &&
      counters.every((counter, at) => counter[1] === last[at]![1] && counter[0] === last[at]![0]);
    this.#lastCounters = counters;
    this.#add({
      kind: "attempt-succeeded",
      attempt,
      names: hasSameNames ? undefined : counters.map(([group, name]) => [group, name]),
      values: counters.map((counter) => counter[2]),
    });
  }
}
