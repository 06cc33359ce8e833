import { HowdahError } from "../base/errors.ts";
import { showJob } from "./display.ts";
import { printFailure } from "./failure.ts";
import { runStreamingJob } from "./streaming-job.ts";
import { printLines, warningLine } from "./terminal.ts";

export function run(args: readonly string[]): Promise<number> {
  return runStreamingJob(args, {
    command: "howdah streaming",
    warn: (text) => printLines([warningLine(text)]),
    follow: showJob,
    fail: (failure) => printFailure(new HowdahError(failure)),
  });
}
