import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { formatCount } from "../../base/units.ts";
import type { JobRecord } from "../../history/format.ts";
import { type JobList as List, PATHS } from "../api.ts";
import { Badge, Bar, Choice, Filter, useFirst } from "./parts.tsx";
import { linkTo, useTitle } from "./route.ts";
import { type Polled, ask, usePolled } from "./source.ts";
import { duration, matches, moment, percent, shortPath } from "./text.ts";

const POLL_MS = 1000;
const KINDS = ["All", "Running", "Failed", "Succeeded"] as const;
export const TYPE_NAMES = { streaming: "Streaming job", typed: "Typed job", flow: "Flow" };

function useJobs(): Polled<readonly JobRecord[]> {
  return usePolled("jobs", () => async () => ({
    value: (await ask<List>(PATHS.list)).jobs,
    againMs: POLL_MS,
  }));
}

export function shareOf({ progress, tasks }: JobRecord): number {
  return tasks.reduce > 0 ? (progress.map + progress.reduce) / 2 : progress.map;
}

/** Moves on to the latest job, as soon as there is one. */
export function LatestJob(): VNode {
  const { value, problem } = useJobs();
  const jobId = value?.[0]?.jobId;
  useEffect(() => {
    if (jobId) location.replace(linkTo(jobId));
  }, [jobId]);
  return <p class="empty">{problem ?? "Waiting for the job to start."}</p>;
}

export function JobList(): VNode {
  const { value: jobs, problem } = useJobs();
  const [filter, setFilter] = useState("");
  const [kind, setKind] = useState<(typeof KINDS)[number]>("All");
  const found = (jobs ?? []).filter(
    (job) =>
      (kind === "All" || job.state === kind.toUpperCase()) &&
      matches(filter, job.name, job.jobId, job.output),
  );
  const [shown, more] = useFirst(found, 100);
  useTitle("Jobs");
  return (
    <>
      <div class="heading">
        <h1>Jobs</h1>
        <div class="aside">
          <Choice label="State" options={KINDS} value={kind} onChange={setKind} />
          <Filter label="Filter jobs" value={filter} onChange={setFilter} />
        </div>
      </div>
      {problem && (
        <p class="notice" role="status">
          {problem}
        </p>
      )}
      {jobs && (
        <section class="card flush">
          {found.length === 0 ? (
            <p class="empty">
              {jobs.length > 0 ? "No job matches." : "No job has run yet. Start one, and it appears here."}
            </p>
          ) : (
            <table class="jobs">
              <thead>
                <tr>
                  <th>Job</th>
                  <th>State</th>
                  <th>Progress</th>
                  <th class="number">Maps</th>
                  <th class="number">Reducers</th>
                  <th class="number">Time</th>
                  <th class="number">Started</th>
                </tr>
              </thead>
              <tbody>
                {shown.map((job) => (
                  <JobRow key={job.jobId} job={job} />
                ))}
              </tbody>
            </table>
          )}
          {more}
        </section>
      )}
    </>
  );
}

function JobRow({ job }: { job: JobRecord }): VNode {
  const { jobId, name, state, type, tasks, startedMs, finishedMs = Date.now(), failure } = job;
  const isFlow = type === "flow";
  const output = shortPath(job.output).split("/").slice(-2).join("/");
  return (
    <tr>
      <td class="name">
        <a class="cover" href={linkTo(jobId)}>
          {name}
        </a>
        <div class="muted clip" title={jobId}>
          {state === "FAILED" ? failure : `${TYPE_NAMES[type]} → ${output}`}
        </div>
      </td>
      <td>
        <Badge state={state} />
      </td>
      <td>
        {(!isFlow || state === "SUCCEEDED") && (
          <div class="progress">
            <Bar share={shareOf(job)} tone={state.toLowerCase()} />
            <span class="number muted">{percent(shareOf(job))}</span>
          </div>
        )}
      </td>
      <td class="number">{!isFlow && formatCount(tasks.map)}</td>
      <td class="number">{!isFlow && formatCount(tasks.reduce)}</td>
      <td class="number">{duration(Math.max(finishedMs - startedMs, 0))}</td>
      <td class="number muted">{moment(startedMs)}</td>
    </tr>
  );
}
