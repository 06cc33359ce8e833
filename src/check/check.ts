// Runs a job under one schedule after another, and reports what changed its result.
import { setTimeout } from "node:timers/promises";
import type { Failure } from "../base/errors.ts";
import { sumOf } from "../base/lists.ts";
import { allFinished } from "../base/parallel.ts";
import { type FirstRun, runBaseline } from "./baseline.ts";
import { showContrast, shrinkContrast } from "./contrast.ts";
import { probeCombiner } from "./probes/combiner.ts";
import { probeEmptiness } from "./probes/empty.ts";
import { probeMemory } from "./probes/memory.ts";
import { probeOrder } from "./probes/order.ts";
import { probePartitions } from "./probes/partitions.ts";
import type { Baseline, Probe, ProbeResult, Suspicion } from "./probes/probe.ts";
import { CLOCK_TICK_MS, findNondeterminism } from "./probes/repeats.ts";
import { type Places, SideEffects } from "./probes/side-effects.ts";
import { probeSkew } from "./probes/skew.ts";
import { probeSplits } from "./probes/splits.ts";
import { probeShipping } from "./probes/unshipped.ts";
import {
  type CheckReport,
  type CheckSettings,
  type Finding,
  KINDS,
  type Kind,
  type SampleSize,
} from "./report.ts";
import type { Lab } from "./run/lab.ts";
import { sizeOf } from "./sample.ts";
import { bytesOf } from "./subject.ts";

/** Shrinking stops this long after the check began, but always gets its least time. */
const CHECK_MS = 12_000;
const LEAST_SHRINKING_MS = 4000;

/** The kinds that compare results, which means nothing if the same run gives two. */
const COMPARING: readonly Kind[] = [
  "split-dependent",
  "order-dependent",
  "combiner-unsafe",
  "partition-dependent",
  "unshipped-file",
];
/** The kinds whose other schedule may work where the plainest one fails. */
const RESCUING: readonly Kind[] = [
  "combiner-unsafe",
  "order-dependent",
  "partition-dependent",
  "unshipped-file",
];

export async function check(lab: Lab, settings: CheckSettings, places: Places): Promise<CheckReport> {
  const startedMs = performance.now();
  const baseline = await runBaseline(lab, settings);
  const firstRunEndedMs = performance.now();
  const broken = await combinerFailure(baseline);
  if (broken) return { findings: [], tried: [], failure: broken };
  const sideEffects = new SideEffects(places);
  const probes: [Kind, Probe][] = [
    ["split-dependent", probeSplits],
    ["combiner-unsafe", probeCombiner],
    ["order-dependent", probeOrder],
    ["partition-dependent", probePartitions],
    ["empty-output", probeEmptiness],
    ["unshipped-file", (from) => probeShipping(from, places.launchFolder, sideEffects.written)],
    ["skew", probeSkew],
    ["memory-growth", probeMemory],
  ];
  const { failure } = baseline.outcome;
  const results = new Map<Kind, ProbeResult>();
  let unstable = await findNondeterminism(baseline);
  async function run([kind, probe]: [Kind, Probe]): Promise<void> {
    if (!settings.kinds.includes(kind)) return;
    if (failure && (!RESCUING.includes(kind) || suspicionsOf(results).some(({ contrast }) => contrast)))
      results.set(kind, { skipped: "the job fails under the plainest schedule" });
    else if (!unstable || !COMPARING.includes(kind)) results.set(kind, await probe(baseline));
  }
  // By itself, since it must see a pause in which no task runs.
  await run(["side-effect", (from) => sideEffects.probe(from)]);
  // Scripts can use every core. A typed job shares this process, whose heap is being measured.
  if (lab.subject.kind === "streaming" && !failure) await allFinished(probes.map(run));
  else for (const probe of probes) await run(probe);

  if (!unstable && !failure)
    await setTimeout(Math.max(firstRunEndedMs + CLOCK_TICK_MS - performance.now(), 0));
  unstable ??= await findLateNondeterminism(baseline, suspicionsOf(results));
  if (unstable) {
    for (const kind of COMPARING) results.set(kind, { skipped: "the same run gives different results" });
  }
  results.set("nondeterministic", {
    tried: "the same tasks again, at once and later",
    found: unstable ? [unstable] : [],
  });

  const suspicions = withoutSymptoms(suspicionsOf(results));
  const endMs = Math.max(startedMs + CHECK_MS, performance.now() + LEAST_SHRINKING_MS);
  const findings = await Promise.all(
    suspicions.map((each) => toFinding(lab, each, () => performance.now() < endMs)),
  );
  const isRescued = suspicions.some(({ severity, contrast }) => severity === "fault" && contrast);
  return {
    findings: findings.toSorted((a, b) => Number(a.severity === "advice") - Number(b.severity === "advice")),
    tried: KINDS.flatMap((kind) => {
      const result = results.get(kind);
      if (!result) return [];
      return "tried" in result
        ? { kind, wasTried: true, detail: result.tried }
        : { kind, wasTried: false, detail: result.skipped };
    }),
    sample: sizeOfSample(baseline),
    attempts: lab.attempts,
    widerFailure: baseline.gapFailure,
    failure: failure && !isRescued ? withSampleHint(failure, baseline) : undefined,
  };
}

