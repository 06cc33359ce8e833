// One plan's way through a cluster: stage, submit, follow, publish.
import { mkdirSync } from "node:fs";
import type { Counters } from "../../base/counters.ts";
import { HowdahError, refusing } from "../../base/errors.ts";
import type { RunOptions } from "../../plan/events.ts";
import { checkLimit, startingCounters } from "../../plan/job-counters.ts";
import type { Plan } from "../../plan/plan.ts";
import { copyTree } from "../../storage/copy-tree.ts";
import { childOf, rootOf } from "../../storage/location.ts";
import type { Location } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import { ClientLog } from "./client-log.ts";
import type { Cluster } from "./cluster.ts";
import type { NodeRuntime } from "./node-runtime.ts";
import { streamingCounters, takeOutcomes } from "./results.ts";
import type { Staging } from "./staging.ts";
import { removeSubmittedFiles } from "./staging.ts";
import { Story } from "./story.ts";
import { streamingSubmission } from "./streaming-submission.ts";
import { type HadoopCommand, type Properties, type Submission, buildCommand } from "./submission.ts";
import { runClient } from "./submit.ts";
import { fetchOutput } from "./transfer.ts";
import { typedSubmission } from "./typed-submission.ts";

export interface ClusterJobSetup {
  readonly cluster: Cluster;
  readonly staging: Staging;
  /** Names a private folder on this machine. */
  readonly localFolder: string;
  readonly flagged: Properties;
  readonly node: () => Promise<NodeRuntime>;
  readonly say: (line: string) => void;
}

export class ClusterJob {
  readonly #plan: Plan;
  readonly #options: RunOptions;
  readonly #setup: ClusterJobSetup;
  readonly #folder: Location;
  readonly #logs: Location;
  readonly #stagedOutput: Location;

  constructor(plan: Plan, options: RunOptions, setup: ClusterJobSetup) {
    this.#plan = plan;
    this.#options = options;
    this.#setup = setup;
    this.#folder = childOf(setup.staging.folder, plan.jobId);
    this.#logs = childOf(this.#folder, "logs");
    this.#stagedOutput = childOf(this.#folder, "output");
  }

  /** The client's arguments. Nothing is sent to the cluster. */
  async rehearse(): Promise<readonly string[]> {
    return this.#command(await this.#submission(), this.#stagedOutput).args;
  }

  async run(): Promise<Counters> {
    const [plan, { signal, onEvent }, { cluster, staging, localFolder, say }] = [
      this.#plan,
      this.#options,
      this.#setup,
    ];
    const submission = await refusing(this.#submission());
    onEvent({ kind: "job-started", jobId: plan.jobId, workers: 0 });
    await staging.make();
    await refusing(staging.upload(submission.inputs, say, signal).then(() => submission.stage?.()));

    const committer = await storageOf(plan.output.location).startOutput(plan.output);
    await using _unpublished = { [Symbol.asyncDispose]: () => committer.cleanUp() };
    const target = committer.startAttempt("cluster");
    // Within one HDFS no byte needs to move. Streaming's committer is not safe on a store that cannot rename.
    const isDirect = target.startsWith("hdfs:") && rootOf(target) === rootOf(staging.folder);
    const output = isDirect ? target : this.#stagedOutput;

    const [log, story] = [new ClientLog(), new Story(plan, this.#logs, onEvent)];
    const outcome = await runClient({
      client: cluster.client,
      command: this.#command(submission, output),
      folder: localFolder,
      log,
      signal,
      onNews: (news) => story.hear(news),
      say,
      warn: this.#warn,
    });
    await story.caughtUp();
    if (outcome === "failed" && log.jobId) await removeSubmittedFiles(cluster, plan, log.jobId);
    signal?.throwIfAborted();
    if (outcome !== "succeeded") throw new HowdahError(await story.failure(log));

    const counters = await this.#gatherCounters(log, output, story);
    if (!isDirect) await fetchOutput(output, target, signal);
    committer.commitAttempt("cluster");
    if (plan.inherited) {
      const keeps = (name: string): boolean => !/^_(SUCCESS|prepared-)/.test(name);
      await copyTree(plan.inherited.folder, committer.startAttempt("inherited"), keeps);
      committer.commitAttempt("inherited");
    }
    signal?.throwIfAborted();
    for (const warning of await committer.commitJob()) this.#warn(warning);
    return counters;
  }

  readonly #warn = (text: string): void => this.#options.onEvent({ kind: "warning", text });

  async #submission(): Promise<Submission> {
    const [plan, { staging, localFolder, node }] = [this.#plan, this.#setup];
    const { program } = plan;
    mkdirSync(localFolder, { mode: 0o700 });
    return program.kind === "typed"
      ? typedSubmission({ plan, program, staging, localFolder, jobFolder: this.#folder, node: await node() })
      : streamingSubmission({
          plan,
          program,
          staging,
          localFolder,
          jobFolder: this.#folder,
          warn: this.#warn,
        });
  }

  #command(submission: Submission, output: Location): HadoopCommand {
    return buildCommand({ ...this.#setup, plan: this.#plan, submission, output, logs: this.#logs });
  }

  async #gatherCounters(log: ClientLog, output: Location, story: Story): Promise<Counters> {
    const [plan, { onEvent }] = [this.#plan, this.#options];
    const counters = startingCounters(plan);
    const outcomes = plan.program.kind === "typed" ? await takeOutcomes(plan, output) : [];
    if (plan.program.kind === "streaming") counters.addAll(streamingCounters(log.counters));
    for (const stage of plan.reduce ? (["map", "reduce"] as const) : (["map"] as const)) {
      story.start(stage);
      for (const { attempt, reports, counters: own } of outcomes) {
        if (attempt.stage !== stage) continue;
        for (const report of reports) onEvent({ ...report, attempt });
        onEvent({ kind: "attempt-succeeded", attempt, counters: own });
        counters.addAll(own);
      }
      story.finish(stage);
    }
    checkLimit(plan, counters);
    return counters;
  }
}
