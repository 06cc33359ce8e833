// Runs one command once, from the same starting state as every other.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  copyFileSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
} from "node:fs";
import { basename, join } from "node:path";
import type { ReadyEngine } from "./engines.ts";
import { watchTreeMemory } from "./tree-memory.ts";

/** A working folder, and what a command must find in it. */
export interface Stage {
  readonly folder: string;
  /** The files to put in each subfolder. */
  readonly inputs: ReadonlyMap<string, readonly string[]>;
  readonly scripts: readonly string[];
  readonly env: Readonly<NodeJS.ProcessEnv>;
}

export interface Trial {
  readonly seconds: number;
  readonly peakBytes: number | undefined;
}

const LOG_TAIL_LINES = 20;

/** For a stage in the benchmark's folder `dir`. */
export function environmentIn(dir: string): Stage["env"] {
  return {
    // Keeps these jobs out of the user's own history.
    HOWDAH_HOME: join(dir, "howdah-home"),
    // Loading certificates took `node -e 0` from 28 ms to 76, which would flatter the start-up ratio.
    NODE_EXTRA_CA_CERTS: undefined,
    // Many containers set it, and it doubles a Python script's time on every engine.
    PYTHONUNBUFFERED: undefined,
  };
}

/** Leaves the output in the stage's folder. Memory is sampled only if an interval is given. */
export async function runTrial(
  engine: ReadyEngine,
  args: readonly string[],
  stage: Stage,
  sampleEveryMs?: number,
): Promise<Trial> {
  reset(stage);
  const [program = "", ...words] = [...engine.command, ...args];
  const logPath = join(stage.folder, "log");
  const log = openSync(logPath, "w");
  const child = spawn(program, words, {
    cwd: stage.folder,
    env: { ...process.env, ...stage.env, ...engine.env, TMPDIR: join(stage.folder, "tmp") },
    stdio: ["ignore", log, log],
  });
  // spawn() returns at the child's exec, so the cost of forking this large process is not counted.
  const startMs = performance.now();
  closeSync(log);
  const stopWatching =
    child.pid === undefined || sampleEveryMs === undefined
      ? undefined
      : watchTreeMemory(child.pid, sampleEveryMs);
  await once(child, "exit");
  const trial = { seconds: (performance.now() - startMs) / 1000, peakBytes: stopWatching?.() };
  if (child.exitCode !== 0) {
    const tail = readFileSync(logPath, "utf8").trimEnd().split("\n").slice(-LOG_TAIL_LINES).join("\n");
    const ending = child.signalCode ?? `status ${child.exitCode}`;
    throw new Error(
      `${[program, ...words].join(" ")}\nended with ${ending}. The end of ${logPath}:\n${tail}`,
    );
  }
  return trial;
}

/** No command pays for deleting or flushing the last one's files, or for reading its inputs from disk. */
function reset({ folder, inputs, scripts }: Stage): void {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(folder, "tmp"), { recursive: true });
  for (const script of scripts) copyFileSync(script, join(folder, basename(script)));
  for (const [name, files] of inputs) {
    mkdirSync(join(folder, name));
    for (const file of files) {
      linkSync(file, join(folder, name, basename(file)));
      loadIntoPageCache(file);
    }
  }
  execFileSync("sync");
}

const discarded = Buffer.alloc(1 << 20);

function loadIntoPageCache(path: string): void {
  const file = openSync(path, "r");
  while (readSync(file, discarded) > 0);
  closeSync(file);
}
