// The entry point of a worker process.
import { killGroup } from "../../base/process-group.ts";
import { TaskHost } from "./task-host.ts";
import type { WorkerRequest } from "./worker.ts";

const launchFolder = process.cwd();
const groups = new Set<number>();

const host = new TaskHost((message) => {
  if (message.kind === "group") groups[message.isRunning ? "add" : "delete"](message.pid);
  return new Promise((resolve) => process.send!(message, () => resolve()));
});

process.on("message", (request: WorkerRequest) => void host.handle(request));

// A typed job's own code may throw where no call of ours awaits it.
process.on("uncaughtException", (error) => {
  void import("../../job/engine/user-error.ts").then(({ userFailure }) =>
    process.send!({ kind: "failed", failure: userFailure(error, "Code that nothing awaited", launchFolder) }),
  );
});

// The coordinator is gone, perhaps by kill -9: leave nothing running.
process.on("disconnect", () => {
  for (const pid of groups) killGroup(pid);
  process.exit(1);
});
