// The jobs of this user, one folder each under HOWDAH_HOME/jobs:
//
//   JOB_ID/job.json  its record
//   JOB_ID/kill      a request to stop. The job looks for it, since a signal could hit a reused process id.
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CounterList } from "../base/counters.ts";
import { errorCode } from "../base/errors.ts";
import { howdahHome } from "../config/home.ts";
import type { JobEvent } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import { JobProgress } from "../plan/progress.ts";

const POLL_MS = 250;
const KEPT_JOBS = 1000;
/** Listing the folder would slow every small job, so only some of them tidy it. */
const PRUNING_SHARE = 0.02;
const JOB_ID = /^job_\d+_\d+$/;

export type JobState = "RUNNING" | "SUCCEEDED" | "FAILED" | "KILLED";

export interface JobRecord {
  readonly version: 1;
  readonly jobId: string;
  readonly name: string;
  readonly pid: number;
  readonly state: JobState;
  readonly startedMs: number;
  readonly finishedMs?: number;
  readonly tasks: { readonly map: number; readonly reduce: number };
  /** Shares from 0 to 1. */
  readonly progress: { readonly map: number; readonly reduce: number };
  readonly counters?: CounterList;
  readonly failure?: string;
}

const jobsFolder = (): string => join(howdahHome(), "jobs");

/** Keeps a job's record up to date from its events. A job runs all the same where nothing can be written. */
export function recordJob(plan: Plan, onKillRequest: () => void): (event: JobEvent) => void {
  const folder = join(jobsFolder(), plan.jobId);
  const progress = new JobProgress();
  const started = {
    version: 1,
    jobId: plan.jobId,
    name: plan.name,
    pid: process.pid,
    startedMs: Date.now(),
    tasks: { map: plan.map.splits.length, reduce: plan.reduce?.shuffle.partitions ?? 0 },
  } as const;
  let saved = "";

  function save(changes: Partial<JobRecord>): void {
    const share = (stage: "map" | "reduce"): number =>
      Math.floor(100 * (progress.of(stage, Date.now())?.share ?? 0)) / 100;
    const shares = { map: share("map"), reduce: share("reduce") };
    const text = JSON.stringify({
      ...started,
      state: "RUNNING",
      progress: shares,
      ...changes,
    } satisfies JobRecord);
    if (text === saved) return;
    try {
      if (!saved) mkdirSync(folder, { recursive: true, mode: 0o700 });
      saved = text;
      writeFileSync(join(folder, "job.new"), text, { mode: 0o600 });
      // ext4 flushes a file that is renamed over another, which a small job has no time for.
      if (changes.state) rmSync(join(folder, "job.json"), { force: true });
      renameSync(join(folder, "job.new"), join(folder, "job.json"));
      if (changes.state && Math.random() < PRUNING_SHARE) prune();
    } catch {
      // The record is a convenience.
    }
  }

  save({});
  const poll = setInterval(() => {
    if (existsSync(join(folder, "kill"))) onKillRequest();
    save({});
  }, POLL_MS).unref();

  return (event) => {
    progress.apply(event, Date.now());
    if (event.kind !== "job-succeeded" && event.kind !== "job-failed") return;
    clearInterval(poll);
    const finishedMs = Date.now();
    if (event.kind === "job-succeeded")
      return save({
        state: "SUCCEEDED",
        finishedMs,
        counters: event.counters,
        progress: { map: 1, reduce: 1 },
      });
    const { kind, message } = event.failure;
    save({ state: kind === "interrupted" ? "KILLED" : "FAILED", finishedMs, failure: message });
  };
}

/** Oldest first: an id starts with the time. */
function jobIds(): string[] {
  return existsSync(jobsFolder())
    ? readdirSync(jobsFolder())
        .filter((name) => JOB_ID.test(name))
        .toSorted()
    : [];
}

function prune(): void {
  for (const jobId of jobIds().slice(0, -KEPT_JOBS)) {
    if (findJob(jobId)?.state !== "RUNNING")
      rmSync(join(jobsFolder(), jobId), { recursive: true, force: true });
  }
}

export function listJobs(): JobRecord[] {
  return jobIds().flatMap((jobId) => findJob(jobId) ?? []);
}

/** Absent also for a record that is damaged, or of another version. */
export function findJob(jobId: string): JobRecord | undefined {
  if (!JOB_ID.test(jobId)) return undefined;
  const record =
    readRecord(jobId, "job.json") ?? readRecord(jobId, "job.new") ?? readRecord(jobId, "job.json");
  if (record?.state !== "RUNNING" || isAlive(record.pid)) return record;
  return { ...record, state: "FAILED", failure: "Its process ended before the job did." };
}

function readRecord(jobId: string, name: string): JobRecord | undefined {
  try {
    const record = JSON.parse(readFileSync(join(jobsFolder(), jobId, name), "utf8")) as JobRecord;
    return record.version === 1 ? record : undefined;
  } catch {
    return undefined;
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

export function requestKill({ jobId }: JobRecord): void {
  writeFileSync(join(jobsFolder(), jobId, "kill"), "");
}
