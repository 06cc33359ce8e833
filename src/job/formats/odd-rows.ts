// Rows that lie among a table's data, and may not be data: a header again, a total, or a count of rows.
import type { Layout } from "./table-layout.ts";

const TOTAL = "(?:(?:grand|sub)[ -]?)?totals?";
/** As in "Total for July" or "Total (3 items)", but not in a name such as "Total Recall". */
const QUALIFIER = String.raw`(?: for | ?[:(])`;
/** A name may be longer than a pattern can be. */
const MOST_LETTERS = 40;
const MOST_NAMES = 256;
const TOTAL_LABEL = new RegExp(`^\\s*${TOTAL}(?:${QUALIFIER}|\\s*$)`, "i");
/** As pandas labels a table's margins. */
const MARGIN = "All";
/** As psql and sqlcmd end a result. */
const ROW_COUNT = String.raw`\(\d+ rows?(?: affected)?\)$`;
const ROW_COUNT_ALONE = new RegExp(`^${ROW_COUNT}`);

/** As a spreadsheet labels the subtotal of a group: "North Total". */
const GROUP_TOTAL = " Total";
const ITS_LAST = GROUP_TOTAL.charCodeAt(GROUP_TOTAL.length - 1);

/** Quick to say no, since every row is asked. */
export function endsGroupTotal(text: string, end: number): boolean {
  return text.charCodeAt(end - 1) === ITS_LAST && text.endsWith(GROUP_TOTAL, end);
}

export function isTotalLabel(field: string): boolean {
  return TOTAL_LABEL.test(field) || field.endsWith(GROUP_TOTAL) || field === MARGIN;
}

export function isRowCount(row: string): boolean {
  return ROW_COUNT_ALONE.test(row);
}

/** Matches at least the rows whose first field starts as a total's label does, or is a column's name in any spelling. */
export function oddRowStart({ names, delimiter }: Layout): RegExp {
  const escaped = (text: string): string[] =>
    text.split("").map((char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const end = `[\\s"_-]*(?:${escaped(delimiter).join("")}|$)`;
  const spellings = [names[0] ?? "", ...names.slice(1, MOST_NAMES)].map((name) => {
    const letters = name.replace(/[\s_-]/g, "");
    return (
      escaped(letters.slice(0, MOST_LETTERS)).join("[\\s_-]*") + (letters.length > MOST_LETTERS ? "" : end)
    );
  });
  return new RegExp(
    `^"?(?:${ROW_COUNT}|${MARGIN}${end}|${TOTAL}(?:${QUALIFIER}|${end})|[_-]{0,9}(?:${spellings.join("|")}))`,
    "i",
  );
}
