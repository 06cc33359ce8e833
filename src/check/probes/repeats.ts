import { setTimeout } from "node:timers/promises";
import { contrast } from "../contrast.ts";
import { differenceOf } from "../difference.ts";
import type { Baseline, Contrast, Suspicion, Variant } from "./probe.ts";

/** A clock that is read to the second has moved on by then. */
export const CLOCK_TICK_MS = 1000;

/** Runs every task again. `earlier` is a result to doubt, if not the baseline's own. */
export async function findNondeterminism(
  baseline: Baseline,
  earlier?: Contrast,
): Promise<Suspicion | undefined> {
  const pieces = earlier?.pieces ?? baseline.sample.pieces;
  const { schedule } = earlier?.variants[1] ?? baseline;
  const first = earlier?.outcomes[1] ?? baseline.outcome;
  const second = await baseline.lab.run(pieces, schedule, { isRetry: true });
  if (!differenceOf(first, second)) return undefined;
  const twin = { label: "", schedule, isRetry: true };
  // Twins that fell on either side of a tick would make a clock look like chance.
  await setTimeout(CLOCK_TICK_MS - (Date.now() % CLOCK_TICK_MS));
  const mayBeClock = !(await contrast(baseline.lab, pieces, [twin, twin]));
  const variants: [Variant, Variant] = [
    { label: "One attempt", schedule },
    { label: "The same again", schedule, isRetry: true, delayMs: mayBeClock ? CLOCK_TICK_MS : undefined },
  ];
  return {
    kind: "nondeterministic",
    severity: "fault",
    cause:
      "The same tasks, run twice on the same input, gave different results. A retry or a speculative attempt would change the output.",
    fix: "Derive random choices from the record, pass the time in as a setting, and sort a set before printing it. For Python's sets: -cmdenv PYTHONHASHSEED=0",
    contrast: { variants, outcomes: [first, second], pieces },
  };
}
