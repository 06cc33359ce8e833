// Node connects a child through sockets, and on Linux a socket cannot be opened by name. Scripts do open
// /dev/stdin and /dev/stderr, so there they get real pipes, as they do from Java.
import { type ChildProcess, type SpawnOptions, execFileSync, spawn } from "node:child_process";
import { closeSync, constants, openSync, readSync, unlink } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type { Readable, Writable } from "node:stream";
import type { ByteSource } from "../base/bytes.ts";
import { errorCode, jobLimitError } from "../base/errors.ts";
import { findOnPath } from "../base/files.ts";
import { StreamSource } from "../base/stream-source.ts";

const { O_RDONLY, O_WRONLY, O_NONBLOCK } = constants;
const MAX_SCRIPTS_PER_BATCH = 64;
const NUDGE_EVERY_MS = 20;
const readBuffer = Buffer.allocUnsafeSlow(65_536);

export interface PipedChild extends Disposable {
  readonly child: ChildProcess;
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** The way to read `stdout`. */
  readonly printed: ByteSource;
  /** Once the child is gone: what it left in its stdin, and whatever is written after. */
  leftovers(): Iterable<Buffer> | AsyncIterable<Buffer>;
}

/** Named pipes are made in the job's `folder`. */
export function spawnPiped(
  argv: readonly [string, ...string[]],
  folder: string,
  options: SpawnOptions,
): PipedChild {
  return process.platform === "linux"
    ? spawnOnPipes(argv, options, takePipes(folder))
    : spawnOnSockets(argv, options);
}

let supply = { folder: "", ready: [] as string[] };
let pipesMade = 0;

/** Each pipe is used once. They are made in batches, because each batch costs a process. */
function takePipes(folder: string): [string, string, string] {
  if (supply.folder !== folder || supply.ready.length === 0) {
    const length = 3 * Math.min(4 + pipesMade / 3, MAX_SCRIPTS_PER_BATCH);
    const ready = Array.from({ length }, () => join(folder, `pipe-${process.pid}-${pipesMade++}`));
    const mkfifo = findOnPath("mkfifo", `/usr/bin:/bin:${process.env.PATH}`);
    if (!mkfifo)
      throw jobLimitError("Scripts need the program mkfifo, which was not found.", "Install coreutils.");
    execFileSync(mkfifo, ready, { env: {}, stdio: "pipe" });
    supply = { folder, ready };
  }
  return supply.ready.splice(0, 3) as [string, string, string];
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
    printed: new StreamSource(stdout),
    leftovers: () => [],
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
  // `onread` spares a buffer and an event for each small write of the script.
  const onread = {
    buffer: readBuffer,
    callback: (count: number): boolean => printed.push(readBuffer.subarray(0, count)),
  };
  const stdoutOptions = { fd: stdout, writable: false, onread };
  const streams = { stdin, stdout: new Socket(stdoutOptions), stderr: reader(stderr) };
  const printed = new StreamSource(streams.stdout);
  let leftovers: Socket | undefined;
  let nudging: NodeJS.Timeout | undefined;
  let isDisposed = false;
  const dispose = (): void => {
    isDisposed = true;
    stdin.removeAllListeners("close");
    clearInterval(nudging);
    for (const stream of Object.values(streams)) stream.destroy();
    if (leftovers) leftovers.destroy();
    else closeSync(unread);
    for (const path of paths) unlink(path, () => undefined);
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
    return {
      child,
      ...streams,
      printed,
      leftovers() {
        // A closed descriptor's number may by now be another file's.
        const first = isDisposed ? undefined : readNow(unread);
        if (!first) return [];
        leftovers = reader(unread);
        leftovers.unshift(first);
        return leftovers;
      },
      [Symbol.dispose]: dispose,
    };
  } catch (error) {
    dispose();
    throw error;
  } finally {
    for (const descriptor of stdio) closeSync(descriptor);
  }
}

/** What a pipe holds at this moment, or undefined at its end. Most are at their end, and need no stream. */
function readNow(descriptor: number): Buffer | undefined {
  try {
    const count = readSync(descriptor, readBuffer);
    return count === 0 ? undefined : Buffer.from(readBuffer.subarray(0, count));
  } catch (error) {
    if (errorCode(error) === "EAGAIN") return Buffer.alloc(0);
    throw error;
  }
}
