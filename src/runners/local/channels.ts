import { fork } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { PIPES_WAIT_MS, killGroup } from "../../base/process-group.ts";
import { killTrees } from "../../base/process-tree.ts";
import { setOrphanGuard } from "./orphan-guard.ts";
import { TaskHost } from "./task-host.ts";
import { workerVariables } from "./worker-variables.ts";
import { LOOKOUT_FD, MESSAGE_FD, type WorkerChannel, type WorkerMessage } from "./worker.ts";

export type OpenChannel = (receive: (message: WorkerMessage) => void) => WorkerChannel;

const CRASH_LOG_LENGTH = 4000;

export const processChannel =
  ({ isTyped, mayUseTls }: { isTyped: boolean; mayUseTls: boolean }): OpenChannel =>
  (receive) => {
    // In a group of its own, so that Ctrl-C reaches the coordinator alone and it can stop things in order.
    const child = fork(join(import.meta.dirname, "worker.cjs"), isTyped ? ["typed"] : [], {
      detached: true,
      // A worker cannot start in a folder that has been deleted since the job began.
      cwd: existsSync(process.cwd()) ? process.cwd() : "/",
      execArgv: [],
      env: workerVariables(mayUseTls),
      stdio: ["ignore", "ignore", "pipe", "ipc", "pipe", isTyped ? "pipe" : "ignore"],
    });
    // A child that could not be started has no pipes.
    const pipes = (child.stdio as unknown as (Socket | null)[] | undefined) ?? [];
    for (const pipe of pipes) pipe?.on("error", () => undefined);
    let crashLog = "";
    child.stderr?.on(
      "data",
      (chunk: Buffer) => (crashLog = (crashLog + chunk.toString()).slice(-CRASH_LOG_LENGTH)),
    );
    if (pipes[MESSAGE_FD]) readMessages(pipes[MESSAGE_FD], receive);
    const closed = new Promise<void>((resolve) => {
      const died = (how: string): void => {
        const log = crashLog.split("\n").filter((line) => line && !/^\s+at /.test(line));
        const hints = child.signalCode
          ? ["If the system killed it for lack of memory, lower --memory or --workers."]
          : [];
        receive({
          kind: "failed",
          hasDied: true,
          failure: { kind: "job", message: `A worker process ${how}.`, log, hints },
        });
        resolve();
      };
      child.on("error", (error) => died(`failed (${error.message})`));
      child.on("exit", () => {
        killGroup(child.pid);
        setTimeout(() => child.stderr?.destroy(), PIPES_WAIT_MS).unref();
      });
      child.on("close", (code, signal) =>
        died(signal ? `was ended by ${signal}` : `exited with status ${code}`),
      );
    });
    return {
      pid: child.pid,
      // A send fails only if the worker has died, which `closed` reports.
      send(request) {
        if (child.connected) child.send(request, () => undefined);
      },
      askWhereabouts: () => void pipes[LOOKOUT_FD]?.write("?"),
      hold(isHeld) {
        for (const handle of [child, child.channel, ...pipes]) handle?.[isHeld ? "ref" : "unref"]();
      },
      close(mayHaveChildren) {
        if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return closed;
        if (mayHaveChildren) killTrees([child.pid]);
        else killGroup(child.pid);
        return closed;
      },
    };
  };

function readMessages(pipe: Readable, receive: (message: WorkerMessage) => void): void {
  let unfinished = "";
  pipe.setEncoding("utf8").on("data", (text: string) => {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0]!;
    unfinished = lines.pop()!;
    for (const line of lines) receive(JSON.parse(line) as WorkerMessage);
  });
}

/** A worker inside this process. Its scripts are processes all the same. */
export const inlineChannel: OpenChannel = (receive) => {
  const closing = new AbortController();
  let running = Promise.resolve();
  const host = new TaskHost(async (message) => {
    if (message.kind === "group") setOrphanGuard(message.pid, message.isRunning);
    receive(message);
  }, closing.signal);
  return {
    send(request) {
      running = host.handle(request);
    },
    close() {
      closing.abort();
      return new Promise((resolve) => {
        const timer = setTimeout(() => {
          receive({ kind: "failed", failure: { kind: "job", message: "The task was stopped." } });
          resolve();
        }, PIPES_WAIT_MS);
        void running.then(() => resolve(clearTimeout(timer)));
      });
    },
  };
};
