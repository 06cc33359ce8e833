import { groupBy } from "../../base/lists.ts";
import { plural } from "../../base/units.ts";
import { contrast, firstContrast } from "../contrast.ts";
import { type Random, seeded } from "../random.ts";
import { slicesOf } from "../run/schedule.ts";
import { sideOf } from "../sample.ts";
import type { Piece } from "../subject.ts";
import type { Baseline, Probe, ProbeResult, Variant } from "./probe.ts";

/** A script's task costs a process, and a typed one next to nothing. */
const CUTS = { streaming: 7, typed: 40 };
const MOST_CUT_FILES = 4;

export const probeSplits: Probe = async (baseline) => {
  const { lab, subject, sample, schedule, settings } = baseline;
  const files = [...groupBy(sample.pieces, ({ file }) => file).values()].filter(
    (pieces) => pieces[0]!.file.isSplittable && pieces.length > 1,
  );
  if (files.length === 0) return probeOneLineFiles(baseline);
  const oneOfEachKind = [...groupBy(files, (pieces) => sideOf(subject, pieces[0]!.file)).values()].map(
    ([first]) => first!,
  );
  const chosen = [...new Set([...oneOfEachKind, ...files])].slice(0, MOST_CUT_FILES);
  const random = seeded(settings.seed);
  const cuts = Math.ceil(CUTS[subject.kind] / chosen.length);
  const variants = [1, cuts].map((count): Variant => {
    const splitOf = new Map(chosen.flatMap((pieces) => cutUp(pieces, count, random)));
    return { label: "Cut into splits", schedule: { ...schedule, splitOf } };
  });
  const tried = `each file whole, then up to ${plural(slicesOf(sample.pieces, variants[1]!.schedule).length, "split")}`;
  const found = await firstContrast(baseline, "Each file whole", variants);
  if (!found) return { tried, found: [] };

  if (subject.foldsBeforeReducer) {
    const [whole, cut] = found.variants.map((variant) => ({
      ...variant,
      schedule: { ...variant.schedule, reducers: 0 },
    }));
    if (!(await contrast(lab, sample.pieces, [whole!, cut!]))) {
      const cause =
        "The combiner folds each split's values into one, and the reducer does not treat that as it treats the values.";
      const fix = "Remove combine, or emit values that can be added up, such as a sum and a count.";
      return { tried, found: [{ kind: "combiner-unsafe", severity: "fault", cause, fix, contrast: found }] };
    }
  }
  const cause = found.outcomes[1].failure
    ? "The job fails when a map task starts in the middle of a file, as all but the first do on a large one."
    : "The result changes with where the input is cut. The mapper treats its first line specially, or keeps state from line to line, and each task starts afresh.";
  const fix =
    subject.kind === "typed"
      ? "Read headers with csv(), and records of several lines with blocks(). Use offset in place of a line number, and group related lines in the reducer."
      : "Recognise a header by its content, and group related lines in the reducer. To keep files whole: -D mapreduce.input.fileinputformat.split.minsize=9000000000000";
  return { tried, found: [{ kind: "split-dependent", severity: "fault", cause, fix, contrast: found }] };
};

/** Files of one line cannot be cut, but a mapper that counts them still starts afresh for each. */
async function probeOneLineFiles({ lab, subject, sample, schedule }: Baseline): Promise<ProbeResult> {
  const lines = sample.pieces.filter(
    ({ file, isText }) => isText && file.isSplittable && file.input === sample.pieces[0]!.file.input,
  );
  const knowsItsFile = subject.sources.some(({ text }) => /input.file/.test(text));
  if (subject.kind === "typed" || knowsItsFile || lines.length < 2)
    return { skipped: "no input file can be split" };
  const pieces = lines.map((piece) => {
    const bytes = /[\r\n]$/.test(piece.bytes.toString("latin1"))
      ? piece.bytes
      : Buffer.concat([piece.bytes, Buffer.from("\n")]);
    return { ...piece, bytes, file: lines[0]!.file, origin: piece.file };
  });
  const splitOf = new Map(pieces.map((piece, at) => [piece, at]));
  const found = await contrast(lab, pieces, [
    { label: "All files through one mapper", schedule },
    { label: "A mapper for each file", schedule: { ...schedule, splitOf } },
  ]);
  const tried = "all files through one mapper, then one for each";
  if (!found || found.outcomes[0].failure) return { tried, found: [] };
  const cause =
    "The mapper keeps state from file to file, but each file gets a task of its own, which starts afresh.";
  const fix =
    "Tell files apart by the variable mapreduce_map_input_file, and number them in a single reducer.";
  return { tried, found: [{ kind: "split-dependent", severity: "fault", cause, fix, contrast: found }] };
}

/** Numbers pieces by split. Some cuts are neighbours, so that they cannot all miss a record of a few lines. */
function cutUp(pieces: readonly Piece[], count: number, random: Random): [Piece, number][] {
  const cuts = new Set<number>();
  // An empty first line cannot be a split of its own: the next would start at byte 0 too.
  const first = pieces[0]!.bytes.length > 1 ? 1 : 2;
  while (cuts.size < Math.min(count, pieces.length - first)) {
    const at = first + random(pieces.length - first);
    cuts.add(at);
    if (cuts.size === 1 && count > 1 && at + 1 < pieces.length) cuts.add(at + 1);
  }
  let split = 0;
  return pieces.map((piece, at) => [piece, cuts.has(at) ? ++split : split]);
}
