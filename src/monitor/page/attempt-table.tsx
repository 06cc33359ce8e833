import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { COUNTER } from "../../base/counters.ts";
import { formatBytes, formatCount } from "../../base/units.ts";
import type { AttemptKey } from "../../history/format.ts";
import { durationOf } from "../../history/insight.ts";
import { type AttemptView, type JobView, counterOf } from "../../history/view.ts";
import { Badge, Card, Choice, Filter, useFirst } from "./parts.tsx";
import { linkTo } from "./route.ts";
import { attemptLabel, duration, matches, shortPath } from "./text.ts";

export interface AttemptsProps {
  view: JobView;
  /** A new array after each update. */
  attempts: readonly AttemptView[];
  slow: ReadonlySet<AttemptKey>;
  atMs: number;
}

const KINDS = ["All", "Running", "Failed", "Slow", "With a log"] as const;
const URGENCY = { FAILED: 0, RUNNING: 1, SUCCEEDED: 2, KILLED: 2 };

export function AttemptTable({ view, attempts, slow, atMs }: AttemptsProps): VNode {
  const [filter, setFilter] = useState("");
  const [kind, setKind] = useState<(typeof KINDS)[number]>("All");
  const found = useMemo(() => {
    const isOfKind = ({ key, state, hasLog }: AttemptView): boolean | undefined =>
      kind === "Slow"
        ? slow.has(key)
        : kind === "With a log"
          ? hasLog
          : kind === "All" || state === kind.toUpperCase();
    return attempts
      .filter(isOfKind)
      .filter(
        (attempt) =>
          !filter || matches(filter, attemptLabel(attempt), attempt.key, view.splitOf(attempt)?.file),
      )
      .toSorted((a, b) => URGENCY[a.state] - URGENCY[b.state] || durationOf(b, atMs) - durationOf(a, atMs));
  }, [attempts, filter, kind]);
  const [shown, more] = useFirst(found, 10);
  return (
    <Card
      title="Attempts"
      aside={
        <>
          <Choice label="Kind" options={KINDS} value={kind} onChange={setKind} />
          <Filter label="Filter by task or file" value={filter} onChange={setFilter} />
        </>
      }
    >
      <div class="scrolls">
        <table class="attempts">
          <thead>
            <tr>
              <th>Attempt</th>
              <th>State</th>
              <th>Input</th>
              <th class="number">Size</th>
              <th class="number">Records in</th>
              <th class="number">Out</th>
              <th class="number">Time</th>
            </tr>
          </thead>
          <tbody>
            {shown.map((attempt) => {
              const split = view.splitOf(attempt);
              const [read, written] = recordsOf(attempt);
              return (
                <tr key={attempt.key}>
                  <td class="tight">
                    <a class="cover" href={linkTo(view.record.jobId, attempt.key)}>
                      {attemptLabel(attempt)}
                    </a>
                  </td>
                  <td>
                    <Badge state={attempt.state} />
                  </td>
                  <td class="grow">
                    <div class="clip muted">
                      {split ? shortPath(split.file, view.setup?.folder) : `partition ${attempt.task}`}
                    </div>
                  </td>
                  <td class="number">{view.cluster ? "–" : formatBytes(attempt.bytes)}</td>
                  <td class="number">{read}</td>
                  <td class="number">{written}</td>
                  <td class={`number ${slow.has(attempt.key) ? "is-slow" : ""}`}>
                    {view.cluster ? "–" : duration(durationOf(attempt, atMs))}
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      {found.length === 0 && <p class="empty">No attempt matches.</p>}
      {more}
    </Card>
  );
}

function recordsOf(attempt: AttemptView): string[] {
  const names =
    attempt.stage === "map"
      ? [COUNTER.mapInputRecords, COUNTER.mapOutputRecords]
      : [COUNTER.reduceInputRecords, COUNTER.reduceOutputRecords];
  return attempt.counters ? names.map((name) => formatCount(counterOf(attempt, name)!)) : [];
}
