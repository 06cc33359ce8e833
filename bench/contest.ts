// Runs one workload on each engine in turn, round after round, and checks every output.
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Engine, EngineName } from "./engines.ts";
import { inputFiles } from "./inputs.ts";
import type { Options } from "./options.ts";
import { outputDigest } from "./output-digest.ts";
import { environmentIn, runTrial, type Stage, type Trial } from "./trial.ts";
import type { Workload } from "./workloads.ts";

export interface Contest {
  readonly workload: Workload;
  readonly inputBytes: number;
  readonly trials: ReadonlyMap<EngineName, readonly Trial[]>;
  /** The engines whose outputs were compared and found equal. */
  readonly agreeing: readonly EngineName[];
}

const SAMPLE_EVERY_MS = 50;
const BRIEF_SAMPLE_EVERY_MS = 1;
const BRIEF_ROUNDS_FACTOR = 10;
/** An engine this slow on a brief workload gains nothing from the extra rounds. */
const SLOW_SECONDS = 1;

/** Throws if a command fails or outputs disagree, and then leaves the working folder to be inspected. */
export async function runContest(
  workload: Workload,
  engines: ReadonlyMap<EngineName, Engine>,
  options: Options,
): Promise<Contest> {
  const stage = stageFor(workload, options);
  const trials = new Map<EngineName, Trial[]>();
  const digests = new Map<EngineName, string>();
  const rounds = options.runs * (workload.brief ? BRIEF_ROUNDS_FACTOR : 1);

  for (let round = 1; round <= rounds; round++) {
    for (const [name, engine] of engines) {
      const args = workload.args[name];
      if (args === undefined || engine.kind === "absent") continue;
      const earlier = trials.get(name) ?? [];
      const extraRound = round > options.runs;
      if (extraRound && earlier.every(({ seconds }) => seconds > SLOW_SECONDS)) continue;

      let trial = await runTrial(engine, args, stage, workload.brief ? undefined : SAMPLE_EVERY_MS);
      if (!engine.writesNothing) checkOutput(name, join(stage.folder, "out"), workload, digests);
      if (workload.brief && !extraRound) {
        const { peakBytes } = await runTrial(engine, args, stage, BRIEF_SAMPLE_EVERY_MS);
        trial = { ...trial, peakBytes };
      }
      trials.set(name, [...earlier, trial]);
      if (!extraRound)
        process.stderr.write(`${workload.title}, round ${round}: ${name} ${trial.seconds.toFixed(3)} s\n`);
    }
  }

  rmSync(stage.folder, { recursive: true });
  const inputBytes = [...stage.inputs.values()].flat().reduce((sum, file) => sum + statSync(file).size, 0);
  return { workload, inputBytes, trials, agreeing: [...digests.keys()] };
}

function stageFor(workload: Workload, { dir, scale }: Options): Stage {
  const inputs = new Map(
    Object.entries(workload.inputs).map(([name, input]) => [
      name,
      inputFiles(input, scale, join(dir, "inputs")),
    ]),
  );
  return {
    folder: mkdtempSync(join(dir, "run-")),
    inputs,
    scripts: (workload.scripts ?? []).map((name) => fileURLToPath(new URL(name, import.meta.url))),
    env: environmentIn(dir),
  };
}

function checkOutput(
  name: EngineName,
  output: string,
  { order }: Workload,
  digests: Map<EngineName, string>,
): void {
  const digest = outputDigest(output, order);
  for (const [other, expected] of digests) {
    if (digest !== expected) {
      throw new Error(
        `the outputs disagree.\n  ${other}: ${expected}\n  ${name}: ${digest}, kept in ${output}`,
      );
    }
  }
  digests.set(name, digest);
}
