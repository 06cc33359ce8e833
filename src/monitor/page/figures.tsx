// The cards that say how far a job is, and where its records and its time went.
import type { VNode } from "preact";
import { COUNTER, type CounterName } from "../../base/counters.ts";
import { formatBytes, formatCount, plural } from "../../base/units.ts";
import {
  type ReducerFigures,
  STAGES,
  hottestKeys,
  hungriest,
  median,
  stageFigures,
} from "../../history/insight.ts";
import type { JobView } from "../../history/view.ts";
import type { Stage } from "../../task/attempt-name.ts";
import { Bar, Card, Facts, useFirst } from "./parts.tsx";
import { linkTo } from "./route.ts";
import { attemptLabel, duration, percent } from "./text.ts";

const SKEW_FACTOR = 2;
const SHOWN_REDUCERS = 8;
const TIGHT_MEMORY_SHARE = 0.85;

export function StageCard({ view, stage, atMs }: { view: JobView; stage: Stage; atMs: number }): VNode {
  const figures = stageFigures(view, stage, atMs);
  const { share, tasks, doneTasks, running, failed, elapsedMs, bytes, bytesPerSecond, leftMs } = figures;
  const title = stage === "map" ? "Map" : "Reduce";
  const { state } = view.record;
  const hasStopped = state !== "RUNNING" && share < 1;
  const activity = [running > 0 && `${running} running`, failed > 0 && plural(failed, "failed attempt")];
  const idle = elapsedMs === undefined && share < 1 && (hasStopped ? "never started" : "waiting");
  return (
    <Card
      title={title}
      aside={
        <>
          {idle || activity.filter(Boolean).join(" · ")}
          <strong class="share">{percent(share)}</strong>
        </>
      }
    >
      <Bar share={share} tone={hasStopped ? state.toLowerCase() : stage} label={`${title} progress`} />
      <Facts
        facts={[
          [
            "Tasks",
            view.cluster && share < 1
              ? formatCount(tasks)
              : `${formatCount(doneTasks)} / ${formatCount(tasks)}`,
          ],
          ["Input", bytes ? formatBytes(bytes) : "–"],
          ["Rate", bytesPerSecond ? `${formatBytes(bytesPerSecond)}/s` : "–"],
          leftMs === undefined
            ? ["Time", elapsedMs === undefined ? "–" : duration(elapsedMs)]
            : ["Time left", `≈ ${duration(Math.max(leftMs, 1000))}`],
        ]}
      />
    </Card>
  );
}

export function Funnel({ view }: { view: JobView }): VNode {
  const count = (name: CounterName): number => Number(view.counters.get(name));
  const steps: [string, Stage, number][] = [
    ["Map input", "map", count(COUNTER.mapInputRecords)],
    ["Map output", "map", count(COUNTER.mapOutputRecords)],
  ];
  if (count(COUNTER.combineInputRecords) > 0)
    steps.push(["Combined", "map", count(COUNTER.combineOutputRecords)]);
  if (view.record.tasks.reduce > 0) {
    steps.push(
      ["Reduce input", "reduce", count(COUNTER.reduceInputRecords)],
      ["Keys", "reduce", count(COUNTER.reduceInputGroups)],
      ["Reduce output", "reduce", count(COUNTER.reduceOutputRecords)],
    );
  }
  const most = Math.max(...steps.map(([, , records]) => records));
  return (
    <Card title="Records" aside={view.record.state !== "SUCCEEDED" && "of finished tasks"}>
      <table class="bars">
        <tbody>
          {steps.map(([label, stage, records]) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              <td class="grow">
                <Bar share={records / most} tone={stage} />
              </td>
              <td class="number">{formatCount(records)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

interface ReducerProps {
  view: JobView;
  reducers: readonly ReducerFigures[];
}

/** Records are known only when a reducer ends, so until all have, the bars stand for bytes. */
export function Reducers({ view, reducers }: ReducerProps): VNode {
  const hasRecords = reducers.every(({ records }) => records !== undefined);
  const size = ({ records, bytes }: ReducerFigures): number => (hasRecords ? records! : bytes);
  const bySize = reducers.toSorted((a, b) => size(b) - size(a));
  const [most, usual] = [size(bySize[0]!), median(reducers.map(size))!];
  const isHeavy = (reducer: ReducerFigures): boolean => size(reducer) > SKEW_FACTOR * usual;
  const isLong = reducers.length > SHOWN_REDUCERS;
  const [shown, more] = useFirst(isLong ? bySize : reducers, SHOWN_REDUCERS);
  const skew = usual > 0 && isHeavy(bySize[0]!) && `the largest has ${(most / usual).toFixed(1)}× the median`;
  return (
    <Card title="Reducers" aside={skew || (isLong && "largest first")}>
      <table class="bars">
        <tbody>
          {shown.map((reducer) => (
            <tr key={reducer.task}>
              <th scope="row">
                <a href={linkTo(view.record.jobId, reducer.attempt)}>reduce {reducer.task}</a>
              </th>
              <td class="grow">
                <Bar
                  share={size(reducer) / most}
                  tone={reducer.state === "FAILED" ? "failed" : isHeavy(reducer) ? "slow" : "reduce"}
                />
              </td>
              <td class="number">
                {reducer.records === undefined
                  ? formatBytes(reducer.bytes)
                  : plural(reducer.records, "record")}
              </td>
              {!view.cluster && <td class="number muted">{duration(reducer.elapsedMs)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </Card>
  );
}

export function HotKeys({ view, reducers }: ReducerProps): VNode | null {
  const keys = hottestKeys(reducers);
  const total = Number(view.counters.get(COUNTER.reduceInputRecords));
  if (keys.length === 0) return null;
  const isWhole = view.record.state === "SUCCEEDED" && total > 0;
  return (
    <Card title="Hot keys" aside={isWhole && "share of the reduce input"}>
      <table class="bars">
        <tbody>
          {keys.map(({ key, records, reducer }) => (
            <tr key={`${reducer} ${key}`}>
              <td class="grow">
                <div class="clip mono" title={key}>
                  {key.trim() === "" ? <span class="muted">(blank)</span> : key}
                </div>
              </td>
              <td class="number muted">reduce {reducer}</td>
              <td class="number">{formatCount(records)}</td>
              {isWhole && <td class="number muted">{((100 * records) / total).toFixed(1)}%</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

export function Memory({ view }: { view: JobView }): VNode | null {
  const peaks = STAGES.flatMap((stage) => hungriest(view, stage) ?? []);
  if (peaks.length === 0) return null;

  const hasLimit = peaks.some(({ memoryLimitBytes }) => memoryLimitBytes);
  return (
    <Card
      title="Peak memory"
      aside={hasLimit ? "of one task, against its limit" : "of one task; no limit is set"}
    >
      <table class="bars">
        <tbody>
          {peaks.map((attempt) => {
            const { key, stage, memoryBytes = 0, memoryLimitBytes } = attempt;
            const share = memoryBytes / (memoryLimitBytes ?? Infinity);
            const tone = share < TIGHT_MEMORY_SHARE ? stage : share < 1 ? "slow" : "failed";
            return (
              <tr key={key}>
                <th scope="row">
                  <a href={linkTo(view.record.jobId, key)}>{attemptLabel(attempt)}</a>
                </th>
                <td class="grow">{memoryLimitBytes && <Bar share={share} tone={tone} />}</td>
                <td class="number">
                  {formatBytes(memoryBytes)}
                  {memoryLimitBytes && <span class="muted"> of {formatBytes(memoryLimitBytes)}</span>}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </Card>
  );
}
