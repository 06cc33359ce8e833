import { mkdirSync } from "node:fs";
import { HowdahError, toFailure } from "../../base/errors.ts";
import { removeTree } from "../../base/files.ts";
import type { JobResult, RunOptions, Runner } from "../../plan/events.ts";
import { temporaryPath } from "../../plan/fetch.ts";
import type { Plan } from "../../plan/plan.ts";
import { childOf } from "../../storage/location.ts";
import { INTERRUPTED } from "../local/run-stage.ts";
import { stepFolderName } from "../step-folder.ts";
import { type ClientRequest, findClient } from "./client.ts";
import { describeCluster, openCluster } from "./cluster.ts";
import { type NodeRequest, type NodeRuntime, nodeRuntime } from "./node-runtime.ts";
import { ClusterJob } from "./run-job.ts";
import { Staging } from "./staging.ts";
import type { Properties } from "./submission.ts";

export interface HadoopRunnerOptions {
  readonly client: ClientRequest;
  readonly node: NodeRequest;
  /** A folder that every node can reach. The default is in the user's home on HDFS. */
  readonly staging?: string;
  /** What Howdah's own flags set. */
  readonly flagged: Properties;
  /** Tells the user what is being done. */
  readonly say: (line: string) => void;
  /** If set, it is given the first job's command, which is not run. */
  readonly rehearse?: (command: readonly string[]) => Promise<never>;
}

/** Hands each plan to the user's own Hadoop client. */
export async function hadoopRunner(options: HadoopRunnerOptions): Promise<Runner> {
  const { say, flagged, rehearse } = options;
  const cluster = await openCluster(findClient(options.client), options.staging);
  let runtime: Promise<NodeRuntime> | undefined;
  const node = (): Promise<NodeRuntime> => (runtime ??= nodeRuntime(options.node, cluster.stagingRoot, say));
  let isIntroduced = false;
  /** That of the open workspace, whose steps share their uploads. */
  let shared: Staging | undefined;

  const remove = (staging: Staging): Promise<void> =>
    staging
      .remove()
      .catch((error: unknown) => say(`${staging.folder} is left behind: ${toFailure(error).message}`));

  async function runJob(plan: Plan, runOptions: RunOptions): Promise<JobResult> {
    const startedMs = Date.now();
    if (!isIntroduced) for (const line of describeCluster(cluster, plan)) say(line);
    isIntroduced = true;
    const [staging, localFolder] = [shared ?? new Staging(cluster), temporaryPath()];
    const job = new ClusterJob(plan, runOptions, { cluster, staging, localFolder, flagged, node, say });
    try {
      if (rehearse) await rehearse([cluster.client.command, ...(await job.rehearse())]);
      return { counters: (await job.run()).list(), elapsedMs: Date.now() - startedMs };
    } finally {
      removeTree(localFolder);
      if (staging !== shared) await remove(staging);
    }
  }

  return {
    loadsJava: true,
    async openWorkspace() {
      const [staging, localFolder] = [(shared = new Staging(cluster)), temporaryPath()];
      mkdirSync(localFolder);
      let steps = 0;
      return {
        localFolder,
        bundlesPackages: true,
        newStepFolder: (name) => childOf(staging.folder, stepFolderName(++steps, name)),
        async close() {
          shared = undefined;
          removeTree(localFolder);
          await remove(staging);
        },
      };
    },
    async run(plan, runOptions) {
      try {
        const result = await runJob(plan, runOptions);
        runOptions.onEvent({ kind: "job-succeeded", ...result });
        return result;
      } catch (error) {
        const failure = runOptions.signal?.aborted ? INTERRUPTED : toFailure(error);
        runOptions.onEvent({ kind: "job-failed", failure });
        throw new HowdahError(failure);
      }
    },
  };
}
