import { formatCount } from "../base/units.ts";
import { displayed } from "../storage/location.ts";
import type { Location } from "../storage/storage.ts";

/** A range of a file. Which records belong to it is for the input format to say. */
export interface Split {
  readonly file: Location;
  readonly fileBytes: number;
  readonly start: number;
  readonly length: number;
  /** Set when one task reads several ranges. `file` and `start` are then the first one's, and `length` is the sum. */
  readonly parts?: readonly Split[];
  /** For a job that reads its files in several ways: the number of this one's way. Absent means 0. */
  readonly source?: number;
}

export const rangesOf = (split: Split): readonly Split[] => split.parts ?? [split];

/** The split's file as a message names it, when it is not known which of several is meant. */
export function displayedFiles({ file, parts = [] }: Split): string {
  return (
    displayed(file) + (parts.length > 1 ? ` or another of the task's ${formatCount(parts.length)} files` : "")
  );
}
