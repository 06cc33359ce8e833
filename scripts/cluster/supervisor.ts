// Runs inside a cluster's namespaces, and owns its daemons. When it exits, they all end.
// It prints "ready" once they serve. POST /kill/DAEMON and /start/DAEMON at CONTROL_URL answer when done.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CONTROL_URL, HOST } from "./addresses.ts";
import { type Daemon, daemonsOf } from "./daemons.ts";
import type { Instance } from "./instance.ts";
import { PROCESS_TREE } from "./namespaces.ts";

const START_LIMIT_MS = 300_000;

const [instanceFile = "", lifetime] = process.argv.slice(2);
const instance = JSON.parse(readFileSync(instanceFile, "utf8")) as Instance;
const daemons = daemonsOf(instance);
const running = new Map<Daemon, ChildProcess>();

async function start(daemon: Daemon): Promise<void> {
  if (running.has(daemon)) return;
  const logFile = join(instance.folder, "logs", `${daemon.name}.log`);
  const log = openSync(logFile, "a");
  const startedAtMs = Date.now();
  const child = spawn("unshare", [...PROCESS_TREE, ...daemon.command], {
    cwd: instance.folder,
    stdio: ["ignore", log, log],
  });
  closeSync(log);
  running.set(daemon, child);
  child.on("exit", () => running.delete(daemon));
  while (!(await daemon.isReady(startedAtMs).catch(() => false))) {
    if (!running.has(daemon) || Date.now() > startedAtMs + START_LIMIT_MS) {
      const tail = readFileSync(logFile, "utf8").slice(-3000);
      throw new Error(`${daemon.name} did not start. The end of ${logFile}:\n${tail}`);
    }
    await sleep(300);
  }
}

async function kill(daemon: Daemon): Promise<void> {
  const child = running.get(daemon);
  if (child?.kill("SIGKILL")) await once(child, "exit");
}

async function control(method: string | undefined, path = ""): Promise<void> {
  const [, action, name] = path.split("/");
  const daemon = daemons.find((candidate) => candidate.name === name);
  if (method === "POST" && daemon && action === "kill") return kill(daemon);
  if (method === "POST" && daemon && action === "start") return start(daemon);
  throw new Error(
    `POST /kill/NAME or /start/NAME, for one of ${daemons.map((each) => each.name).join(", ")}`,
  );
}

// The pipe closes however the command's process dies, so no cluster is left behind.
if (lifetime === "command") process.stdin.on("close", () => process.exit()).resume();

try {
  if (Object.keys(networkInterfaces()).join(",") !== "lo")
    throw new Error("the network is not loopback-only");
  createServer((request, response) => {
    control(request.method, request.url).then(
      () => response.end(),
      (error: unknown) => response.writeHead(500).end(String(error)),
    );
  }).listen(Number(new URL(CONTROL_URL).port), HOST);
  await Promise.all(daemons.map(start));
  process.stdout.write("ready\n");
} catch (error) {
  process.stderr.write(String(error), () => process.exit(1));
}
