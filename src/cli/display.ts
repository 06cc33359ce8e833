import { sumOf } from "../base/lists.ts";
import { formatBytes, plural } from "../base/units.ts";
import { rangesOf } from "../formats/split.ts";
import type { JobEvent } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import { JobProgress } from "../plan/progress.ts";
import { attemptId } from "../task/attempt-name.ts";
import { retryLines } from "./failure.ts";
import { HeldLogs } from "./held-logs.ts";
import { plainScreen, terminalScreen } from "./screens.ts";
import { summaryLines } from "./summary.ts";
import { colours, isTerminal, printable, warningLine } from "./terminal.ts";

const TICK_MS = 100;

/** Shows a job's events to a person: live bars on a terminal, plain lines elsewhere. */
export async function showJob(plan: Plan, output: string): Promise<(event: JobEvent) => void> {
  const progress = new JobProgress();
  const stages = plan.reduce ? (["map", "reduce"] as const) : (["map"] as const);
  const screen = isTerminal ? await terminalScreen(stages, progress) : plainScreen(stages, progress);
  const logs = new HeldLogs((lines) =>
    screen.print(isTerminal ? lines.map((line) => colours.dim(printable(line))) : lines),
  );
  const ticker = setInterval(() => {
    logs.releaseOld();
    screen.draw();
  }, TICK_MS).unref();

  return (event) => {
    progress.apply(event, Date.now());
    switch (event.kind) {
      case "job-started":
        return screen.print([describeStart(plan, event.workers)]);
      case "status":
        return screen.status(printable(event.text));
      case "warning":
        return screen.print([warningLine(event.text)]);
      case "log":
        return logs.hold(attemptId(event.attempt!), event.lines);
      case "attempt-succeeded":
        return logs.release(attemptId(event.attempt));
      case "attempt-failed":
        return event.willRetry ? screen.print(retryLines(logs, event)) : undefined;
      case "attempt-killed":
        return logs.drop(attemptId(event.attempt));
      case "submitted":
        return screen.print([
          `Submitted ${event.applicationId}${event.trackingUrl ? `: ${printable(event.trackingUrl)}` : ""}`,
        ]);
      case "stage-finished":
        screen.status("");
        return screen.draw();
      case "job-succeeded":
      case "job-failed":
        clearInterval(ticker);
        screen.close();
        return screen.print(event.kind === "job-succeeded" ? summaryLines(plan, output, event) : []);
      default:
        return undefined;
    }
  };
}

function describeStart({ map, reduce }: Plan, workers: number): string {
  const bytes = sumOf(map.splits, (split) => split.length);
  const files = map.splits.flatMap(rangesOf).filter((split) => split.start === 0).length;
  const tasks = `${plural(map.splits.length, "map task")}, ${plural(reduce?.shuffle.partitions ?? 0, "reducer")}`;
  return `Reading ${formatBytes(bytes)} in ${plural(files, "file")}: ${tasks}, ${workers > 0 ? plural(workers, "worker") : "on the cluster"}`;
}
