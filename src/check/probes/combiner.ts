import { firstContrast } from "../contrast.ts";
import { listOf, textOf } from "../run/records.ts";
import type { Contrast, Probe, Suspicion } from "./probe.ts";

const LIKE_THE_MAPPER =
  "A combiner must give records in the mapper's own format, so that the reducer can read either.";

export const probeCombiner: Probe = async (baseline) => {
  const { subject, schedule } = baseline;
  if (!subject.hasCombiner)
    return {
      skipped: subject.foldsBeforeReducer
        ? "its fold is tried with the splits"
        : "the job has no combiner of its own",
    };
  const contrast = await firstContrast(baseline, "Without the combiner", [
    { label: "Combined once", schedule: { ...schedule, combining: "once" } },
    { label: "Combined in two batches", schedule: { ...schedule, combining: "spills" } },
    { label: "Combined in two batches, and again", schedule: { ...schedule, combining: "again" } },
    { label: "Only some records combined", schedule: { ...schedule, combining: "first-spill" } },
  ]);
  const tried = "the combiner never, once, on two batches, twice over and on some records";
  if (!contrast) return { tried, found: [] };
  const explained = explain(contrast, subject.kind === "streaming");
  return { tried, found: [{ kind: "combiner-unsafe", severity: "fault", ...explained, contrast }] };
};

function explain(
  { outcomes: [without, withIt] }: Contrast,
  isText: boolean,
): Pick<Suspicion, "cause" | "fix"> {
  if (without.failure)
    return {
      cause: "The reducer fails unless the combiner has changed the format, and Hadoop may skip a combiner.",
      fix: LIKE_THE_MAPPER,
    };
  const runs = (isText ? withIt.combined : []).map(({ before, after }) => ({
    got: listOf(before).map(textOf),
    gave: listOf(after).map(textOf),
  }));
  const fieldsIn = (value: string): number => (value === "" ? 0 : value.split(/[\t ,:;|]/).length);
  for (const { got, gave } of runs) {
    const [keys, keysAfter] = [got, gave].map((records) => new Set(records.map(({ key }) => key))) as [
      Set<string>,
      Set<string>,
    ];
    const formats = new Set(got.map(({ value }) => fieldsIn(value)));
    const reshaped = formats.size === 1 ? gave.find(({ value }) => !formats.has(fieldsIn(value))) : undefined;
    if (reshaped) {
      const [from, to] = [got[0]!, reshaped].map(({ key, value }) =>
        JSON.stringify(value ? `${key}\t${value}` : key),
      );
      return {
        cause: `The combiner changes the format: it gets records like ${from}, and prints ${to}.`,
        fix: LIKE_THE_MAPPER,
      };
    }
    const invented = gave.find(({ key }) => !keys.has(key));
    if (invented) {
      return {
        cause: `The combiner changes keys: it printed ${JSON.stringify(invented.key)}, which it was not given. Its output is not sorted or partitioned again.`,
        fix: "Change keys in the mapper, and have the combiner print each as it came.",
      };
    }
    const lost = [...keys].filter((key) => !keysAfter.has(key));
    if (lost.length === 1 && lost[0] === got.at(-1)!.key) {
      return {
        cause: `The combiner never writes its last key, here ${JSON.stringify(lost[0])}.`,
        fix: "Print the last group after the loop over the input ends.",
      };
    }
    if (lost.length > 0) {
      return {
        cause: `The combiner drops keys, such as ${JSON.stringify(lost[0])}, though it sees only some of the records.`,
        fix: "Filter in the reducer alone.",
      };
    }
  }
  if (withIt.failure)
    return { cause: "The job fails once the combiner has run, and works without it.", fix: LIKE_THE_MAPPER };
  return {
    cause:
      "The result changes with how often the combiner runs and on which records, and Hadoop may run it any number of times.",
    fix: "Combine only what can be combined again: sums and not counts of records, a sum and a count and not an average. Or remove the combiner.",
  };
}
