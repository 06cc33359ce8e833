import { formatBytes, formatDuration } from "../base/units.ts";
import type { JobProgress, StageProgress } from "../plan/progress.ts";
import type { Stage } from "../task/attempt-name.ts";
import { colours, printLines } from "./terminal.ts";

const PLAIN_EVERY_MS = 5000;
const BAR_WIDTH = 28;
/** The width of everything on a line beside the bar. */
const TEXT_WIDTH = 48;

export interface Screen {
  /** Prints lines that stay. */
  print(lines: readonly string[]): void;
  /** Takes the latest status message of any task. */
  status(text: string): void;
  /** Brings the progress up to date, as often as suits the screen. */
  draw(): void;
  close(): void;
}

function describe({ share, doneBytes, elapsedMs }: StageProgress): string {
  const rate = doneBytes > 0 ? `${formatBytes((1000 * doneBytes) / Math.max(elapsedMs, 1))}/s` : "";
  const left =
    share > 0 && elapsedMs > 300 ? `${formatDuration((elapsedMs * (1 - share)) / share)} left` : "";
  const time = share === 1 ? formatDuration(elapsedMs) : left;
  return `${String(Math.floor(100 * share)).padStart(3)}%  ${rate.padStart(9)}  ${time}`.trimEnd();
}

export async function terminalScreen(stages: readonly Stage[], progress: JobProgress): Promise<Screen> {
  const { createLogUpdate } = await import("log-update");
  const live = createLogUpdate(process.stderr, { showCursor: true });
  let status = "";
  let isClosed = false;

  function line(stage: Stage): string {
    const state = progress.of(stage, Date.now());
    const width = Math.max(4, Math.min(BAR_WIDTH, (process.stderr.columns || 80) - TEXT_WIDTH));
    const filled = Math.floor(width * (state?.share ?? 0));
    const bar =
      (state?.share === 1 ? colours.green : colours.cyan)("━".repeat(filled)) +
      colours.dim("─".repeat(width - filled));
    return `${stage.padEnd(6)} ${bar} ${state ? describe(state) : colours.dim("waiting")}`;
  }
  const draw = (): void => live([...stages.map(line), ...(status ? [colours.dim(status)] : [])].join("\n"));

  return {
    print(lines) {
      if (isClosed) return printLines(lines);
      live.clear();
      printLines(lines);
      // At once, or a chatty script would make the bars flicker.
      draw();
    },
    status: (text) => (status = text.slice(0, (process.stderr.columns || 80) - 1)),
    draw,
    close() {
      [status, isClosed] = ["", true];
      draw();
      live.done();
    },
  };
}

export function plainScreen(stages: readonly Stage[], progress: JobProgress): Screen {
  const finished = new Set<Stage>();
  let shownMs = Date.now();
  let status = "";
  return {
    print: printLines,
    status: (text) => (status = text && `  ${text.slice(0, 200)}`),
    draw() {
      for (const stage of stages) {
        const state = progress.of(stage, Date.now());
        if (!state || finished.has(stage) || (state.share < 1 && Date.now() - shownMs < PLAIN_EVERY_MS))
          continue;
        if (state.share === 1) finished.add(stage);
        printLines([`${stage.padEnd(6)} ${describe(state)}${status}`]);
        [shownMs, status] = [Date.now(), ""];
      }
    },
    close: () => undefined,
  };
}
