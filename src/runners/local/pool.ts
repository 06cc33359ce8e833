import { HowdahError } from "../../base/errors.ts";
import { killGroup } from "../../base/process-group.ts";
import type { Report } from "../../task/program.ts";
import type { Task, TaskResult } from "../../task/run-task.ts";
import { type OpenChannel, inlineChannel, processChannel } from "./channels.ts";
import type { JobSetup, WorkerChannel, WorkerMessage } from "./worker.ts";

export type Placement = "scripts" | "typed" | "inline";

const CHANNELS: Readonly<Record<Placement, OpenChannel>> = {
  // Around scripts, JavaScript runs once a batch: optimising it costs a second and saves nothing.
  scripts: processChannel(["--no-opt"]),
  typed: processChannel([]),
  inline: inlineChannel,
};

/** The coordinator's side of one worker. */
class Worker {
  readonly #channel: WorkerChannel;
  readonly #groups = new Set<number>();
  #closed: Promise<void> | undefined;
  #listener: ((message: Exclude<WorkerMessage, { kind: "group" }>) => void) | undefined;
  /** False once a task has failed on it or it has died, since its state is then unknown. */
  isUsable = true;
  /** The job that it ran a task of last. */
  jobId: string | undefined;
  /** Its place among the busy workers. */
  slot = 0;
  readonly placement: Placement;

  constructor(placement: Placement) {
    this.placement = placement;
    this.#channel = CHANNELS[placement]((message) => this.#receive(message));
  }

  run(job: JobSetup, task: Task, onReport: (report: Report) => void): Promise<TaskResult> {
    return new Promise((resolve, reject) => {
      this.#listener = (message) => {
        if (message.kind === "succeeded") resolve(message.result);
        else if (message.kind === "failed") reject(new HowdahError(message.failure));
        else onReport(message);
      };
      this.#channel.send({ job: job.jobId === this.jobId ? undefined : job, task });
      this.jobId = job.jobId;
    });
  }

  close(): Promise<void> {
    for (const pid of this.#groups) killGroup(pid);
    this.isUsable = false;
    return (this.#closed ??= this.#channel.close());
  }

  #receive(message: WorkerMessage): void {
    if (message.kind === "failed") this.isUsable = false;
    if (message.kind !== "group") this.#listener?.(message);
    else if (!message.isRunning) this.#groups.delete(message.pid);
    else if (this.#closed) killGroup(message.pid);
    else this.#groups.add(message.pid);
  }
}

export interface Assignment {
  readonly job: JobSetup;
  readonly placement: Placement;
  /** The task waits while this many run, of whichever job. */
  readonly slots: number;
  /** Called once a worker is free. */
  start(slot: number): Task;
  onReport(report: Report): void;
}

/** Long-lived workers, started when first needed and shared by all jobs that run at once. */
export class WorkerPool {
  readonly #busy = new Set<Worker>();
  #idle: Worker[] = [];
  readonly #closing = new Set<Promise<void>>();
  #waiting: { readonly assignment: Assignment; readonly resolve: (worker: Worker | undefined) => void }[] =
    [];

  /** Starts workers ahead of their tasks. */
  warmUp(placement: Placement, count: number): void {
    while (this.#idle.length < count) this.#idle.push(new Worker(placement));
  }

  async run(assignment: Assignment): Promise<TaskResult> {
    const worker = await new Promise<Worker | undefined>((resolve) => {
      this.#waiting.push({ assignment, resolve });
      this.#dispatch();
    });
    if (!worker) throw new Error("The job has been stopped.");
    try {
      return await worker.run(assignment.job, assignment.start(worker.slot), (report) =>
        assignment.onReport(report),
      );
    } finally {
      if (this.#busy.delete(worker) && worker.isUsable) this.#idle.push(worker);
      else this.#retire(worker);
      this.#dispatch();
    }
  }

  /** Ends a job's tasks, running or waiting, and their scripts. They fail. */
  async stop(jobId: string): Promise<void> {
    const isOwn = ({ assignment }: { assignment: Assignment }): boolean => assignment.job.jobId === jobId;
    for (const { resolve } of this.#waiting.filter(isOwn)) resolve(undefined);
    this.#waiting = this.#waiting.filter((entry) => !isOwn(entry));
    for (const worker of this.#busy) if (worker.jobId === jobId) this.#retire(worker);
    await Promise.all(this.#closing);
  }

  async closeIdle(): Promise<void> {
    for (const worker of this.#idle.splice(0)) this.#retire(worker);
    await Promise.all(this.#closing);
  }

  #dispatch(): void {
    while (this.#waiting[0] && this.#busy.size < this.#waiting[0].assignment.slots) {
      const { assignment, resolve } = this.#waiting.shift()!;
      const worker = this.#take(assignment);
      const taken = new Set([...this.#busy].map(({ slot }) => slot));
      for (worker.slot = 0; taken.has(worker.slot);) worker.slot++;
      this.#busy.add(worker);
      resolve(worker);
    }
  }

  #take({ job, placement, slots }: Assignment): Worker {
    const fitting = this.#idle.filter((worker) => worker.isUsable && worker.placement === placement);
    const worker = fitting.find(({ jobId }) => jobId === job.jobId) ?? fitting[0] ?? new Worker(placement);
    this.#idle = this.#idle.filter((other) => other !== worker);
    // Idle workers hold memory too.
    for (const surplus of this.#idle.splice(Math.max(slots - this.#busy.size - 1, 0))) this.#retire(surplus);
    return worker;
  }

  #retire(worker: Worker): void {
    this.#busy.delete(worker);
    const closed = worker.close().finally(() => this.#closing.delete(closed));
    this.#closing.add(closed);
  }
}
