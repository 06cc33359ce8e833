// `howdah check` for a test suite. It runs the command, so that a job that hangs or exits cannot take the tests with it.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { HowdahError, failureLines } from "../base/errors.ts";
import { findingLines } from "./describe.ts";
import type { CheckReport, Kind } from "./report.ts";

type Paths = string | readonly string[];

/** The file of a typed job, or the options of a Streaming job. */
export type CheckedJob = string | URL | { readonly streaming: readonly string[] };

export interface CheckOptions {
  /** Paths and globs or, for a typed job with several inputs, those of each by name. */
  readonly input?: Paths | Readonly<Record<string, Paths>>;
  readonly reducers?: number;
  /** Properties, as with `-D`. */
  readonly settings?: Readonly<Record<string, string | number | boolean>>;
  /** Side files, each `PATH` or `PATH#NAME`. */
  readonly files?: readonly string[];
  /** For a typed job. */
  readonly args?: readonly string[];
  readonly seed?: number;
  /** A size such as "1m". */
  readonly sample?: string;
  readonly taskMemory?: string;
  /** The longest that one task may take. */
  readonly timeoutSeconds?: number;
  readonly only?: readonly Kind[];
  /** Where relative paths start. */
  readonly cwd?: string;
}

/** Gives what `howdah check` finds. A job that cannot run throws a HowdahError. */
export async function checkJob(job: CheckedJob, options: CheckOptions = {}): Promise<CheckReport> {
  const command = [join(import.meta.dirname, "cli.cjs"), "check", ...argumentsOf(job, options)];
  const report = await new Promise<CheckReport>((resolve, reject) => {
    execFile(process.execPath, command, { cwd: options.cwd }, (error, stdout) =>
      stdout ? resolve(JSON.parse(stdout) as CheckReport) : reject(error as Error),
    );
  });
  if (report.failure)
    throw new HowdahError({ ...report.failure, message: failureLines(report.failure).join("\n") });
  return report;
}

/**
 * Throws if `howdah check` finds a fault, with the example in the message. Advice is only returned.
 *
 * @example
 * await assertSound("word-count.ts", { input: "test/books" });
 */
export async function assertSound(job: CheckedJob, options: CheckOptions = {}): Promise<CheckReport> {
  const report = await checkJob(job, options);
  const faults = report.findings.filter(({ severity }) => severity === "fault");
  if (faults.length === 0) return report;
  const { AssertionError } = await import("node:assert");
  throw new AssertionError({ message: faults.flatMap(findingLines).join("\n"), stackStartFn: assertSound });
}

function argumentsOf(job: CheckedJob, options: CheckOptions): string[] {
  const { input = [], settings = {}, files = [], args = [] } = options;
  const isTyped = typeof job === "string" || job instanceof URL;
  const inputs =
    typeof input === "string" || Array.isArray(input)
      ? [input as Paths].flat()
      : Object.entries(input).flatMap(([name, paths]) => [paths].flat().map((path) => `${name}=${path}`));
  const each = (flag: string, ...values: (string | number | undefined)[]): string[] =>
    values.flatMap((value) => (value === undefined ? [] : [flag, String(value)]));
  return [
    ...(isTyped ? [job instanceof URL ? fileURLToPath(job) : job] : ["streaming", ...job.streaming]),
    ...each(isTyped ? "-i" : "-input", ...inputs),
    ...each(isTyped ? "-r" : "-numReduceTasks", options.reducers),
    ...each(isTyped ? "--file" : "-files", ...files),
    ...each("-D", ...Object.entries(settings).map(([name, value]) => `${name}=${value}`)),
    ...each("--seed", options.seed),
    ...each("--sample", options.sample),
    ...each("--task-memory", options.taskMemory),
    ...each("--timeout", options.timeoutSeconds),
    ...each("--only", options.only?.join(",")),
    "--json",
    "--quiet",
    ...(args.length > 0 ? ["--", ...args] : []),
  ];
}
