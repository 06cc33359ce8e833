import type { Field, OutputFormat } from "./format.ts";
import { lines } from "./lines.ts";
import { tsvLine } from "./tsv-text.ts";

/** Tab-separated text. This is the default output. */
export function tsv(): OutputFormat<Field[], string> {
  return {
    start: (append) => ({
      write: (row) => append(tsvLine(row)),
      writePair: ({ columns }) => append(tsvLine(columns)),
      end() {},
    }),
    reader: lines(),
  };
}
