// Nearly every row of a table needs none of the care that table-rows.ts takes. These are read in one pass,
// which slices only the columns that the job asked for.
import { recordMaker } from "../types/record-maker.ts";
import type { FieldParser } from "./field-parser.ts";
import { endsGroupTotal } from "./odd-rows.ts";
import type { Layout } from "./table-layout.ts";

const [SPACE, QUOTE, APOSTROPHE] = [32, 34, 39];

export interface PlainRows {
  readonly layout: Layout;
  readonly columns: readonly string[];
  readonly parsers: readonly FieldParser[];
  readonly isEscaped: boolean;
  /** Matches the rows that may be a header or a total. */
  readonly oddStart: RegExp;
}

/** The reader gives undefined for a row that may be padded, escaped, blank, a header, a total or at fault. */
export function plainRowReader({
  layout,
  columns,
  parsers,
  isEscaped,
  oddStart,
}: PlainRows): (row: string) => unknown {
  const { delimiter, isQuoted, names, positions } = layout;
  const columnAt = names.map((_, position) => positions.indexOf(position));
  if (
    layout.isPadded ||
    delimiter.length > 1 ||
    columnAt.filter((column) => column >= 0).length < columns.length
  )
    return () => undefined;
  const toRecord = recordMaker(columns);
  const values: unknown[] = columns.map(() => undefined);
  const last = names.length - 1;
  const mark = delimiter.charCodeAt(0);

  return (row) => {
    const opening = row.charCodeAt(0) === QUOTE ? 1 : 0;
    const first = row.charCodeAt(opening);
    if (!isVisible(first) || first === mark || first === QUOTE) return undefined;
    if (oddStart.test(row)) return undefined;
    if (!isQuoted && (row.includes('"') || (isEscaped && row.includes("\\")))) return undefined;
    let hasQuote: boolean | undefined;
    try {
      for (let position = 0, start = 0; position <= last; position++) {
        const lead = start < row.length ? row.charCodeAt(start) : 0;
        if (lead === SPACE && (hasQuote ??= row.includes('"'))) return undefined;
        const quotes = lead === QUOTE ? 1 : 0;
        let end = quotes ? row.indexOf('"', start + 1) + 1 : row.indexOf(delimiter, start);
        if (end < 0) end = row.length;
        if ((end === row.length) !== (position === last)) return undefined;
        if (quotes && (end === 0 || row.charCodeAt(start + 1) === APOSTROPHE)) return undefined;
        if (quotes && position < last && row.charCodeAt(end) !== mark) return undefined;
        if (position === 0 && endsGroupTotal(row, end - quotes)) return undefined;
        const column = columnAt[position]!;
        if (column >= 0) values[column] = parsers[column]!(row.slice(start + quotes, end - quotes));
        start = end + 1;
      }
    } catch {
      return undefined;
    }
    return toRecord(values);
  };
}

/** False for all that `trim` removes, and for a few more. */
function isVisible(code: number): boolean {
  return code < 0x16_80 ? code > SPACE && code !== 0xa0 : code > 0x30_00 && code !== 0xfe_ff;
}
