import { usageError } from "../base/errors.ts";
import { Configuration } from "../config/configuration.ts";
import type { StreamingRequest } from "../plan/streaming-plan.ts";
import type { OptionTable, Options } from "./options.ts";

export const STREAMING_OPTIONS = {
  "-input": { value: "PATH", greedy: true, help: "Files, folders, globs or comma-separated lists of them" },
  "-output": { value: "FOLDER", help: "A folder that does not exist yet" },
  "-mapper": { value: "COMMAND", help: "Reads lines and prints key TAB value. No shell reads it" },
  "-combiner": { value: "COMMAND", help: "A reducer for each sorted batch of one mapper's output" },
  "-reducer": { value: "COMMAND", help: "Reads lines sorted by key. NONE means no reducers" },
  "-numReduceTasks": {
    value: "N",
    help: "Reducers, and so part files (default 1). 0 keeps the raw map output",
  },
  "-partitioner": { value: "CLASS", help: "HashPartitioner (default) or KeyFieldBasedPartitioner" },
  "-D": { value: "NAME=VALUE", help: "Sets a property, under its old or its current name" },
  "-jobconf": { value: "NAME=VALUE", help: "The old form of -D, which it outranks" },
  "-files": { value: "PATH[#NAME],...", help: "Files and folders to put in each task's folder" },
  "-file": { value: "PATH", greedy: true, help: "The old form of -files" },
  "-cmdenv": { value: "NAME=VALUE", help: "Sets a variable for the commands" },
  "-help": { help: "Shows this help" },
  "-h": {},
  "-info": {},
  "-verbose": {},
  "-debug": {},
  "-inputformat": { value: "CLASS" },
  "-outputformat": { value: "CLASS" },
  "-io": { value: "FORMAT" },
  "-archives": { value: "PATH[#NAME],..." },
  "-background": {},
  "-cacheArchive": { value: "PATH#NAME", greedy: true },
  "-cacheFile": { value: "PATH#NAME", greedy: true },
  "-conf": { value: "FILE" },
  "-inputreader": { value: "SPEC" },
  "-lazyOutput": {},
  "-libjars": { value: "JAR,..." },
  "-mapdebug": { value: "COMMAND" },
  "-reducedebug": { value: "COMMAND" },
} as const satisfies OptionTable<string>;

export type StreamingOption = keyof typeof STREAMING_OPTIONS;

/** Hadoop's options that change a job in ways that Howdah cannot, so ignoring them would be wrong. */
const REFUSED: readonly StreamingOption[] = [
  "-archives",
  "-background",
  "-cacheArchive",
  "-cacheFile",
  "-conf",
  "-libjars",
  "-mapdebug",
  "-reducedebug",
];

const PROPERTY_OPTIONS: readonly [StreamingOption, string][] = [
  ["-inputformat", "mapred.input.format.class"],
  ["-outputformat", "mapred.output.format.class"],
  ["-inputreader", "stream.inputreader"],
  ["-lazyOutput", "stream.lazy.output"],
];

export function wantsHelp(options: Options<StreamingOption>): boolean {
  return options.has("-help") || options.has("-h") || options.has("-info");
}

export function toStreamingRequest(
  options: Options<StreamingOption>,
  overwrite: boolean,
  warn: (text: string) => void,
): StreamingRequest {
  const refused = REFUSED.find((name) => options.has(name));
  if (refused) throw usageError(`${refused} is not supported.`, "-help lists the options that are.");
  const output = options.first("-output");
  if (!options.has("-input")) throw usageError("Required argument: -input PATH", "-help lists the options.");
  if (!output) throw usageError("Required argument: -output FOLDER", "-help lists the options.");
  for (const name of [
    "-output",
    "-mapper",
    "-combiner",
    "-reducer",
    "-numReduceTasks",
    "-partitioner",
  ] as const) {
    if (new Set(options.all(name)).size > 1)
      warn(`${name} is given more than once. As on Hadoop, the first counts.`);
  }

  const pairs = (name: StreamingOption): [string, string][] =>
    options.all(name).flatMap((text): [string, string][] => {
      const at = text.indexOf("=");
      if (at > 0) return [[text.slice(0, at), text.slice(at + 1)]];
      warn(`${name} ${text} has no effect: it must be NAME=VALUE.`);
      return [];
    });
  const conf = new Configuration();
  for (const [name, value] of [...pairs("-D"), ...pairs("-jobconf")]) conf.set(name, value);
  const reducers = options.first("-reducer") === "NONE" ? "0" : options.first("-numReduceTasks");
  if (reducers !== undefined && !/^\+?\d+$/.test(reducers)) {
    throw usageError(`-numReduceTasks is "${reducers}", but must be a whole number of 0 or more.`);
  }
  if (reducers !== undefined) conf.set("mapreduce.job.reduces", reducers);
  for (const [option, property] of PROPERTY_OPTIONS) {
    if (options.has(option)) conf.set(property, options.first(option) ?? "true");
  }
  const io = options.first("-io");
  if (io)
    for (const side of ["map.input", "map.output", "reduce.input", "reduce.output"])
      conf.set(`stream.${side}`, io);

  return {
    conf,
    inputs: options.all("-input"),
    output,
    overwrite,
    commands: {
      mapper: options.first("-mapper"),
      combiner: options.first("-combiner"),
      reducer: options.first("-reducer"),
    },
    partitioner: options.first("-partitioner"),
    shipping: {
      files: [...options.all("-files").flatMap((list) => list.split(",")), ...options.all("-file")],
    },
    commandEnvironment: Object.fromEntries(pairs("-cmdenv")),
  };
}
