import { HowdahError, usageError } from "../base/errors.ts";
import { stopSignal } from "../base/signals.ts";
import { writeStdout } from "../base/stdio.ts";
import { formatCount, plural } from "../base/units.ts";
import { apartFrom } from "../check/diff/legible.ts";
import { within } from "../check/diff/numbers.ts";
import { type DiffSide, diffOutputs } from "../check/diff/outputs.ts";
import { CONFIGURATION_OPTIONS, configureFrom } from "../hadoop/configure.ts";
import { type OptionTable, describeOptions, parseOptions } from "../hadoop/options.ts";
import { scratchRootOf } from "../plan/settings.ts";
import { defaultScratchRoot } from "../runners/local/machine.ts";
import { printFailure } from "./failure.ts";
import { asksForHelp } from "./help.ts";
import { printLines, printWarning, printable } from "./terminal.ts";

const OPTIONS = {
  "--tolerance": { value: "AMOUNT", help: "Numbers that differ by no more than this are equal" },
  "--relative-tolerance": { value: "SHARE", help: "The same, as a share of the larger number: 1e-9" },
  "--show": { value: "N", help: "The most records to show from each side (default 10)" },
  ...CONFIGURATION_OPTIONS,
  "--quiet": { help: "Print only errors" },
  "--json": { help: "Print the outcome as JSON" },
  "--help": { help: "Shows this help" },
} as const satisfies OptionTable<string>;

const HELP = `Usage: howdah diff A B [OPTIONS]

Compares the records of two outputs, whatever their order, part files, compression or store.
Each is a folder, a file or a glob. Exits with 0 if they are the same, 1 if not, and 2 on trouble.

${describeOptions(OPTIONS)}
Example:
  howdah diff expected out
`;

export async function run(args: readonly string[]): Promise<number> {
  const signal = stopSignal(new HowdahError({ kind: "interrupted", message: "Interrupted." }));
  try {
    return await diff(args, signal);
  } catch (error) {
    return printFailure(error).kind === "interrupted" ? 130 : 2;
  }
}

async function diff(args: readonly string[], signal: AbortSignal): Promise<number> {
  if (asksForHelp(args)) {
    writeStdout(HELP);
    return 0;
  }
  const takesValue = (word = ""): boolean => (OPTIONS as OptionTable<string>)[word]?.value !== undefined;
  const isPath = (word: string, at: number): boolean => !word.startsWith("-") && !takesValue(args[at - 1]);
  const options = await parseOptions(
    args.filter((word, at) => !isPath(word, at)),
    OPTIONS,
    printWarning,
  );
  const [a, b, ...more] = args.filter(isPath);
  if (a === undefined || b === undefined || more.length > 0)
    throw usageError("diff takes two outputs.", "As in: howdah diff expected out. Put a glob in quotes.");
  const [absolute, relative, mostShown = 10] = (
    ["--tolerance", "--relative-tolerance", "--show"] as const
  ).map((name) => {
    const text = options.all(name).at(-1);
    if (text === undefined) return undefined;
    if (text.trim() !== "" && Number(text) >= 0) return Number(text);
    throw usageError(`${name} is "${text}", but must be a number of 0 or more.`);
  });
  const scratchRoot = scratchRootOf(await configureFrom(options, printWarning)) ?? defaultScratchRoot();
  const isClose = (absolute ?? relative) === undefined ? undefined : within(absolute ?? 0, relative ?? 0);
  const sides = await diffOutputs([a, b], { isClose, mostShown, scratchRoot, signal });
  const same = sides.every(({ unmatched }) => unmatched === 0);
  if (options.has("--json")) {
    const outcome = { same, a: { path: a, ...sides[0] }, b: { path: b, ...sides[1] } };
    writeStdout(`${JSON.stringify(outcome, undefined, 2)}\n`);
  } else if (!options.has("--quiet")) {
    if (same) printLines([`The same ${plural(sides[0]!.records, "record")}.`]);
    else
      writeStdout(
        [...describe(a, "<", sides[0]!, sides[1]!), ...describe(b, ">", sides[1]!, sides[0]!), ""]
          .map(printable)
          .join("\n"),
      );
  }
  return same ? 0 : 1;
}

function describe(path: string, mark: string, side: DiffSide, other: DiffSide): string[] {
  const { records, unmatched, examples } = side;
  const shown = apartFrom(other.examples.map(({ escaped }) => escaped));
  return [
    `Only in ${path}: ${formatCount(unmatched)} of ${plural(records, "record")}`,
    ...examples.map(({ folder, escaped }) => `${mark} ${folder && `${folder}: `}${shown(escaped)}`),
    ...(unmatched > examples.length && examples.length > 0
      ? [`  and ${formatCount(unmatched - examples.length)} more`]
      : []),
  ];
}
