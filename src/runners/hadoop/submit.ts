// Runs Hadoop's client, and sees to it that no job outlives it.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { killGroup } from "../../base/process-group.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import type { Client } from "./client.ts";
import type { ClientLog, ClientNews } from "./client-log.ts";
import type { HadoopCommand } from "./submission.ts";

/** How long a submission that is under way gets to arrive, so that there is a job to kill. */
const ARRIVAL_MS = 15_000;
const KILL_TIME_LIMIT_MS = 90_000;

export interface ClientRun {
  readonly client: Client;
  readonly command: HadoopCommand;
  /** Hadoop's local runner links shipped files into its working folder. */
  readonly folder: string;
  readonly log: ClientLog;
  readonly signal?: AbortSignal;
  readonly onNews: (news: ClientNews) => void;
  readonly say: (line: string) => void;
  readonly warn: (text: string) => void;
}

/** A job is `unknown` if it could not be killed, and so may still be running. */
export async function runClient(run: ClientRun): Promise<"succeeded" | "failed" | "unknown"> {
  const { log, signal } = run;
  signal?.throwIfAborted();
  const child = start(run, run.command.args);
  const arrived = new AbortController();
  for (const input of [child.stdout!, child.stderr!]) {
    createInterface({ input }).on("line", (line) => {
      const news = log.read(line);
      if (news?.kind === "running") arrived.abort();
      if (news) run.onNews(news);
    });
  }
  async function stop(): Promise<void> {
    if (log.jobId) await setTimeout(ARRIVAL_MS, undefined, { signal: arrived.signal }).catch(() => undefined);
    if (child.exitCode === null) killGroup(child.pid);
  }
  const onAbort = (): void => void stop();
  signal?.addEventListener("abort", onAbort);
  try {
    const [status] = (await once(child, "close")) as [number | null];
    if (status === 0) return "succeeded";
    if (!log.jobId || log.outcome || isLocalJob(log.jobId)) return "failed";
    return (await killJob(run, log.jobId)) ? "failed" : "unknown";
  } finally {
    arrived.abort();
    signal?.removeEventListener("abort", onAbort);
  }
}

/** Such a job runs inside the client. */
export function isLocalJob(jobId: string): boolean {
  return jobId.startsWith("job_local");
}

/** In a group of its own, so that Ctrl-C reaches Howdah alone and it can stop things in order. */
function start({ client, folder }: ClientRun, args: readonly string[]): ChildProcess {
  return spawn(client.command, args, {
    cwd: folder,
    env: client.environment,
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
}

async function killJob(run: ClientRun, jobId: string): Promise<boolean> {
  run.say(`Killing ${jobId}`);
  const child = start(run, ["job", ...run.command.generic, "-kill", jobId]);
  for (const output of [child.stdout!, child.stderr!]) output.resume();
  const limit = globalThis.setTimeout(() => killGroup(child.pid), KILL_TIME_LIMIT_MS);
  const [status] = (await once(child, "close")) as [number | null];
  clearTimeout(limit);
  if (status !== 0)
    run.warn(
      `${jobId} may still be running. Stop it with: ${shellQuote(run.client.command)} job -kill ${jobId}`,
    );
  return status === 0;
}
