import { usageError } from "../../base/errors.ts";
import { type Infer, isType, show } from "../types/type.ts";
import { Encoding, type TextOptions } from "./encoding.ts";
import type { Spelling } from "./field-parser.ts";
import type { Field, InputFormat, OutputFormat } from "./format.ts";
import { UTF8_LINES } from "./lines.ts";
import { COMPRESS_RULE, type CompressOptions, checkOptions, extensionOf } from "./options.ts";
import { tableInput } from "./table-input.ts";
import { LOST_ORDER, keepsOrder, startTable } from "./table-output.ts";
import type { Columns, Table } from "./table-rows.ts";
import type { Dialect } from "./top-rows.ts";
import { unescape, unescapeDatabase } from "./tsv-text.ts";

interface TableOptions extends TextOptions, CompressOptions, Spelling {
  /** Whether a file has a header row. It has by default if there are `columns`. */
  readonly header?: boolean;
}

export interface CsvOptions extends TableOptions {
  /** A comma by default; but if a header has the columns between `;`, tabs or `|`, its file is read so. */
  readonly delimiter?: string;
  /**
   * Unless this is false, text that a spreadsheet would run as a formula is written in quotes after an
   * apostrophe, which reading takes off again.
   */
  readonly formulaGuard?: boolean;
  /** `false` reads a quote as text, as in the files of Hive and of database shells. */
  readonly quotes?: boolean;
}

export interface TsvOptions extends TableOptions {
  /** Undoes the escapes of Howdah's own TSV output, or with "database" those of PostgreSQL and MySQL. */
  readonly unescape?: boolean | "database";
  /**
   * Whether fields may be in quotes, as spreadsheets save them. Until this says, a field such as
   * `"Smith, John"` is an error.
   */
  readonly quotes?: boolean;
}

/** The record of a row with these columns. */
export type TableRecord<Of> = { -readonly [Name in keyof Of]: Infer<Of[Name]> } & {};

type MayBeMissing<Of> = { [Name in keyof Of]: undefined extends Infer<Of[Name]> ? Name : never }[keyof Of];

type WrittenRecord<Of> = Omit<TableRecord<Of>, MayBeMissing<Of>> & Partial<TableRecord<Of>>;

type Intersection<Union> = (Union extends unknown ? (given: Union) => void : never) extends (
  given: infer All,
) => void
  ? All
  : never;

type OneOf<Union> =
  Intersection<Union extends unknown ? () => Union : never> extends () => infer One ? One : never;

/** TypeScript knows how many properties an object has, but not their order. */
type OneEach<Names, Value, Fields extends Value[] = []> = [Names] extends [never]
  ? Fields
  : OneEach<Exclude<Names, OneOf<Names>>, Value, [...Fields, Value]>;

/** What `write` takes: one object, or a field for each column. */
type TableRow<Of> =
  | [record: WrittenRecord<Of>]
  | (string extends keyof Of ? Field[] : Extract<OneEach<keyof Of, Infer<Of[keyof Of]>>, unknown[]>);

export interface TableFormat<Of>
  extends InputFormat<TableRecord<Of>>, OutputFormat<TableRow<Of>, TableRecord<Of>> {}

type AnyTable = InputFormat<unknown> & OutputFormat<never>;

const RULES = {
  columns: "object",
  header: "boolean",
  encoding: "string",
  decimal: [".", ","],
  dateOrder: ["dmy", "mdy"],
  missing: "array",
  quotes: "boolean",
  ...COMPRESS_RULE,
};
const CSV_RULES = { ...RULES, delimiter: "string", formulaGuard: "boolean" };
const TSV_RULES = { ...RULES, unescape: [true, false, "database"] };

const quoted = (delimiter: string): Dialect => ({ delimiter, isQuoted: true });

/**
 * Comma-separated values, as input or output. With `columns` a record is an object, and without them an
 * array of strings.
 *
 * @example
 * csv({ columns: { id: t.int, day: t.date, note: t.optional(t.string) } })
 */
