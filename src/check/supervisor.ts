// A check runs user code in a process of its own, which this one stops if the code hangs.
import { fork } from "node:child_process";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { Failure } from "../base/errors.ts";
import { killTrees } from "../base/process-tree.ts";
import { STOP_SIGNALS } from "../base/signals.ts";
import { formatDuration } from "../base/units.ts";
import { temporaryFolder } from "../storage/local-leftovers.ts";
import type { CheckReport } from "./report.ts";
import type { Activity } from "./run/bench.ts";

export type LabMessage = Activity | { readonly kind: "report"; readonly report: CheckReport };

export interface Supervision {
  /** The command line of the process, given the folder that is its to use. */
  readonly argumentsFor: (folder: string) => string[];
  readonly scratchRoot: string;
  /** The longest that one attempt may take. */
  readonly timeoutMs: number;
}

export async function supervise({ argumentsFor, scratchRoot, timeoutMs }: Supervision): Promise<CheckReport> {
  using folder = temporaryFolder(scratchRoot);
  const lab = fork(join(import.meta.dirname, "cli.cjs"), argumentsFor(realpathSync(folder.path)), {
    execArgv: ["--expose-gc"],
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    detached: true,
  });
  const groups = new Set<number>();
  const timers = new Map<number, NodeJS.Timeout>();
  const { promise: closed, resolve: onClose } = withResolver<void>();
  const { promise: outcome, resolve: finish } = withResolver<CheckReport>();
  const fail = (failure: Failure): void => finish({ findings: [], tried: [], failure });
  const interrupt = (): void => fail({ kind: "interrupted", message: "The check was interrupted." });

  lab.on("message", (message: LabMessage) => {
    if (message.kind === "report") finish(message.report);
    else if (message.kind === "group") groups[message.isRunning ? "add" : "delete"](message.pid);
    else if (message.isRunning)
      timers.set(
        message.id,
        setTimeout(() => fail(hung(message.role, timeoutMs)), timeoutMs),
      );
    else clearTimeout(timers.get(message.id));
  });
  for (const event of ["close", "error"]) {
    lab.once(event, (cause: unknown, signal: unknown) => {
      fail({
        kind: "job",
        message: `The process that ran the job ended early (${String(signal ?? cause)}).`,
        hints: [
          "Look for a call of process.exit, a promise that never settles, or memory that grows without end.",
        ],
      });
      onClose();
    });
  }
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);

  const report = await outcome;
  killTrees(lab.pid !== undefined && lab.connected ? [lab.pid] : []);
  await closed;
  killTrees([...groups]);
  for (const timer of timers.values()) clearTimeout(timer);
  for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  return report;
}

function hung(role: string, timeoutMs: number): Failure {
  return {
    kind: "job",
    message: `The ${role} was stopped, because it had not finished its share of the sample after ${formatDuration(timeoutMs)}.`,
    hints: ["If it is slow and not stuck, raise --timeout or lower --sample."],
  };
}

function withResolver<T>(): { promise: Promise<T>; resolve: (value: T) => void } {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}
