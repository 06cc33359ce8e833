// Starts, enters and stops a cluster from the outside.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { SetupError } from "../downloads.ts";
import { writeHadoopHome } from "./hadoop-home.ts";
import { type Instance, environment } from "./instance.ts";
import { ISOLATED, entering } from "./namespaces.ts";

const instanceFile = (folder: string) => join(folder, "instance.json");
const pidFile = (folder: string) => join(folder, "pid");

/** The cluster's first process, if it runs. Ids are reused, so its command line must name this cluster. */
function leaderOf(folder: string): number | undefined {
  try {
    const pid = Number(readFileSync(pidFile(folder), "utf8"));
    const args = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
    return args.includes(instanceFile(folder)) ? pid : undefined;
  } catch {
    return undefined;
  }
}

/** Starts an empty cluster. It ends with this process if `lifetime` is "command", and else at `stop`. */
export async function start(instance: Instance, lifetime: "command" | "until-stopped"): Promise<void> {
  const { folder, services, jvm } = instance;
  if (leaderOf(folder) !== undefined) {
    throw new SetupError(`the cluster in ${folder} is already up: use exec or stop, or another --name`);
  }
  // Hadoop pastes these paths into shell scripts and XML as they are.
  if (jvm && /[^\w./@+-]/.test(folder + jvm.home)) {
    throw new SetupError(`Hadoop cannot run from a path with spaces or punctuation: ${folder}, ${jvm.home}`);
  }
  rmSync(folder, { recursive: true, force: true });
  const temp = join(folder, "data/tmp");
  for (const made of [join(folder, "logs"), temp]) mkdirSync(made, { recursive: true });
  writeFileSync(instanceFile(folder), JSON.stringify(instance));
  if (jvm) writeHadoopHome(folder, jvm, services.includes("yarn"));

  const supervisor = [process.execPath, "--import", "tsx", join(import.meta.dirname, "supervisor.ts")];
  const leader = spawn("unshare", [...ISOLATED, ...supervisor, instanceFile(folder), lifetime], {
    cwd: import.meta.dirname,
    env: { ...environment(instance), HADOOP_OPTS: `-Djava.io.tmpdir=${temp}` },
    detached: true,
  });
  writeFileSync(pidFile(folder), String(leader.pid));
  const complaint = text(leader.stderr).catch(() => "");
  const isReady = await Promise.race([
    once(leader.stdout, "data").then(() => true),
    once(leader, "exit").then(() => false),
  ]);
  if (!isReady) throw new SetupError(`starting failed. ${await complaint}`);
  leader.stdout.destroy();
  leader.stderr.destroy();
  if (lifetime === "until-stopped") leader.unref();
}

/** Runs a command on the cluster's network with its environment, and returns the exit status. */
export async function exec(folder: string, command: readonly string[]): Promise<number> {
  const leader = leaderOf(folder);
  if (leader === undefined) throw new SetupError(`no cluster is up in ${folder}: start it first`);
  const instance = JSON.parse(readFileSync(instanceFile(folder), "utf8")) as Instance;
  const child = spawn("nsenter", [...entering(leader), ...command], {
    env: environment(instance),
    stdio: "inherit",
  });
  const forward = (signal: NodeJS.Signals) => void child.kill(signal);
  process.on("SIGINT", forward).on("SIGTERM", forward);
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  process.off("SIGINT", forward).off("SIGTERM", forward);
  return code ?? 128 + constants.signals[signal];
}

/** Ends every process of the cluster and deletes its data. The logs stay until the next start. */
export async function stop(folder: string): Promise<void> {
  const leader = leaderOf(folder);
  if (leader !== undefined) process.kill(-leader, "SIGTERM");
  while (leaderOf(folder) !== undefined) await sleep(50);
  rmSync(join(folder, "data"), { recursive: true, force: true, maxRetries: 5 });
}
