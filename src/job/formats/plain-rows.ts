// Nearly every row of a table needs none of the care that table-input.ts takes. These are read in one pass,
// which slices only the columns that the job asked for.
import type { FieldParser } from "./field-parser.ts";
import type { Layout } from "./table-layout.ts";

type RecordMaker = (values: readonly unknown[]) => unknown;

const makers = new Map<string, RecordMaker>();

/** An object literal is made several times faster than an object that gets its properties one by one. */
export function recordMaker(columns: readonly string[]): RecordMaker {
  const literal = columns.map((name, at) => `${JSON.stringify(name)}: values[${at}]`).join();
  if (!makers.has(literal)) {
    // oxlint-disable-next-line no-implied-eval -- The names are quoted, so they stay text.
    makers.set(literal, new Function("values", `return {${literal}};`) as RecordMaker);
  }
  return makers.get(literal)!;
}

export interface PlainRows {
  readonly layout: Layout;
  readonly columns: readonly string[];
  readonly parsers: readonly FieldParser[];
  readonly isEscaped: boolean;
}

/** The reader gives undefined for a row that may be quoted, escaped, blank, a header or at fault. */
export function plainRowReader({ layout, columns, parsers, isEscaped }: PlainRows): (row: string) => unknown {
  const { delimiter, names, positions } = layout;
  const columnAt = names.map((_, position) => positions.indexOf(position));
  if (layout.isPadded || columnAt.filter((column) => column >= 0).length < columns.length)
    return () => undefined;
  const toRecord = recordMaker(columns);
  const values: unknown[] = columns.map(() => undefined);
  const last = names.length - 1;
  const firstName = names[0]!;

  return (row) => {
    const first = row.charCodeAt(0);
    if (!(first > 32 && first < 127) || first === delimiter.charCodeAt(0)) return undefined;
    if (first === firstName.charCodeAt(0) && row.startsWith(firstName)) return undefined;
    if (row.includes('"') || (isEscaped && row.includes("\\"))) return undefined;
    try {
      for (let position = 0, start = 0; position <= last; position++) {
        const found = row.indexOf(delimiter, start);
        if (found < 0 !== (position === last)) return undefined;
        const end = found < 0 ? row.length : found;
        const column = columnAt[position]!;
        if (column >= 0) values[column] = parsers[column]!(row.slice(start, end));
        start = end + delimiter.length;
      }
    } catch {
      return undefined;
    }
    return toRecord(values);
  };
}
