// Sorts a small and a ten times larger input under one memory limit, each beside a plain copy of the same bytes.
import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import type { ReadyEngine } from "./engines.ts";
import { inputFiles } from "./inputs.ts";
import { parseRuns } from "./options.ts";
import { outputDigest } from "./output-digest.ts";
import { medians } from "./report.ts";
import { type Stage, type Trial, environmentIn, runTrial } from "./trial.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const FACTOR = 10;
const MOST_TIMES = 12;
const SAMPLE_EVERY_MS = 100;
const SORT = "streaming -input in -output out -mapper cat -reducer cat --quiet --memory 1g".split(" ");
/** What a sort asks of the disk: the bytes are written once as spills, then again as output, which is flushed. */
const COPY =
  "cat in/* | dd of=tmp/spills bs=1048576 && dd if=tmp/spills of=copy bs=1048576 conv=fsync && rm tmp/spills";

const { values } = parseArgs({
  options: {
    megabytes: { type: "string", default: "1000" },
    runs: { type: "string", default: "3" },
    dir: { type: "string", default: join(ROOT, ".cache/bench") },
  },
});
const [megabytes, runs, dir] = [Number(values.megabytes), parseRuns(values.runs), resolve(values.dir)];
if (!(megabytes > 0))
  throw new Error(`--megabytes takes the smaller input's size, not "${values.megabytes}"`);

const program = (...command: string[]): ReadyEngine => ({ kind: "ready", version: "", command });

async function measure(files: number): Promise<{ sort: Trial; copy: Trial }> {
  const inputs = inputFiles({ kind: "records", megabytes: megabytes * files, files }, 1, join(dir, "inputs"));
  const stage: Stage = {
    folder: join(dir, "scale"),
    inputs: new Map([["in", inputs]]),
    scripts: [],
    env: environmentIn(dir),
  };
  const copy = await runTrial(program("sh", "-c", COPY), [], stage);
  const sort = await runTrial(
    program(process.execPath, join(ROOT, "dist/cli.cjs")),
    SORT,
    stage,
    SAMPLE_EVERY_MS,
  );
  const digest = outputDigest(join(stage.folder, "out"));
  rmSync(stage.folder, { recursive: true });
  const peak = sort.peakBytes === undefined ? "" : `${Math.round(sort.peakBytes / 1e6)} MB`;
  const seconds = [sort, copy].map((trial) => `${trial.seconds.toFixed(1)} s`);
  process.stdout.write(`| ${megabytes * files} MB | ${seconds.join(" | ")} | ${peak} | ${digest} |\n`);
  return { sort, copy };
}

process.stdout.write("| Input | Sort | Plain copy | Peak memory | Sorted output |\n|---|---|---|---|---|\n");
// The small copy counts ten times over below, so one slow round of it would decide the result.
const rounds: Record<"small" | "large", Record<"sort" | "copy", Trial>>[] = [];
for (let round = 0; round < runs; round++)
  rounds.push({ small: await measure(1), large: await measure(FACTOR) });
const secondsOf = (size: "small" | "large", work: "sort" | "copy"): number =>
  medians(rounds.map((round) => round[size][work])).seconds!;
const largeSeconds = secondsOf("large", "sort");
const diskSeconds = Math.max(secondsOf("large", "copy") - FACTOR * secondsOf("small", "copy"), 0);
const times = (seconds: number): string => (seconds / secondsOf("small", "sort")).toFixed(1);
process.stdout.write(
  `\nBy the medians, ${FACTOR} times the input took ${times(largeSeconds)} times as long, and ` +
    `${times(largeSeconds - diskSeconds)} times without the ${diskSeconds.toFixed(1)} s that the disk added ` +
    `to the copy. The target is ${MOST_TIMES}.\n`,
);
