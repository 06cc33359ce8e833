import type { AttemptKey, Entry, JobRecord } from "../history/format.ts";
import { findJob, readEntries, readPage } from "../history/registry.ts";
import type { JobUpdate, LogUpdate } from "./api.ts";

/** `record` was read before this is called, so the entries are at least as new. */
export function jobUpdate(record: JobRecord, from: number): JobUpdate {
  const page = readPage(record.jobId, from);
  const logged = new Set<AttemptKey | undefined>();
  const entries = page.entries.flatMap((entry): Entry | [] => {
    if (entry.kind !== "log") return entry.kind === "standing" ? [] : entry;
    return logged.size < logged.add(entry.attempt).size ? { ...entry, lines: [] } : [];
  });
  const steps = [...(record.type === "flow" ? readEntries(record.jobId) : [])].flatMap(
    (entry) => (entry.kind === "step" && findJob(entry.jobId)) || [],
  );
  return { ...page, record, entries, steps, nowMs: Date.now() };
}

export function logUpdate(jobId: string, attempt: AttemptKey, from: number): LogUpdate {
  const parts: (readonly string[])[] = [];
  for (let page = readPage(jobId, from); ; page = readPage(jobId, page.next)) {
    for (const entry of page.entries)
      if (entry.kind === "log" && entry.attempt === attempt) parts.push(entry.lines);
    if (!page.hasMore) return { lines: parts.flat(), next: page.next };
  }
}
