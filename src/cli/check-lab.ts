// The process in which a check runs the user's code. See check/supervisor.ts for the other side.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Failure, refusing, toFailure } from "../base/errors.ts";
import { exitNow } from "../base/exit.ts";
import { removeTree } from "../base/files.ts";
import { killTrees } from "../base/process-tree.ts";
import { check } from "../check/check.ts";
import { Lab } from "../check/run/lab.ts";
import type { Subject } from "../check/subject.ts";
import type { LabMessage } from "../check/supervisor.ts";
import { configureFrom } from "../hadoop/configure.ts";
import { offerHadoopToTasks } from "../hadoop/hadoop-home.ts";
import { toStreamingRequest } from "../hadoop/streaming-options.ts";
import { userFailure } from "../job/engine/user-error.ts";
import { type CheckedCommand, parseCheck } from "./check-options.ts";
import { readJobOptions } from "./run-options.ts";

const ignore = (): void => undefined;

export async function runLab(folder: string, args: readonly string[]): Promise<void> {
  const places = { launchFolder: process.cwd(), outputFolder: join(folder, "output"), scratchFolder: folder };
  const groups = new Set<number>();
  const send = (message: LabMessage): void => {
    if (message.kind === "group") groups[message.isRunning ? "add" : "delete"](message.pid);
    process.send!(message, ignore);
  };
  const fail = (failure: Failure): void =>
    send({ kind: "report", report: { findings: [], tried: [], failure } });
  process.on("uncaughtException", (error) =>
    fail(userFailure(error, "Code that nothing awaited", places.launchFolder)),
  );
  // The supervisor is gone, perhaps by kill -9: leave nothing behind.
  process.on("disconnect", () => {
    killTrees([...groups]);
    removeTree(folder);
    exitNow(1);
  });

  try {
    const command = await parseCheck(args);
    const loading = { kind: "attempt", id: -1, role: "job's file" } as const;
    if (command.kind === "typed") send({ ...loading, isRunning: true });
    const subject = await refusing(subjectOf(command, folder, places.outputFolder));
    send({ ...loading, isRunning: false });
    mkdirSync(places.outputFolder);
    send({ kind: "report", report: await check(new Lab(subject, folder, send), command.settings, places) });
  } catch (error) {
    fail(toFailure(error));
  }
}

async function subjectOf(command: CheckedCommand, folder: string, output: string): Promise<Subject> {
  if (command.kind === "typed") {
    const { typedSubject } = await import("../check/typed-subject.ts");
    return typedSubject(
      { ...(await readJobOptions(command.options, ignore)), file: command.file, args: command.args },
      folder,
    );
  }
  const { streamingSubject } = await import("../check/streaming-subject.ts");
  const given = command.options;
  const options: typeof given = {
    ...given,
    first: (name) => (name === "-output" ? output : given.first(name)),
  };
  const conf = await configureFrom(options, ignore);
  offerHadoopToTasks(undefined);
  return streamingSubject(toStreamingRequest(options, conf, false, ignore));
}
