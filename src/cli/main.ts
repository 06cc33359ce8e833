import manifest from "../../package.json" with { type: "json" };
import { usageError } from "../base/errors.ts";
import { writeStderr, writeStdout } from "../base/stdio.ts";
import { suggest } from "../base/suggest.ts";
import { exitStatusOf, printFailure } from "./failure.ts";
import * as hadoop from "./hadoop.ts";
import * as streaming from "./streaming.ts";

interface Command {
  readonly summary: string;
  /** Resolves to the exit status. */
  run(args: readonly string[]): Promise<number>;
}

const COMMANDS: ReadonlyMap<string, Command> = new Map([
  ["streaming", { summary: "Run a job given in Hadoop Streaming's own options", run: streaming.run }],
  [
    "hadoop",
    { summary: "Stand in for the hadoop command, with its log lines and exit codes", run: hadoop.run },
  ],
]);

function help(): string {
  const rows = [...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(11)}${summary}\n`);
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
  if (["--help", "-help", "-h", "help", "--version", "-V"].includes(name)) {
    writeStdout(name === "--version" || name === "-V" ? `${manifest.version}\n` : help());
    return 0;
  }
  const command = COMMANDS.get(name);
  if (command) return command.run(args);
  const near = await suggest(name, COMMANDS.keys());
  throw usageError(
    `Unknown command: ${name}`,
    near ? `Did you mean ${near}?` : "howdah --help lists the commands.",
  );
}

void main(process.argv.slice(2))
  .catch((error: unknown) => exitStatusOf(printFailure(error)))
  .then((status) => (process.exitCode = status));
