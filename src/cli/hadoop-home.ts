import { existsSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { usageError } from "../base/errors.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { writeStdout } from "../base/stdio.ts";
import { HOME_MARKER, writeHadoopHome } from "../hadoop/hadoop-home.ts";
import { MODE_HELP, readModeFlags } from "./mode-flags.ts";

const HELP = `Usage: howdah hadoop-home [--standalone | --cluster] FOLDER

Writes a HADOOP_HOME whose hadoop, hdfs, mapred and yarn are Howdah, and prints the lines that put it to use.

${MODE_HELP}
Example:
  howdah hadoop-home ~/hadoop
`;

export async function run(args: readonly string[]): Promise<number> {
  const { mode, flags, rest } = readModeFlags(
    args.toSorted((a, b) => Number(b.startsWith("-")) - Number(a.startsWith("-"))),
  );
  if (flags.includes("--help")) {
    writeStdout(HELP);
    return 0;
  }
  if (rest.length !== 1 || !/^[^-]/.test(rest[0]!))
    throw usageError("howdah hadoop-home takes one folder.", "See howdah hadoop-home --help.");
  const folder = resolve(rest[0]!);
  if (existsSync(folder) && readdirSync(folder).length > 0 && !existsSync(join(folder, HOME_MARKER)))
    throw usageError(`${folder} holds files that Howdah did not write.`, "Choose a new or an empty folder.");
  writeHadoopHome(folder, mode);
  writeStdout(`export HADOOP_HOME=${shellQuote(folder)}\nexport PATH="$HADOOP_HOME/bin:$PATH"\n`);
  return 0;
}
