import { array, custom, desc, map, optional, struct, tuple } from "./composite.ts";
import { bigint, boolean, date, int, number } from "./numbers.ts";
import { json } from "./json.ts";
import { bytes, string } from "./text.ts";

/** The types of keys, values and columns. Keys sort by value, and a value that does not fit is an error. */
export const t = {
  /** Sorts by code point, in every locale. */
  string,
  /** A whole number up to 2^53. */
  int,
  /** Any number but NaN. */
  number,
  bigint,
  boolean,
  bytes,
  date,
  optional,
  tuple,
  struct,
  array,
  map,
  /** Anything that JSON holds exactly: `t.json<Order>()`. It sorts as its text. */
  json,
  desc,
  custom,
} as const;
