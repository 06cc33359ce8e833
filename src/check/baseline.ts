import type { Failure } from "../base/errors.ts";
import { KIB } from "../base/units.ts";
import type { Baseline } from "./probes/probe.ts";
import type { CheckSettings } from "./report.ts";
import type { Lab } from "./run/lab.ts";
import type { Schedule } from "./run/schedule.ts";
import { takeSample, thinned } from "./sample.ts";
import { type Piece, bytesOf } from "./subject.ts";

const DEFAULT_SAMPLE_BYTES = 256 * KIB;
/** A check is some twenty runs on the sample. */
const RUN_MS = 500;
const SLOW_PILOT_MS = 400;
const FEWEST_PILOTED_PIECES = 200;
/** Up to this many, the job's own count of reducers is cheap enough for every run. */
const CHEAP_REDUCERS = 3;

export interface FirstRun extends Baseline {
  readonly askedBytes: number;
  /** How the job failed on stretches from all through its files, if it works on their starts. */
  readonly gapFailure?: Failure;
}

/** Takes the sample, and runs the job on it with whole files, values in input order and no combiner. */
export async function runBaseline(lab: Lab, settings: CheckSettings): Promise<FirstRun> {
  const { subject } = lab;
  const { seed } = settings;
  const keepsCount =
    subject.kind === "typed" || subject.reducersPinnedBy || subject.reducers <= CHEAP_REDUCERS;
  const schedule = { reducers: keepsCount ? subject.reducers : 1 };
  let askedBytes = settings.sampleBytes ?? DEFAULT_SAMPLE_BYTES;
  let sample = await takeSample(subject, { bytes: askedBytes, seed });
  const affordable = settings.sampleBytes ?? (await affordableBytes(lab, sample.pieces, schedule));
  if (affordable < Math.min(askedBytes, bytesOf(sample.pieces))) {
    askedBytes = affordable;
    sample = await takeSample(subject, { bytes: askedBytes, seed });
  }
  const startedMs = performance.now();
  let outcome = await lab.run(sample.pieces, schedule);
  const elapsedMs = performance.now() - startedMs;
  let gapFailure: Failure | undefined;
  // A script that keeps state across lines may fail at a gap that only the sample has.
  if (outcome.failure && outcome.failure.record === undefined && !sample.isWhole) {
    const gapless = await takeSample(subject, { bytes: askedBytes, seed, isGapless: true });
    const second = await lab.run(gapless.pieces, schedule);
    if (!second.failure) [sample, gapFailure, outcome] = [gapless, outcome.failure, second];
  }
  return { lab, subject, settings, sample, schedule, outcome, elapsedMs, askedBytes, gapFailure };
}

/** Times two small runs, whose difference is the job's work without its start-up. */
async function affordableBytes(lab: Lab, pieces: readonly Piece[], schedule: Schedule): Promise<number> {
  if (pieces.length < FEWEST_PILOTED_PIECES) return Infinity;
  const time = async (pilot: readonly Piece[]): Promise<number> => {
    const startedMs = performance.now();
    await lab.run(pilot, schedule, { isRetry: true });
    return performance.now() - startedMs;
  };
  const [larger, smaller] = [
    thinned(pieces, FEWEST_PILOTED_PIECES / 2 / pieces.length),
    thinned(pieces, 1 / pieces.length),
  ];
  if ((await time(larger)) < SLOW_PILOT_MS) return Infinity;
  // The first run also paid for cold caches.
  const [startUpMs, largerMs] = [await time(smaller), await time(larger)];
  if (largerMs - startUpMs < Math.max(startUpMs, SLOW_PILOT_MS / 2)) return Infinity;
  return Math.ceil(bytesOf(larger) * Math.max(RUN_MS / (largerMs - startUpMs), 0.25));
}
