import { setTimeout } from "node:timers/promises";
import type { Failure } from "../../base/errors.ts";
import { sumOf } from "../../base/lists.ts";
import { displayedFiles } from "../../formats/split.ts";
import type { JobEvent } from "../../plan/events.ts";
import type { Plan, PlannedSplit } from "../../plan/plan.ts";
import type { Location } from "../../storage/storage.ts";
import type { AttemptName, Stage } from "../../task/attempt-name.ts";
import type { ClientLog, ClientNews } from "./client-log.ts";
import { clientFailure, keptAttempts, keptLog, taskFailure } from "./failures.ts";
import { isLocalJob } from "./submit.ts";

/** Hadoop's reducers spend the first third of their progress on copying, while mappers may still run. */
const COPY_SHARE = 1 / 3;
/** The client prints a failed attempt's diagnostics a moment after its id. */
const DIAGNOSTICS_MS = 500;

/** Tells what a client reports as the events of a run. */
export class Story {
  readonly #plan: Plan;
  readonly #logs: Location;
  readonly #tell: (event: JobEvent) => void;
  /** Hadoop numbers map tasks from the largest split down. */
  readonly #splitsByNumber: readonly PlannedSplit[];
  readonly #told = new Set<string>();
  /** Each task's last attempt that the client printed, by its id without the number. */
  readonly #lastFailed = new Map<string, { number: number; diagnostics: readonly string[] }>();
  #telling = Promise.resolve();

  constructor(plan: Plan, logs: Location, tell: (event: JobEvent) => void) {
    this.#plan = plan;
    this.#logs = logs;
    this.#tell = tell;
    this.#splitsByNumber = plan.map.splits.toSorted((a, b) => b.length - a.length);
  }

  /** News is told in order, though a failure's log takes time to fetch. */
  hear(news: ClientNews): void {
    const isWhole = news.kind === "attempt-failed" && setTimeout(DIAGNOSTICS_MS);
    this.#telling = Promise.all([this.#telling, isWhole]).then(() => this.#pass(news));
  }

  /** Resolves once all that was heard has been told. */
  caughtUp(): Promise<void> {
    return this.#telling;
  }

  start(stage: Stage): void {
    // The size of a reducer's input is not known until the end.
    const bytes = sumOf(this.#plan.map.splits, ({ length }) => length);
    this.#tellOnce({ kind: "stage-started", stage, bytes });
  }

  finish(stage: Stage): void {
    this.start(stage);
    this.#tellOnce({ kind: "stage-finished", stage });
  }

  async failure({ jobId, outcome, remarks }: ClientLog): Promise<Failure> {
    if (!jobId || !this.#told.has("stage-started map"))
      return clientFailure("submission", "Hadoop did not take the job.", remarks);
    if (isLocalJob(jobId)) return taskFailure(this.#plan, { stderr: remarks, diagnostics: [] });
    if (!outcome) return clientFailure("job", "Hadoop's client ended before the job did.", remarks);
    const task = /Task failed task(_\w+)/.exec(outcome.reason)?.[1];
    const failure = task
      ? await this.#tellLastAttempt(`attempt${task}_`)
      : clientFailure(
          "job",
          `The job was ${outcome.state.toLowerCase()} on the cluster: ${outcome.reason}`,
          remarks,
        );
    const logs = `For every task's log: yarn logs -applicationId ${applicationId(jobId)}`;
    return { ...failure, hints: [...(failure.hints ?? []), logs] };
  }

  async #pass(news: ClientNews): Promise<void> {
    if (news.kind === "running") {
      const trackingUrl = isLocalJob(news.jobId) ? undefined : news.trackingUrl;
      this.#tell({ kind: "submitted", applicationId: applicationId(news.jobId), trackingUrl });
      this.start("map");
    } else if (news.kind === "progress") {
      this.#progress(news.map, news.reduce);
    } else {
      const { attemptId, diagnostics } = news;
      const number = this.#attemptNamed(attemptId).attempt;
      this.#lastFailed.set(attemptId.replace(/\d+$/, ""), { number, diagnostics });
      await this.#tellFailed(attemptId, diagnostics, true);
    }
  }

  #progress(map: number, reduce: number): void {
    // A job that fails also ends at 100%.
    if (reduce === 1 || (map === 1 && !this.#plan.reduce)) return;
    this.start("map");
    if (map < 1 || reduce <= COPY_SHARE)
      return this.#tell({ kind: "stage-progress", stage: "map", share: map });
    this.finish("map");
    this.start("reduce");
    this.#tell({ kind: "stage-progress", stage: "reduce", share: reduce });
  }

  /** The client does not print the attempt that ends a job, so the one before it must speak for Hadoop. */
  async #tellLastAttempt(idStart: string): Promise<Failure> {
    const { number = -1, diagnostics = [] } = this.#lastFailed.get(idStart) ?? {};
    const last = Math.max(number + 1, ...(await keptAttempts(this.#logs, idStart)));
    return this.#tellFailed(idStart + last, diagnostics, false);
  }

  async #tellFailed(id: string, diagnostics: readonly string[], willRetry: boolean): Promise<Failure> {
    const attempt = this.#attemptNamed(id);
    const { stage, task } = attempt;
    const split = stage === "map" ? this.#plan.map.splits.find((each) => each.task === task) : undefined;
    const place = `${stage} task ${task}${split ? `, reading ${displayedFiles(split)}` : ""}`;
    const failure = taskFailure(this.#plan, { place, stderr: await keptLog(this.#logs, id), diagnostics });
    this.start(stage);
    this.#tell({ kind: "attempt-failed", attempt, failure, willRetry });
    return failure;
  }

  #attemptNamed(id: string): AttemptName {
    const [letter, number, attempt] = id.split("_").slice(-3);
    const task = letter === "m" ? (this.#splitsByNumber[Number(number)]?.task ?? 0) : Number(number);
    return {
      jobId: this.#plan.jobId,
      stage: letter === "m" ? "map" : "reduce",
      task,
      attempt: Number(attempt),
    };
  }

  #tellOnce(event: Extract<JobEvent, { stage: Stage }>): void {
    if (this.#told.size < this.#told.add(`${event.kind} ${event.stage}`).size) this.#tell(event);
  }
}

function applicationId(jobId: string): string {
  return isLocalJob(jobId) ? jobId : jobId.replace("job_", "application_");
}
