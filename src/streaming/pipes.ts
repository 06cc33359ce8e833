// Node connects a child through sockets, and on Linux a socket cannot be opened by name. Scripts do open
// /dev/stdin and /dev/stderr, so there they get real pipes, as they do from Java.
import { type ChildProcess, type SpawnOptions, execFileSync, spawn } from "node:child_process";
import { closeSync, constants, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable, Writable } from "node:stream";

const { O_RDONLY, O_WRONLY, O_NONBLOCK } = constants;
const SCRIPTS_PER_BATCH = 8;
const NUDGE_EVERY_MS = 20;

export interface PipedChild extends Disposable {
  readonly child: ChildProcess;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Once the child is gone: what it left in its stdin, and whatever is written after. */
  leftovers(): Readable | undefined;
}

/** Named pipes, made in batches because each batch costs a process. Each is used once. */
export class PipeSupply {
  readonly #prefix: string;
  #made = 0;
  #ready: string[] = [];

  /** Pipes get this path and a number. */
  constructor(prefix: string) {
    this.#prefix = prefix;
  }

  spawn(argv: readonly [string, ...string[]], options: SpawnOptions): PipedChild {
    return process.platform === "linux"
      ? spawnOnPipes(argv, options, this.#take())
      : spawnOnSockets(argv, options);
  }

  #take(): [string, string, string] {
    if (this.#ready.length === 0) {
      this.#ready = Array.from({ length: 3 * SCRIPTS_PER_BATCH }, () => `${this.#prefix}${this.#made++}`);
      execFileSync("mkfifo", this.#ready, {
        env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
        stdio: "pipe",
      });
    }
    return this.#ready.splice(0, 3) as [string, string, string];
  }
}

function spawnOnSockets(
  [program, ...args]: readonly [string, ...string[]],
  options: SpawnOptions,
): PipedChild {
  const child = spawn(program, args, { ...options, stdio: "pipe" });
  const { stdin, stdout, stderr } = child;
  return {
    child,
    stdin,
    stdout,
    stderr,
    leftovers: () => undefined,
    [Symbol.dispose]() {
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
    },
  };
}

function spawnOnPipes(
  [program, ...args]: readonly [string, ...string[]],
  options: SpawnOptions,
  paths: readonly [string, string, string],
): PipedChild {
  // Readers first: opening a pipe to write waits for one.
  const ownReader = (path: string): number => openSync(path, O_RDONLY | O_NONBLOCK);
  const [unread, stdout, stderr] = paths.map(ownReader) as [number, number, number];
  const stdin = new Socket({ fd: openSync(paths[0], O_WRONLY), readable: false });
  const reader = (fd: number): Socket => new Socket({ fd, writable: false });
  const streams = { stdin, stdout: reader(stdout), stderr: reader(stderr) };
  let leftovers: Socket | undefined;
  let nudging: NodeJS.Timeout | undefined;
  const dispose = (): void => {
    stdin.removeAllListeners("close");
    clearInterval(nudging);
    for (const stream of Object.values(streams)) stream.destroy();
    if (leftovers) leftovers.destroy();
    else closeSync(unread);
    for (const path of paths) rmSync(path, { force: true });
  };
  // Opening a named pipe to read waits for a writer, even after the last has left. A script that opens
  // /dev/stdin late is released by a writer that comes and goes.
  stdin.once("close", () => {
    nudging = setInterval(() => {
      try {
        closeSync(openSync(paths[0], O_WRONLY | O_NONBLOCK));
      } catch {
        clearInterval(nudging); // The job is over, and its folders are being removed.
      }
    }, NUDGE_EVERY_MS);
  });

  const stdio = [openSync(paths[0], O_RDONLY), openSync(paths[1], O_WRONLY), openSync(paths[2], O_WRONLY)];
  try {
    const child = spawn(program, args, { ...options, stdio });
    return { child, ...streams, leftovers: () => (leftovers ??= reader(unread)), [Symbol.dispose]: dispose };
  } catch (error) {
    dispose();
    throw error;
  } finally {
    for (const descriptor of stdio) closeSync(descriptor);
  }
}
