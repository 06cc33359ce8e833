import type { VNode } from "preact";
import { plural } from "../../base/units.ts";
import type { JobRecord } from "../../history/format.ts";
import type { JobView } from "../../history/view.ts";
import { shareOf } from "./job-list.tsx";
import { Badge, Bar, Card } from "./parts.tsx";
import { linkTo } from "./route.ts";
import { duration } from "./text.ts";

const [WIDTH, HEIGHT, GAP_X, GAP_Y] = [212, 92, 56, 20];

interface Place {
  readonly x: number;
  readonly y: number;
}

/** A step stands to the right of every step that it reads, and as level with the first as there is room. */
function layOut({ steps }: JobView): Map<string, Place> {
  const places = new Map<string, Place>();
  const taken = new Set<string>();
  for (const { jobId, needs } of steps) {
    const sources = needs.flatMap((need) => places.get(need) ?? []);
    const x = Math.max(0, ...sources.map((source) => source.x + WIDTH + GAP_X));
    let y = sources.find((source) => source.x + WIDTH + GAP_X === x)?.y ?? 0;
    while (taken.has(`${x} ${y}`)) y += HEIGHT + GAP_Y;
    taken.add(`${x} ${y}`);
    places.set(jobId, { x, y });
  }
  return places;
}

/** An edge that skips columns runs in the gap under its source's row, clear of the steps between. */
function edgePath(from: Place, to: Place): string {
  const [startX, startY, endY] = [from.x + WIDTH, from.y + HEIGHT / 2, to.y + HEIGHT / 2];
  const bend = (x: number, fromY: number, toY: number): string =>
    `C${x + GAP_X / 2} ${fromY} ${x + GAP_X / 2} ${toY} ${x + GAP_X} ${toY}`;
  const laneY = from.y + HEIGHT + GAP_Y / 2;
  const line =
    to.x - startX === GAP_X
      ? bend(startX, startY, endY)
      : `${bend(startX, startY, laneY)}H${to.x - GAP_X}${bend(to.x - GAP_X, laneY, endY)}`;
  return `M${startX} ${startY}${line}m-6 -4l5 4l-5 4`;
}

export function FlowGraph({
  view,
  steps,
  atMs,
}: {
  view: JobView;
  steps: readonly JobRecord[];
  atMs: number;
}): VNode {
  const places = layOut(view);
  const all = [...places.values()];
  const width = Math.max(0, ...all.map(({ x }) => x)) + WIDTH;
  const height = Math.max(0, ...all.map(({ y }) => y)) + HEIGHT + GAP_Y;
  const done = steps.filter(({ state }) => state === "SUCCEEDED").length;
  return (
    <Card
      title="Steps"
      aside={`${done} of ${plural(steps.length, "step")} done${view.record.state === "RUNNING" ? " so far" : ""}`}
    >
      <div class="scrolls">
        <div class="graph" style={{ width: `${width}px`, height: `${height}px` }}>
          <svg width={width} height={height} aria-hidden="true">
            {view.steps.flatMap(({ jobId, needs }) =>
              needs
                .filter((need) => places.has(need))
                .map((need) => (
                  <path key={need + jobId} d={edgePath(places.get(need)!, places.get(jobId)!)} />
                )),
            )}
          </svg>
          {steps.map((step) => {
            const { jobId, name, state, startedMs, finishedMs = view.record.startedMs + atMs } = step;
            const place = places.get(jobId);
            const box = place && {
              left: `${place.x}px`,
              top: `${place.y}px`,
              width: `${WIDTH}px`,
              height: `${HEIGHT}px`,
            };
            return (
              box && (
                <a class={`step ${state.toLowerCase()}`} key={jobId} href={linkTo(jobId)} style={box}>
                  <strong class="clip" title={name}>
                    {name}
                  </strong>
                  <Bar share={shareOf(step)} tone={state.toLowerCase()} />
                  <span class="foot">
                    <Badge state={state} />
                    <span class="muted">{duration(Math.max(finishedMs - startedMs, 0))}</span>
                  </span>
                </a>
              )
            );
          })}
        </div>
      </div>
    </Card>
  );
}
