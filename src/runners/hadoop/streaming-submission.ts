// A Streaming job goes to Hadoop as itself, so the nodes need no Node.js.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, resolve } from "node:path";
import { usageError } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { Plan } from "../../plan/plan.ts";
import { configurationOf } from "../../plan/settings.ts";
import { localLocation, resolveLocation } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import type { Role, Script, Step, StreamingSpec } from "../../streaming/spec.ts";
import { qualified } from "./class-names.ts";
import { EXIT_MARK } from "./failures.ts";
import type { Staging } from "./staging.ts";
import { splitProperties, streamingInputs } from "./streaming-inputs.ts";
import type { Submission } from "./submission.ts";
import { START, packTaskFolder } from "./task-folder.ts";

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
  const stepOptions = (Object.entries(steps) as [Role, Step | undefined][]).flatMap(([role, step]) => {
    if (step?.kind === "script") return [`-${role}`, `${START} ${role} ${commandOnNodes(step, warn)}`];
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
    environment: Object.fromEntries(exported),
    launch: launchLines(program),
  });
  return {
    // Every property becomes a variable, and Linux refuses a long one, such as a list of many inputs.
    defaults: { "stream.jobconf.truncate.limit": 100_000 },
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

/** Hadoop fails a command that succeeds with input unread, and the local runner does not. */
function launchLines({ failsOnNonZeroExit }: StreamingSpec): string {
  const onFailure = failsOnNonZeroExit
    ? `{ status=$?; printf '\\n${EXIT_MARK}%s %s\\n' "$role" $status >&2; exit $status; }`
    : "true";
  return `role=$1\nshift\n"$@" || ${onFailure}\ncat >/dev/null`;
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

/** The words that the local runner would start, less the places where this machine keeps its programs. */
function commandOnNodes({ role, command, argv }: Script, warn: (text: string) => void): string {
  const typed = command.split(/[\s'"]+/);
  const words = argv.map((word) => {
    if (!isAbsolute(word)) return word;
    const above = typed.find((each) => each.includes("../") && resolve(each) === word);
    if (above) {
      throw usageError(
        `The ${role} names ${above}, which a cluster's nodes do not have.`,
        `Add -files ${above}, and call it ${basename(above)}.`,
      );
    }
    if (!command.includes(word)) return typed.find(Boolean) === basename(word) ? basename(word) : word;
    const isOwn = [process.cwd(), homedir()].some((folder) => word.startsWith(`${folder}/`));
    if (isOwn && existsSync(word))
      warn(
        `The ${role} names ${word}. Unless every node has that path, ship it with -files and call it ${basename(word)}.`,
      );
    return word;
  });
  // Hadoop parts words at spaces and quotes, and has no escapes.
  return words
    .map((word) => (/[\s'"]/.test(word) ? (word.includes("'") ? `"${word}"` : `'${word}'`) : word))
    .join(" ");
}

function cutsFile({ shipped }: Plan, conf: Configuration): Location {
  const path = conf.get(CUTS) ?? "_partition.lst";
  const source = shipped.find(({ name }) => name === path)?.source;
  return source === undefined ? resolveLocation(path) : localLocation(source);
}
