// Scripts that the coordinator starts itself have no worker to end them after a kill -9. A shell does it:
// it is told their process groups, and kills the last ones that it heard of when its stdin closes.
import { spawn } from "node:child_process";
import type { Socket } from "node:net";

/** Starting the shell takes milliseconds, which a job whose scripts are over sooner need not pay. */
const DELAY_MS = 50;
const GUARD = `while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; pkill -KILL -s "$group"; done`;

const groups = new Set<number>();
let guard: Socket | undefined;
let timer: NodeJS.Timeout | undefined;

export function setOrphanGuard(group: number, isRunning: boolean): void {
  groups[isRunning ? "add" : "delete"](group);
  if (guard) tell();
  else if (groups.size > 0) timer ??= setTimeout(start, DELAY_MS);
  else {
    clearTimeout(timer);
    timer = undefined;
  }
}

function start(): void {
  const shell = spawn("/bin/sh", ["-c", GUARD], {
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  shell.on("error", () => undefined).unref();
  guard = (shell.stdin as Socket | undefined)?.on("error", () => undefined).unref();
  process.once("exit", () => groups.size === 0 && shell.kill("SIGKILL"));
  tell();
}

function tell(): void {
  guard?.write(`${[...groups].join(" ")}\n`);
}
