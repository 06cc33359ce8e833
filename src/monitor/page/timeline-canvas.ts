// Draws attempts on a canvas, since 15,000 elements would be slow to lay out twice a second.
import type { AttemptKey } from "../../history/format.ts";
import type { AttemptView } from "../../history/view.ts";

export const GUTTER = 68;
const AXIS_HEIGHT = 22;
const TICK_SPACING = 110;
const SMALLEST_MARK = 3;
const TICK_STEPS_S = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600,
];

export type Tone = "map" | "reduce" | "killed" | "retry" | "slow" | "failed";
/** What matters more is drawn later, over the rest. */
export const TONES: readonly Tone[] = ["map", "reduce", "killed", "retry", "slow", "failed"];

export type Span = readonly [fromMs: number, toMs: number];

export interface Scene {
  /** By worker, each in the order started. */
  readonly rows: readonly (readonly AttemptView[])[];
  readonly slow: ReadonlySet<AttemptKey>;
  readonly atMs: number;
  readonly span: Span;
  readonly width: number;
}

export function toneOf({ state, key, stage, number }: AttemptView, slow: ReadonlySet<AttemptKey>): Tone {
  if (state === "FAILED") return "failed";
  if (state === "KILLED") return "killed";
  return slow.has(key) ? "slow" : number > 0 ? "retry" : stage;
}

function rowHeight(rows: number): number {
  return Math.min(Math.max(Math.floor(300 / rows), 6), 30);
}

export function heightOf(rows: number): number {
  return rows * rowHeight(rows) + AXIS_HEIGHT;
}

function xOf({ span: [fromMs, toMs], width }: Scene, timeMs: number): number {
  return GUTTER + ((timeMs - fromMs) / (toMs - fromMs)) * (width - GUTTER);
}

export function timeAt({ span: [fromMs, toMs], width }: Scene, x: number): number {
  return fromMs + Math.min(Math.max((x - GUTTER) / (width - GUTTER), 0), 1) * (toMs - fromMs);
}

/** Where several share a pixel, the one that is drawn on top. */
export function attemptAt(scene: Scene, x: number, y: number): AttemptView | undefined {
  const rank = (attempt: AttemptView): number => TONES.indexOf(toneOf(attempt, scene.slow));
  const row = x < GUTTER ? [] : (scene.rows[Math.floor(y / rowHeight(scene.rows.length))] ?? []);
  const near = row.filter(({ startMs, endMs = scene.atMs }) => {
    const left = xOf(scene, startMs);
    return x >= left - 1 && x <= Math.max(xOf(scene, endMs), left + SMALLEST_MARK);
  });
  return near.toSorted((a, b) => rank(a) - rank(b)).at(-1);
}

export function boxOf(
  scene: Scene,
  { startMs, endMs = scene.atMs, worker }: AttemptView,
  leastWidth = SMALLEST_MARK,
): [x: number, y: number, width: number, height: number] {
  const step = rowHeight(scene.rows.length);
  const gap = step > 12 ? 3 : 1;
  const left = Math.min(Math.max(xOf(scene, startMs), GUTTER), scene.width);
  const width = Math.min(xOf(scene, endMs), scene.width) - left;
  return [left, worker * step + gap, width > 3 ? width - 1 : Math.max(width, leastWidth), step - 2 * gap];
}

export function draw(canvas: HTMLCanvasElement, scene: Scene): void {
  const { rows, width, atMs, slow } = scene;
  canvas.width = width * devicePixelRatio;
  canvas.height = heightOf(rows.length) * devicePixelRatio;
  const pen = canvas.getContext("2d")!;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  // A custom property keeps light-dark() unresolved, so each colour passes through a real property.
  const colour = (name: string): string => {
    canvas.style.color = `var(--${name})`;
    return style.color;
  };
  pen.font = `11px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  drawAxes(pen, scene, colour("muted"), colour("line"));

  const visible = rows
    .flat()
    .filter(({ startMs, endMs = atMs }) => endMs >= scene.span[0] && startMs <= scene.span[1]);
  const labelColour = colour("on-fill");
  for (const tone of TONES) {
    const fill = colour(tone);
    pen.fillStyle = fill;
    for (const attempt of visible) {
      if (toneOf(attempt, slow) !== tone) continue;
      const [x, y, length, height] = boxOf(scene, attempt, tone === attempt.stage ? 0.5 : SMALLEST_MARK);
      pen.globalAlpha = attempt.state === "RUNNING" ? 0.65 : 1;
      if (length < 6) {
        pen.fillRect(x, y, length, height);
        continue;
      }
      pen.beginPath();
      pen.roundRect(x, y, length, height, 3);
      pen.fill();
      const label = `${attempt.stage[0]}${attempt.task}`;
      if (height < 14 || length < 7 * label.length + 12) continue;
      pen.globalAlpha = 1;
      pen.fillStyle = labelColour;
      pen.fillText(label, x + 6, y + height / 2 + 0.5);
      pen.fillStyle = fill;
    }
  }
}

function drawAxes(pen: CanvasRenderingContext2D, scene: Scene, textColour: string, lineColour: string): void {
  const { rows, width } = scene;
  const [fromMs, toMs] = scene.span;
  const step = rowHeight(rows.length);
  const bottom = rows.length * step;
  const leastS = ((toMs - fromMs) / 1000) * (TICK_SPACING / (width - GUTTER));
  const tickMs =
    1000 * (TICK_STEPS_S.find((seconds) => seconds >= leastS) ?? 3600 * Math.ceil(leastS / 3600));
  for (let timeMs = Math.ceil(fromMs / tickMs) * tickMs; timeMs <= toMs; timeMs += tickMs) {
    const x = Math.round(xOf(scene, timeMs));
    pen.fillStyle = lineColour;
    pen.fillRect(x, 0, 1, bottom + 4);
    pen.fillStyle = textColour;
    pen.textAlign = x > width - 24 ? "right" : "center";
    pen.fillText(tickMs >= 60_000 ? `${timeMs / 60_000} min` : `${timeMs / 1000} s`, x, bottom + 14);
  }
  pen.textAlign = "left";
  pen.fillStyle = textColour;
  for (let row = 0; row < rows.length; row += Math.ceil(13 / step))
    pen.fillText(`worker ${row + 1}`, 0, Math.max((row + 0.5) * step, 6));
}
