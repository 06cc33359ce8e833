import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { isatty } from "node:tty";
import { errorCode, usageError } from "../base/errors.ts";
import { canRun, findOnPath, readHead } from "../base/files.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { STOP_SIGNALS } from "../base/signals.ts";
import { writeStdout } from "../base/stdio.ts";
import { suggest } from "../base/suggest.ts";
import { formatDuration, plural } from "../base/units.ts";
import { howdahHome } from "../config/home.ts";
import { checkFixedPaths } from "../hadoop/fixed-paths.ts";
import { STREAMING_JAR, hadoopVariables, keptHadoopHome, writeHadoopHome } from "../hadoop/hadoop-home.ts";
import { TRACE_VARIABLE, type TracedCommand, readTrace } from "../hadoop/trace.ts";
import { temporaryFolder } from "../storage/local-leftovers.ts";
import { enterMode } from "../storage/mode.ts";
import { printFailure } from "./failure.ts";
import { MODE_HELP, readModeFlags } from "./mode-flags.ts";
import { colours, printLines, printWarning, printable } from "./terminal.ts";

const TRACE_EVERY_MS = 100;

const HELP = `Usage: howdah exec [--standalone | --cluster] [--trace] -- COMMAND [ARGUMENTS]

Runs a driver script with Howdah as hadoop, hdfs, mapred and yarn, on PATH and under HADOOP_HOME.

  --trace       Print each Hadoop command with its time and exit status
${MODE_HELP}
Example:
  howdah exec --trace -- ./run.sh 2024-01-31
`;

export async function run(args: readonly string[]): Promise<number> {
  const {
    mode,
    flags,
    rest: [program, ...words],
  } = readModeFlags(args, ["--trace"]);
  if (flags.includes("--help")) {
    writeStdout(HELP);
    return 0;
  }
  if (!program || program.startsWith("-")) {
    const near = program && (await suggest(program, ["--trace", "--standalone", "--cluster", "--help"]));
    throw usageError(
      program ? `Unrecognized option: ${program}` : "howdah exec needs a command.",
      near ? `Did you mean ${near}?` : "See howdah exec --help.",
    );
  }
  if (mode !== "cluster") checkFixedPaths([program, ...words], printWarning);
  enterMode(mode);
  using scratch = temporaryFolder();
  const kept = keptHadoopHome(mode);
  const home = kept ?? join(scratch.path, "hadoop");
  if (!kept) writeHadoopHome(home, mode, howdahHome());
  Object.assign(process.env, hadoopVariables(home));
  process.env.HADOOP_CONF_DIR ||= join(home, "etc/hadoop");
  process.env.HADOOP_STREAMING_JAR ??= join(home, STREAMING_JAR);

  const endTrace = flags.includes("--trace") ? startTrace(join(scratch.path, "trace")) : undefined;
  const status = await runToEnd(program, words);
  endTrace?.(status);
  return status;
}

/** Resolves to the status that a shell would give. */
function runToEnd(program: string, args: readonly string[]): Promise<number> {
  const hasTerminal = [0, 1, 2].some(isatty);
  // Node's children never inherit an ignored signal. The nohup of macOS does more, and can fail.
  const child =
    !hasTerminal && process.platform === "linux" && ["nohup", program].every(willStart)
      ? spawn("nohup", [program, ...args], { stdio: "inherit" })
      : spawn(program, args, { stdio: "inherit" });
  // A terminal sends Ctrl-C to the script itself.
  for (const signal of STOP_SIGNALS)
    process.on(signal, () => (signal === "SIGINT" && hasTerminal) || child.kill(signal));
  return new Promise((resolve) => {
    child.on("exit", (code, signal) => resolve(code ?? 128 + constants.signals[signal!]));
    child.on("error", (error) => {
      const isMissing = errorCode(error) === "ENOENT";
      const throughShell = `howdah exec -- ${program.endsWith(".py") ? "python3" : "bash"} ${shellQuote(program)}`;
      printFailure(
        isMissing
          ? usageError(
              `${program} was not found, or its #! line names a program that is not installed.`,
              `For a script in this folder, try: ${throughShell}`,
            )
          : usageError(
              `${program} cannot be run (${errorCode(error)}).`,
              `Run chmod +x on it, or: ${throughShell}`,
            ),
      );
      resolve(isMissing ? 127 : 126);
    });
  });
}

/** One that will not is started directly, so that the failure can be explained. */
function willStart(program: string): boolean {
  const path = findOnPath(program, program.includes("/") ? "." : (process.env.PATH ?? ""));
  const [, interpreter] = /^#![ \t]*([^ \t\n]+)/.exec((path && readHead(path, 256)) ?? "") ?? [];
  return path !== undefined && (interpreter === undefined || canRun(interpreter));
}

/** Prints commands as they end. Returns what closes the trace, given the script's status. */
function startTrace(file: string): (scriptStatus: number) => void {
  writeFileSync(file, "");
  process.env[TRACE_VARIABLE] = file;
  let commands: TracedCommand[] = [];
  const typed = ({ words }: TracedCommand): string => printable(words.map(shellQuote).join(" "));
  const catchUp = (): void => {
    const shown = commands.length;
    commands = readTrace(file);
    printLines(
      commands
        .slice(shown)
        .map(
          (command) =>
            `${colours.dim("trace:")} exit ${command.status} in ${formatDuration(command.elapsedMs)}: ${typed(command)}`,
        ),
    );
  };
  const timer = setInterval(catchUp, TRACE_EVERY_MS);

  return (scriptStatus) => {
    clearInterval(timer);
    catchUp();
    // Status 1 from -test is an answer, and a last command that failed the script was not passed over.
    const passedOver = (scriptStatus === 0 ? commands : commands.slice(0, -1)).filter(
      ({ status, words }) => status !== 0 && !(status === 1 && words.includes("-test")),
    );
    if (passedOver.length === 0) return;
    printLines([
      colours.yellow(`${plural(passedOver.length, "Hadoop command")} failed while the script went on:`),
      ...passedOver.map((command) => `  exit ${command.status}: ${typed(command)}`),
    ]);
  };
}