export function csv<const Of extends Columns>(
  options: CsvOptions & { readonly columns: Of },
): TableFormat<Of>;
export function csv(options?: CsvOptions): InputFormat<string[]> & OutputFormat<Field[], string[]>;
export function csv(options: CsvOptions & { readonly columns?: Columns } = {}): AnyTable {
  checkOptions("csv", options, CSV_RULES);
  const { delimiter, columns, formulaGuard = true, quotes } = options;
  if (delimiter !== undefined && (!/^[\0-\x7f]+$/.test(delimiter) || /["\r\n]/.test(delimiter))) {
    throw usageError(
      `${show(delimiter)} cannot be a delimiter.`,
      "Use ASCII characters other than quotes and line ends.",
    );
  }
  const others = delimiter === undefined && columns ? [";", "\t", "|"] : [];
  const dialect = (mark: string): Dialect => ({ delimiter: mark, isQuoted: quotes ?? true });
  const format = tableFormat(options, {
    dialects: [dialect(delimiter ?? ","), ...others.map(dialect)],
    formulaGuard,
    unescape: undefined,
    doubtsQuotes: quotes === undefined,
    doubtsComma: delimiter === undefined,
  });
  return quotes === false ? { ...format, start: refuseUnquotedOutput } : format;
}

function refuseUnquotedOutput(): never {
  throw usageError(
    "csv({ quotes: false }) cannot be written, since a field could break its row.",
    "Remove quotes, or use lines().",
  );
}

/** Tab-separated values, as input or output: like `csv`, but with no quotes. `tsv()` is the default output. */
export function tsv<const Of extends Columns>(
  options: TsvOptions & { readonly columns: Of },
): TableFormat<Of>;
export function tsv(options?: TsvOptions): InputFormat<string[]> & OutputFormat<Field[], string>;
export function tsv(options: TsvOptions & { readonly columns?: Columns } = {}): AnyTable {
  checkOptions("tsv", options, TSV_RULES);
  const { quotes, unescape: escapes } = options;
  const others = options.columns && quotes !== false ? ["\t", ",", ";", "|"].map(quoted) : [];
  const format = tableFormat(options, {
    dialects: [{ delimiter: "\t", isQuoted: quotes ?? false }, ...others],
    formulaGuard: false,
    unescape: escapes === "database" ? unescapeDatabase : escapes ? unescape : undefined,
    doubtsQuotes: quotes === undefined && !escapes,
    doubtsComma: false,
  });
  return options.columns || quotes ? format : { ...format, reader: UTF8_LINES };
}

function tableFormat(
  options: TableOptions & { readonly columns?: Columns },
  syntax: Pick<Table, "dialects" | "formulaGuard" | "unescape" | "doubtsQuotes" | "doubtsComma">,
): AnyTable {
  const { columns, header: hasHeader = columns !== undefined, decimal, dateOrder, missing } = options;
  if (columns) checkColumns(columns, hasHeader);
  const encoding = new Encoding(options.encoding);
  // A spread with new properties after it is many times slower, and this runs for each small file.
  const table = { columns, hasHeader, encoding, decimal, dateOrder, missing, isOwn: false, ...syntax };
  const written = { ...table, hasHeader: hasHeader && columns !== undefined };
  return {
    codec: extensionOf(options),
    declaredColumns: columns,
    textKind: syntax.dialects[0].isQuoted ? "csv" : "tsv",
    start: (append) => startTable(written, append),
    reader: tableInput({ ...written, missing: [], unescape, isOwn: true }),
    ...tableInput(table),
  };
}

function checkColumns(columns: Columns, hasHeader: boolean): void {
  const example = "Give each column a name and a type: { columns: { id: t.int, name: t.string } }.";
  if (Object.keys(columns).length === 0) throw usageError("`columns` is empty.", example);
  for (const [name, type] of Object.entries(columns)) {
    if (!isType(type)) throw usageError(`The column ${name} has the type ${show(type)}.`, example);
  }
  if (!hasHeader && !keepsOrder(columns)) throw usageError(LOST_ORDER, "Start each name with a letter.");
}
