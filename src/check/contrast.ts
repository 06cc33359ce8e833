// Finds two schedules that disagree, and makes a small example of it.
import { setTimeout } from "node:timers/promises";
import { shortened } from "../base/units.ts";
import { displayed } from "../storage/location.ts";
import { decoded } from "./diff/legible.ts";
import { type Difference, differenceOf } from "./difference.ts";
import type { Baseline, Contrast, Variant } from "./probes/probe.ts";
import type { Finding, ShownResult } from "./report.ts";
import type { Lab, Outcome } from "./run/lab.ts";
import { shrink } from "./shrink.ts";
import type { Piece } from "./subject.ts";

const SHOWN_RECORDS = 8;
const SHOWN_LENGTH = 200;
const GUESSED_PIECES = 6;

export async function contrast(
  lab: Lab,
  pieces: readonly Piece[],
  variants: readonly [Variant, Variant],
): Promise<Contrast | undefined> {
  const run = ({ schedule, isRetry }: Variant): Promise<Outcome> => lab.run(pieces, schedule, { isRetry });
  const first = run(variants[0]);
  const { delayMs } = variants[1];
  if (delayMs) await first.then(() => setTimeout(delayMs));
  const outcomes = await Promise.all([first, run(variants[1])]);
  return differenceOf(...outcomes) && { variants, outcomes, pieces };
}

/** The first of some changes to the baseline's schedule that changes its result. */
export async function firstContrast(
  { lab, sample, schedule }: Baseline,
  label: string,
  variants: readonly Variant[],
): Promise<Contrast | undefined> {
  for (const variant of variants) {
    const found = await contrast(lab, sample.pieces, [{ label, schedule }, variant]);
    if (found) return found;
  }
  return undefined;
}

export async function shrinkContrast(lab: Lab, found: Contrast, hasTime: () => boolean): Promise<Contrast> {
  // A job that fails on a few lines, for want of the others, is another matter than the one that was found.
  const failures = ({ outcomes }: Contrast): string => outcomes.map(({ failure }) => Boolean(failure)).join();
  let best = found;
  await shrink(found.pieces, {
    guesses: guessesFor(found),
    hasTime,
    async stillShows(pieces) {
      const smaller = await contrast(lab, pieces, found.variants);
      if (!smaller || failures(smaller) !== failures(found)) return false;
      best = smaller;
      return true;
    },
  });
  return best;
}

function guessesFor({ pieces, variants, outcomes }: Contrast): Piece[][] {
  const { splitOf } = variants[1].schedule;
  const cuts = pieces.flatMap((piece, at) =>
    piece.file === pieces[at - 1]?.file && splitOf?.get(piece) !== splitOf?.get(pieces[at - 1]!) ? [at] : [],
  );
  // A mapper may need its file's header.
  const withTops = (chosen: readonly Piece[]): Piece[] =>
    pieces.filter(
      (piece) =>
        chosen.includes(piece) || (piece.offset === 0 && chosen.some(({ file }) => file === piece.file)),
    );
  const aroundCuts = cuts.slice(0, 2).map((at) => withTops(pieces.slice(Math.max(at - 1, 0), at + 2)));
  // A wrong record usually starts with its key, which the lines that caused it contain.
  const key = /[\p{L}\p{N}_.-]+/u.exec(differenceOf(...outcomes)!.flat()[0] ?? "")?.[0];
  const word = key && new RegExp(String.raw`(?<!\w)${key.replaceAll(".", String.raw`\.`)}(?!\w)`, "i");
  const named = word ? pieces.filter(({ bytes }) => word.test(bytes.toString())) : [];
  const ends = withTops([...named.slice(0, GUESSED_PIECES / 2), ...named.slice(-GUESSED_PIECES / 2)]);
  const single = variants[1].isRetry ? [pieces.slice(0, 1)] : [];
  return [
    ...single,
    ...aroundCuts,
    ends,
    pieces.slice(0, GUESSED_PIECES),
    named,
    pieces.slice(0, GUESSED_PIECES ** 2),
  ];
}

export function showContrast({
  pieces,
  variants,
  outcomes,
}: Contrast): Pick<Finding, "input" | "inputOmitted" | "results"> {
  const { splitOf } = variants[1].schedule;
  const difference: Difference = differenceOf(...outcomes)!;
  const input = pieces.slice(0, SHOWN_RECORDS).map((piece, at) => {
    const { file, bytes, offset, isText } = piece;
    const before = pieces[at - 1];
    return {
      file: displayed((piece.origin ?? file).split.file),
      text: isText
        ? shortened(decoded(bytes).replace(/\r?\n$/, ""), SHOWN_LENGTH)
        : `(the records in bytes ${offset} to ${offset + bytes.length})`,
      startsSplit: (before?.file === file && splitOf?.get(before) !== splitOf?.get(piece)) || undefined,
    };
  });
  const results = outcomes.map(({ records, failure }, side): ShownResult => {
    const own = new Set(difference[side]);
    const shown = records.length <= SHOWN_RECORDS ? records : records.filter((record) => own.has(record));
    const listed = shown.slice(0, SHOWN_RECORDS).map((text) => shortened(text, SHOWN_LENGTH));
    return {
      schedule: variants[side]!.label,
      records: listed,
      omitted: records.length - listed.length,
      failure,
    };
  });
  return { input, inputOmitted: pieces.length - input.length, results };
}
