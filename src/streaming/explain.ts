// Turns a script's failure into its cause, its place and a next step.
import { existsSync, statSync } from "node:fs";
import { constants } from "node:os";
import { join, normalize } from "node:path";
import { HowdahError } from "../base/errors.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { formatCount, plural } from "../base/units.ts";
import { codecOf } from "../codecs/codec.ts";
import { displayed } from "../storage/location.ts";
import type { Fed } from "./feed.ts";
import type { Exit, ScriptRun } from "./run-script.ts";

const SIGNALS: Readonly<Record<string, string>> = {
  SIGKILL: "killed outright, most often by the system for using too much memory",
  SIGSEGV: "a crash: a segmentation fault",
  SIGBUS: "a crash: a bad memory access",
  SIGABRT: "an abort, as from a failed assertion",
  SIGFPE: "an arithmetic fault, such as a division by zero",
  SIGPIPE: "a write to a pipe that nothing reads",
  SIGTERM: "told to stop by another process",
  SIGXFSZ: "a file grew past its size limit",
};

const STATUSES: Readonly<Record<number, string>> = {
  1: "a general error, such as an uncaught exception",
  2: "usually a syntax error, a bad argument or a missing file",
  126: "a command was found but cannot be run",
  127: "a command was not found",
};

export function explainFailure(run: ScriptRun, exit: Exit, fed: Fed, log: readonly string[]): HowdahError {
  return new HowdahError({
    kind: "job",
    message: `The ${run.script.role} ${shellQuote(run.script.command)} ${describeExit(exit)}.`,
    place: describePlace(run, fed),
    log,
    hints: [...knownCauses(run, exit, log.join("\n")), ...reproduction(run, fed)],
  });
}

function describeExit(exit: Exit): string {
  if ("error" in exit) return `could not be started (${exit.error.message})`;
  if ("signal" in exit) return `was ended by ${exit.signal} (${SIGNALS[exit.signal] ?? "a signal"})`;
  // A shell reports a child's signal as 128 plus its number.
  const [signal] = Object.entries(constants.signals).find(([, number]) => number === exit.code - 128) ?? [];
  const meaning = STATUSES[exit.code] ?? (signal && SIGNALS[signal] && `${signal}: ${SIGNALS[signal]}`);
  return `exited with status ${exit.code} (${meaning ?? "a code of its own"})`;
}

/** Whether each line that a mapper is fed is a line of one file. */
function readsFileLines({ script, spec, split }: ScriptRun): boolean {
  const { format } = spec.sources[split?.source ?? 0]!;
  const isByLine = format.kind === "key-value" || (format.kind === "lines" && format.delimiter === undefined);
  return isByLine && !script.wire && !split?.parts;
}

function describePlace(run: ScriptRun, { linesRead, nextLine }: Fed): string {
  const { script, context, split } = run;
  const input =
    split &&
    displayed(split.file) +
      (split.parts
        ? ` and the rest of its combined split`
        : split.length < split.fileBytes
          ? `, in the split at byte ${formatCount(split.start)}`
          : "");
  if (script.role === "mapper") {
    if (!readsFileLines(run)) return input!;
    if (linesRead === 0) return `${input}, before it read any input`;
    return `${input}, at or before ${split!.start > 0 ? "that split's " : ""}line ${formatCount(linesRead)}`;
  }
  const task = input ? `map output from ${input}` : `partition ${context.attempt.task}`;
  if (script.wire) return task;
  const key = nextLine?.toString().split("\n")[0]!.split(script.inputSeparator!)[0];
  return `${task}, after reading ${plural(linesRead, "record")}${key ? `, up to about the key ${JSON.stringify(key)}` : ""}`;
}

function knownCauses({ script, spec, context }: ScriptRun, exit: Exit, log: string): string[] {
  const hints: string[] = [];
  if ("code" in exit && exit.code === 1 && log === "" && /(^|[\s/|"'])[ef]?grep\s/.test(script.command)) {
    hints.push(
      "grep exits with 1 when nothing matches. To allow that: -D stream.non.zero.exit.is.failure=false",
    );
  }
  if (script.argv.some((word) => /^(\||\|\||&&|;|<|>|>>|2>.*)$/.test(word))) {
    const wrapped = script.command.includes("'") ? `sh -c "${script.command}"` : `sh -c '${script.command}'`;
    hints.push(
      `No shell reads the command, as on Hadoop. For pipes and redirections: -${script.role} ${shellQuote(wrapped)}`,
    );
  }
  if (/SyntaxError: (Missing parentheses in call to '(print|exec)'|multiple exception types)/.test(log)) {
    hints.push(`This is Python 2 code. Port it, or name that interpreter: -${script.role} 'python2 SCRIPT'`);
  }
  const unshipped = unshippedFiles(log, spec.launchFolder, context.workFolder);
  if (unshipped.length > 0) {
    hints.push(
      `A task runs in a folder of its own, with only the shipped files. Add: -files ${shellQuote(unshipped.join(","))}`,
    );
  }
  return hints;
}

/** Names in the log that exist where the job was started, but not where the task ran. */
function unshippedFiles(log: string, launchFolder: string, workFolder: string): string[] {
  const missing = log
    .split("\n")
    .filter((line) =>
      /no such file|not found|cannot (open|find)|can't (open|locate)|no module named/i.test(line),
    );
  const names = missing
    .flatMap((line) => line.match(/[\p{L}\p{N}_./-]+/gu) ?? [])
    .flatMap((word) => [word, `${word}.py`]);
  const found = names
    .map((name) => normalize(name))
    .filter((name) => {
      if (/^[./]/.test(name) || existsSync(join(workFolder, name)) || !existsSync(join(launchFolder, name)))
        return false;
      return statSync(join(launchFolder, name)).isFile() || log.includes(`'${name}'`);
    });
  return [...new Set(found.map((name) => name.split("/")[0]!))];
}

function reproduction(run: ScriptRun, { linesRead }: Fed): string[] {
  const { script, split } = run;
  if (script.role !== "mapper") {
    return [
      `To see exactly what the ${script.role} is fed, run the job again without -${script.role}${script.role === "combiner" ? " and -reducer" : ""}.`,
    ];
  }
  const codec = codecOf(split!.file)?.extension;
  if (
    linesRead === 0 ||
    !readsFileLines(run) ||
    script.inputSeparator !== undefined ||
    (codec && codec !== ".gz")
  )
    return [];
  const file = shellQuote(displayed(split!.file));
  const head = `head -n ${linesRead}`;
  const lines = codec
    ? `gzip -dc ${file} | ${head}`
    : split!.start > 0
      ? `tail -c +${split!.start + 1} ${file} | tail -n +2 | ${head}`
      : `${head} ${file}`;
  return [`To try it by hand: ${lines} | ${script.command} > /dev/null`];
}
