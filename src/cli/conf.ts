import { usageError } from "../base/errors.ts";
import { writeStdout } from "../base/stdio.ts";
import { suggest } from "../base/suggest.ts";
import { currentName } from "../config/old-names.ts";
import { looksSecret } from "../config/secrets.ts";
import { CONFIGURATION_OPTIONS, configureFrom, splitGenericOptions } from "../hadoop/configure.ts";
import { describeOptions, parseOptions } from "../hadoop/options.ts";
import { Secrets, isSecret } from "../history/secrets.ts";
import { secretsIn } from "../history/setup.ts";
import { asksForHelp } from "./help.ts";
import { printLines, printWarning, printable } from "./terminal.ts";

const HELP = `Usage: howdah conf [NAME] [OPTIONS]

Shows each property that is set, or one of them, and where its value came from. Secrets are masked.
The site files in HADOOP_CONF_DIR are read first.

${describeOptions(CONFIGURATION_OPTIONS)}
Example:
  howdah conf mapreduce.job.reduces -conf job.xml
`;

export async function run(args: readonly string[]): Promise<number> {
  if (asksForHelp(args)) {
    writeStdout(HELP);
    return 0;
  }
  const [before, rest] = splitGenericOptions(args);
  const wanted = rest[0]?.startsWith("-") === false ? currentName(rest.shift()!) : undefined;
  const conf = await configureFrom(
    await parseOptions([...before, ...rest], CONFIGURATION_OPTIONS, printWarning),
    printWarning,
  );
  const entries = new Map(conf.names().map((name) => [name, conf.get(name)!]));
  if (wanted !== undefined && !entries.has(wanted)) {
    const near = await suggest(wanted, entries.keys());
    throw usageError(`${wanted} is not set.`, near ? `Did you mean ${near}?` : "A job uses its default.");
  }
  if (entries.size === 0) printLines(["No property is set. Site files are read from HADOOP_CONF_DIR."]);
  const secrets = secretsIn(conf);
  // Marks are put in before `${name}` is expanded, since a short secret would not be recognised after it.
  const marked = conf.copy();
  for (const [name, value] of entries)
    if (isSecret(name, value)) marked.set(name, new Secrets().hide(name, value));
  for (const name of wanted === undefined ? [...entries.keys()].toSorted() : [wanted]) {
    const { value } = secrets.mask({
      value: looksSecret(name) ? `<hidden:${name}>` : new Secrets().inValue(name, marked.get(name)!),
    });
    writeStdout(`${printable(`${name}=${value}  (${conf.sourceOf(name)})`)}\n`);
  }
  return 0;
}
