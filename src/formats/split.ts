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
