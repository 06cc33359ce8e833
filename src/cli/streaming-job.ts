// What `howdah streaming` and `howdah hadoop jar` share: they differ only in how they speak.
import { type Failure, HowdahError, toFailure } from "../base/errors.ts";
import { writeStdout } from "../base/stdio.ts";
import { configureFrom } from "../hadoop/configure.ts";
import { offerHadoopToTasks } from "../hadoop/hadoop-home.ts";
import { describeOptions, parseOptions } from "../hadoop/options.ts";
import { STREAMING_OPTIONS, toStreamingRequest, wantsHelp } from "../hadoop/streaming-options.ts";
import type { JobEvent } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import { planStreamingJob } from "../plan/streaming-plan.ts";
import { localRunner } from "../runners/local/runner.ts";
import type { Mode } from "../storage/mode.ts";
import { exitStatusOf } from "./failure.ts";
import { JOB_FLAGS, readResources } from "./job-flags.ts";
import { printOutcomeAsJson } from "./json.ts";
import { runUntilInterrupted } from "./run-job.ts";

export interface Voice {
  /** How the command is typed, for its help. */
  readonly command: string;
  /** Set by the stand-in, where a plain path need not be the disk. */
  readonly mode?: Mode;
  warn(text: string): void;
  /** Returns what shows the job's events. `output` is the folder as the user wrote it. */
  follow(plan: Plan, output: string): Promise<(event: JobEvent) => void>;
  /** `wasFollowed` says whether the job's events have told of the failure already. */
  fail(failure: Failure, wasFollowed: boolean): void;
}

function help(command: string): string {
  return `Usage: ${command} -input PATH -output FOLDER [-mapper COMMAND] [-reducer COMMAND] [OPTIONS]

Hadoop Streaming's options, in any order:
${describeOptions(STREAMING_OPTIONS)}
Howdah's own:
${describeOptions(JOB_FLAGS)}
Example:
  ${command} -input logs -output counts -files map.py,sum.py \\
    -mapper 'python3 map.py' -reducer 'python3 sum.py' -numReduceTasks 2
`;
}

export async function runStreamingJob(args: readonly string[], voice: Voice): Promise<number> {
  const [isQuiet, isJson] = [args.includes("--quiet"), args.includes("--json")];
  const warnings = new Set<string>();
  const warn = (text: string): void => {
    if (!isQuiet && !warnings.has(text)) voice.warn(text);
    warnings.add(text);
  };
  let plan: Plan | undefined;
  try {
    const options = await parseOptions(args, { ...STREAMING_OPTIONS, ...JOB_FLAGS }, warn);
    if (wantsHelp(options)) {
      writeStdout(help(voice.command));
      return 0;
    }
    const runner = localRunner(readResources(options));
    const conf = await configureFrom(options, warn, voice.mode);
    const request = toStreamingRequest(options, conf, options.has("--overwrite"), warn);
    offerHadoopToTasks(voice.mode);
    plan = await planStreamingJob(request, warn).catch((error: unknown) => {
      throw new HowdahError(toFailure(error, "submission"));
    });
    const show = isQuiet ? undefined : await voice.follow(plan, request.output);
    const debug = ["map", "reduce"].some((stage) => conf.get(`mapreduce.${stage}.debug.script`))
      ? new (await import("../hadoop/debug-scripts.ts")).DebugScripts(plan, conf)
      : undefined;
    const result = await runUntilInterrupted(runner, plan, (event) => {
      if (event.kind === "warning" && warnings.has(event.text)) return;
      if (event.kind === "warning") warnings.add(event.text);
      debug?.note(event);
      show?.(event);
    }).finally(() => debug?.run(warn));
    if (isJson) printOutcomeAsJson({ plan, warnings, result });
    return 0;
  } catch (error) {
    const failure = toFailure(error);
    voice.fail(failure, plan !== undefined && !isQuiet);
    if (isJson) printOutcomeAsJson({ plan, warnings, failure });
    return exitStatusOf(failure);
  }
}
