import { MIB, plural } from "../base/units.ts";
import type { AttemptKey, JobRecord } from "../history/format.ts";
import { readEntries } from "../history/registry.ts";
import { jobUpdate } from "./answers.ts";
import { type JobUpdate, type LogUpdate, PATHS } from "./api.ts";
import { monitorDocument } from "./document.ts";
import { previewOf } from "./preview.ts";

const LOGS_LENGTH = 4 * MIB;

/** The monitor's view of a job, or of a flow and its steps, as one page. */
export async function report(job: JobRecord): Promise<string> {
  const answers: Record<string, unknown> = {};
  const whole = wholeJob(job);
  for (const record of [job, ...whole.steps]) {
    const update = record === job ? whole : wholeJob(record);
    answers[PATHS.job(record.jobId)] = update;
    answers[PATHS.preview(record.jobId)] = await previewOf(record);
    for (const [attempt, log] of logsOf(update, LOGS_LENGTH / Math.max(whole.steps.length, 1)))
      answers[PATHS.log(record.jobId, attempt)] = log;
  }
  return monitorDocument({ jobId: job.jobId, answers });
}

function wholeJob(job: JobRecord): JobUpdate {
  const pages = [jobUpdate(job, 0)];
  while (pages.at(-1)!.hasMore) pages.push(jobUpdate(job, pages.at(-1)!.next));
  return { ...pages.at(-1)!, entries: pages.flatMap(({ entries }) => entries) };
}

/** Failed attempts have the first claim on the page's room. A log that does not fit keeps its end. */
function logsOf({ record, entries }: JobUpdate, room: number): [AttemptKey, LogUpdate][] {
  const failed = entries.flatMap((entry) => (entry.kind === "attempt-failed" ? entry.attempt : []));
  const logs = new Map<AttemptKey, (readonly string[])[]>(
    failed.toReversed().map((attempt) => [attempt, []]),
  );
  for (const entry of readEntries(record.jobId)) {
    if (entry.kind !== "log" || !entry.attempt) continue;
    if (!logs.has(entry.attempt)) logs.set(entry.attempt, []);
    logs.get(entry.attempt)!.push(entry.lines);
  }
  return [...logs].map(([attempt, parts]) => {
    const lines = parts.flat();
    let first = lines.length;
    while (first > 0 && lines[first - 1]!.length < room) room -= lines[--first]!.length + 1;
    const note = first > 0 ? [`[${plural(first, "line")} left out of this page: see howdah logs]`] : [];
    return [attempt, { lines: [...note, ...lines.slice(first)], next: 0 }];
  });
}
