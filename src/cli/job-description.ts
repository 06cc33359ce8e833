// A recorded job, for a person and for a program.
import { counterValues } from "../base/counters.ts";
import { failureLines } from "../base/errors.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { formatBytes, formatCount, formatDuration, plural } from "../base/units.ts";
import { type JobRecord } from "../history/format.ts";
import {
  STAGES,
  durationOf,
  hottestKeys,
  hungriest,
  lastFailure,
  reducerFigures,
  stageFigures,
  stragglers,
} from "../history/insight.ts";
import { stepsOf } from "../history/lookup.ts";
import type { JobView } from "../history/view.ts";
import { displayed } from "../storage/location.ts";
import { type Stage, fullAttemptId } from "../task/attempt-name.ts";
import { recordsInAndOut, userCounterLines } from "./summary.ts";
import { printable } from "./terminal.ts";

const SHOWN_STRAGGLERS = 3;

function localTime(timeMs: number): string {
  const offsetMs = new Date(timeMs).getTimezoneOffset() * 60_000;
  return new Date(timeMs - offsetMs).toISOString().slice(0, 19).replace("T", " ");
}

function elapsedMs({ startedMs, finishedMs = Date.now() }: JobRecord): number {
  return Math.max(finishedMs - startedMs, 0);
}

function stateOf({ state, progress, tasks, type }: JobRecord): string {
  if (state !== "RUNNING" || type === "flow") return state.toLowerCase();
  const stage = tasks.reduce > 0 && progress.map === 1 ? "reduce" : "map";
  return `${stage} ${Math.floor(100 * progress[stage])}%`;
}

function columns(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0]!.map((_, at) => cells.reduce((most, row) => Math.max(most, row[at]!.length), 0));
  return cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at]!))
      .join("  ")
      .trimEnd(),
  );
}

export function jobTable(jobs: readonly JobRecord[]): string[] {
  return columns([
    ["JOB", "STATE", "STARTED", "TIME", "NAME", "OUTPUT"],
    ...jobs.map((job) => [
      job.jobId,
      stateOf(job),
      localTime(job.startedMs),
      formatDuration(elapsedMs(job)),
      job.type === "flow" ? `${job.name} (flow)` : job.name,
      job.flowId ? "" : displayed(job.output),
    ]),
  ]);
}

function stageLine(view: JobView, stage: Stage, atMs: number): string {
  const { tasks, doneTasks, failed, elapsedMs: stageMs, leftMs } = stageFigures(view, stage, atMs);
  if (stageMs === undefined && doneTasks === 0) return `${plural(tasks, "task")}, not started`;
  const memory = hungriest(view, stage)?.memoryBytes;
  return [
    `${formatCount(doneTasks)} of ${plural(tasks, "task")}${stageMs ? ` in ${formatDuration(stageMs)}` : ""}`,
    recordsInAndOut(view.counters, stage),
    failed > 0 && plural(failed, "failed attempt"),
    memory && `at most ${formatBytes(memory)} a task`,
    leftMs && `about ${formatDuration(leftMs)} left`,
  ]
    .filter(Boolean)
    .join("; ");
}

export function describeJob(view: JobView): string[] {
  const { record, setup, cluster, failure } = view;
  const atMs = elapsedMs(record);
  const slow = [...stragglers(view, atMs)]
    .map((key) => ({ key, ms: durationOf(view.attempts.get(key)!, atMs) }))
    .toSorted((a, b) => b.ms - a.ms)
    .slice(0, SHOWN_STRAGGLERS);
  const hot = hottestKeys(reducerFigures(view, atMs)).slice(0, 3);
  const facts: [string, string | undefined][] = [
    ["Job", record.jobId],
    ["Name", record.name],
    ["State", `${stateOf(record)} after ${formatDuration(atMs)}`],
    ["Started", localTime(record.startedMs)],
    ["Command", setup && ["howdah", ...setup.command].map(shellQuote).join(" ")],
    ["Folder", setup?.folder],
    ["Output", displayed(record.output)],
    ["Flow", record.flowId],
    ["Cluster", cluster && `${cluster.applicationId} ${cluster.trackingUrl ?? ""}`],
    ["Map", record.type === "flow" ? undefined : stageLine(view, "map", atMs)],
    ["Reduce", record.tasks.reduce > 0 ? stageLine(view, "reduce", atMs) : undefined],
    ["Slowest", slow.map(({ key, ms }) => `${key} (${formatDuration(ms)})`).join(", ")],
    [
      "Top keys",
      hot.map(({ key, records }) => `${JSON.stringify(key)} (${formatCount(records)})`).join(", "),
    ],
    ["Status", view.statuses.at(-1)?.text],
    ...userCounterLines(view.counters.list()).map((line): [string, string] => ["Counter", line]),
    ...[...view.warnings, ...view.diagnosis].map((text): [string, string] => ["Note", text]),
  ];
  const failed = record.state === "FAILED" && !cluster ? lastFailure(view) : undefined;
  return [
    ...facts.flatMap(([label, text]) => (text ? printable(`${label.padEnd(10)}${text}`) : [])),
    ...(record.type === "flow" ? ["", ...jobTable(stepsOf(view))] : []),
    ...(failure ? ["", ...failureLines(failure).flatMap((line) => line.split("\n").map(printable))] : []),
    ...(failed
      ? [`To run this task again by itself: howdah replay ${fullAttemptId(record.jobId, failed.key)}`]
      : []),
  ];
}

export function recordAsJson(record: JobRecord): object {
  const { jobId, name, type, flowId, output, startedMs, finishedMs, tasks, progress, failure } = record;
  const status = record.state.toLowerCase();
  const times = { startedMs, finishedMs, elapsedMs: elapsedMs(record) };
  return { jobId, name, type, flowId, status, ...times, output, tasks, progress, message: failure };
}

export function jobAsJson(view: JobView): object {
  const { record, setup, cluster, workers, warnings, diagnosis, failure } = view;
  const atMs = elapsedMs(record);
  const stages = STAGES.filter((stage) => view.stages[stage]);
  const needs = new Map(view.steps.map((step) => [step.jobId, step.needs]));
  return {
    ...recordAsJson(record),
    command: setup?.command,
    folder: setup?.folder,
    workers,
    cluster,
    stages: Object.fromEntries(stages.map((stage) => [stage, stageFigures(view, stage, atMs)])),
    steps: stepsOf(view).map((step) => ({ ...recordAsJson(step), needs: needs.get(step.jobId) })),
    counters: counterValues(view.counters.list()),
    warnings,
    diagnosis,
    failure,
    settings: setup?.plan?.settings ?? [],
    attempts: [...view.attempts.values()].map((attempt) => {
      const { key, state, startMs, endMs: _, number: __, counters, hasLog = false, ...rest } = attempt;
      const split = view.splitOf(attempt);
      return {
        attemptId: fullAttemptId(record.jobId, key),
        status: state.toLowerCase(),
        startedMs: record.startedMs + startMs,
        elapsedMs: durationOf(attempt, atMs),
        split: split && { file: split.file, start: split.start, length: split.length },
        ...rest,
        doneBytes: state === "SUCCEEDED" ? attempt.bytes : attempt.doneBytes,
        hasLog,
        counters: counters && counterValues(counters),
      };
    }),
  };
}
