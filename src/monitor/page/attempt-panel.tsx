import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatBytes, formatCount, plural } from "../../base/units.ts";
import { durationOf } from "../../history/insight.ts";
import type { AttemptView, JobView } from "../../history/view.ts";
import { fullAttemptId } from "../../task/attempt-name.ts";
import { type LogUpdate, PATHS } from "../api.ts";
import { Badge, Command, CounterTable, Facts, FailureNote } from "./parts.tsx";
import { linkTo } from "./route.ts";
import { ask, usePolled } from "./source.ts";
import { attemptLabel, duration, shortPath } from "./text.ts";

const POLL_MS = 700;
const SHOWN_LINES = 5000;
const SHOWN_RANGES = 20;

interface AttemptProps {
  view: JobView;
  attempt: AttemptView;
}

export function AttemptPanel({ view, attempt, atMs }: AttemptProps & { atMs: number }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  const { jobId } = view.record;
  const { key, stage, task, state, memoryBytes, memoryLimitBytes, failure, counters, lastStatus } = attempt;
  const id = fullAttemptId(jobId, key);
  const split = view.splitOf(attempt);
  const ranges = split?.parts ?? (split ? [split] : []);
  const others = [...view.attempts.values()].filter(
    (other) => other !== attempt && other.stage === stage && other.task === task,
  );
  const close = (): void => dialog.current!.close();
  return (
    <dialog
      ref={dialog}
      aria-label={attemptLabel(attempt)}
      onClose={() => (location.hash = linkTo(jobId))}
      onClick={(event) => event.target === dialog.current && close()}
    >
      <div class="panel">
        <header>
          <div>
            <div class="title">
              <h1>{attemptLabel(attempt)}</h1>
              <Badge state={state} />
            </div>
            <p class="meta mono">{id}</p>
          </div>
          <button type="button" onClick={close}>
            Close
          </button>
        </header>
        {failure && <FailureNote failure={failure} showsLog={!attempt.hasLog} />}
        {!view.cluster && (
          <Facts
            facts={[
              ["Worker", String(attempt.worker + 1)],
              ["Started after", duration(attempt.startMs)],
              ["Time", duration(durationOf(attempt, atMs))],
              [
                "Input",
                `${state === "RUNNING" ? `${formatBytes(attempt.doneBytes)} of ` : ""}${formatBytes(attempt.bytes)}`,
              ],
              [
                "Peak memory",
                memoryBytes &&
                  formatBytes(memoryBytes) + (memoryLimitBytes ? ` of ${formatBytes(memoryLimitBytes)}` : ""),
              ],
            ]}
          />
        )}
        {ranges.length > 0 && <h2>Split</h2>}
        {ranges.slice(0, SHOWN_RANGES).map(({ file, start, length }) => (
          <p class="wrap" key={`${file} ${start}`}>
            <span class="mono">{shortPath(file, view.setup?.folder)}</span>{" "}
            <span class="muted">
              bytes {formatCount(start)} to {formatCount(start + length)}
            </span>
          </p>
        ))}
        {ranges.length > SHOWN_RANGES && (
          <p class="muted">and {formatCount(ranges.length - SHOWN_RANGES)} more</p>
        )}
        {lastStatus && <h2>Status</h2>}
        {lastStatus && <p class="wrap">{lastStatus}</p>}
        {others.length > 0 && <h2>Other attempts of this task</h2>}
        {others.map((other) => (
          <p key={other.key}>
            <a href={linkTo(jobId, other.key)}>{attemptLabel(other)}</a> <Badge state={other.state} />
          </p>
        ))}
        <h2>Log</h2>
        {attempt.hasLog ? (
          <Log view={view} attempt={attempt} />
        ) : (
          <p class="muted">Nothing was written to stderr.</p>
        )}
        {!view.cluster && <h2>Run it again</h2>}
        {!view.cluster && <Command text={`howdah replay ${id}`} />}
        {counters && <h2>Counters</h2>}
        {counters && <CounterTable counters={counters} />}
      </div>
    </dialog>
  );
}

/** Stays at its end as it grows, unless the reader has scrolled away. */
function Log({ view, attempt }: AttemptProps): VNode {
  const { value, problem } = usePolled(attempt.key, () => {
    let log = { lines: [] as readonly string[], count: 0, next: 0 };
    return async () => {
      const wasRunning = attempt.state === "RUNNING";
      const { lines, next } = await ask<LogUpdate>(PATHS.log(view.record.jobId, attempt.key), log.next);
      log = { lines: [...log.lines, ...lines].slice(-SHOWN_LINES), count: log.count + lines.length, next };
      return { value: log, againMs: wasRunning ? POLL_MS : undefined };
    };
  });
  const text = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) text.current?.scrollTo(0, text.current.scrollHeight);
  }, [value]);
  if (!value) return <p class="muted">{problem}</p>;
  return (
    <>
      {value.count > SHOWN_LINES && (
        <p class="muted">
          The last {formatCount(SHOWN_LINES)} of {plural(value.count, "line")}. howdah logs prints them all.
        </p>
      )}
      <pre
        ref={text}
        class="log"
        tabIndex={0}
        onScroll={({ currentTarget: box }) =>
          (isAtEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < 8)
        }
      >
        {value.lines.join("\n")}
      </pre>
    </>
  );
}
