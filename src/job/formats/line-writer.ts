import { unwritable, wellFormed } from "./field-text.ts";
import type { RowWriter } from "./format.ts";
import { encodingRows } from "./writers.ts";

/** Writes strings with no escapes, and so refuses any that would not read back as one line. */
export function lineWriter(append: (text: string) => void): RowWriter<[line: string]> {
  return {
    ...encodingRows(lineOf, append),
    rowOf({ key, value }) {
      throw unwritable(
        [key, value],
        "lines() takes one string a row, not a key and a value",
        "Give the job a reduce function that writes a string, or use tsv().",
      );
    },
    end() {},
  };
}

function lineOf(row: readonly unknown[]): string {
  const [line] = row;
  if (row.length !== 1 || typeof line !== "string")
    throw unwritable(row, "lines() takes one string a row", "Make one string of it, or use tsv().");
  if (line.includes("\n") || line.includes("\r")) {
    throw unwritable(
      line,
      "it holds a line break, which lines() does not escape",
      "Write each line by itself, or use tsv() or jsonLines().",
    );
  }
  return `${wellFormed(line)}\n`;
}
