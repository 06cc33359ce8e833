// Turns a script's failure into its cause, its place and a next step.
import { statSync } from "node:fs";
import { constants } from "node:os";
import { basename, isAbsolute, join, normalize } from "node:path";
import { HowdahError } from "../base/errors.ts";
import { canRun, isFile } from "../base/files.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { formatCount, plural, shortened } from "../base/units.ts";
import { codecOf } from "../codecs/codec.ts";
import { displayed, isEmbedded, isLocal } from "../storage/location.ts";
import type { Split } from "../formats/split.ts";
import { knownCauses } from "./causes.ts";
import { type Culprit, findCulprit } from "./culprit.ts";
import type { Fed } from "./feed.ts";
import type { Exit, ScriptRun } from "./run-script.ts";

const SHOWN_LENGTH = 200;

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
  const { script } = run;
  const causes = knownCauses({ ...run, exit, log: log.join("\n") });
  // A script that fails for a known cause, or is killed, would have failed on any line.
  const culprit = causes.length === 0 && "code" in exit && !script.wire ? findCulprit(fed, log) : undefined;
  return new HowdahError({
    kind: "job",
    message: `The ${script.role} ${shellQuote(script.command)} ${describeExit(exit)}.`,
    place: script.role === "mapper" ? placeInInput(run, fed, culprit) : placeInShuffle(run, fed),
    record: culprit?.text === undefined ? undefined : shortened(culprit.text, SHOWN_LENGTH),
    log,
    hints: [...causes, ...headerHint(run, fed, culprit), ...reproduction(run, fed)],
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

function describeSplit({ file, start, length, fileBytes, parts }: Split): string {
  if (parts) return `${displayed(file)} and the rest of its combined split`;
  return length < fileBytes
    ? `${displayed(file)}, in the split at byte ${formatCount(start)}`
    : displayed(file);
}

function placeInInput(run: ScriptRun, { linesRead }: Fed, culprit: Culprit | undefined): string {
  const input = describeSplit(run.split!);
  if (!readsFileLines(run)) return input;
  if (linesRead === 0) return `${input}, before it read any input`;
  const line = (number: number): string =>
    `${run.split!.start > 0 ? "that split's " : ""}line ${formatCount(number)}`;
  if (!culprit) return `${input}, at or before ${line(linesRead)}`;
  return `${input}, ${culprit.isCertain ? "" : "probably "}${line(culprit.number)}`;
}

function placeInShuffle(
  { script, context, split }: ScriptRun,
  { linesRead, linesUnread, nextLine, recent }: Fed,
): string {
  const task = split ? `map output from ${describeSplit(split)}` : `partition ${context.attempt.task}`;
  if (script.wire) return task;
  const line =
    linesUnread === 0 ? recent.bytes().toString().split("\n").at(-2) : nextLine?.toString().split("\n")[0];
  const key = line?.split(script.inputSeparator!)[0];
  const progress = `${task}, after reading ${plural(linesRead, "record")}`;
  return key ? `${progress}, up to about the key ${JSON.stringify(key)}` : progress;
}

function headerHint(run: ScriptRun, { linesRead }: Fed, culprit: Culprit | undefined): string[] {
  const isFirstOfFile =
    run.script.role === "mapper" && readsFileLines(run) && run.split!.start === 0 && culprit?.number === 1;
  const isNames = /^[\p{L}_"][^\t,;|]*([\t,;|] ?[\p{L}_"][^\t,;|]*)+$/u.test(culprit?.text ?? "");
  if (!isFirstOfFile || !isNames || linesRead === 1) return [];
  return [
    "A header reaches the mapper as data. Skip it by its text: skipping the first line loses a row in every later split.",
  ];
}

function reproduction(run: ScriptRun, { linesRead }: Fed): string[] {
  const { role, command, argv, inputSeparator } = run.script;
  if (role !== "mapper") {
    const options = role === "combiner" ? "-combiner and -reducer" : "-reducer";
    return [`To see exactly what the ${role} is fed, run the job again without ${options}.`];
  }
  const getsBareLines = readsFileLines(run) && inputSeparator === undefined;
  const lines = getsBareLines && linesRead > 0 ? commandToPrint(run.split!, linesRead) : undefined;
  // A shell would read the command otherwise than Hadoop does, and would not look for it in this folder.
  const words = argv.map(shellQuote);
  const name = basename(argv[0]);
  if (isAbsolute(argv[0]) && command.split(" ")[0] === name) words[0] = name;
  if (!lines) return [];
  const { launchFolder } = run.spec;
  const renamed = argv.filter((word) => isRenamed(run, word)).map((word) => shellQuote(normalize(word)));
  const pipeline = `${lines} | ${words.join(" ")} > /dev/null`;
  // A task is not told where its files came from.
  if (renamed.length > 0)
    return [
      `To try it by hand, replace ${renamed.join(" and ")} with the path that you shipped, in: ${pipeline}`,
    ];
  // Only the task's copy is given a run bit.
  const own = join(launchFolder, argv[0]);
  const chmod = !isAbsolute(argv[0]) && isFile(own) && !canRun(own) ? `chmod +x ${words[0]} && ` : "";
  return [`To try it by hand: ${chmod}${pipeline}`];
}

/** Whether a word names a file in the task's folder, and none or another where the job was started. */
function isRenamed({ spec, context }: ScriptRun, word: string): boolean {
  const [shipped, own] = [join(context.workFolder, word), join(spec.launchFolder, word)];
  return isFile(shipped) && !(isFile(own) && statSync(own).size === statSync(shipped).size);
}

/** A shell command that prints a split's first lines, if common tools can. */
function commandToPrint({ file, start }: Split, count: number): string | undefined {
  // Common tools take no URI, and would read a leading dash as an option.
  const path = shellQuote(
    displayed(file)
      .replace(/^file:\/\//, "")
      .replace(/^-/, "./-"),
  );
  const head = `head -n ${count}`;
  const extension = codecOf(file)?.extension;
  const shell = isEmbedded(file) ? "howdah hadoop fs" : "howdah fs";
  if (!isLocal(file)) return start === 0 ? `${shell} -text ${path} | ${head}` : undefined;
  if (extension) return extension === ".gz" ? `gzip -dc ${path} | ${head}` : undefined;
  return start > 0 ? `tail -c +${start + 1} ${path} | tail -n +2 | ${head}` : `${head} ${path}`;
}
