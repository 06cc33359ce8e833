import { usageError } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";
import { storeSettings } from "../../config/store-settings.ts";
import type { Mode } from "../../storage/mode.ts";
import { CONFIGURATION_OPTIONS, configureFrom, pairsOf } from "../configure.ts";
import { type OptionRule, type OptionTable, describeOptions, parseOptions } from "../options.ts";

const DEFAULT_WIDTH = 20;
const MOST_WIDTH = 256;
const PRESERVE = /^-p([rbugpcaxte]*)$/;

const OPTIONS = {
  "-update": { help: "Copy the files that are missing or differ" },
  "-overwrite": { help: "Copy every file" },
  "-delete": { help: "Delete what the target has and the sources lack. Needs -update or -overwrite" },
  "-f": { value: "FILE", help: "Read the sources from a file, one a line" },
  "-m": { value: "N", help: `Copy up to N files at once (default ${DEFAULT_WIDTH})` },
  "-i": { help: "Go on past files that cannot be copied" },
  "-p": { help: "Keep attributes. -pugptr chooses among user, group, permissions, times and replication" },
  "-skipcrccheck": { help: "Compare and verify files by length alone" },
  ...CONFIGURATION_OPTIONS,
  "--source-setting": { value: "NAME=VALUE", help: "As -D, for the sources alone" },
  "--target-setting": { value: "NAME=VALUE", help: "As -D, for the target alone" },
  "--dry-run": { help: "List what would be copied and deleted, and change nothing" },
  "--quiet": { help: "Print only errors" },
  "--json": { help: "Print the outcome as JSON on stdout" },
  // These tune Hadoop's own job, and change no result.
  "-direct": {},
  "-async": {},
  "-v": {},
  "-strategy": { value: "NAME" },
  "-numListstatusThreads": { value: "N" },
} as const satisfies OptionTable<string>;

export interface CopyRequest {
  /** Patterns, as the user wrote them. */
  readonly sources: readonly string[];
  readonly sourceList: string | undefined;
  readonly target: string;
  readonly sourceSettings: Configuration;
  readonly targetSettings: Configuration;
  /** What happens to a file that the target already has. */
  readonly existing: "skip" | "update" | "overwrite";
  readonly deletes: boolean;
  readonly width: number;
  readonly ignoresFailures: boolean;
  readonly checksContent: boolean;
  /** DistCp's letters for the attributes to keep. */
  readonly preserved: string;
  readonly isDryRun: boolean;
  readonly isQuiet: boolean;
  readonly printsJson: boolean;
}

export function distcpHelp(command: string): string {
  return `Usage: ${command} [OPTIONS] SOURCE... TARGET

Copies files and folders between the disk, HDFS and S3. A file that the target already has is skipped.
A source folder lands as TARGET/NAME. Its content lands in TARGET itself with -update or -overwrite, or if
it is the only source and TARGET does not exist.

${describeOptions(OPTIONS)}
Example:
  ${command} -update hdfs://namenode:8020/logs s3a://archive/logs
`;
}

function splitOperands(args: readonly string[]): [flags: string[], operands: string[]] {
  const [flags, operands, words] = [[] as string[], [] as string[], [...args]];
  const rules = new Map<string, OptionRule>(Object.entries(OPTIONS));
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === "--") operands.push(...words.splice(0));
    else if (!/^[-\u2010-\u2015\u2212]./.test(word)) operands.push(word);
    else flags.push(word, ...words.splice(0, (rules.get(word) ?? rules.get(word.slice(1)))?.value ? 1 : 0));
  }
  return [flags, operands];
}

export async function readCopyRequest(
  args: readonly string[],
  warn: (text: string) => void,
  mode?: Mode,
): Promise<CopyRequest> {
  const [flags, operands] = splitOperands(args);
  const letters = flags.map((word) => PRESERVE.exec(word)?.[1]).find((found) => found !== undefined);
  const options = await parseOptions(
    flags.filter((word) => !PRESERVE.test(word)),
    OPTIONS,
    warn,
  );
  const [updates, overwrites] = [options.has("-update"), options.has("-overwrite")];
  const width = Number(options.first("-m") ?? DEFAULT_WIDTH);
  if (updates && overwrites) throw usageError("-update and -overwrite cannot be combined.", "Choose one.");
  if (options.has("-delete") && !updates && !overwrites)
    throw usageError("-delete needs -update or -overwrite.");
  if (!Number.isInteger(width) || width < 1) throw usageError("-m must be a whole number of 1 or more.");
  if (options.has("-f") ? operands.length !== 1 : operands.length < 2)
    throw usageError("distcp takes SOURCE... TARGET, or -f FILE TARGET.", "-help lists the options.");
  if (operands.includes(""))
    throw usageError("A path is empty.", "Look for a shell variable that is not set.");
  if (/[axe]/.test(letters ?? "")) warn("ACLs, extended attributes and erasure coding are not kept.");

  await configureFrom(options, warn, mode);
  function sideSettings(option: "--source-setting" | "--target-setting"): Configuration {
    const settings = storeSettings().copy();
    for (const [name, value] of pairsOf(options, option, warn)) settings.set(name, value);
    return settings;
  }
  return {
    sources: operands.slice(0, -1),
    sourceList: options.first("-f"),
    target: operands.at(-1)!,
    sourceSettings: sideSettings("--source-setting"),
    targetSettings: sideSettings("--target-setting"),
    existing: updates ? "update" : overwrites ? "overwrite" : "skip",
    deletes: options.has("-delete"),
    width: Math.min(width, MOST_WIDTH),
    ignoresFailures: options.has("-i"),
    checksContent: !options.has("-skipcrccheck"),
    preserved: letters === "" ? "rugpt" : (letters ?? ""),
    isDryRun: options.has("--dry-run"),
    isQuiet: options.has("--quiet"),
    printsJson: options.has("--json"),
  };
}
