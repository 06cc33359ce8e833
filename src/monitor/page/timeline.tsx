import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { formatBytes, plural } from "../../base/units.ts";
import { durationOf } from "../../history/insight.ts";
import type { AttemptView } from "../../history/view.ts";
import type { AttemptsProps } from "./attempt-table.tsx";
import { Card } from "./parts.tsx";
import { linkTo } from "./route.ts";
import { attemptLabel, duration } from "./text.ts";
import {
  GUTTER,
  type Scene,
  type Span,
  TONES,
  attemptAt,
  boxOf,
  draw,
  heightOf,
  timeAt,
  toneOf,
} from "./timeline-canvas.ts";

const DRAG_PIXELS = 5;
const SHORTEST_SPAN_MS = 10;
const TONE_NAMES = {
  map: "Map",
  reduce: "Reduce",
  killed: "Stopped",
  retry: "Retry",
  slow: "Straggler",
  failed: "Failed",
};
const HELP = "Arrow keys move between attempts, Enter opens one, plus and minus zoom, and 0 shows all.";

export function Timeline({ view, attempts, slow, atMs }: AttemptsProps): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [size, setSize] = useState({ width: 0 });
  const [zoom, setZoom] = useState<Span>();
  const [marked, setMarked] = useState<AttemptView>();
  const [drag, setDrag] = useState<readonly [from: number, to: number]>();
  const { rows, tones } = useMemo(() => {
    const byWorker: (AttemptView[] | undefined)[] = [];
    for (const attempt of attempts) (byWorker[attempt.worker] ??= []).push(attempt);
    const used = new Set(attempts.map((attempt) => toneOf(attempt, slow)));
    return { rows: Array.from(byWorker, (row = []) => row), tones: TONES.filter((tone) => used.has(tone)) };
  }, [attempts]);
  const scene: Scene = { rows, slow, atMs, width: size.width, span: zoom ?? [0, Math.max(atMs, 1)] };

  useEffect(() => {
    const redraw = (): void => setSize({ width: canvas.current?.clientWidth ?? 0 });
    const observer = new ResizeObserver(redraw);
    observer.observe(canvas.current!);
    const stop = new AbortController();
    addEventListener("themechange", redraw, { signal: stop.signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw, { signal: stop.signal });
    return () => {
      observer.disconnect();
      stop.abort();
    };
  }, []);
  useLayoutEffect(() => {
    if (size.width > GUTTER) draw(canvas.current!, scene);
  }, [rows, size, zoom]);

  function open(attempt: AttemptView | undefined): void {
    if (attempt) location.hash = linkTo(view.record.jobId, attempt.key);
  }

  function showAround(middleMs: number, lengthMs: number): void {
    const length = Math.max(lengthMs, SHORTEST_SPAN_MS);
    const fromMs = Math.max(Math.min(middleMs - length / 2, atMs - length), 0);
    setZoom(length >= atMs ? undefined : [fromMs, fromMs + length]);
  }

  function release({ offsetX, offsetY }: PointerEvent): void {
    setDrag(undefined);
    if (!drag) return;
    if (Math.abs(offsetX - drag[0]) < DRAG_PIXELS) return open(attemptAt(scene, offsetX, offsetY));
    const [a, b] = [timeAt(scene, drag[0]), timeAt(scene, offsetX)];
    showAround((a + b) / 2, Math.abs(a - b));
  }

  function press(event: KeyboardEvent): void {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [fromMs, toMs] = scene.span;
    const middleMs = marked ? marked.startMs + durationOf(marked, atMs) / 2 : (fromMs + toMs) / 2;
    if (event.key.startsWith("Arrow")) {
      const next = marked ? neighbour(rows, marked, event.key) : attempts[0]!;
      setMarked(next);
      if (next.startMs > toMs || (next.endMs ?? atMs) < fromMs) showAround(next.startMs, toMs - fromMs);
    } else if (event.key === "Enter") open(marked);
    else if (event.key === "+" || event.key === "=") showAround(middleMs, (toMs - fromMs) / 2);
    else if (event.key === "-") showAround(middleMs, (toMs - fromMs) * 2);
    else if (event.key === "0") setZoom(undefined);
    else return;
    event.preventDefault();
  }

  const legend = tones.map((tone) => (
    <span class="legend" key={tone}>
      <i class={`fill ${tone}`} />
      {TONE_NAMES[tone]}
    </span>
  ));
  const zoomControl = zoom ? (
    <button type="button" onClick={() => setZoom(undefined)}>
      Show all
    </button>
  ) : (
    <span class="hint">Drag to zoom</span>
  );
  return (
    <Card title="Timeline" aside={[legend, zoomControl]}>
      <div class="timeline">
        <canvas
          ref={canvas}
          tabIndex={0}
          role="application"
          aria-label={`${plural(attempts.length, "attempt")} by worker and time. ${HELP}`}
          style={{ height: `${heightOf(rows.length)}px`, cursor: marked ? "pointer" : "crosshair" }}
          onPointerDown={({ offsetX, pointerId, currentTarget, button }) => {
            if (button !== 0) return;
            currentTarget.setPointerCapture(pointerId);
            setDrag([offsetX, offsetX]);
          }}
          onPointerMove={({ offsetX, offsetY }) =>
            drag ? setDrag([drag[0], offsetX]) : setMarked(attemptAt(scene, offsetX, offsetY))
          }
          onPointerUp={release}
          onPointerCancel={() => setDrag(undefined)}
          onPointerLeave={() => setMarked(undefined)}
          onKeyDown={press}
        />
        {drag && (
          <div
            class="selection"
            style={{ left: `${Math.min(...drag)}px`, width: `${Math.abs(drag[1] - drag[0])}px` }}
          />
        )}
        <div aria-live="polite">{marked && !drag && <Tip scene={scene} attempt={marked} />}</div>
      </div>
    </Card>
  );
}

function neighbour(rows: Scene["rows"], from: AttemptView, key: string): AttemptView {
  const row = rows[from.worker]!;
  if (key === "ArrowLeft" || key === "ArrowRight")
    return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)] ?? from;
  const other = rows[from.worker + (key === "ArrowUp" ? -1 : 1)] ?? [];
  return other.findLast(({ startMs }) => startMs <= from.startMs) ?? other[0] ?? from;
}

/** Lies over the canvas, so that pointing at an attempt draws nothing again. */
function Tip({ scene, attempt }: { scene: Scene; attempt: AttemptView }): VNode {
  const [x, y, width, height] = boxOf(scene, attempt);
  const left = Math.max(Math.min(x, scene.width - 260), GUTTER);
  return (
    <>
      <div
        class="mark"
        style={{ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` }}
      />
      <div class="tip" style={{ left: `${left}px`, top: `${y + height + 5}px` }}>
        <strong>{attemptLabel(attempt)}</strong>
        <div class="muted">
          {duration(durationOf(attempt, scene.atMs))} · {formatBytes(attempt.bytes)}
          {attempt.state === "RUNNING" && " · running"}
        </div>
        <div class="clip">{attempt.failure?.message ?? attempt.lastStatus}</div>
      </div>
    </>
  );
}
