// A run of backslashes is doubled only before t, n, r or what they stand for, so most text is unchanged.
import { wellFormed } from "./field-text.ts";
import type { RowStyle } from "./row-writer.ts";

const NEEDS_CARE = /[\t\n\r\\\ud800-\udfff]/;
const ESCAPES: Readonly<Record<string, string>> = { "\t": "\\t", "\n": "\\n", "\r": "\\r" };
const CONTROLS: Readonly<Record<string, string>> = { t: "\t", n: "\n", r: "\r" };
const DATABASE_CONTROLS: Readonly<Record<string, string>> = {
  ...CONTROLS,
  b: "\b",
  f: "\f",
  v: "\v",
  0: "\0",
};
/** As Hive, PostgreSQL and MySQL write it. */
export const DATABASE_NULL = "\\N";

function escape(text: string): string {
  return wellFormed(text).replace(/\\+|[\t\n\r]/g, (found, at: number) => {
    const following = text.charAt(at + found.length);
    return ESCAPES[found] ?? (following in ESCAPES || following in CONTROLS ? found + found : found);
  });
}

export function unescape(field: string): string {
  if (!field.includes("\\")) return field;
  return field.replace(/(\\+)([tnr]?)/g, (found, run: string, letter: string) =>
    letter ? run.slice(0, run.length >> 1) + (run.length % 2 ? CONTROLS[letter]! : letter) : found,
  );
}

/** As PostgreSQL's COPY and MySQL's client write text. `\N` is left for the column's type to read. */
export function unescapeDatabase(field: string): string {
  return field === DATABASE_NULL
    ? field
    : field.replace(/\\(.)/gs, (_, next: string) => DATABASE_CONTROLS[next] ?? next);
}

export const TSV_ROWS: RowStyle = {
  delimiter: "\t",
  escape: "\\",
  guardsEnds: false,
  isSimple: true,
  emptyMark: "",
  protect: (text) => (NEEDS_CARE.test(text) ? escape(text) : text),
};
