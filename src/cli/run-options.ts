import { usageError } from "../base/errors.ts";
import { CONFIGURATION_OPTIONS, configureFrom } from "../hadoop/configure.ts";
import type { OptionTable, Options } from "../hadoop/options.ts";
import type { FileRequest } from "../runners/steps/run-file.ts";

export const RUN_OPTIONS = {
  "-i": {
    aliases: ["--input", "-input"],
    value: "[NAME=]PATH",
    greedy: true,
    help: "Files, folders or globs, or - for stdin. A join needs names",
  },
  "-o": { aliases: ["--output", "-output"], value: "FOLDER", help: "A folder that does not exist yet" },
  "-r": {
    aliases: ["--reducers"],
    value: "N",
    help: "Reducers, and so part files (default 1). 0 writes the map output",
  },
  "-D": CONFIGURATION_OPTIONS["-D"],
  "-conf": CONFIGURATION_OPTIONS["-conf"],
  "-fs": { value: "URI" },
  "-jt": { value: "HOST:PORT" },
  "--file": { value: "PATH[#NAME]", help: "A side file or folder, which tasks find with sideFile(NAME)" },
  "--skip-bad": { value: "N", help: "Set up to N bad records aside, in _skipped/, instead of failing" },
  "--help": { help: "Shows this help" },
} as const satisfies OptionTable<string>;

/** Parts the command's own words from those after `--`, which are the job's. */
export function splitArguments(words: readonly string[]): { own: string[]; args: string[] } {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  return { own: words.slice(0, end), args: words.slice(end + 1) };
}

export function jobFileOf([file]: readonly string[]): string {
  if (file !== undefined && !file.startsWith("-")) return file;
  throw usageError("The job's file comes first.", "As in: howdah run job.ts -i in -o out");
}

export async function readJobOptions(
  options: Options<keyof typeof RUN_OPTIONS>,
  warn: (text: string) => void,
): Promise<Pick<FileRequest, "conf" | "inputs" | "files" | "skipBad">> {
  const [reducers, skipBad = "0"] = (["-r", "--skip-bad"] as const).map((name) => {
    const text = options.all(name).at(-1);
    if (text === undefined || /^\d+$/.test(text)) return text;
    throw usageError(`${name} is "${text}", but must be a whole number of 0 or more.`);
  });
  const conf = await configureFrom(options, warn);
  if (reducers !== undefined) conf.set("mapreduce.job.reduces", reducers, "-r");
  return { conf, inputs: options.all("-i"), files: options.all("--file"), skipBad: Number(skipBad) };
}
