// Finds the jobs and attempts that a user names.
import { usageError } from "../base/errors.ts";
import type { AttemptKey, JobRecord } from "./format.ts";
import { findJob, jobIds, readView } from "./registry.ts";
import type { AttemptView, JobView } from "./view.ts";
import { jobsFolder } from "./writer.ts";

const ATTEMPT = /^(?:(?:attempt|task)_(\d+_\d+)_)?([mr])_?(\d+)(?:_(\d+(?:\.\d+)?))?$/;

/** `name` is `last`, or the id of a job or of its application. */
export function jobNamed(name: string): JobRecord {
  const job = name === "last" ? lastJob() : findJob(name.replace(/^application_/, "job_"));
  if (job) return job;
  throw name === "last"
    ? usageError("No job has been recorded yet.", `The history is in ${jobsFolder()}.`)
    : usageError(`There is no job ${name} in ${jobsFolder()}.`, "howdah jobs lists the jobs that are kept.");
}

/** For a flow's step, that is the flow. */
function lastJob(): JobRecord | undefined {
  for (const jobId of jobIds().toReversed()) {
    const job = findJob(jobId);
    if (job) return (job.flowId && findJob(job.flowId)) || job;
  }
  return undefined;
}

export function stepsOf(view: JobView): JobRecord[] {
  return view.steps.flatMap(({ jobId }) => findJob(jobId) ?? []);
}

/** The job whose id is a part of an attempt's or a task's. */
export function jobIdIn(name: string): string | undefined {
  const job = ATTEMPT.exec(name)?.[1];
  return job && `job_${job}`;
}

/**
 * `name` is the id of an attempt or a task, or its end, as in `m_000003_0` or `r2`. A task matches all its
 * attempts. Absent if it is no such name.
 */
export function attemptMatcher(name: string): ((key: AttemptKey) => boolean) | undefined {
  const [, , letter, task, number] = ATTEMPT.exec(name) ?? [];
  if (task === undefined) return undefined;
  const start = `${letter}_${String(Number(task)).padStart(6, "0")}_`;
  if (number === undefined) return (key) => key.startsWith(start);
  return (key) => key === start + number || key.startsWith(`${start}${number}.`);
}

/** At least one. */
export function attemptsNamed(view: JobView, name: string): AttemptView[] {
  const { jobId, type } = view.record;
  const matches = attemptMatcher(name);
  const found = [...view.attempts.values()].filter(({ key }) => matches?.(key));
  if (found.length > 0 && (jobIdIn(name) ?? jobId) === jobId) return found;
  throw usageError(
    `The ${type === "flow" ? "flow" : "job"} ${jobId} has no attempt ${name}.`,
    type === "flow"
      ? `Name one of its steps, which howdah jobs ${jobId} lists.`
      : `${matches ? "A task that --resume reused ran in an earlier job" : "An attempt is named as in m_000000_0 or r2"}. howdah jobs ${jobId} --json lists this one's attempts.`,
  );
}

/** The job that holds an attempt, given what the user called both. */
export function viewHolding(job: JobRecord, attemptName: string): JobView {
  const named = jobIdIn(attemptName);
  const step = named === undefined ? undefined : findJob(named);
  return readView(step?.flowId === job.jobId ? step : job);
}
