import { HowdahError } from "../../base/errors.ts";
import { killGroup } from "../../base/process-group.ts";
import type { Report } from "../../task/program.ts";
import type { Task, TaskResult } from "../../task/run-task.ts";
import { type OpenChannel, inlineChannel, processChannel } from "./channels.ts";
import type { JobSetup, WorkerChannel, WorkerMessage } from "./worker.ts";

export type Placement = "process" | "inline";

const CHANNELS: Readonly<Record<Placement, OpenChannel>> = { process: processChannel, inline: inlineChannel };

/** The coordinator's side of one worker. */
class Worker {
  readonly #channel: WorkerChannel;
  readonly #groups = new Set<number>();
  #jobId: string | undefined;
  #isClosed = false;
  #listener: ((message: Exclude<WorkerMessage, { kind: "group" }>) => void) | undefined;
  /** False once a task has failed on it or it has died, since its state is then unknown. */
  isUsable = true;

  constructor(placement: Placement) {
    this.#channel = CHANNELS[placement]((message) => this.#receive(message));
  }

  run(job: JobSetup, task: Task, onReport: (report: Report) => void): Promise<TaskResult> {
    return new Promise((resolve, reject) => {
      this.#listener = (message) => {
        if (message.kind === "succeeded") resolve(message.result);
        else if (message.kind === "failed") reject(new HowdahError(message.failure));
        else onReport(message);
      };
      this.#channel.send({ job: job.jobId === this.#jobId ? undefined : job, task });
      this.#jobId = job.jobId;
    });
  }

  close(): Promise<void> {
    this.#isClosed = true;
    for (const pid of this.#groups) killGroup(pid);
    return this.#channel.close();
  }

  #receive(message: WorkerMessage): void {
    if (message.kind === "failed") this.isUsable = false;
    if (message.kind !== "group") this.#listener?.(message);
    else if (!message.isRunning) this.#groups.delete(message.pid);
    else if (this.#isClosed) killGroup(message.pid);
    else this.#groups.add(message.pid);
  }
}

/** Long-lived workers, started when first needed. The scheduler decides how many tasks run at once. */
export class WorkerPool {
  readonly #all = new Set<Worker>();
  readonly #idle: Record<Placement, Worker[]> = { process: [], inline: [] };

  async run(
    placement: Placement,
    job: JobSetup,
    task: Task,
    onReport: (report: Report) => void,
  ): Promise<TaskResult> {
    const idle = (this.#idle[placement] = this.#idle[placement].filter((worker) => worker.isUsable));
    const worker = idle.pop() ?? new Worker(placement);
    this.#all.add(worker);
    const result = await worker.run(job, task, onReport);
    this.#idle[placement].push(worker);
    return result;
  }

  /** Ends every worker and script. Tasks that still run fail. */
  async close(): Promise<void> {
    const workers = [...this.#all];
    this.#all.clear();
    await Promise.all(workers.map((worker) => worker.close()));
  }
}
