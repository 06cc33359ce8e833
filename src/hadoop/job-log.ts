// A job's events as the lines that Hadoop's client logs. Tools such as mrjob and Luigi parse them.
import type { CounterList } from "../base/counters.ts";
import { type Failure, failureLines } from "../base/errors.ts";
import { writeStderr } from "../base/stdio.ts";
import type { JobEvent } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import { JobProgress } from "../plan/progress.ts";
import { type Stage, attemptId } from "../task/attempt-name.ts";

const PROGRESS_EVERY_MS = 1000;

export function logLine(level: "INFO" | "WARN" | "ERROR", logger: string, message: string): void {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  writeStderr(
    `${local.slice(0, 10)} ${local.slice(11, 19)},${local.slice(20, 23)} ${level} ${logger}: ${message}\n`,
  );
}

/** `output` is the folder as the user wrote it. */
export function jobLogger(plan: Plan, output: string): (event: JobEvent) => void {
  const { jobId } = plan;
  const info = (message: string): void => logLine("INFO", "mapreduce.Job", message);
  const progress = new JobProgress();
  let shown = { text: "", atMs: 0 };
  let failedAttempt: string | undefined;

  function showProgress(always: boolean): void {
    const nowMs = Date.now();
    if (!always && nowMs - shown.atMs < PROGRESS_EVERY_MS) return;
    const percent = (stage: Stage): number => Math.floor(100 * (progress.of(stage, nowMs)?.share ?? 0));
    const text = ` map ${percent("map")}% reduce ${percent("reduce")}%`;
    if (text !== shown.text) info(text);
    shown = { text, atMs: nowMs };
  }

  return (event) => {
    progress.apply(event, Date.now());
    switch (event.kind) {
      case "job-started":
        logLine(
          "INFO",
          "mapred.FileInputFormat",
          `Total input files to process : ${plan.map.splits.filter((split) => split.start === 0).length}`,
        );
        logLine("INFO", "mapreduce.JobSubmitter", `number of splits:${plan.map.splits.length}`);
        logLine("INFO", "mapreduce.JobSubmitter", `Submitting tokens for job: ${jobId}`);
        logLine(
          "INFO",
          "impl.YarnClientImpl",
          `Submitted application ${jobId.replace("job", "application")}`,
        );
        info(`Running job: ${jobId}`);
        return showProgress(true);
      case "submitted":
        return event.trackingUrl ? info(`The url to track the job: ${event.trackingUrl}`) : undefined;
      case "log":
        return writeStderr(`${event.lines.join("\n")}\n`);
      case "warning":
        return logLine("WARN", "streaming.StreamJob", event.text);
      case "attempt-failed":
        failedAttempt = attemptId(event.attempt);
        return info(
          [
            `Task Id : ${failedAttempt}, Status : FAILED`,
            ...failureLines(event.willRetry ? { ...event.failure, log: [], hints: [] } : event.failure),
          ].join("\n"),
        );
      case "job-succeeded":
        for (const line of event.diagnosis ?? []) logLine("WARN", "streaming.StreamJob", line);
        info(`Job ${jobId} completed successfully`);
        info(describeCounters(event.counters));
        return logLine("INFO", "streaming.StreamJob", `Output directory: ${output}`);
      case "job-failed": {
        const state = event.failure.kind === "interrupted" ? "KILLED" : "FAILED";
        const cause = failedAttempt ? `Task failed ${failedAttempt}` : failureLines(event.failure).join("\n");
        return info(`Job ${jobId} failed with state ${state} due to: ${cause}`);
      }
      default:
        return showProgress(event.kind === "stage-finished");
    }
  };
}

export function logFailure(failure: Failure, hasStarted: boolean): void {
  const cause = failureLines(failure).join("\n");
  const message = hasStarted
    ? "Job not successful!"
    : failure.kind === "submission"
      ? `Error Launching job : ${cause}`
      : cause;
  // The job's events have told the rest, but the history adds this step only once the job has ended.
  const replay = hasStarted ? failure.hints?.find((hint) => hint.includes("howdah replay ")) : undefined;
  if (replay) logLine("INFO", "streaming.StreamJob", replay);
  logLine("ERROR", "streaming.StreamJob", message);
  writeStderr("Streaming Command Failed!\n");
}

export function describeCounters(counters: CounterList): string {
  const lines = counters.flatMap(([group, name, value], at) => [
    ...(group === counters[at - 1]?.[0] ? [] : [`\t${group}`]),
    `\t\t${name}=${value}`,
  ]);
  return [`Counters: ${counters.length}`, ...lines].join("\n");
}
