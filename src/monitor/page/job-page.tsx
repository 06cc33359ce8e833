import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { shellQuote } from "../../base/shell-quote.ts";
import { plural } from "../../base/units.ts";
import { type AttemptKey, type JobRecord } from "../../history/format.ts";
import { lastFailure, reducerFigures, stragglers } from "../../history/insight.ts";
import { JobView } from "../../history/view.ts";
import { fullAttemptId } from "../../task/attempt-name.ts";
import { type JobUpdate, PATHS } from "../api.ts";
import { AttemptPanel } from "./attempt-panel.tsx";
import { AttemptTable } from "./attempt-table.tsx";
import { Messages, OutputPreview, Settings } from "./details.tsx";
import { Funnel, HotKeys, Memory, Reducers, StageCard } from "./figures.tsx";
import { FlowGraph } from "./flow-graph.tsx";
import { TYPE_NAMES, shareOf } from "./job-list.tsx";
import { Badge, Card, Command, CounterTable, FailureNote } from "./parts.tsx";
import { linkTo, useTitle } from "./route.ts";
import { type Polled, ask, snapshot, usePolled } from "./source.ts";
import { attemptLabel, duration, moment, percent } from "./text.ts";
import { Timeline } from "./timeline.tsx";

const POLL_MS = 500;

/** A new object after each update, though its view is changed in place. */
interface Job {
  readonly view: JobView;
  readonly steps: readonly JobRecord[];
  /** The job's age. */
  readonly atMs: number;
}

function useJob(jobId: string): Polled<Job> {
  return usePolled(jobId, () => {
    let view: JobView | undefined;
    let from = 0;
    return async () => {
      for (;;) {
        const { record, entries, next, hasMore, steps, nowMs } = await ask<JobUpdate>(PATHS.job(jobId), from);
        view ??= new JobView(record);
        for (const entry of entries) view.apply(entry);
        from = next;
        if (hasMore) continue;
        view.update(record);
        const value = { view, steps, atMs: view.elapsedMs(nowMs) };
        return { value, againMs: record.state === "RUNNING" ? POLL_MS : undefined };
      }
    };
  });
}

export function JobPage({ jobId, attempt }: { jobId: string; attempt?: AttemptKey }): VNode {
  const { value: job, problem } = useJob(jobId);
  const record = job?.view.record;
  const isCounting = record?.state === "RUNNING" && record.type !== "flow";
  useTitle(`${isCounting ? `${percent(shareOf(record))} ` : ""}${record?.name ?? jobId}`);
  if (!job) return <p class="empty">{problem}</p>;
  const { view, steps, atMs } = job;
  const opened = attempt === undefined ? undefined : view.attempts.get(attempt);
  const notes = [...view.diagnosis, ...view.warnings];
  return (
    <>
      <Heading job={job} />
      {problem && (
        <p class="notice" role="status">
          {problem}
        </p>
      )}
      <JobFailure job={job} />
      {notes.length > 0 && (
        <ul class="notice warn" aria-label="Diagnosis">
          {notes.map((note) => (
            <li key={note}>{note}</li>
          ))}
        </ul>
      )}
      {view.record.type === "flow" ? (
        <>
          <FlowGraph view={view} steps={steps} atMs={atMs} />
          <OutputPreview view={view} />
        </>
      ) : (
        <Tasks job={job} />
      )}
      {view.setup && (
        <Card title="Command" aside={`in ${view.setup.folder}`}>
          <Command text={["howdah", ...view.setup.command].map(shellQuote).join(" ")} />
        </Card>
      )}
      {opened && <AttemptPanel view={view} attempt={opened} atMs={atMs} />}
    </>
  );
}

function Heading({ job: { view, atMs } }: { job: Job }): VNode {
  const { name, state, type, jobId, flowId, startedMs } = view.record;
  const { cluster, workers } = view;
  const hasFlow = flowId !== undefined && (!snapshot || snapshot.jobId === flowId);
  return (
    <div class="heading">
      <div>
        <div class="title">
          <h1>{name}</h1>
          <Badge state={state} />
        </div>
        <p class="meta">
          <span>{hasFlow ? <a href={linkTo(flowId)}>Step of a flow</a> : TYPE_NAMES[type]}</span>
          <span class="mono">{jobId}</span>
          {workers > 0 && <span>{plural(workers, "worker")}</span>}
          {cluster && (
            <span>
              {/^https?:\/\//.test(cluster.trackingUrl ?? "") ? (
                <a href={cluster.trackingUrl} rel="noreferrer">
                  {cluster.applicationId}
                </a>
              ) : (
                cluster.applicationId
              )}
            </span>
          )}
          <span>started {moment(startedMs)}</span>
        </p>
      </div>
      <div class="elapsed">
        <strong>{duration(atMs)}</strong>
        <span class="muted">{state === "RUNNING" ? "so far" : "in all"}</span>
      </div>
    </div>
  );
}

function JobFailure({ job: { view, steps } }: { job: Job }): VNode | null {
  const { failure, record, cluster } = view;
  if (!failure) return null;
  const failed = record.state === "FAILED" ? lastFailure(view) : undefined;
  const step = steps.find(({ state }) => state === "FAILED");
  return (
    <FailureNote failure={failure} showsLog>
      {step && <a href={linkTo(step.jobId)}>Open the step {step.name}</a>}
      {failed && !cluster && <Command text={`howdah replay ${fullAttemptId(record.jobId, failed.key)}`} />}
      {failed && (
        <a href={linkTo(record.jobId, failed.key)}>Open {attemptLabel(failed)}, with its whole log</a>
      )}
    </FailureNote>
  );
}

function Tasks({ job }: { job: Job }): VNode {
  const { view, atMs } = job;
  const { attempts, slow, reducers, counters } = useMemo(
    () => ({
      attempts: [...view.attempts.values()],
      slow: stragglers(view, atMs),
      reducers: reducerFigures(view, atMs),
      counters: view.counters.list(),
    }),
    [job],
  );
  const hasAttempts = attempts.length > 0;
  return (
    <>
      <div class="row">
        <StageCard view={view} stage="map" atMs={atMs} />
        {view.record.tasks.reduce > 0 && <StageCard view={view} stage="reduce" atMs={atMs} />}
      </div>
      {hasAttempts && !view.cluster && <Timeline view={view} attempts={attempts} slow={slow} atMs={atMs} />}
      <div class="row">
        <Funnel view={view} />
        {reducers.length > 0 && <Reducers view={view} reducers={reducers} />}
      </div>
      <div class="row">
        <Memory view={view} />
        <HotKeys view={view} reducers={reducers} />
      </div>
      <OutputPreview view={view} />
      {hasAttempts && <AttemptTable view={view} attempts={attempts} slow={slow} atMs={atMs} />}
      <div class="row">
        <Card title="Counters" aside={view.record.state !== "SUCCEEDED" && "of finished tasks"}>
          {counters.length > 0 ? <CounterTable counters={counters} /> : <p class="empty">None yet.</p>}
        </Card>
        <div class="stack">
          <Messages view={view} />
          <Settings view={view} />
        </div>
      </div>
    </>
  );
}
