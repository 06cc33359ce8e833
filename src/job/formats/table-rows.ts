// Turns one row of a table into a record, or says why it may not be one.
import { HowdahError, jobError, unfailing } from "../../base/errors.ts";
import { plural } from "../../base/units.ts";
import { looseName } from "../types/loose-name.ts";
import { recordMaker } from "../types/record-maker.ts";
import { type Type, show } from "../types/type.ts";
import { csvFields } from "./csv-text.ts";
import type { Encoding } from "./encoding.ts";
import { type FieldParser, type Spelling, fieldParser } from "./field-parser.ts";
import type { InputFile } from "./format.ts";
import { isRowCount, isTotalLabel, oddRowStart } from "./odd-rows.ts";
import { plainRowReader } from "./plain-rows.ts";
import { checkSwallowsNoRow, checkUnquoted, mayBeUnquoted } from "./quote-doubts.ts";
import type { Layout } from "./table-layout.ts";
import { SKIP } from "./text-cursor.ts";
import type { Dialect } from "./top-rows.ts";
import { DATABASE_NULL } from "./tsv-text.ts";

const TOTAL_HINT = "If the row is a total, remove it.";
const NO_HEADER_HINT = "Remove { header: false }.";

export type Columns = Readonly<Record<string, Type<unknown>>>;

export type FileLayout = Layout & Pick<InputFile, "writtenAs">;

export interface Table extends Spelling {
  readonly columns: Columns | undefined;
  readonly hasHeader: boolean;
  readonly encoding: Encoding;
  /** The one asked for, then those that a header may turn out to be in. */
  readonly dialects: readonly [Dialect, ...Dialect[]];
  readonly formulaGuard: boolean;
  readonly unescape: ((field: string) => string) | undefined;
  /** Nothing says whether quotes around a field are part of it. */
  readonly doubtsQuotes: boolean;
  /** Nothing says that the commas of a CSV file separate its fields. */
  readonly doubtsComma: boolean;
  /** Howdah wrote the files, so every row is a record, even one that is empty or spells the header. */
  readonly isOwn: boolean;
}

/** Those of the job's columns in which JSON does not explain a quote. */
export function textPositions({ columns = {} }: Table, { positions }: Layout): number[] {
  const types = Object.values(columns);
  return positions.filter((_, at) => types[at]!.shape.kind !== "json");
}

