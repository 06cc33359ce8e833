// The entry point of a worker process.
import { writeSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { killTrees } from "../../base/process-tree.ts";
import { KIB } from "../../base/units.ts";
import { TaskHost } from "./task-host.ts";
import { restoreUserVariables } from "./worker-variables.ts";
import { MESSAGE_FD, type WorkerMessage, type WorkerRequest } from "./worker.ts";

const isTyped = process.argv.includes("typed");
if (!isTyped) tuneForScripts();
restoreUserVariables();

const launchFolder = process.cwd();
const groups = new Set<number>();
let earlierPeakKib = 0;

/** Given on the command line, these flags would void Node's cache of its own modules. */
function tuneForScripts(): void {
  // Most JavaScript runs once a batch, and optimising that costs a tenth of a sort. At ten times V8's threshold,
  // only what runs for each record or byte is optimised, such as a codec.
  const isNode20 = process.versions.node.startsWith("20.");
  setFlagsFromString(isNode20 ? "--interrupt-budget=1300000" : "--invocation-count-for-turbofan=30000");
  // The kernel never recurses, and a stack check in each of its loops costs an eighth of its time.
  setFlagsFromString("--no-wasm-stack-checks");
  // A young generation that grew would make memory depend on how long the job runs.
  setFlagsFromString("--semi-space-growth-factor=1");
}

/** The coordinator is gone, perhaps by kill -9: leave nothing running. */
function endAll(): void {
  killTrees([...groups, process.pid]);
}

/** It blocks, so that messages neither pile up nor get stuck while user code keeps the event loop busy. */
function send(message: WorkerMessage): void {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  try {
    for (let done = 0; done < bytes.length;) done += writeSync(MESSAGE_FD, bytes, done);
  } catch {
    endAll();
  }
}

/** The system keeps one peak for the whole process, which is this task's if the task has raised it. */
function peakBytes(): number {
  const peakKib = process.resourceUsage().maxRSS;
  return peakKib > earlierPeakKib ? peakKib * KIB : process.memoryUsage.rss();
}

const host = new TaskHost(async (message) => {
  if (message.kind === "group") groups[message.isRunning ? "add" : "delete"](message.pid);
  send(message.kind === "succeeded" ? { ...message, peakBytes: peakBytes() } : message);
});

/** Started with the first task, since a worker that was only warmed up has no use for it. */
let lookout: Promise<void> | undefined;

async function handle(request: WorkerRequest): Promise<void> {
  if (isTyped) {
    await (lookout ??= import("./lookout.ts").then(({ startLookout }) =>
      startLookout({ launchFolder, position: () => host.position?.(), send, endAll }),
    ));
  }
  earlierPeakKib = process.resourceUsage().maxRSS;
  send({ kind: "heartbeat" });
  await host.handle(request);
}

process.on("message", (request: WorkerRequest) => void handle(request));

// A typed job's own code may throw where no call of ours awaits it.
process.on("uncaughtException", (error) => {
  const reached = host.position?.().place;
  const place = reached && `${reached}, or earlier in the task`;
  void import("../../job/engine/user-error.ts").then(({ userFailure }) => {
    const failure = userFailure(error, "Code that nothing awaited", launchFolder);
    return send({ kind: "failed", failure: { place, ...failure } });
  });
});

process.on("disconnect", endAll);
