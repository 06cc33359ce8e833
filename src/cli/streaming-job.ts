// What `howdah streaming` and `howdah hadoop jar` share: they differ only in how they speak.
import { setFlagsFromString } from "node:v8";
import { refusing } from "../base/errors.ts";
import { writeStdout } from "../base/stdio.ts";
import { configureFrom } from "../hadoop/configure.ts";
import { offerHadoopToTasks } from "../hadoop/hadoop-home.ts";
import { describeOptions, parseOptions } from "../hadoop/options.ts";
import {
  STREAMING_OPTIONS,
  propertyNames,
  toStreamingRequest,
  wantsHelp,
  warnOfOrder,
  withCurrentNames,
} from "../hadoop/streaming-options.ts";
import { SilentInputs } from "../plan/silent-inputs.ts";
import { streamingPlanner } from "../plan/streaming-java.ts";
import type { Mode } from "../storage/mode.ts";
import { JOB_FLAGS, type Voice, runJobCommand } from "./job-command.ts";
import { warnOfReplacedVariables } from "./surroundings.ts";

export interface StreamingVoice extends Voice {
  /** How the command is typed, for its help. */
  readonly command: string;
  /** Set by the stand-in, where a plain path need not be the disk. */
  readonly mode?: Mode;
}

function help(command: string): string {
  return `Usage: ${command} -input PATH -output FOLDER [-mapper COMMAND] [-reducer COMMAND] [OPTIONS]

Hadoop Streaming's options, in any order:
${describeOptions(STREAMING_OPTIONS)}
Howdah's own:
${describeOptions(JOB_FLAGS)}
Example:
  ${command} -files map.py,sum.py -input logs -output counts \\
    -mapper 'python3 map.py' -reducer 'python3 sum.py' -numReduceTasks 2
`;
}

export function runStreamingJob(args: readonly string[], voice: StreamingVoice): Promise<number> {
  // This process runs the kernel only for a stage of up to 1 MiB, which is over before the optimiser has paid off.
  setFlagsFromString("--wasm-tiering-budget=200000000");
  return runJobCommand(args, voice, async ({ warn, launch }) => {
    const options = await parseOptions(withCurrentNames(args), { ...STREAMING_OPTIONS, ...JOB_FLAGS }, warn);
    if (wantsHelp(options)) {
      writeStdout(help(voice.command));
      return undefined;
    }
    const conf = await configureFrom(options, warn, voice.mode);
    const request = toStreamingRequest(options, conf, options.has("--overwrite"), warn);
    warnOfOrder(args, warn);
    warnOfReplacedVariables(warn);
    const names = propertyNames(options);
    if (names.length > 0) await (await import("../plan/property-names.ts")).warnOfMisspelt(names, warn);
    const { run, runner } = await launch(options, request.output);
    offerHadoopToTasks(voice.mode);
    if (options.has("-libjars") && !runner.loadsJava)
      warn("-libjars has no effect, since Howdah runs no Java.");
    const plan = await refusing(streamingPlanner(runner)(request, warn));
    const debug = ["map", "reduce"].some((stage) => conf.get(`mapreduce.${stage}.debug.script`))
      ? new (await import("../hadoop/debug-scripts.ts")).DebugScripts(plan, conf)
      : undefined;
    const silentInputs = new SilentInputs(plan);
    const result = await run(plan, {
      onEvent(event) {
        debug?.note(event);
        silentInputs.note(event);
      },
    }).finally(() => debug?.run(warn));
    const silence = silentInputs.warning();
    if (silence) warn(silence);
    return result;
  });
}
