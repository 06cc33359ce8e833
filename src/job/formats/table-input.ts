import { HowdahError, jobError, placed } from "../../base/errors.ts";
import { plural } from "../../base/units.ts";
import { displayed } from "../../storage/location.ts";
import type { FileInfo } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import { looseName } from "../types/loose-name.ts";
import { recordMaker } from "../types/record-maker.ts";
import { type Type, show } from "../types/type.ts";
import { csvFields } from "./csv-text.ts";
import type { Encoding } from "./encoding.ts";
import { type FieldParser, type Spelling, fieldParser } from "./field-parser.ts";
import type { InputFile, InputFormat, RecordSplit } from "./format.ts";
import { textStarts } from "./lines.ts";
import { isTotalLabel, oddRowStart } from "./odd-rows.ts";
import { PIECE_BYTES, readPieces } from "./pieces.ts";
import { plainRowReader } from "./plain-rows.ts";
import { isCompressed, splitsAt } from "./splits.ts";
import { type Layout, findLayout } from "./table-layout.ts";
import { SKIP, readText } from "./text-cursor.ts";
import { checkTop } from "./top-doubts.ts";
import { type Dialect, framingOf } from "./top-rows.ts";
import { unescape } from "./tsv-text.ts";

const TOTAL_HINT = "If the row is a total, remove it.";
const NO_HEADER_HINT = "Remove { header: false }.";
/** As Hive, PostgreSQL and MySQL write it. */
const DATABASE_NULL = "\\N";
const ESCAPED = { isEscaped: true, doubtsQuotes: false };

export type Columns = Readonly<Record<string, Type<unknown>>>;

type FileLayout = Layout & Pick<InputFile, "isEscaped">;

export interface Table extends Spelling {
  readonly columns: Columns | undefined;
  readonly hasHeader: boolean;
  readonly encoding: Encoding;
  /** The one asked for, then those that a header may turn out to be in. */
  readonly dialects: readonly [Dialect, ...Dialect[]];
  readonly formulaGuard: boolean;
  readonly isEscaped: boolean;
  /** Nothing says whether quotes around a field of a TSV file are part of it. */
  readonly doubtsQuotes: boolean;
  /** Nothing says that the commas of a CSV file separate its fields. */
  readonly doubtsComma: boolean;
  /** Howdah wrote the files, so every row is a record, even one that is empty or spells the header. */
  readonly isOwn: boolean;
}

export function tableInput(table: Table): InputFormat<unknown> {
  return {
    cut: (file, splitBytes) =>
      cutTable(table, file, splitBytes).catch((error: unknown) => {
        throw placed(error, displayed(file.location));
      }),
    read(source, split) {
      const layout = split.header as FileLayout;
      const parseRow = rowParser(layout.isEscaped ? { ...table, ...ESCAPED } : table, layout);
      let topRows = split.start === 0 ? layout.topRows : 0;
      const parse = (text: string): unknown => {
        if (topRows === 0) return parseRow(text);
        topRows--;
        return SKIP;
      };
      return readText(source, split.start, { encoding: table.encoding, framing: framingOf(layout), parse });
    },
  };
}

async function cutTable(table: Table, file: InputFile, splitBytes: number): Promise<RecordSplit[]> {
  const { dialects, encoding } = table;
  const names = Object.keys(table.columns ?? {});
  if (file.bytes === 0) return [];
  if (!table.isOwn && !(table.hasHeader && table.columns)) {
    const { doubtsComma, hasHeader: skipsHeader } = table;
    await checkTop(file, { encoding, dialect: dialects[0], doubtsComma, skipsHeader });
  }
  const layout = table.hasHeader
    ? await findLayout(file, encoding, dialects, names)
    : {
        ...dialects[0],
        topRows: 0,
        names,
        positions: names.map((_, at) => at),
        isPadded: false,
        headerOffset: 0,
      };
  if (!layout) return [];
  const starts = layout.isQuoted
    ? await scannedStarts(file, splitBytes, encoding, layout)
    : await textStarts(file, splitBytes, encoding, undefined, layout.headerOffset);
  return splitsAt(file, starts, file.isEscaped ? { ...layout, isEscaped: true } : layout);
}

