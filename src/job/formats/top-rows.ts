// The first rows of a table, which say how to read the rest.
import { readFully, sourceOfChunks } from "../../base/bytes.ts";
import { HowdahError } from "../../base/errors.ts";
import { MIB } from "../../base/units.ts";
import { displayed } from "../../storage/location.ts";
import type { FileInfo } from "../../storage/storage.ts";
import { csvFields, csvFraming } from "./csv-text.ts";
import { Encoding } from "./encoding.ts";
import { type Framing, LINES } from "./pieces.ts";
import { isCompressed, openDecoded } from "./splits.ts";
import { readText } from "./text-cursor.ts";

/** The header must end within this much of a file. */
export const HEAD_BYTES = MIB;
const MAX_TITLE_ROWS = 50;

export interface Dialect {
  readonly delimiter: string;
  readonly isQuoted: boolean;
}

export interface TopRow {
  readonly cells: string[];
  readonly line: number;
  /** How many rows it ends. */
  readonly count: number;
  readonly offset: number;
}

export type TopRows = AsyncGenerator<TopRow | { error: HowdahError; line: number }>;

export function framingOf({ delimiter, isQuoted }: Dialect): Framing {
  return isQuoted ? csvFraming(delimiter) : LINES;
}

export function filled(cells: readonly string[]): number {
  return cells.filter((cell) => cell.trim() !== "").length;
}

export type HeadReader = () => Promise<Buffer | undefined>;

/** Reads a file's head when it is first wanted, and once for all who look at it. */
export function headReader(file: FileInfo, encoding: Encoding): HeadReader {
  let head: ReturnType<HeadReader> | undefined;
  return () => (head ??= readHead(file, encoding));
}

/** The first whole lines, in an encoding that keeps ASCII as it is. Undefined if the first is too long. */
async function readHead(file: FileInfo, encoding: Encoding): Promise<Buffer | undefined> {
  await using source = await openDecoded(file);
  await using converted = encoding.hidesAscii ? encoding.toUtf8(source) : undefined;
  const isSizeKnown = !converted && !isCompressed(file);
  const head = Buffer.allocUnsafe(isSizeKnown ? Math.min(file.bytes, HEAD_BYTES) : HEAD_BYTES);
  const length = await readFully(converted ?? source, () => head);
  const whole = length < HEAD_BYTES ? length : LINES.wholeBytes(head);
  return whole > 0 || length === 0 ? head.subarray(0, whole) : undefined;
}

/** The first rows that are not empty. */
export async function* topRows(head: Buffer, fileEncoding: Encoding, dialect: Dialect): TopRows {
  async function* chunks(): AsyncGenerator<Buffer> {
    yield head;
  }
  const encoding = fileEncoding.hidesAscii ? new Encoding() : fileEncoding;
  const style = { formulaGuard: true, ...dialect };
  const parse = (text: string): string[] =>
    dialect.isQuoted ? csvFields(text, style) : text.split(dialect.delimiter);
  let count = 0;
  let left = MAX_TITLE_ROWS;
  for await (const cursor of readText(sourceOfChunks(chunks()), 0, {
    encoding,
    framing: framingOf(dialect),
    parse,
  })) {
    for (;;) {
      if (left < 0) return;
      try {
        if (!cursor.next()) break;
      } catch (error) {
        if (!(error instanceof HowdahError)) throw error;
        // The same row would fail again when the file is read, so no header below it is of use.
        yield { error, line: cursor.line()! };
        return;
      }
      count++;
      if (filled(cursor.record) === 0) continue;
      left--;
      yield { cells: cursor.record, line: cursor.line()!, count, offset: cursor.offset() };
    }
  }
}

/** The same, up to any that cannot be read. */
export async function readableRows(head: Buffer, encoding: Encoding, dialect: Dialect): Promise<TopRow[]> {
  const rows: TopRow[] = [];
  for await (const row of topRows(head, encoding, dialect)) if (!("error" in row)) rows.push(row);
  return rows;
}

export function faultAtTop(file: FileInfo, line: number, message: string, ...hints: string[]): HowdahError {
  return new HowdahError({
    kind: "submission",
    message,
    place: `${displayed(file.location)}, line ${line}`,
    hints,
  });
}
