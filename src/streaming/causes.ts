// The common mistakes behind a script's failure, each with its fix.
import { type Stats, existsSync, statSync } from "node:fs";
import { basename, join, normalize } from "node:path";
import { unfailing } from "../base/errors.ts";
import { canRun, filesIn } from "../base/files.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { throughShell } from "./not-found.ts";
import type { Exit, ScriptRun } from "./run-script.ts";

const SHELL_OPERATOR = /^(\||\|\||&&|;|<|>|>>|2>.*)$/;
const MISSING_FILE = /no such file|not found|cannot (open|find|load)|can't (open|locate)|no module named/i;
const PYTHON_2 =
  /SyntaxError: (Missing parentheses in call to '(print|exec)'|multiple exception types)|NameError: name '(xrange|unicode|basestring|raw_input|long)'|has no attribute '(iteritems|itervalues|has_key|setdefaultencoding)'/;

interface Evidence extends ScriptRun {
  readonly exit: Exit;
  readonly log: string;
}

export function knownCauses(evidence: Evidence): string[] {
  return [grepFoundNothing, needsShell, isPython2, needsFiles, forbidsPrograms].flatMap(
    (cause) => cause(evidence) ?? [],
  );
}

function grepFoundNothing({ script, exit, log }: Evidence): string | undefined {
  const isQuietOne = "code" in exit && exit.code === 1 && log === "";
  if (!isQuietOne || !/(^|[\s/|"'])[ef]?grep\s/.test(script.command)) return undefined;
  return "grep exits with 1 when nothing matches. To allow that: -D stream.non.zero.exit.is.failure=false";
}

function needsShell({ script: { role, command, argv } }: Evidence): string | undefined {
  if (!argv.some((word) => SHELL_OPERATOR.test(word))) return undefined;
  return `No shell reads the command, as on Hadoop. For pipes and redirections${throughShell(role, command, "sh")}`;
}

function isPython2({ script: { role, command, argv }, log }: Evidence): string | undefined {
  if (!PYTHON_2.test(log)) return undefined;
  const script = basename(argv[0]).startsWith("python") ? command.trim().replace(/^\S+\s+/, "") : command;
  return `This is Python 2 code. Port it, or name that interpreter: -${role} ${shellQuote(`python2 ${script}`)}`;
}

/** Each shipped file has the mode of a program, so only its disk can forbid running it. */
function forbidsPrograms({ context: { workFolder }, exit, log }: Evidence): string | undefined {
  if (!("error" in exit) && !/permission denied|failed to map segment/i.test(log)) return undefined;
  const isBarred = ([name, stats]: [string, Stats]): boolean =>
    stats.isFile() && (stats.mode & 0o100) !== 0 && !canRun(join(workFolder, name));
  if (!unfailing(() => filesIn(workFolder))?.some(isBarred)) return undefined;
  return "Tasks run on a disk that is mounted noexec. Choose another with TMPDIR, or with -D mapreduce.cluster.local.dir=FOLDER";
}

/** Names in the log that exist where the job was started, but not where the task ran. */
function needsFiles({ spec: { launchFolder }, context: { workFolder }, log }: Evidence): string | undefined {
  const words = log
    .split("\n")
    .filter((line) => MISSING_FILE.test(line))
    .flatMap((line) => line.match(/[\p{L}\p{N}_./-]+/gu) ?? []);
  const isLeftBehind = (name: string): boolean =>
    !/^[./]/.test(name) && existsSync(join(launchFolder, name)) && !existsSync(join(workFolder, name));
  // Any word may be the name of some folder, so a folder counts only in quotes, as Python names a package.
  const isMeant = (name: string): boolean =>
    statSync(join(launchFolder, name)).isFile() || log.includes(`'${name}'`);
  const names = words
    .flatMap((word) => [normalize(word), normalize(`${word}.py`)])
    .filter((name) => isLeftBehind(name) && isMeant(name))
    .map((name) => name.split("/")[0]!);
  if (names.length === 0) return undefined;
  const list = shellQuote([...new Set(names)].join(","));
  return `A task runs in a folder of its own, with only the shipped files. Add: -files ${list}`;
}
