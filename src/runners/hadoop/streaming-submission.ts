// A Streaming job goes to Hadoop as itself, so the nodes need no Node.js.
import { usageError } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { Plan } from "../../plan/plan.ts";
import { configurationOf } from "../../plan/settings.ts";
import { localLocation, resolveLocation } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import type { Role, Step, StreamingSpec } from "../../streaming/spec.ts";
import { qualified } from "./class-names.ts";
import { ScriptLauncher, nonAsciiProperties } from "./script-launcher.ts";
import type { Staging } from "./staging.ts";
import { splitProperties, streamingInputs } from "./streaming-inputs.ts";
import type { Submission } from "./submission.ts";
import { packTaskFolder } from "./task-folder.ts";

const CUTS = "mapreduce.totalorderpartitioner.path";
const CLASS_PROPERTIES = [
  "mapreduce.job.output.key.comparator.class",
  "mapreduce.output.fileoutputformat.compress.codec",
];

export interface StreamingSubmissionRequest {
  readonly plan: Plan;
  readonly program: StreamingSpec;
  readonly staging: Staging;
  readonly localFolder: string;
  readonly warn: (text: string) => void;
}

export async function streamingSubmission(request: StreamingSubmissionRequest): Promise<Submission> {
  const { plan, program, staging, localFolder, warn } = request;
  const { commands, inputs: lists, commandEnvironment } = plan.request!;
  const conf = configurationOf(plan.settings);
  refuseExtensions(plan, program);

  const steps = {
    mapper: program.sources[0]!.mapper,
    combiner: usableCombiner(program, conf, warn),
    reducer: program.reducer,
  };
  const scripts = new ScriptLauncher(warn);
  const stepOptions = (Object.entries(steps) as [Role, Step | undefined][]).flatMap(([role, step]) => {
    if (step?.kind === "script") return [`-${role}`, scripts.commandOf(step)];
    const given = commands[role];
    if (!step || !given) return [];
    if (given.toLowerCase() !== "aggregate") return [`-${role}`, qualified(given)];
    return [`-${role}`, role === "reducer" ? "aggregate" : qualified("ValueAggregatorCombiner")];
  });
  const partitioner = plan.request!.partitioner ?? conf.get("mapred.partitioner.class");
  const classOption = (option: string, name: string | undefined): string[] =>
    name ? [option, qualified(name)] : [];
  const reader = conf.get("stream.inputreader")?.replace(/^[^,]+/, qualified);
  const inputFormat = conf.get("mapred.input.format.class");
  if (inputFormat?.includes("Combine"))
    warn("A cluster packs files by the nodes that hold them, so map tasks may get other files than here.");
  const cuts = plan.reduce && partitioner?.includes("TotalOrder") ? cutsFile(plan, conf) : undefined;
  const inputs = await streamingInputs(lists, conf, staging);

  const variables = Object.entries(commandEnvironment);
  const exported = variables.filter(([name]) => /^[A-Za-z_]\w*$/.test(name));
  const archives = await packTaskFolder({
    localFolder,
    shipped: plan.shipped,
    environment: { ...nonAsciiProperties(plan), ...Object.fromEntries(exported) },
    launch: scripts.lines(program.failsOnNonZeroExit),
  });
  return {
    // Every property becomes a variable, and Linux refuses a long one, such as a list of many inputs.
    defaults: { "stream.jobconf.truncate.limit": 130_000 },
    properties: {
      ...splitProperties(plan),
      ...Object.fromEntries(
        CLASS_PROPERTIES.map((name) => [name, conf.get(name)?.replace(/.+/s, qualified)]),
      ),
      [CUTS]: cuts && staging.placeOf(cuts),
    },
    archives,
    options: [
      ...stepOptions,
      ...classOption("-partitioner", partitioner),
      ...classOption("-inputformat", inputFormat),
      ...classOption("-outputformat", conf.get("mapred.output.format.class")),
      ...(reader ? ["-inputreader", reader] : []),
      ...(conf.boolean("stream.lazy.output", false) ? ["-lazyOutput"] : []),
      ...variables.flatMap((variable) =>
        exported.includes(variable) ? [] : ["-cmdenv", variable.join("=")],
      ),
      ...inputs.options,
    ],
    inputs: cuts ? [...inputs.copied, cuts] : inputs.copied,
  };
}

function refuseExtensions(
  { settings }: Plan,
  { outputFormat, sources, combiner, reducer }: StreamingSpec,
): void {
  const instead =
    "Run this job with --runner local, or write it as a typed job, which can do the same on a cluster.";
  const own = settings.find(
    ({ name }) =>
      name.startsWith("howdah.input.") || (name === "howdah.output.by.key" && outputFormat?.byKey),
  );
  if (own) throw usageError(`${own.name} is Howdah's own, and Hadoop Streaming would ignore it.`, instead);
  const wires = [...sources.map(({ mapper }) => mapper), combiner, reducer].flatMap((step) =>
    step?.kind === "script" && step.wire ? [step.wire.input, step.wire.output] : [],
  );
  if (wires.includes("bistreaming"))
    throw usageError("Apache Hadoop does not have bistreaming.", "Use -io rawbytes.");
}

/** Hadoop cuts a combiner's keys by the reducer's count of fields. A job must give the same result without one. */
function usableCombiner(
  { combiner }: StreamingSpec,
  conf: Configuration,
  warn: (text: string) => void,
): Step | undefined {
  if (combiner?.kind !== "script" || (combiner.wire && combiner.wire.output !== "text")) return combiner;
  const cutAt = Math.max(conf.integer("stream.num.reduce.output.key.fields", 1, -Infinity), 1);
  if (combiner.outputRule.keyFields === cutAt) return combiner;
  warn("The combiner is left out on the cluster, where it would break up the mapper's keys.");
  return undefined;
}

function cutsFile({ shipped }: Plan, conf: Configuration): Location {
  const path = conf.get(CUTS) ?? "_partition.lst";
  const source = shipped.find(({ name }) => name === path)?.source;
  return source === undefined ? resolveLocation(path) : localLocation(source);
}
