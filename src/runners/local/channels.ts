import { fork } from "node:child_process";
import { join } from "node:path";
import { killGroup } from "../../base/process-group.ts";
import { TaskHost } from "./task-host.ts";
import type { WorkerChannel, WorkerMessage } from "./worker.ts";

export type OpenChannel = (receive: (message: WorkerMessage) => void) => WorkerChannel;

const CRASH_LOG_LENGTH = 4000;

export const processChannel =
  (execArgv: readonly string[]): OpenChannel =>
  (receive) => {
    // In a group of its own, so that Ctrl-C reaches the coordinator alone and it can stop things in order.
    const child = fork(join(import.meta.dirname, "worker.cjs"), {
      detached: true,
      execArgv: [...execArgv],
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    let crashLog = "";
    child.stderr?.on(
      "data",
      (chunk: Buffer) => (crashLog = (crashLog + chunk.toString()).slice(-CRASH_LOG_LENGTH)),
    );
    child.on("message", receive);
    const closed = new Promise<void>((resolve) => {
      const died = (how: string): void => {
        const log = crashLog.split("\n").filter((line) => line && !/^\s+at /.test(line));
        const hints = ["If the system killed it for lack of memory, lower --memory or --workers."];
        receive({
          kind: "failed",
          failure: { kind: "job", message: `A worker process ${how}.`, log, hints },
        });
        resolve();
      };
      child.on("error", (error) => died(`failed (${error.message})`));
      child.on("close", (code, signal) =>
        died(signal ? `was ended by ${signal}` : `exited with status ${code}`),
      );
    });
    return {
      // A send fails only if the worker has died, which `closed` reports.
      send: (request) => void child.send(request, () => undefined),
      close() {
        killGroup(child.pid);
        return closed;
      },
    };
  };

/** A worker inside this process. Its scripts are processes all the same. */
export const inlineChannel: OpenChannel = (receive) => {
  const closing = new AbortController();
  let running = Promise.resolve();
  const host = new TaskHost(async (message) => receive(message), closing.signal);
  return {
    send(request) {
      running = host.handle(request);
    },
    close() {
      closing.abort();
      return running;
    },
  };
};
