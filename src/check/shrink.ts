import { chunked } from "../base/lists.ts";

export interface Shrinking<T> {
  /** Subsets that are likely to do, smallest first. One that does spares most of the search. */
  readonly guesses: readonly (readonly T[])[];
  readonly stillShows: (items: readonly T[]) => Promise<boolean>;
  readonly hasTime: () => boolean;
}

/** Delta debugging: gives a subset from which no single item can be dropped, or the best found in time. */
export async function shrink<T>(
  all: readonly T[],
  { guesses, stillShows, hasTime }: Shrinking<T>,
): Promise<readonly T[]> {
  let best = all;
  const tries = async (candidate: readonly T[]): Promise<boolean> => {
    const isBetter =
      candidate.length > 0 && candidate.length < best.length && hasTime() && (await stillShows(candidate));
    if (isBetter) best = candidate;
    return isBetter;
  };
  for (const guess of guesses) if (await tries(guess)) break;

  for (let size = Math.ceil(best.length / 2); best.length > 1 && hasTime();) {
    const before = best.length;
    for (const chunk of chunked(best, size).toReversed()) {
      const dropped = new Set(chunk);
      await tries(best.filter((item) => !dropped.has(item)));
    }
    if (size === 1 && best.length === before) break;
    size = Math.ceil(Math.min(size, best.length) / 2);
  }
  return best;
}
