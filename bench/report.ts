// The results as Markdown.
import { availableParallelism, cpus, machine, release, totalmem, type } from "node:os";
import type { Contest } from "./contest.ts";
import type { Engine, EngineName } from "./engines.ts";
import type { Trial } from "./trial.ts";

type Engines = ReadonlyMap<EngineName, Engine>;

const COLUMNS = ["Workload", "Engine", "Runs", "Time", "Time ratio", "Target", "Peak memory", "Memory ratio"];

export function report(contests: readonly Contest[], engines: Engines, scale: number): string {
  const rows = [
    COLUMNS,
    COLUMNS.map(() => "---"),
    ...contests.flatMap((contest) => rowsOf(contest, engines)),
  ];
  const gibibytes = Math.round(totalmem() / 2 ** 30);
  return [
    ...rows.map((cells) => `| ${cells.join(" | ")} |`),
    "",
    "Figures are medians. A ratio is the peer's figure over Howdah's, so above 1 Howdah is ahead.",
    "Howdah flushes its output to disk within its time; the peers do not.",
    ...(scale === 1 ? [] : [`Inputs are scaled by ${scale}; the targets are meant for full size.`]),
    "",
    ...contests.map(({ workload, agreeing }) =>
      agreeing.length > 1
        ? `- ${workload.title}: the outputs of ${agreeing.join(", ")} agree`
        : `- ${workload.title}: no two engines' outputs to compare`,
    ),
    `- Machine: ${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown CPU"}, ${gibibytes} GiB, ${type()} ${release()} ${machine()}`,
    ...[...engines].map(
      ([name, engine]) =>
        `- ${name}: ${engine.kind === "ready" ? engine.version : `absent (${engine.reason})`}`,
    ),
  ].join("\n");
}

function rowsOf({ workload, inputBytes, trials }: Contest, engines: Engines): string[][] {
  const howdah = medians(trials.get("howdah") ?? []);
  const title = workload.brief ? workload.title : `${workload.title}, ${megabytes(inputBytes)}`;
  const entrants = [...engines.keys()].filter((name) => workload.args[name] !== undefined);
  return entrants.map((name, index) => {
    const runs = trials.get(name) ?? [];
    const { seconds, peakBytes } = medians(runs);
    const timeRatio = name === "howdah" ? undefined : ratio(seconds, howdah.seconds);
    const memoryRatio = name === "howdah" ? undefined : ratio(peakBytes, howdah.peakBytes);
    return [
      index === 0 ? title : "",
      name,
      String(runs.length),
      seconds === undefined ? "absent" : duration(seconds),
      times(timeRatio),
      verdict(workload.targets?.[name], timeRatio),
      peakBytes === undefined ? "n/a" : megabytes(peakBytes),
      times(memoryRatio),
    ];
  });
}

function verdict(target: number | undefined, timeRatio: number | undefined): string {
  if (target === undefined) return "";
  if (timeRatio === undefined) return `${times(target)}: not measured`;
  return `${times(target)}: ${timeRatio >= target ? "met" : "**missed**"}`;
}

export function medians(trials: readonly Trial[]): Partial<Trial> {
  return {
    seconds: median(trials.map(({ seconds }) => seconds)),
    peakBytes: median(trials.flatMap(({ peakBytes }) => peakBytes ?? [])),
  };
}

function median(values: readonly number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const lower = sorted[(sorted.length - 1) >> 1];
  const upper = sorted[sorted.length >> 1];
  return lower === undefined || upper === undefined ? undefined : (lower + upper) / 2;
}

function ratio(peer: number | undefined, howdah: number | undefined): number | undefined {
  return peer === undefined || howdah === undefined ? undefined : peer / howdah;
}

function times(value: number | undefined): string {
  return value === undefined ? "" : `${Number(value.toFixed(2))}x`;
}

function duration(seconds: number): string {
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;
}

function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6).toLocaleString("en-US")} MB`;
}
