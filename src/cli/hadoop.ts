import { usageError } from "../base/errors.ts";
import { writeStdout } from "../base/stdio.ts";
import { jobLogger, logFailure, logLine } from "../hadoop/job-log.ts";
import { runStreamingJob } from "./streaming-job.ts";

const HELP = `Usage: howdah hadoop --standalone jar ANY.jar STREAMING-OPTIONS
       howdah hadoop --standalone streaming STREAMING-OPTIONS

Runs a Streaming job with Hadoop's log lines, counters and exit codes. The jar need not exist.
--standalone makes plain paths the real disk.

Example:
  howdah hadoop --standalone jar hadoop-streaming.jar -input in -output out -mapper cat -reducer 'wc -l'
`;

export async function run([mode, subcommand, ...args]: readonly string[]): Promise<number> {
  if (mode === "--help" || mode === "-h") {
    writeStdout(HELP);
    return 0;
  }
  if (mode !== "--standalone") {
    throw usageError(
      "howdah hadoop needs --standalone, which makes plain paths the real disk.",
      "See howdah hadoop --help.",
    );
  }
  if (subcommand !== "jar" && subcommand !== "streaming") {
    throw usageError(
      `hadoop ${subcommand ?? "with no command"} is not supported.`,
      "The commands are jar and streaming.",
    );
  }
  if (subcommand === "jar" && (args[0] ?? "-").startsWith("-")) {
    throw usageError(
      "hadoop jar needs the name of a jar.",
      "Any name will do, as in: jar hadoop-streaming.jar",
    );
  }
  return runStreamingJob(subcommand === "jar" ? args.slice(1) : args, {
    command: "howdah hadoop --standalone jar ANY.jar",
    warn: (text) => logLine("WARN", "streaming.StreamJob", text),
    follow: async (plan, output) => jobLogger(plan, output),
    fail: logFailure,
  });
}
