import type { Location } from "../storage/storage.ts";

/** A range of a file. Which records belong to it is for the input format to say. */
export interface Split {
  readonly file: Location;
  readonly fileBytes: number;
  readonly start: number;
  readonly length: number;
}
