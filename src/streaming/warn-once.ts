import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../base/errors.ts";
import type { TaskContext } from "../task/program.ts";

/** Of a job's tasks, in whatever process, only the first to get here speaks of a topic. */
export async function warnOnce(context: TaskContext, topic: string, text: string): Promise<void> {
  try {
    writeFileSync(join(context.scratchFolder, `said-${topic}`), "", { flag: "wx" });
  } catch (error) {
    if (errorCode(error) === "EEXIST") return;
    throw error;
  }
  await context.report({ kind: "warning", text });
}
