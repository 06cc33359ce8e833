import { setImmediate } from "node:timers/promises";
import type { TaskEnvironment } from "./program.ts";

const REPORT_EVERY_MS = 100;

/** Adds up bytes done and reports them now and then. */
export function progressReporter(environment: TaskEnvironment): (bytes: number) => Promise<void> {
  let done = 0;
  let reportedAt = Date.now();
  return async (bytes) => {
    done += bytes;
    if (Date.now() - reportedAt < REPORT_EVERY_MS) return;
    reportedAt = Date.now();
    await environment.report({ kind: "progress", bytes: done });
    // Local reads and writes never wait, so without this the process would hear nothing until the end.
    await setImmediate();
  };
}
