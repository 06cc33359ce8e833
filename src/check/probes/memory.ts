import { groupBy, sumOf } from "../../base/lists.ts";
import { KIB, MIB, formatBytes, formatMib } from "../../base/units.ts";
import type { Outcome } from "../run/lab.ts";
import { sizeOf, takeSample, thinned } from "../sample.ts";
import { type Piece, bytesOf } from "../subject.ts";
import { type Probe, type Suspicion, affordableReducers } from "./probe.ts";

/** What YARN gives a task unless the job asks for more. */
const DEFAULT_LIMIT_BYTES = 1024 * MIB;
const LARGEST_SAMPLE_BYTES = 6 * MIB;
const AFFORDABLE_MS = 2500;
const SHARES = [1 / 8, 1 / 2, 1];
/** Less growth than this is an allocator's own doing. */
const NOISE_BYTES = { streaming: 2 * MIB, typed: 512 * KIB };
/** A table of distinct keys fills up and slows down. Only growth that keeps this much of its pace is projected. */
const STEADY_PACE = 0.6;

interface Reading {
  readonly inputBytes: number;
  readonly peakBytes: number;
}

export const probeMemory: Probe = async ({ lab, subject, settings, sample, elapsedMs }) => {
  const limitBytes = settings.taskMemoryBytes ?? subject.taskMemoryBytes ?? DEFAULT_LIMIT_BYTES;
  const reducers = affordableReducers(subject);
  const schedule = { reducers, combining: subject.hasCombiner ? ("once" as const) : undefined };
  const totalBytes = sumOf(subject.files, sizeOf);
  const fullBytes = {
    mapper: subject.files.reduce((most, { splitBytes }) => Math.max(most, splitBytes), 0),
    reducer: (totalBytes * reducers) / Math.max(subject.reducers, 1),
  };
  async function measure(pieces: readonly Piece[]): Promise<Record<keyof typeof fullBytes, Reading>> {
    const { maps, reduces }: Outcome = await lab.run(pieces, schedule, { measures: true });
    const peakOf = (tasks: readonly { peakBytes: number }[]): number =>
      Math.max(0, ...tasks.map(({ peakBytes }) => peakBytes));
    const largestFile = Math.max(1, ...[...groupBy(pieces, ({ file }) => file).values()].map(bytesOf));
    return {
      mapper: { inputBytes: largestFile, peakBytes: peakOf(maps) },
      reducer: { inputBytes: Math.max(bytesOf(pieces), 1), peakBytes: peakOf(reduces) },
    };
  }
  const roles = ["mapper", "reducer"] as const;
  const against = `against a limit of ${formatMib(limitBytes)}`;
  const finding = (role: (typeof roles)[number], cause: string): Suspicion => ({
    kind: "memory-growth",
    severity: "advice",
    cause: `The ${role} ${cause}, ${against}.`,
    fix:
      role === "mapper"
        ? "Write records as they come, or empty the mapper's table whenever it reaches a fixed size."
        : "Keep a running result for the current key, and not its records. If they must be in order, let the shuffle sort them.",
  });

  const first = await measure(sample.pieces);
  const over = roles.filter((role) => first[role].peakBytes > limitBytes);
  const couldPass = (role: (typeof roles)[number]): boolean =>
    (first[role].peakBytes * fullBytes[role]) / first[role].inputBytes > limitBytes;
  if (over.length > 0 || sample.isWhole || !roles.some(couldPass)) {
    const found = over.map((role) =>
      finding(role, `took ${formatBytes(first[role].peakBytes)} on the sample alone`),
    );
    return { tried: `peak memory on the sample, ${against}`, found };
  }

  const affordable = bytesOf(sample.pieces) * Math.max(AFFORDABLE_MS / elapsedMs, 4);
  const bytes = Math.ceil(Math.min(LARGEST_SAMPLE_BYTES, affordable));
  const { pieces } = await takeSample(subject, { bytes, seed: settings.seed, isGapless: true });
  const readings: (typeof first)[] = [];
  for (const share of SHARES) readings.push(await measure(thinned(pieces, share)));
  const found = roles.flatMap((role) => {
    const [small, middle, large] = readings.map((reading) => reading[role]) as [Reading, Reading, Reading];
    const pace = (from: Reading, to: Reading): number =>
      (to.peakBytes - from.peakBytes) / Math.max(to.inputBytes - from.inputBytes, 1);
    const isSteady =
      large.peakBytes - middle.peakBytes > NOISE_BYTES[subject.kind] &&
      pace(small, middle) > pace(middle, large) / 4 &&
      pace(middle, large) > STEADY_PACE * pace(small, middle);
    const projected =
      large.peakBytes + (isSteady ? pace(small, large) * Math.max(fullBytes[role] - large.inputBytes, 0) : 0);
    if (projected <= limitBytes) return [];
    const steps = [small, middle, large].map(
      ({ inputBytes, peakBytes }) => `${formatBytes(peakBytes)} for ${formatBytes(inputBytes)}`,
    );
    return [
      finding(
        role,
        `took ${steps.join(", ")} of input. At that pace the whole input needs ${formatBytes(projected)}`,
      ),
    ];
  });
  return { tried: `peak memory at three sizes up to ${formatBytes(bytesOf(pieces))}, ${against}`, found };
};
