// A report in words.
import { type Failure, failureLines } from "../base/errors.ts";
import { formatBytes, formatCount, plural } from "../base/units.ts";
import type { CheckReport, Finding, ShownResult } from "./report.ts";

const SHOWN_LOG_LINES = 3;

const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

/** The first line is its heading. */
export function findingLines(finding: Finding): string[] {
  const { kind, severity, cause, fix, results = [], reproduce } = finding;
  return [
    `${severity === "fault" ? "Fault" : "Advice"}: ${kind}`,
    ...indented([cause, ...inputLines(finding), ...results.flatMap(resultLines), `Fix: ${fix}`]),
    ...(reproduce ? [`  Again: ${reproduce}`] : []),
  ];
}

function inputLines({ input = [], inputOmitted = 0 }: Finding): string[] {
  const lines = input.flatMap(({ file, text, startsSplit }, at) => [
    ...(startsSplit ? ["  --- the cut ---"] : []),
    ...(file === input[at - 1]?.file ? [] : [`Input, from ${file}:`]),
    ...indented(text.split(/\r?\n/)),
  ]);
  return inputOmitted > 0 ? [...lines, `  and ${plural(inputOmitted, "more record")}`] : lines;
}

function resultLines({ schedule, records, omitted, failure }: ShownResult): string[] {
  const rest = omitted > 0 ? [`(${plural(omitted, "record")} not shown)`] : [];
  const lines = failure ? briefly(failure) : [...records, ...rest];
  return [`${schedule}:`, ...indented(lines.length > 0 ? lines : ["(no output)"])];
}

function briefly({ message, record, log = [] }: Failure): string[] {
  return failureLines({ kind: "job", message, record, log: log.slice(-SHOWN_LOG_LINES) }).flatMap((text) =>
    text.split("\n"),
  );
}

/** What was tried and on how much data, since a clean check is not a proof. */
export function coverageLines({ tried, sample, attempts = 0, widerFailure }: CheckReport): string[] {
  if (!sample) return [];
  const { records, bytes, files, inputBytes, isWholeInput, seed } = sample;
  const counted = records === undefined ? "" : `${plural(records, "record")} from `;
  const size = `${counted}${plural(files, "file")}, ${formatBytes(bytes)}`;
  const data = isWholeInput
    ? `the whole input (${size})`
    : `a sample (${size} of ${formatBytes(inputBytes)}, seed ${seed})`;
  const wider =
    "Only the start of each file was used. On records from further on, which may have lacked the lines before them:";
  return [
    `On ${data}, in ${plural(attempts, "task run")}:`,
    ...indented(
      tried.map(
        ({ kind, wasTried, detail }) => `${kind.padEnd(20)} ${wasTried ? detail : `not tried: ${detail}`}`,
      ),
    ),
    ...(widerFailure ? [wider, ...indented(briefly(widerFailure))] : []),
  ];
}

export function verdictOf({ findings }: CheckReport): string {
  const faults = findings.filter(({ severity }) => severity === "fault").length;
  const advice =
    findings.length > faults ? `, and ${plural(findings.length - faults, "piece")} of advice` : "";
  return faults > 0
    ? `${formatCount(faults)} ${faults === 1 ? "fault" : "faults"} found${advice}.`
    : `No fault found${advice}. Other data or schedules could still show one.`;
}
