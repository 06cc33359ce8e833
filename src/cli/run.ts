import { Console } from "node:console";
import { HowdahError, usageError } from "../base/errors.ts";
import { exitNow } from "../base/exit.ts";
import { writeStdout } from "../base/stdio.ts";
import { formatDuration } from "../base/units.ts";
import { offerHadoopToTasks } from "../hadoop/hadoop-home.ts";
import { describeOptions, parseOptions } from "../hadoop/options.ts";
import { scratchRootOf } from "../plan/settings.ts";
import { runFile } from "../runners/steps/run-file.ts";
import { showJob } from "./display.ts";
import { printFailure } from "./failure.ts";
import { guardJobFile } from "./guard-job-file.ts";
import { asksForHelp } from "./help.ts";
import { JOB_FLAGS, type Voice, runJobCommand } from "./job-command.ts";
import { RUN_OPTIONS, jobFileOf, readJobOptions, splitArguments } from "./run-options.ts";
import { showStep } from "./step-display.ts";
import { colours, printLines, printWarning, printable } from "./terminal.ts";

const HELP = `Usage: howdah run JOB.ts -i [NAME=]PATH... -o FOLDER [OPTIONS] [-- ARGS]

Runs the job, join or flow that a file exports. Words after -- reach it as args.

${describeOptions({ ...RUN_OPTIONS, ...JOB_FLAGS })}
Example:
  howdah run join.ts -i left=users.tsv -i right='orders/*.gz' -o out -r 4
`;

/** Timers that a job's file left running must not keep the command alive. */
const EXIT_GRACE_MS = 200;

export async function run(words: readonly string[]): Promise<number> {
  const { own, args } = splitArguments(words);
  const voice: Voice = {
    warn: printWarning,
    follow: async (plan, output, step) => (step === undefined ? showJob(plan, output) : showStep(plan, step)),
    fail: (failure) => printFailure(new HowdahError(failure)),
  };
  const status = await runJobCommand(own, voice, async ({ isQuiet, warn, launch }) => {
    if (asksForHelp(own)) {
      writeStdout(HELP);
      return undefined;
    }
    const file = jobFileOf(own);
    const options = await parseOptions(own.slice(1), { ...RUN_OPTIONS, ...JOB_FLAGS }, warn);
    const output = options.all("-o").at(-1);
    if (!output) throw usageError("Required argument: -o FOLDER", "howdah run --help lists the options.");
    const request = {
      ...(await readJobOptions(options, warn)),
      file,
      args,
      output,
      overwrite: options.has("--overwrite"),
    };
    const launcher = await launch(options, output);
    // For a flow's Streaming steps. Workers take their PATH when they start.
    offerHadoopToTasks(undefined);
    // What the job's file prints is not data.
    globalThis.console = new Console(process.stderr);
    // Every job's file is loaded here, and a thread to watch that would slow them all.
    const guardLoops = async (code: "file" | "flow"): Promise<Disposable> =>
      code === "file"
        ? launcher.releaseSignals()
        : (await import("./stuck-flow.ts")).watchFlow(scratchRootOf(request.conf), launcher.quit);
    const result = await guardJobFile(launcher.signal, (signal) =>
      runFile(request, launcher.runner, { ...launcher, signal, warn, guardLoops }),
    );
    if (result.isFlow && !isQuiet) {
      printLines([
        `${colours.green("Done")} in ${formatDuration(result.elapsedMs)}: ${colours.bold(printable(output))}`,
      ]);
    }
    return result;
  });
  setTimeout(() => exitNow(), EXIT_GRACE_MS).unref();
  return status;
}
