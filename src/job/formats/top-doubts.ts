// With no header to find the job's columns in, nothing confirms how a table was meant to be read.
import type { FileInfo } from "../../storage/storage.ts";
import { show } from "../types/type.ts";
import type { Encoding } from "./encoding.ts";
import { type Dialect, type TopRow, faultAtTop, filled, type HeadReader, readableRows } from "./top-rows.ts";

const OTHER_DELIMITERS = [";", "\t"];
const NO_DECIMAL_COMMA = /(?<!\d),|,(?!\d)/;

export interface Doubts {
  readonly encoding: Encoding;
  readonly dialect: Dialect;
  /** Commas were not asked for, only assumed. */
  readonly doubtsComma: boolean;
  readonly skipsHeader: boolean;
}

/** Throws if the top of a file reads as well in another way than the job would take it. */
export async function checkTop(
  file: FileInfo,
  readHead: HeadReader,
  { encoding, dialect, doubtsComma, skipsHeader }: Doubts,
): Promise<void> {
  if (!doubtsComma && !skipsHeader) return;
  const head = await readHead();
  if (!head) return;
  const rowsIn = (each: Dialect): Promise<TopRow[]> => readableRows(head, encoding, each);

  for (const delimiter of doubtsComma ? OTHER_DELIMITERS.filter((mark) => head.includes(mark)) : []) {
    const rows = await rowsIn({ delimiter, isQuoted: true });
    if (!isTableWithoutCommas(rows)) continue;
    throw faultAtTop(
      file,
      rows[0]!.line,
      `The fields seem to be separated by ${show(delimiter)}, not by commas.`,
      `Say which: csv({ delimiter: ${JSON.stringify(delimiter)} }) or csv({ delimiter: "," }).`,
    );
  }
  const [first, second] = skipsHeader ? await rowsIn(dialect) : [];
  if (first && second && filled(first.cells) === 1 && first.cells[0]!.trim() && filled(second.cells) > 1) {
    throw faultAtTop(
      file,
      first.line,
      "This row has one name, and might be a title or the header.",
      "Declare `columns`, by which the header is found, or remove the title.",
    );
  }
}

function isTableWithoutCommas(rows: readonly TopRow[]): boolean {
  const width = rows[0]?.cells.length ?? 0;
  const fits = ({ cells }: TopRow): boolean =>
    cells.length === width && !NO_DECIMAL_COMMA.test(cells.join(" "));
  return rows.length > 1 && width > 1 && rows.every(fits);
}
