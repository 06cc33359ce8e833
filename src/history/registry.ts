// Reads the history, whose files another process may be writing or may have left half written.
import { closeSync, fstatSync, openSync, readSync, readdirSync, writeFileSync } from "node:fs";
import { errorCode } from "../base/errors.ts";
import { isAlive } from "../base/process-tree.ts";
import { KIB, MIB } from "../base/units.ts";
import { type Entry, type Header, type JobRecord, type Standing, VERSION } from "./format.ts";
import { JobView } from "./view.ts";
import { jobsFolder, killFile, logFile } from "./writer.ts";

const JOB_ID = /^job_\d{1,20}_\d{1,10}$/;
const LF = 10;
const END_BYTES = 8 * KIB;
const PAGE_BYTES = 4 * MIB;
/** A running job touches its log all the time. After this long, its process id is taken to be another's. */
const SILENCE_MS = 15 * 60_000;
const STANDING = '\n{"kind":"standing"';

interface OpenLog extends Disposable {
  readonly bytes: number;
  readonly modifiedMs: number;
  read(start: number, length: number): Buffer;
}

function openLog(jobId: string): OpenLog | undefined {
  if (!JOB_ID.test(jobId)) return undefined;
  let descriptor: number;
  try {
    descriptor = openSync(logFile(jobId), "r");
  } catch {
    return undefined;
  }
  const { size, mtimeMs } = fstatSync(descriptor);
  return {
    bytes: size,
    modifiedMs: Math.floor(mtimeMs),
    read(start, length) {
      const buffer = Buffer.allocUnsafe(Math.max(Math.min(length, size - start), 0));
      return buffer.subarray(0, buffer.length && readSync(descriptor, buffer, 0, buffer.length, start));
    },
    [Symbol.dispose]: () => closeSync(descriptor),
  };
}

/** Absent for a line that a crash has damaged. */
function parseLine<Line>(bytes: Buffer, start: number): Line | undefined {
  try {
    return (JSON.parse(bytes.toString("utf8", start, bytes.indexOf(LF, start))) as Line | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Oldest first: an id starts with the time. */
export function jobIds(): string[] {
  try {
    return readdirSync(jobsFolder())
      .flatMap((name) => (name.endsWith(".jsonl") ? name.slice(0, -".jsonl".length) : []))
      .filter((jobId) => JOB_ID.test(jobId))
      .toSorted();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return [];
    throw error;
  }
}

/** Oldest first, with flows and their steps. */
export function listJobs(): JobRecord[] {
  return jobIds().flatMap((jobId) => findJob(jobId) ?? []);
}

/** Absent also for a log whose header is damaged, or of another version. */
export function findJob(jobId: string): JobRecord | undefined {
  const record = readRecord(jobId);
  if (!record || record.job.state !== "RUNNING") return record?.job;
  if (isAlive(record.job.pid) && Date.now() - record.modifiedMs < SILENCE_MS) return record.job;
  // It may have ended properly in the meantime.
  const { job, modifiedMs } = readRecord(jobId) ?? record;
  if (job.state !== "RUNNING") return job;
  const finishedMs = Math.max(modifiedMs, job.startedMs);
  return { ...job, state: "FAILED", finishedMs, failure: "Its process ended before the job did." };
}

function readRecord(jobId: string): { job: JobRecord; modifiedMs: number } | undefined {
  using log = openLog(jobId);
  const header = log && parseLine<Header>(log.read(0, END_BYTES), 0);
  if (!log || header?.version !== VERSION || header.jobId !== jobId) return undefined;
  const { state, progress, finishedMs, failure } = lastStanding(log);
  return { job: { ...header, state, progress, finishedMs, failure }, modifiedMs: log.modifiedMs };
}

function lastStanding(log: OpenLog): Standing {
  for (let length = END_BYTES; ; length *= 16) {
    const tail = log.read(Math.max(log.bytes - length, 0), length);
    for (let at = tail.lastIndexOf(STANDING); at > 0; at = tail.lastIndexOf(STANDING, at - 1)) {
      const standing = parseLine<Standing>(tail, at + 1);
      if (standing) return standing;
    }
    if (length >= log.bytes) return { state: "RUNNING", progress: { map: 0, reduce: 0 } };
  }
}

export interface EntryPage {
  readonly entries: Entry[];
  /** Where to read on. */
  readonly next: number;
  readonly hasMore: boolean;
}

/** Some of the whole lines from the byte `from` on. */
export function readPage(jobId: string, from: number): EntryPage {
  using log = openLog(jobId);
  if (!log) return { entries: [], next: from, hasMore: false };
  let bytes = log.read(from, PAGE_BYTES);
  while (!bytes.includes(LF) && from + bytes.length < log.bytes) bytes = log.read(from, 4 * bytes.length);
  const end = bytes.lastIndexOf(LF) + 1;
  const entries: Entry[] = [];
  for (let at = 0; at < end; at = bytes.indexOf(LF, at) + 1) {
    const entry = parseLine<Entry>(bytes, at);
    if (entry?.kind) entries.push(entry);
  }
  return { entries, next: from + end, hasMore: from + bytes.length < log.bytes };
}

export function* readEntries(jobId: string): Generator<Entry> {
  for (let page = readPage(jobId, 0); ; page = readPage(jobId, page.next)) {
    yield* page.entries;
    if (!page.hasMore) return;
  }
}

export function readView(record: JobRecord): JobView {
  const view = new JobView(record);
  for (const entry of readEntries(record.jobId)) view.apply(entry);
  view.update(record);
  return view;
}

export function requestKill({ jobId }: JobRecord): void {
  writeFileSync(killFile(jobId), "", { mode: 0o600 });
}
