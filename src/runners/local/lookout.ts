// A typed job's code can keep a worker's only JavaScript thread busy for ever. A second thread listens to
// the coordinator, and interrupts the first through V8's inspector, in process and with no port open.
import { Worker } from "node:worker_threads";
import { userFailure } from "../../job/engine/user-error.ts";
import type { Position } from "../../task/program.ts";
import { LOOKOUT_FD, type WorkerMessage } from "./worker.ts";

const HOOKS = "howdah.lookout";
/** Time for the main thread to end the processes that it started, if it can be interrupted. */
const LAST_WORDS_MS = 200;

const THREAD = `
  function call(hook) {
    const session = new (require("node:inspector").Session)();
    session.connectToMainThread();
    const expression = 'globalThis[Symbol.for("${HOOKS}")].' + hook + "()";
    session.post("Runtime.evaluate", { expression }, () => session.disconnect());
  }
  new (require("node:net").Socket)({ fd: ${LOOKOUT_FD} })
    .on("data", () => call("answer"))
    .on("error", () => undefined)
    .on("close", () => {
      setTimeout(() => process.kill(-process.pid, "SIGKILL"), ${LAST_WORDS_MS});
      call("endAll");
    });
  process.on("uncaughtException", () => undefined);`;

export interface LookoutOptions {
  readonly launchFolder: string;
  readonly position: () => Position | undefined;
  readonly send: (message: WorkerMessage) => void;
  readonly endAll: () => void;
}

export function startLookout({ launchFolder, position, send, endAll }: LookoutOptions): void {
  function answer(): void {
    // The interrupted code is below this call on the stack.
    const { trace } = userFailure(new Error("Interrupted"), "", launchFolder);
    send({
      kind: "whereabouts",
      ...position(),
      trace: trace?.filter((frame) => !frame.includes("<anonymous>:")),
    });
  }
  process.on("exit", (status) => {
    const failure = {
      ...userFailure(new Error("Exited"), "", launchFolder),
      message: `The job called process.exit(${status}).`,
      place: position()?.place,
      hints: ["Return to go on, or throw to fail."],
    };
    send({ kind: "failed", failure });
    endAll();
  });
  Object.defineProperty(globalThis, Symbol.for(HOOKS), { value: { answer, endAll } });
  new Worker(THREAD, { eval: true, stdout: true, stderr: true, env: {} })
    .on("error", () => undefined)
    .unref();
}
