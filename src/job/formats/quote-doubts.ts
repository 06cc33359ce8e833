// Only the job can say whether a quote in a table is text or syntax. Until it does, some fields are errors.
import { jobError } from "../../base/errors.ts";
import type { FileInfo } from "../../storage/storage.ts";
import { show } from "../types/type.ts";
import type { Encoding } from "./encoding.ts";
import type { Layout } from "./table-layout.ts";
import { faultAtTop, type HeadReader, readableRows } from "./top-rows.ts";

const TSV_QUOTES_HINT =
  "Use tsv({ quotes: true }) if a spreadsheet or a CSV library saved the file, or { quotes: false } to keep them.";

/** Spreadsheets and CSV libraries put quotes around a TSV field that holds a quote, and some around a comma. */
export function checkUnquoted(fields: readonly string[], takesAnyRow: boolean): void {
  for (const field of fields) {
    if (!field.startsWith('"')) continue;
    const rest = field.slice(1).replaceAll('""', "");
    const isClosed = rest.indexOf('"') === rest.length - 1 && rest !== "";
    // In a table, the rest of a field that held a line end or a tab gives itself away by its row's width.
    const isDoubtful = isClosed ? /[",]/.test(field.slice(1, -1)) : takesAnyRow && !rest.includes('"');
    if (!isDoubtful) continue;
    throw jobError(`The quotes around ${show(field)} may or may not be part of the field.`, TSV_QUOTES_HINT);
  }
}

/** Hive and database shells put no quotes around fields, and choose a delimiter that text rarely holds. */
export function mayBeUnquoted(delimiter: string): boolean {
  return !/[,;\t ]/.test(delimiter);
}

export function checkSwallowsNoRow(fields: readonly string[], delimiter: string): void {
  const field = fields.find((each) => each.includes(delimiter) && /[\r\n]/.test(each));
  if (field === undefined) return;
  throw jobError(
    `The quoted field ${show(field)} may be one field, or several rows in which a quote is text.`,
    "Use csv({ quotes: false }) if Hive or a database shell wrote the file, or { quotes: true } if a CSV library did.",
  );
}

/** R puts quotes around every string. `isText` tells the positions where JSON does not explain them. */
export async function checkNoQuotedColumn(
  file: FileInfo,
  readHead: HeadReader,
  encoding: Encoding,
  layout: Layout,
  isText: (position: number) => boolean,
): Promise<void> {
  const head = await readHead();
  if (!head?.includes('"')) return;
  const rows = (await readableRows(head, encoding, layout)).filter(({ count }) => count > layout.topRows);
  const inQuotes = (text = ""): boolean => /^".*"$/.test(text);
  const isQuotedAt = (at: number): boolean =>
    isText(at) &&
    (rows.length > 1 || inQuotes(layout.names[at])) &&
    rows.every(({ cells }) => inQuotes(cells[at]));
  if (!rows[0]?.cells.some((_, at) => isQuotedAt(at))) return;
  const message = "A column has quotes in every row, which may or may not be part of its fields.";
  throw faultAtTop(file, rows[0].line, message, TSV_QUOTES_HINT);
}
