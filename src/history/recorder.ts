import type { Failure } from "../base/errors.ts";
import { rangesOf } from "../formats/split.ts";
import type { JobEvent } from "../plan/events.ts";
import { type Plan, isPreparing } from "../plan/plan.ts";
import { localLocation } from "../storage/location.ts";
import type { Location } from "../storage/storage.ts";
import { attemptId } from "../task/attempt-name.ts";
import { type Header, VERSION } from "./format.ts";
import { JobRecording } from "./job-recording.ts";
import { Secrets } from "./secrets.ts";
import { describeSetup } from "./setup.ts";

const NAME_LENGTH = 200;
const OUTPUT_LENGTH = 1000;

export interface RecorderOptions {
  /** Stops the command, for someone who asks by a job's id. */
  readonly kill: () => void;
  /** Asked only if the command turns out to run a flow. */
  readonly describeFlow: () => { readonly name: string; readonly output: Location };
}

/** Records the jobs of one command: one, or the steps of a flow and the flow itself. */
export class CommandRecorder {
  /** In the order started. */
  readonly jobIds: string[] = [];
  readonly #options: RecorderOptions;
  readonly #secrets = new Secrets();
  readonly #producers = new Map<Location, string>();
  #flow: { readonly id: string; readonly recording: JobRecording } | undefined;
  readonly #running = new Set<JobRecording>();
  #shouldPrune = false;
  #replayable: string | undefined;

  constructor(options: RecorderOptions) {
    this.#options = options;
  }

  follow(plan: Plan, step: string | undefined): (event: JobEvent) => void {
    const { jobId, program, output } = plan;
    // A lone job's preparing run is a step too, but only a flow picks jobs from its file by number.
    if (step !== undefined && (program.kind === "streaming" || program.index !== undefined))
      this.#flow ??= this.#startFlow(jobId);
    const needs = this.#needsOf(plan);
    const tasks = { map: plan.map.splits.length, reduce: plan.reduce?.shuffle.partitions ?? 0 };
    const header = { jobId, name: plan.name, type: program.kind, output: output.location, tasks };
    const prepares = isPreparing(plan) || undefined;
    const recording = this.#start({ ...header, flowId: this.#flow?.id, prepares }, plan, needs);
    this.#producers.set(output.location, jobId);
    this.#flow?.recording.writer.add({ kind: "step", jobId, needs });
    this.#flow?.recording.writer.flush();

    let isLocal = true;
    let lastFailed: string | undefined;
    return (event) => {
      if (!this.#running.has(recording)) return;
      recording.note(event);
      if (event.kind === "submitted") isLocal = false;
      if (event.kind === "attempt-failed" && !event.willRetry) lastFailed = attemptId(event.attempt);
      if (event.kind !== "job-succeeded" && event.kind !== "job-failed") return;
      this.#running.delete(recording);
      this.#shouldPrune ||= recording.writer.shouldPrune;
      if (event.kind === "job-failed" && isLocal && recording.writer.isIntact)
        this.#replayable ??= lastFailed;
    };
  }

  /** Call once, when the command's last job has ended. Returns next steps to show with a failure. */
  async close(failure?: Failure): Promise<string[]> {
    for (const recording of this.#running) {
      if (failure) recording.note({ kind: "job-failed", failure });
      else recording.writer.end(undefined);
    }
    this.#running.clear();
    if (this.#shouldPrune) (await import("./prune.ts")).prune();
    return this.#replayable && failure?.kind !== "interrupted"
      ? [`To run this task again by itself: howdah replay ${this.#replayable}`]
      : [];
  }

  /** A process numbers its jobs from 1, which leaves 0 for their flow. */
  #startFlow(firstStepId: string): { id: string; recording: JobRecording } {
    const id = firstStepId.replace(/\d+$/, "0000");
    const header = { jobId: id, type: "flow", tasks: { map: 0, reduce: 0 } } as const;
    return { id, recording: this.#start({ ...header, ...this.#options.describeFlow() }, undefined, []) };
  }

  #start(
    given: Omit<Header, "version" | "pid" | "startedMs">,
    plan: Plan | undefined,
    needs: readonly string[],
  ): JobRecording {
    const setup = describeSetup(plan, needs, this.#secrets);
    const header: Header = {
      version: VERSION,
      ...given,
      name: this.#secrets.inText(given.name).slice(0, NAME_LENGTH),
      output: given.output.slice(0, OUTPUT_LENGTH),
      pid: process.pid,
      startedMs: Date.now(),
    };
    const recording = new JobRecording(header, this.#secrets, this.#options.kill);
    recording.writer.add({ kind: "setup", ...setup });
    recording.writer.flush();
    this.jobIds.push(given.jobId);
    this.#running.add(recording);
    return recording;
  }

  #needsOf({ map, shipped, inherited }: Plan): string[] {
    if (this.#producers.size === 0) return [];
    const read = new Set([
      ...map.splits.flatMap(rangesOf).map(({ file }) => file),
      ...shipped.map(({ source }) => localLocation(source)),
      ...(inherited ? [inherited.folder] : []),
    ]);
    const needs = new Set<string>();
    for (const location of read) {
      for (let end = location.length; end > 0; end = location.lastIndexOf("/", end - 1)) {
        const producer = this.#producers.get(location.slice(0, end));
        if (producer) needs.add(producer);
      }
    }
    return [...needs];
  }
}
