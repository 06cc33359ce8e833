import { COUNTER, Counters, SKIPPED_RECORDS } from "../base/counters.ts";
import { formatCount, formatDuration, plural } from "../base/units.ts";
import type { JobEvent } from "../plan/events.ts";
import { type Plan, isPreparing } from "../plan/plan.ts";
import { JobProgress } from "../plan/progress.ts";
import { attemptId } from "../task/attempt-name.ts";
import { retryLines } from "./failure.ts";
import { HeldLogs } from "./held-logs.ts";
import { userCounterLines } from "./summary.ts";
import { colours, printLines, printWarning, printable } from "./terminal.ts";

const PROGRESS_EVERY_MS = 3000;

/** Shows one step of several, which may run side by side, in lines that each name it. */
export function showStep(plan: Plan, step: string): (event: JobEvent) => void {
  const say = (lines: readonly string[]): void =>
    printLines(lines.map((line) => `${colours.bold(printable(step))}: ${printable(line)}`));
  const progress = new JobProgress();
  const logs = new HeldLogs(say);
  const ticker = setInterval(() => {
    logs.releaseOld();
    const stage = progress.of("reduce", Date.now()) ? "reduce" : "map";
    say([`${stage} ${Math.floor(100 * (progress.of(stage, Date.now())?.share ?? 0))}%`]);
  }, PROGRESS_EVERY_MS).unref();

  return (event) => {
    progress.apply(event, Date.now());
    if (event.kind === "submitted")
      say([`submitted ${event.applicationId}${event.trackingUrl ? `: ${event.trackingUrl}` : ""}`]);
    if (event.kind === "warning") printWarning(event.text);
    if (event.kind === "log") logs.hold(attemptId(event.attempt!), event.lines);
    if (event.kind === "attempt-failed" && event.willRetry) printLines(retryLines(logs, event));
    if (event.kind === "attempt-succeeded") logs.release(attemptId(event.attempt));
    if (event.kind === "job-succeeded" || event.kind === "job-failed") clearInterval(ticker);
    if (event.kind !== "job-succeeded") return;
    const counters = Counters.from(event.counters);
    const written = counters.get(plan.reduce ? COUNTER.reduceOutputRecords : COUNTER.mapOutputRecords);
    const own = userCounterLines(event.counters);
    const read = `${plural(counters.get(COUNTER.mapInputRecords), "record")} in`;
    const skipped = counters.get(SKIPPED_RECORDS);
    say([
      [
        formatDuration(event.elapsedMs),
        read,
        ...(skipped > 0 ? [`${formatCount(skipped)} set aside`] : []),
        ...(isPreparing(plan) ? [] : [`${formatCount(written)} out`, ...own]),
      ].join(", "),
    ]);
  };
}
