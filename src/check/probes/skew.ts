import { groupBy, sumOf } from "../../base/lists.ts";
import { formatBytes, plural } from "../../base/units.ts";
import { type HotKey, keyInSentence } from "../../shuffle/hot-keys.ts";
import type { Outcome } from "../run/lab.ts";
import { countOf, identityOf, listOf, textOf } from "../run/records.ts";
import { sizeOf, takeSample } from "../sample.ts";
import { bytesOf } from "../subject.ts";
import { type Probe, affordableReducers } from "./probe.ts";

/** With fewer records on the busiest reducer, its share may be chance. */
const FEWEST_RECORDS = { withHotKey: 50, without: 500 };
const SHOWN_KEYS = 3;

export const probeSkew: Probe = async ({ lab, subject, sample, settings }) => {
  if (subject.reducers === 0) return { skipped: "the job has no reducers" };
  if (subject.reducers === 1 && subject.choseReducers) return { skipped: "the job asks for one reducer" };
  if (subject.kind === "typed" && subject.reducersPinnedBy) return { skipped: subject.reducersPinnedBy };
  const reducers = affordableReducers(subject);
  const request = { bytes: bytesOf(sample.pieces), seed: settings.seed, isProportional: true };
  const { pieces } =
    sample.isWhole || subject.files.length === 1 ? sample : await takeSample(subject, request);
  const { reduces } = await lab.run(pieces, {
    reducers,
    combining: subject.hasCombiner ? "once" : undefined,
  });
  const tried = `the hottest keys, and the shares of ${plural(reducers, "reducer")}`;
  const counts = reduces.map(({ input }) => countOf(input));
  const total = sumOf(counts, (count) => count);
  const keys = reduces
    .flatMap(subject.kind === "typed" ? ({ hotKeys }) => hotKeys : hotKeysOf)
    .toSorted((a, b) => b.records - a.records);
  // One reducer gets everything anyway, so there the question is whether more would help.
  const busiest = reducers === 1 ? (keys[0]?.records ?? 0) : Math.max(0, ...counts);
  const tooMuch = reducers === 1 ? 0.75 : Math.min(0.75, 2 / reducers);
  if (
    busiest < FEWEST_RECORDS[(keys[0]?.records ?? 0) > busiest / 4 ? "withHotKey" : "without"] ||
    busiest <= tooMuch * total ||
    (reducers === 1 && busiest === total)
  )
    return { tried, found: [] };

  const percent = (count: number): string => `${Math.round((100 * count) / total)}%`;
  const hottest = keys
    .slice(0, SHOWN_KEYS)
    .map((hot) => `${keyInSentence(hot, subject.kind)} ${percent(hot.records)}`);
  const scale = sumOf(subject.files, sizeOf) / bytesOf(pieces);
  const projected = formatBytes(scale * Math.max(...reduces.map(({ input }) => input.length)));
  const shares =
    reducers === 1
      ? "More reducers would not share the work."
      : `The ${reducers} reducers get ${counts.map(percent).join(", ")} of the records, so the busiest would read about ${projected} alone.`;
  const cause = hottest.length > 0 ? `The hottest keys are ${hottest.join(", ")}. ${shares}` : shares;
  const fix =
    "Drop a placeholder key in the mapper, add a combiner, or spread a hot key over several and merge them in a second job.";
  return { tried, found: [{ kind: "skew", severity: "advice", cause, fix }] };
};

function hotKeysOf({ input }: Outcome["reduces"][number]): HotKey[] {
  return [...groupBy(listOf(input), identityOf).values()]
    .filter((group) => group.length > 1)
    .map((group) => ({ key: textOf(group[0]!).key.slice(0, 200), records: group.length }));
}
