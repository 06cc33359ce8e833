import manifest from "../../package.json" with { type: "json" };
import { usageError } from "../base/errors.ts";
import { exitNow } from "../base/exit.ts";
import { prepareForHangUp } from "../base/hang-up.ts";
import { hasAbandonedRequest } from "../base/signals.ts";
import { writeStderr, writeStdout } from "../base/stdio.ts";
import { suggest } from "../base/suggest.ts";
import { TOOLS } from "../hadoop/hadoop-home.ts";
import { exitStatusOf, printFailure } from "./failure.ts";
import * as hadoop from "./hadoop.ts";
import { HELP_FLAGS } from "./help.ts";
import * as streaming from "./streaming.ts";
import { checkSurroundings } from "./surroundings.ts";

interface Command {
  readonly summary: string;
  /** `run` resolves to the exit status. */
  load(): Promise<{ run(args: readonly string[]): Promise<number> }>;
}

const COMMANDS = new Map<string, Command>(
  Object.entries({
    streaming: {
      summary: "Run a job given in Hadoop Streaming's own options",
      load: async () => ({ run: streaming.run }),
    },
    run: { summary: "Run a typed job, join or flow", load: () => import("./run.ts") },
    check: {
      summary: "Look for results that depend on how a job is scheduled",
      load: () => import("./check.ts"),
    },
    exec: { summary: "Run a driver script, with Howdah as its Hadoop", load: () => import("./exec.ts") },
    hadoop: {
      summary: "Stand in for hadoop, hdfs, mapred and yarn",
      load: async () => ({ run: hadoop.run }),
    },
    "hadoop-home": {
      summary: "Write a HADOOP_HOME for permanent use",
      load: () => import("./hadoop-home.ts"),
    },
    fs: { summary: "List, copy, print and delete files, as hadoop fs does", load: () => import("./fs.ts") },
    distcp: { summary: "Copy trees between stores, in parallel", load: () => import("./distcp.ts") },
    diff: { summary: "Compare two outputs, whatever their order", load: () => import("./diff.ts") },
    jobs: { summary: "List past and running jobs, or describe one", load: () => import("./jobs.ts") },
    logs: { summary: "Print what a job's tasks wrote to stderr", load: () => import("./logs.ts") },
    replay: { summary: "Run one task again, in the foreground", load: () => import("./replay.ts") },
    ui: { summary: "Watch jobs in a browser", load: () => import("./ui.ts") },
    init: { summary: "Write a starter job with its test", load: () => import("./init.ts") },
    test: { summary: "Run a job's TypeScript tests", load: () => import("./test.ts") },
    completion: { summary: "Print a script for a shell's completion", load: () => import("./completion.ts") },
    conf: { summary: "Show each property and where its value came from", load: () => import("./conf.ts") },
  }),
);

function help(): string {
  const rows = [...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(13)}${summary}\n`);
  return `Usage: howdah COMMAND [OPTIONS]

MapReduce on one machine, and a drop-in for Hadoop Streaming that needs no Java.

Commands:
${rows.join("")}
howdah COMMAND --help lists a command's options, and howdah --version gives the version.
`;
}

async function main([name, ...args]: readonly string[]): Promise<number> {
  if (name === undefined) {
    writeStderr(help());
    return 1;
  }
  if (name === "help" && args[0] !== undefined) return main([args[0], "--help"]);
  if ([...HELP_FLAGS, "help", "--version", "-V"].includes(name)) {
    writeStdout(name === "--version" || name === "-V" ? `${manifest.version}\n` : help());
    return 0;
  }
  const command = COMMANDS.get(name);
  if (command) {
    checkSurroundings();
    return (await command.load()).run(args);
  }
  const near = TOOLS.includes(name) ? `howdah hadoop ${name}` : await suggest(name, COMMANDS.keys());
  throw usageError(
    `Unknown command: ${name}`,
    near ? `Did you mean ${near}?` : "howdah --help lists the commands.",
  );
}

prepareForHangUp();
void main(process.argv.slice(2))
  .catch((error: unknown) => exitStatusOf(printFailure(error)))
  .then((status) => (hasAbandonedRequest ? exitNow(status) : (process.exitCode = status)));
