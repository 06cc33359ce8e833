import { jobError } from "../../base/errors.ts";
import { plural } from "../../base/units.ts";
import { hasFields } from "../types/composite.ts";
import { csvRows } from "./csv-text.ts";
import { numberText } from "./field-text.ts";
import type { RowWriter } from "./format.ts";
import { checkWritable } from "./options.ts";
import { rowWriter } from "./row-writer.ts";
import type { Columns, Table } from "./table-rows.ts";
import { TSV_ROWS } from "./tsv-text.ts";
import { typedField } from "./typed-field.ts";
import { convertingRows } from "./writers.ts";

type Fields = readonly unknown[];

export function startTable(table: Table, append: (data: string | Uint8Array) => void): RowWriter<Fields> {
  checkWritable(table.encoding);
  const writer = untypedWriter(table, append);
  const { columns } = table;
  if (!columns) return writer;
  const names = Object.keys(columns);
  const fields = Object.entries(columns).map(([name, type]) => typedField(type, `the column ${name}`));
  const hasOrder = keepsOrder(columns);
  const inOrder = (values: Fields): Fields => {
    if (values.length !== names.length) {
      throw jobError(
        `A row has ${plural(values.length, "field")}, but the output has ${plural(names.length, "column")}: ${names.join(", ")}.`,
        "Write one object, or one field for each column. A key and its value or fold give one for each of their fields.",
      );
    }
    if (!hasOrder) throw jobError(LOST_ORDER, "Write each row as one object.");
    return fields.map((toField, at) => toField(values[at]));
  };
  const toFields = (row: Fields): Fields => {
    const [only] = row;
    const isRecord = row.length === 1 && hasFields(only) && (names.length > 1 || names[0]! in only);
    return isRecord ? fields.map((toField, at) => toField(only[names[at]!])) : inOrder(row);
  };
  if (table.hasHeader) writer.write(names);
  return convertingRows(writer, toFields);
}

export const LOST_ORDER =
  "The order of the columns is lost, because JavaScript moves names that are numbers to the front.";

export function keepsOrder(columns: Columns): boolean {
  const names = Object.keys(columns);
  const numbers = names.filter((name) => /^(?:0|[1-9]\d*)$/.test(name));
  return numbers.length === 0 || numbers.length === names.length;
}

function untypedWriter(table: Table, append: (data: string | Uint8Array) => void): RowWriter<Fields> {
  const [{ delimiter, isQuoted }] = table.dialects;
  const writer = rowWriter(
    isQuoted ? csvRows({ delimiter, formulaGuard: table.formulaGuard }) : TSV_ROWS,
    append,
  );
  if (table.decimal !== ",") return writer;
  const withCommas = (row: Fields): Fields =>
    row.map((field) => (typeof field === "number" ? numberText(field).replace(".", ",") : field));
  return convertingRows(writer, withCommas);
}
