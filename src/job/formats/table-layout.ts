import { type HowdahError, jobError } from "../../base/errors.ts";
import { groupBy } from "../../base/lists.ts";
import { MIB } from "../../base/units.ts";
import type { FileInfo } from "../../storage/storage.ts";
import { looseName } from "../types/loose-name.ts";
import { show } from "../types/type.ts";
import type { Encoding } from "./encoding.ts";
import {
  type Dialect,
  HEAD_BYTES,
  type TopRow,
  type TopRows,
  faultAtTop,
  filled,
  type HeadReader,
  topRows,
} from "./top-rows.ts";

const SHOWN_NAMES = 50;

/** What the top of a file says about its rows. Plain JSON. */
export interface Layout extends Dialect {
  /** The rows before the data, blank ones included. */
  readonly topRows: number;
  /** Where the header, or the rule below it, starts. Any row that starts later is data. */
  readonly headerOffset: number;
  /** The header's cells. */
  readonly names: readonly string[];
  /** Which field holds each of the job's columns. */
  readonly positions: readonly number[];
  readonly isPadded: boolean;
}

/** Finds the header that has the columns, in the first dialect that shows one. Undefined for a file with no rows. */
export async function findLayout(
  file: FileInfo,
  readHead: HeadReader,
  encoding: Encoding,
  dialects: readonly Dialect[],
  columns: readonly string[],
  mayHaveRule: boolean,
): Promise<Layout | undefined> {
  const head = await readHead();
  if (!head)
    throw jobError(
      `The header is longer than the limit of ${HEAD_BYTES / MIB} MiB.`,
      "Check that the file is a table.",
    );
  const fail = faultAtTop.bind(undefined, file);
  const rowsIn = (dialect: Dialect): TopRows => topRows(head, encoding, dialect);
  let closest: { row: TopRow; absent: string[] } | undefined;
  let unreadable: HowdahError | undefined;
  for (const dialect of dialects) {
    const above: TopRow[] = [];
    for await (const row of rowsIn(dialect)) {
      if ("error" in row) {
        const { message, hints = [] } = row.error.failure;
        if (!closest) unreadable ??= fail(row.line, message, ...hints);
        continue;
      }
      const matches = positionsOf(columns, row.cells);
      const absent = columns.filter((_, at) => matches[at]!.length === 0);
      if (absent.length > 0) {
        if (!closest || absent.length < closest.absent.length) closest = { row, absent };
        above.push(row);
        continue;
      }
      const repeated = columns.find((_, at) => matches[at]!.length > 1);
      if (repeated !== undefined) {
        throw fail(
          row.line,
          `The header has the column ${show(repeated)} more than once.`,
          "Rename all but one.",
        );
      }
      // A title is skipped, but not what may be data, as in a file that was sorted with its header.
      const data = above.find(({ cells }) => cells.length === row.cells.length && isMostlyFilled(cells));
      if (data) {
        throw fail(
          data.line,
          `This row looks like data, but the header is below it, on line ${row.line}.`,
          "Move the header to the top, or remove the rows above it.",
        );
      }
      // A row of one cell shows no separator, so the table below it may have any.
      for (const other of row.cells.length === 1 ? dialects : [dialect]) {
        const rival = await rivalHeader(row, rowsIn(other), columns);
        if (rival) {
          throw fail(
            row.line,
            `This row and line ${rival.line} both name the job's columns, so either may be the header.`,
            "If this one is a title, remove it. If it is the header, declare more of the file's columns.",
          );
        }
      }
      const names = row.cells.map((cell) => cell.trim());
      const rule = mayHaveRule ? await ruleBelow(row, rowsIn(dialect)) : undefined;
      const isPadded =
        rule !== undefined || (names.length > 1 && row.cells.slice(1).every((cell) => cell.startsWith(" ")));
      return {
        topRows: (rule ?? row).count,
        headerOffset: (rule ?? row).offset,
        names,
        positions: matches.map(([at]) => at!),
        isPadded,
        ...dialect,
      };
    }
  }
  // Quoted fields between semicolons look broken only to a reader that expects commas.
  if (unreadable && (closest?.row.cells.length ?? 0) < 2) throw unreadable;
  if (!closest && head.length < HEAD_BYTES / 2) return undefined;
  if (!closest) throw fail(1, "The file starts with blank lines, and no header is near.", "Remove them.");
  const { row, absent } = closest;
  const found = row.cells.slice(0, SHOWN_NAMES).map((cell) => show(cell));
  throw fail(
    row.line,
    `The header has no column ${absent.map((name) => show(name)).join(" or ")}. It has ${found.join(", ")}${row.cells.length > SHOWN_NAMES ? " and more" : ""}.`,
    "Name the columns as the file does. For another separator use csv({ delimiter }), and for a file with no header, { header: false }.",
  );
}

/** Markdown and database shells underline a header, and pad their fields. */
async function ruleBelow(header: TopRow, rows: TopRows): Promise<TopRow | undefined> {
  for await (const row of rows) {
    if ("error" in row || row.count <= header.count) continue;
    const fits = (cell: string, at: number): boolean =>
      /^:?-+:?$/.test(cell.trim()) || (cell + (header.cells[at] ?? "")).trim() === "";
    const isRule =
      row.cells.length === header.cells.length &&
      row.cells.every(fits) &&
      row.cells.some((cell) => cell.includes("---"));
    return isRule ? row : undefined;
  }
  return undefined;
}

/** A title may hold the columns' names by chance. The header is then among the rows up to the first of a table. */
async function rivalHeader(
  found: TopRow,
  rows: TopRows,
  columns: readonly string[],
): Promise<TopRow | undefined> {
  if (columns.length === 0) return undefined;
  const placesIn = ({ cells }: TopRow): (number | undefined)[] =>
    positionsOf(columns, cells).map(([first]) => first);
  for await (const row of rows) {
    if ("error" in row) break;
    if (row.line <= found.line) continue;
    const places = placesIn(row);
    if (!places.includes(undefined)) {
      // Data may spell a column's name too, but then in that column, under a header that is as full.
      const isData = places.join() === placesIn(found).join() && filled(row.cells) <= filled(found.cells);
      return isData ? undefined : row;
    }
    if (row.cells.length > 1 && isMostlyFilled(row.cells)) break;
  }
  return undefined;
}

function isMostlyFilled(cells: readonly string[]): boolean {
  return 2 * filled(cells) > cells.length;
}

/** For each column, the cells that name it exactly, or else in any spelling. */
function positionsOf(columns: readonly string[], cells: readonly string[]): number[][] {
  const exact = groupBy(cells.keys(), (at) => cells[at]!.trim());
  const loose = groupBy(cells.keys(), (at) => looseName(cells[at]!));
  return columns.map((column) => exact.get(column) ?? loose.get(looseName(column)) ?? []);
}