/** A combiner script that fails on the mapper's own output is broken, under any schedule that runs it. */
async function combinerFailure({ lab, subject, sample, schedule }: Baseline): Promise<Failure | undefined> {
  if (subject.kind === "typed" || !subject.hasCombiner) return undefined;
  const { failure, maps, reduces } = await lab.run(sample.pieces, { ...schedule, combining: "once" });
  return maps.length > 0 && reduces.length === 0 ? failure : undefined;
}

function suspicionsOf(results: ReadonlyMap<Kind, ProbeResult>): Suspicion[] {
  return KINDS.flatMap((kind) => {
    const result = results.get(kind);
    return result && "found" in result ? result.found : [];
  });
}

/** Output that another schedule fills is that schedule's finding, and not a second one. */
function withoutSymptoms(suspicions: readonly Suspicion[]): Suspicion[] {
  const isExplained = suspicions.some(({ severity, contrast }) => {
    const [plain, other] = contrast?.outcomes ?? [];
    return severity === "fault" && plain?.records.length === 0 && Boolean(other?.records.length);
  });
  return suspicions.filter(({ kind }) => !isExplained || kind !== "empty-output");
}

/** A job that is only now and then random must not have that blamed on a schedule. */
async function findLateNondeterminism(
  baseline: Baseline,
  suspicions: readonly Suspicion[],
): Promise<Suspicion | undefined> {
  for (const earlier of [undefined, ...suspicions.flatMap(({ contrast }) => contrast ?? [])]) {
    const found = await findNondeterminism(baseline, earlier);
    if (found) return found;
  }
  return undefined;
}

async function toFinding(
  lab: Lab,
  { contrast, ...finding }: Suspicion,
  hasTime: () => boolean,
): Promise<Finding> {
  return contrast ? { ...finding, ...showContrast(await shrinkContrast(lab, contrast, hasTime)) } : finding;
}

function sizeOfSample({ subject, sample: { pieces, isWhole }, askedBytes, settings }: FirstRun): SampleSize {
  return {
    records: pieces.every(({ isText }) => isText) ? pieces.length : undefined,
    bytes: bytesOf(pieces),
    files: new Set(pieces.map(({ file }) => file)).size,
    inputBytes: sumOf(subject.files, sizeOf),
    isWholeInput: isWhole,
    askedBytes,
    seed: settings.seed,
  };
}

function withSampleHint(failure: Failure, { sample }: Baseline): Failure {
  if (sample.isWhole) return failure;
  const hint = "The job ran on a sample. If it needs records that a sample may lack, raise --sample.";
  return { ...failure, hints: [...(failure.hints ?? []), hint] };
}
