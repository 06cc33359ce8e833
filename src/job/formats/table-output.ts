import { jobError } from "../../base/errors.ts";
import { plural } from "../../base/units.ts";
import { csvLineWriter } from "./csv-text.ts";
import { numberText } from "./field-text.ts";
import type { RowWriter } from "./format.ts";
import { checkWritable } from "./options.ts";
import type { Columns, Table } from "./table-input.ts";
import { tsvLine } from "./tsv-text.ts";
import { tsvWriter } from "./tsv-writer.ts";
import { typedField } from "./typed-field.ts";

type Fields = readonly unknown[];

export function startTable(table: Table, append: (data: string | Uint8Array) => void): RowWriter<Fields> {
  checkWritable(table.encoding);
  const toLine = lineWriter(table);
  const { columns } = table;
  if (!columns && toLine === tsvLine) return tsvWriter(append);
  if (!columns) {
    return {
      write: (row) => append(toLine(row)),
      writePair: (pair) => append(toLine(pair.columns)),
      end() {},
    };
  }
  const names = Object.keys(columns);
  const types = Object.values(columns);
  const places = names.map((name) => `the column ${name}`);
  const write = (values: Fields): void =>
    append(toLine(types.map((type, at) => typedField(type, values[at], places[at]!))));
  const hasOrder = keepsOrder(columns);
  const writeInOrder = (values: Fields): void => {
    if (values.length !== names.length) {
      throw jobError(
        `A row has ${plural(values.length, "field")}, but the output has ${plural(names.length, "column")}: ${names.join(", ")}.`,
        "Write one object, or one field for each column. A key and its value or fold give one for each of their fields.",
      );
    }
    if (!hasOrder) throw jobError(LOST_ORDER, "Write each row as one object.");
    write(values);
  };
  if (table.hasHeader) append(toLine(names));
  return {
    write(row) {
      const only =
        row.length === 1 && typeof row[0] === "object" ? (row[0] as Record<string, unknown> | null) : null;
      const isRecord = only && !Array.isArray(only) && (names.length > 1 || names[0]! in only);
      if (isRecord) write(names.map((name) => only[name]));
      else writeInOrder(row);
    },
    writePair: (pair) => writeInOrder(pair.columns),
    end() {},
  };
}

export const LOST_ORDER =
  "The order of the columns is lost, because JavaScript moves names that are numbers to the front.";

export function keepsOrder(columns: Columns): boolean {
  const names = Object.keys(columns);
  const numbers = names.filter((name) => /^(?:0|[1-9]\d*)$/.test(name));
  return numbers.length === 0 || numbers.length === names.length;
}

function lineWriter({
  dialects: [{ delimiter, isQuoted }],
  formulaGuard,
  decimal,
}: Table): (fields: Fields) => string {
  const toLine = isQuoted ? csvLineWriter({ delimiter, formulaGuard }) : tsvLine;
  if (decimal !== ",") return toLine;
  return (fields) =>
    toLine(fields.map((field) => (typeof field === "number" ? numberText(field).replace(".", ",") : field)));
}