export function rowParser(table: Table, layout: FileLayout): (text: string) => unknown {
  const { delimiter, isQuoted, isPadded, names } = layout;
  const style = { delimiter, isPadded, formulaGuard: table.formulaGuard };
  const [columns, types] = [Object.keys(table.columns ?? {}), Object.values(table.columns ?? {})];
  const doubtsPoint = delimiter === ";" && !table.isOwn;
  const isFromStep = layout.writtenAs === "tsv" || layout.writtenAs === "csv";
  const doubtsRows = isQuoted && table.doubtsQuotes && mayBeUnquoted(delimiter);
  // What Howdah wrote has an empty field for a missing value.
  const spelling =
    table.isOwn || isFromStep ? table : { ...table, missing: [DATABASE_NULL, ...(table.missing ?? [])] };
  const parsers = types.map((type) => fieldParser(type, spelling, doubtsPoint));
  const toRecord = fieldsToRecord(table, layout, parsers);
  const looseNames = names.map(looseName);
  const positions = textPositions(table, layout);
  const textFields = (fields: string[]): string[] =>
    table.columns ? positions.map((at) => fields[at] ?? "") : fields;
  const oddStart = oddRowStart(layout);
  const isHeader = (fields: string[]): boolean =>
    fields.length === names.length && fields.every((field, at) => looseName(field) === looseNames[at]);
  const sortedNames = looseNames.toSorted();
  const isReordered = (fields: string[]): boolean =>
    fields.length === names.length &&
    !isHeader(fields) &&
    fields
      .map(looseName)
      .toSorted()
      .every((name, at) => name === sortedNames[at]);

  function parseCarefully(row: string): unknown {
    // Files that were joined end to end repeat their byte order mark and their header.
    const text = row.startsWith("\ufeff") && !table.isOwn && oddStart.test(row.slice(1)) ? row.slice(1) : row;
    let fields = isQuoted ? csvFields(text, style) : text.split(delimiter);
    if (!isQuoted && table.unescape) fields = fields.map(table.unescape);
    else if (!isQuoted && isPadded) fields = fields.map((field) => field.trim());
    if (table.isOwn) return toRecord(fields);
    if (isGap(text, fields, delimiter))
      return isFromStep ? (unfailing(() => toRecord(fields)) ?? SKIP) : SKIP;
    if (doubtsRows) checkSwallowsNoRow(fields, delimiter);
    if (!isQuoted && table.doubtsQuotes && text.includes('"'))
      checkUnquoted(textFields(fields), names.length <= 1);
    const isOdd = oddStart.test(text.trimStart());
    if (isOdd && !isFromStep && isReordered(fields)) {
      throw jobError(
        "This row holds the names of the columns in another order, so the rows below it may have that order too.",
        table.hasHeader ? "Give the joined files as separate inputs." : NO_HEADER_HINT,
      );
    }
    if (isOdd && !isFromStep && isRowCount(text))
      throw jobError("This row might be a database shell's count of the rows, or data.", "Remove the row.");
    const labelAt = fields.findIndex((field) => field.trim() !== "");
    const mayBeTotal = table.columns && !isFromStep && isTotalLabel(fields[labelAt] ?? "");
    let record: unknown;
    try {
      record = toRecord(fields);
    } catch (error) {
      if (isHeader(fields)) return SKIP;
      throw mayBeTotal && error instanceof HowdahError
        ? new HowdahError({ ...error.failure, hints: [TOTAL_HINT, ...(error.failure.hints ?? [])] })
        : error;
    }
    // A job that reads the label can tell by itself.
    if (mayBeTotal && !layout.positions.includes(labelAt)) {
      throw jobError(
        `This row starts with ${show(fields[labelAt])}, and might be a total of other rows or data.`,
        TOTAL_HINT,
        "If it is data, declare that column too.",
      );
    }
    if (names.length > 1 && isOdd && !(isFromStep && table.hasHeader) && isHeader(fields)) {
      throw jobError(
        "This row holds the names of the columns, and might be a header or data.",
        table.hasHeader ? "Remove the row, or give the joined files as separate inputs." : NO_HEADER_HINT,
      );
    }
    return record;
  }

  if (columns.length === 0) return parseCarefully;
  const parsePlain = plainRowReader({
    layout,
    columns,
    parsers,
    isEscaped: table.unescape !== undefined,
    oddStart,
  });
  return (text) => (doubtsRows && text.includes("\n") ? undefined : parsePlain(text)) ?? parseCarefully(text);
}

/** A blank line, or a spreadsheet's empty row. A row whose first field alone is quoted is meant to be empty. */
function isGap(text: string, fields: readonly string[], delimiter: string): boolean {
  for (const field of fields) if (field.trim() !== "") return false;
  return !text.includes('"') || (fields.length > 1 && text === fields.map(() => '""').join(delimiter));
}

function fieldsToRecord(
  table: Table,
  layout: Layout,
  parsers: readonly FieldParser[],
): (fields: string[]) => unknown {
  const { names, positions } = layout;
  const columns = Object.keys(table.columns ?? {});
  if (names.length === 0) return (fields) => fields;
  const fewestFields = names.findLastIndex((name) => name !== "") + 1;
  const toRecord = recordMaker(columns);
  const values: unknown[] = columns.map(() => undefined);
  return (fields) => {
    if (fields.length < fewestFields || fields.length > names.length) throw wrongWidth(table, layout, fields);
    if (!table.columns) return fields;
    let at = 0;
    try {
      for (; at < columns.length; at++) values[at] = parsers[at]!(fields[positions[at]!] ?? "");
    } catch (error) {
      if (!(error instanceof HowdahError)) throw error;
      throw new HowdahError({ ...error.failure, message: `In the column ${columns[at]}: ${error.message}` });
    }
    return toRecord(values);
  };
}

function wrongWidth(
  { hasHeader }: Table,
  { names, delimiter, isQuoted }: Layout,
  fields: string[],
): HowdahError {
  const protection = isQuoted
    ? `A field that holds ${show(delimiter)} or a line end must be in double quotes.`
    : "If fields are in quotes, as a spreadsheet saves them, use tsv({ quotes: true }).";
  return jobError(
    `The row has ${plural(fields.length, "field")}, but ${hasHeader ? "the header" : "`columns`"} has ${names.length}.`,
    ...(fields.length === 1 ? ["If the row is a note, such as a footer, remove it."] : []),
    `Fields are separated by ${show(delimiter)}, and every row needs them all. ${protection}`,
  );
}
