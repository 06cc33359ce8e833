// What Howdah adds to Hadoop Streaming, as settings for the classes in java/ that do it on a cluster.
import type { Configuration } from "../../config/configuration.ts";
import { listInputs } from "../../plan/inputs.ts";
import type { Plan } from "../../plan/plan.ts";
import { cutFiles } from "../../plan/splits.ts";
import { YIELD_TO_READER } from "../../plan/streaming-formats.ts";
import { namedInputs } from "../../plan/streaming-named-inputs.ts";
import { escapeGlob } from "../../storage/glob.ts";
import { qualified } from "./class-names.ts";
import type { Staging } from "./staging.ts";
import { splitProperties } from "./streaming-inputs.ts";
import type { ClusterStep } from "./streaming-steps.ts";
import type { Properties } from "./submission.ts";

const RESOLVER = "stream.io.identifier.resolver.class";
const FOR_BISTREAMED_KEYS = new Map([
  [qualified("KeyFieldBasedPartitioner"), "howdah.Bistreaming$FieldPartitioner"],
  [qualified("KeyFieldBasedComparator"), "howdah.Bistreaming$FieldComparator"],
]);

function isBistreamed(conf: Configuration, pipe: string): boolean {
  // A resolver of the user's own must know the dialect itself.
  return !conf.get(RESOLVER) && conf.get(`stream.${pipe}`)?.trim().toLowerCase() === "bistreaming";
}

export function bistreamingProperties(conf: Configuration): Properties {
  const pipes = ["map.input", "map.output", "reduce.input", "reduce.output"];
  return pipes.some((pipe) => isBistreamed(conf, pipe)) ? { [RESOLVER]: "howdah.Bistreaming" } : {};
}

/** The class that partitions or compares what a mapper's script prints. */
export function classForPrintedKeys(name: string, conf: Configuration): string {
  return (isBistreamed(conf, "map.output") && FOR_BISTREAMED_KEYS.get(name)) || name;
}

/** With howdah.output.by.key, the user's format is wrapped. */
export function outputFormatOf(
  { program }: Plan,
  conf: Configuration,
): { options: string[]; properties: Properties } {
  const format = conf.get("mapred.output.format.class")?.replace(/.+/s, qualified);
  const byKey = program.kind === "streaming" ? program.outputFormat?.byKey : undefined;
  if (byKey && format !== qualified("NullOutputFormat")) {
    return {
      options: ["-outputformat", "howdah.ByKeyOutputFormat"],
      properties: { "howdah.output.format": format, "howdah.output.drops.key": !byKey.keepsKey },
    };
  }
  const lazy = conf.boolean("stream.lazy.output", false) ? ["-lazyOutput"] : [];
  return { options: [...(format ? ["-outputformat", format] : []), ...lazy], properties: {} };
}

export interface GroupedInputs {
  /** In the form that java/howdah/GroupedInputFormat.java reads. */
  readonly manifest: string;
  /** One of the scripts, from which Streaming learns the classes of the map output. */
  readonly mapper?: ClusterStep;
}

/** Absent unless the job has howdah.input.* settings. */
export async function groupedInputs(
  { request }: Plan,
  conf: Configuration,
  staging: Staging,
  mapperOf: (given: string | undefined) => ClusterStep | undefined,
): Promise<GroupedInputs | undefined> {
  if (!conf.names().some((name) => name.startsWith("howdah.input."))) return undefined;
  const whole = {
    files: await listInputs(request!.inputs, conf),
    mapper: request!.commands.mapper,
    formatClass: conf.get("mapred.input.format.class"),
  };
  const groups = (await namedInputs(whole, conf)).filter(({ files }) => files.length > 0);
  const mappers = groups.map(({ mapper }) => mapperOf(mapper));
  const lines = groups.map(({ files, formatClass }, at) => {
    const properties = Object.entries({
      "mapred.input.format.class": formatOf(formatClass, conf),
      ...mapperProperties(mappers[at]),
      ...splitProperties(cutFiles(files, conf)),
    }).map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
    const globs = files.map(({ location }) => encodeURIComponent(escapeGlob(staging.placeOf(location))));
    return `${[properties.join("&"), ...globs].join("\t")}\n`;
  });
  return { manifest: lines.join(""), mapper: mappers.find((mapper) => mapper?.isScript) };
}

function formatOf(given: string | undefined, conf: Configuration): string {
  const hasReader = conf.get("stream.inputreader") !== undefined;
  const format = qualified(given ?? (hasReader ? "StreamInputFormat" : "TextInputFormat"));
  return hasReader && YIELD_TO_READER.map(qualified).includes(format)
    ? qualified("StreamInputFormat")
    : format;
}

/** What Streaming itself sets for a -mapper. */
function mapperProperties(mapper: ClusterStep | undefined): Properties {
  if (mapper?.isScript) {
    return {
      "mapred.mapper.class": "org.apache.hadoop.streaming.PipeMapper",
      "mapred.map.runner.class": "org.apache.hadoop.streaming.PipeMapRunner",
      "stream.map.streamprocessor": encodeURIComponent(mapper.value),
    };
  }
  return {
    "mapred.mapper.class": mapper?.value ?? qualified("IdentityMapper"),
    "mapred.map.runner.class": "org.apache.hadoop.mapred.MapRunner",
  };
}
