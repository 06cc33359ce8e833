import { groupBy, sumOf } from "../../base/lists.ts";
import { MIB, plural } from "../../base/units.ts";
import { displayed } from "../../storage/location.ts";
import type { Outcome } from "../run/lab.ts";
import { countOf } from "../run/records.ts";
import { type Sample, sideOf, takeSample } from "../sample.ts";
import { bytesOf } from "../subject.ts";
import type { Baseline, Probe, Suspicion } from "./probe.ts";

const WIDER_SAMPLE_BYTES = 8 * MIB;
const AFFORDABLE_MS = 8000;

export const probeEmptiness: Probe = async (baseline) => {
  const { lab, subject, sample, settings, elapsedMs } = baseline;
  const schedule = { ...baseline.schedule, combining: subject.hasCombiner ? ("once" as const) : undefined };
  const tried = "records counted at each stage, and for each input";
  const found = findEmptiness(baseline, sample, await lab.run(sample.pieces, schedule));
  if (found.length === 0 || sample.isWhole) return { tried, found };
  // What a job looks for may be rare.
  const affordable = Math.ceil((bytesOf(sample.pieces) * AFFORDABLE_MS) / elapsedMs);
  const bytes = Math.min(WIDER_SAMPLE_BYTES, affordable);
  if (bytes <= bytesOf(sample.pieces)) return { tried, found };
  const wider = await takeSample(subject, { bytes, seed: settings.seed });
  return { tried, found: findEmptiness(baseline, wider, await lab.run(wider.pieces, schedule)) };
};

function findEmptiness({ subject }: Baseline, { pieces, isWhole }: Sample, outcome: Outcome): Suspicion[] {
  if (outcome.failure) return [];
  const severity = isWhole ? "fault" : "advice";
  const finding = (cause: string, fix: string): Suspicion => ({
    kind: "empty-output",
    severity,
    cause: isWhole ? cause : `${cause} That is in the sample; the rest of the input may differ.`,
    fix,
  });
  const outputOf = (maps: Outcome["maps"]): number =>
    sumOf(maps, ({ shuffled, written }) => countOf(shuffled) + written);
  const mapped = outputOf(outcome.maps);
  if (pieces.length === 0) return [finding("The input has no records.", "Check the input's path.")];
  if (mapped === 0) {
    const first = pieces[0]!.isText
      ? ` The first is ${JSON.stringify(pieces[0]!.bytes.toString().trimEnd().slice(0, 200))}.`
      : "";
    const cause = `The mapper gave nothing for ${plural(pieces.length, "input record")}.${first}`;
    return [
      finding(
        cause,
        "Check the separator and the field numbers, and look for an error handler that hides every line.",
      ),
    ];
  }

  const silent = [...groupBy(outcome.maps, ({ file }) => sideOf(subject, file)).values()].filter(
    (maps) => outputOf(maps) === 0,
  );
  const found = silent.slice(0, 3).map(([first]): Suspicion => {
    const { input, split } = first!.file;
    const isWholeInput = outputOf(outcome.maps.filter(({ file }) => file.input === input)) === 0;
    const fix =
      subject.kind === "streaming"
        ? `Check how the mapper tells its inputs apart. mapreduce_map_input_file is a full URI: ${split.file}`
        : "Check that input's format and its map function.";
    // One file of a folder may well hold nothing that a filter wants.
    const own = finding(
      `The mapper gave nothing for ${displayed(split.file)}, though it did for other input.`,
      fix,
    );
    return isWholeInput ? own : { ...own, severity: "advice" };
  });
  if (outcome.records.length > 0 || found.some((each) => each.severity === severity)) return found;
  const reduced = sumOf(outcome.reduces, ({ input }) => countOf(input));
  const stage =
    reduced === 0
      ? `combiner gave nothing for ${plural(mapped, "record")}`
      : `reducer gave nothing for ${plural(reduced, "record")}`;
  return [
    ...found,
    finding(
      `The ${stage}.`,
      "Check that it reads the mapper's format, that its keys can match, and that it writes its last group.",
    ),
  ];
}
