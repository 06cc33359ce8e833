import { mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { toFailure } from "../../base/errors.ts";
import { removeTree } from "../../base/files.ts";
import type { ProgramSpec } from "../../plan/plan.ts";
import { streamingProgram } from "../../streaming/program.ts";
import type { Position, Program, TaskContext } from "../../task/program.ts";
import { runTask } from "../../task/run-task.ts";
import { WorkFolder } from "../../task/work-folder.ts";
import { Kernel } from "../../wasm/kernel.ts";
import { limitingLog } from "./log-limit.ts";
import type { JobSetup, WorkerMessage, WorkerRequest } from "./worker.ts";

interface HostedJob {
  readonly program: ProgramSpec;
  readonly workFolder: WorkFolder;
  readonly tempFolder: string;
  readonly scratchFolder: string;
  readonly logBytes?: number;
}

/** The inside of a worker: what it keeps from one task to the next. */
export class TaskHost {
  /** Says where the running task is, if its program can tell. */
  position: (() => Position) | undefined;
  readonly #send: (message: WorkerMessage) => Promise<void>;
  readonly #signal: AbortSignal | undefined;
  #kernel: Kernel | undefined;
  #job: HostedJob | undefined;

  constructor(send: (message: WorkerMessage) => Promise<void>, signal?: AbortSignal) {
    this.#send = send;
    this.#signal = signal;
  }

  /** Ends by sending the outcome, and never throws. */
  async handle({ job, task }: WorkerRequest): Promise<void> {
    const send = this.#send;
    try {
      if (job) this.#job = host(job);
      const { program, workFolder, tempFolder, scratchFolder, logBytes } = this.#job!;
      this.position = undefined;
      (this.#kernel ??= new Kernel()).reset();
      await workFolder.reset();
      for (const name of readdirSync(tempFolder)) removeTree(join(tempFolder, name));
      const result = await runTask((context) => loadProgram(program, context), task, {
        kernel: this.#kernel,
        workFolder: workFolder.path,
        resetWorkFolder: () => workFolder.reset(),
        tempFolder,
        scratchFolder,
        signal: this.#signal,
        report: limitingLog(send, logBytes),
        track: (position) => (this.position = position),
        adopt(pid) {
          void send({ kind: "group", pid, isRunning: true });
          return { [Symbol.dispose]: () => void send({ kind: "group", pid, isRunning: false }) };
        },
      });
      await send({ kind: "succeeded", result });
    } catch (error) {
      await send({ kind: "failed", failure: toFailure(error) });
    }
  }
}

function host({ program, shipped, scratchFolder, logBytes }: JobSetup): HostedJob {
  const folder = mkdtempSync(join(scratchFolder, "worker-"));
  const tempFolder = join(folder, "tmp");
  mkdirSync(tempFolder);
  return {
    program,
    workFolder: new WorkFolder(join(folder, "work"), shipped),
    tempFolder,
    scratchFolder,
    logBytes,
  };
}

async function loadProgram(spec: ProgramSpec, context: TaskContext): Promise<Program> {
  if (spec.kind === "streaming") return streamingProgram(spec);
  return (await import("../../job/program.ts")).typedProgram(spec, context);
}