/** Only reading from the top can tell a line end within quotes from one between rows. */
async function scannedStarts(
  file: FileInfo,
  splitBytes: number,
  encoding: Encoding,
  layout: Layout,
): Promise<number[]> {
  const starts = [0];
  if (isCompressed(file) || encoding.hidesAscii || file.bytes <= splitBytes) return starts;
  await using source = storageOf(file.location).open(file.location, 0, file.bytes);
  const pieceBytes = Math.min(Math.ceil(splitBytes / 8), PIECE_BYTES);
  for await (const pieces of readPieces(source, 0, framingOf(layout), pieceBytes)) {
    for (const { offset } of pieces) {
      if (offset < Math.max(starts.at(-1)!, layout.headerOffset) + splitBytes) continue;
      starts.push(offset);
      if (offset + splitBytes >= file.bytes) return starts;
    }
  }
  return starts;
}

function rowParser(table: Table, layout: FileLayout): (text: string) => unknown {
  const { delimiter, isQuoted, isPadded, names } = layout;
  const style = { delimiter, isPadded, formulaGuard: table.formulaGuard };
  const [columns, types] = [Object.keys(table.columns ?? {}), Object.values(table.columns ?? {})];
  const doubtsPoint = delimiter === ";" && !table.isOwn;
  // What Howdah wrote has an empty field for a missing value.
  const spelling =
    table.isOwn || layout.isEscaped
      ? table
      : { ...table, missing: [DATABASE_NULL, ...(table.missing ?? [])] };
  const parsers = types.map((type) => fieldParser(type, spelling, doubtsPoint));
  const toRecord = fieldsToRecord(table, layout, parsers);
  const looseNames = names.map(looseName);
  const textPositions = layout.positions.filter((_, at) => types[at]!.shape.kind !== "json");
  const textFields = (fields: string[]): string[] =>
    table.columns ? textPositions.map((at) => fields[at] ?? "") : fields;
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
    if (!isQuoted && table.isEscaped) fields = fields.map(unescape);
    else if (!isQuoted && isPadded) fields = fields.map((field) => field.trim());
    if (table.isOwn) return toRecord(fields);
    if (isGap(text, fields, delimiter)) return SKIP;
    if (!isQuoted && table.doubtsQuotes && text.includes('"'))
      checkUnquoted(textFields(fields), names.length <= 1);
    const isOdd = oddStart.test(text.trimStart());
    if (isOdd && isReordered(fields)) {
      throw jobError(
        "This row holds the names of the columns in another order, so the rows below it may have that order too.",
        table.hasHeader ? "Give the joined files as separate inputs." : NO_HEADER_HINT,
      );
    }
    const labelAt = fields.findIndex((field) => field.trim() !== "");
    const mayBeTotal = table.columns && isTotalLabel(fields[labelAt] ?? "");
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
    if (names.length > 1 && isOdd && isHeader(fields)) {
      throw jobError(
        "This row holds the names of the columns, and might be a header or data.",
        table.hasHeader ? "Remove the row, or give the joined files as separate inputs." : NO_HEADER_HINT,
      );
    }
    return record;
  }

  if (columns.length === 0) return parseCarefully;
  const parsePlain = plainRowReader({ layout, columns, parsers, isEscaped: table.isEscaped, oddStart });
  return (text) => parsePlain(text) ?? parseCarefully(text);
}

/** Spreadsheets and CSV libraries put quotes around a TSV field that holds a quote, and some around a comma. */
function checkUnquoted(fields: readonly string[], takesAnyRow: boolean): void {
  for (const field of fields) {
    if (!field.startsWith('"')) continue;
    const rest = field.slice(1).replaceAll('""', "");
    const isClosed = rest.indexOf('"') === rest.length - 1 && rest !== "";
    // In a table, the rest of a field that held a line end or a tab gives itself away by its row's width.
    const isDoubtful = isClosed ? /[",]/.test(field.slice(1, -1)) : takesAnyRow && !rest.includes('"');
    if (!isDoubtful) continue;
    throw jobError(
      `The quotes around ${show(field)} may or may not be part of the field.`,
      "Use tsv({ quotes: true }) if a spreadsheet or a CSV library saved the file, or { quotes: false } to keep them.",
    );
  }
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
