// A Streaming job goes to Hadoop as itself, so the nodes need no Node.js.
import type { Configuration } from "../../config/configuration.ts";
import type { RecordTypes } from "../../formats/record-types.ts";
import { WRITABLES } from "../../formats/writables/writables.ts";
import type { Plan } from "../../plan/plan.ts";
import { configurationOf } from "../../plan/settings.ts";
import { listingWhole } from "../../plan/streaming-java.ts";
import { childOf, localLocation, resolveLocation } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import type { Role, StreamingSpec } from "../../streaming/spec.ts";
import { isStock, qualified } from "./class-names.ts";
import { findJars } from "./jars.ts";
import { ScriptLauncher, nonAsciiProperties } from "./script-launcher.ts";
import type { Staging } from "./staging.ts";
import {
  bistreamingProperties,
  classForPrintedKeys,
  groupedInputs,
  outputFormatOf,
} from "./streaming-extensions.ts";
import { inputOption, splitProperties, streamingInputs } from "./streaming-inputs.ts";
import { type ClusterStep, breaksUpKeys, clusterStep } from "./streaming-steps.ts";
import type { Properties, Submission } from "./submission.ts";
import { packTaskFolder, shipToContainer } from "./task-folder.ts";
import { writeText } from "./transfer.ts";

const CUTS = "mapreduce.totalorderpartitioner.path";
const CLASS_PROPERTIES = [
  "mapreduce.job.output.key.comparator.class",
  "mapreduce.job.output.group.comparator.class",
  "mapreduce.output.fileoutputformat.compress.codec",
];

export interface StreamingSubmissionRequest {
  readonly plan: Plan;
  readonly program: StreamingSpec;
  readonly staging: Staging;
  /** This job's own folders, on the cluster and on this machine. */
  readonly jobFolder: Location;
  readonly localFolder: string;
  readonly warn: (text: string) => void;
}

export async function streamingSubmission(request: StreamingSubmissionRequest): Promise<Submission> {
  const { plan, program, staging, localFolder, warn } = request;
  const { commands, inputs: lists, jars = [] } = plan.request!;
  const conf = configurationOf(plan.settings);

  const scripts = new ScriptLauncher(warn);
  const stepOf = (role: Role, given: string | undefined): ClusterStep | undefined =>
    clusterStep(role, given, program, scripts);
  const groups = await groupedInputs(plan, conf, staging, (given) => stepOf("mapper", given));
  if (groups && plan.reduce)
    warn("On a cluster, values with equal keys do not reach the reducer in the order of the inputs' names.");
  const mapper = groups ? groups.mapper : stepOf("mapper", commands.mapper);
  const reducer = plan.reduce && stepOf("reducer", commands.reducer);
  const isLeftOut = breaksUpKeys(program, conf);
  if (isLeftOut) warn("The combiner is left out on the cluster, where it would break up the mapper's keys.");
  const combines = plan.reduce && !isLeftOut && reducer?.value !== "aggregate";
  const combiner = combines ? stepOf("combiner", commands.combiner) : undefined;

  const classOf = (given: string | undefined): string | undefined =>
    given && (mapper?.isScript ? classForPrintedKeys(qualified(given), conf) : qualified(given));
  const partitioner =
    plan.reduce && classOf(plan.request!.partitioner ?? conf.get("mapred.partitioner.class"));
  const inputFormat = conf.get("mapred.input.format.class");
  if (inputFormat?.includes("Combine") && !plan.needsJava)
    warn("A cluster packs files by the nodes that hold them, so map tasks may get other files than here.");
  const cuts =
    plan.reduce && partitioner === qualified("TotalOrderPartitioner") ? cutsFile(plan, conf) : undefined;
  const inputs = await streamingInputs(lists, plan.needsJava ? listingWhole(conf) : conf, staging);
  const manifest = childOf(request.jobFolder, "inputs");
  const output = outputFormatOf(plan, conf);

  const canExport = ([name]: [string, string]): boolean => /^[A-Za-z_]\w*$/.test(name);
  const exported = Object.entries(program.commandEnvironment).filter(canExport);
  // Hadoop expands these, so a secret that one refers to stays off the command line.
  const passedOn = Object.entries(plan.request!.commandEnvironment).filter((pair) => !canExport(pair));
  const archives = await packTaskFolder({
    localFolder,
    shipped: plan.shipped,
    environment: { ...nonAsciiProperties(plan), ...Object.fromEntries(exported) },
    launch: scripts.lines(program.failsOnNonZeroExit),
  });
  const forClasses = shipToContainer(localFolder, plan.needsJava ? plan.shipped : []);
  const valued = Object.entries({
    "-mapper": mapper?.value,
    "-combiner": combiner?.value,
    "-reducer": reducer?.value,
    "-partitioner": partitioner,
    "-inputformat": groups ? "howdah.GroupedInputFormat" : classOf(inputFormat),
    "-inputreader": conf.get("stream.inputreader")?.replace(/^[^,]+/, qualified),
  });
  return {
    defaults: {
      // Every property becomes a variable, and Linux refuses a long one, such as a list of many inputs.
      "stream.jobconf.truncate.limit": 130_000,
      ...(plan.needsJava ? {} : recordClasses(program)),
    },
    properties: {
      ...(groups || (inputFormat && !isStock(inputFormat)) ? {} : splitProperties(plan.map.splits)),
      ...Object.fromEntries(CLASS_PROPERTIES.map((name) => [name, classOf(conf.get(name))])),
      ...bistreamingProperties(conf),
      // Streaming takes the records' classes from these, even where no script prints any.
      ...(plan.needsJava || mapper?.isScript ? {} : { "stream.map.output": undefined }),
      ...(plan.needsJava || reducer?.isScript || combiner?.isScript
        ? {}
        : { "stream.reduce.output": undefined }),
      ...output.properties,
      ...(cuts && { [CUTS]: staging.placeOf(cuts) }),
    },
    jars: await findJars(jars),
    files: forClasses.files,
    archives: [...archives, ...forClasses.archives],
    options: [
      ...valued.flatMap(([option, value]) => (value ? [option, value] : [])),
      ...output.options,
      ...passedOn.flatMap((pair) => ["-cmdenv", pair.join("=")]),
      ...(groups ? inputOption(manifest) : inputs.options),
    ],
    inputs: cuts ? [...inputs.copied, cuts] : inputs.copied,
    stage: groups && (() => writeText(manifest, groups.manifest)),
  };
}

/** Streaming works these out only for what scripts print. */
function recordClasses({ shuffle, outputFormat }: StreamingSpec): Properties {
  const classes = (prefix: string, types: RecordTypes | undefined): Properties => ({
    [`${prefix}.output.key.class`]: types && WRITABLES[types.key].className,
    [`${prefix}.output.value.class`]: types && WRITABLES[types.value].className,
  });
  return { ...classes("mapreduce.map", shuffle?.types), ...classes("mapreduce.job", outputFormat?.types) };
}

function cutsFile({ shipped }: Plan, conf: Configuration): Location {
  const path = conf.get(CUTS) ?? "_partition.lst";
  const source = shipped.find(({ name }) => name === path)?.source;
  return source === undefined ? resolveLocation(path) : localLocation(source);
}
