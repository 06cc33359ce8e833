import { placed } from "../../base/errors.ts";
import { displayed } from "../../storage/location.ts";
import type { FileInfo } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import type { Encoding } from "./encoding.ts";
import type { InputFile, InputFormat, RecordSplit } from "./format.ts";
import { textStarts } from "./lines.ts";
import { PIECE_BYTES, readPieces } from "./pieces.ts";
import { checkNoQuotedColumn } from "./quote-doubts.ts";
import { isCompressed, splitsAt } from "./splits.ts";
import { type Layout, findLayout } from "./table-layout.ts";
import { type FileLayout, type Table, rowParser, textPositions } from "./table-rows.ts";
import { SKIP, readText } from "./text-cursor.ts";
import { checkTop } from "./top-doubts.ts";
import { framingOf, headReader } from "./top-rows.ts";
import { unescape } from "./tsv-text.ts";

export function tableInput(table: Table): InputFormat<unknown> {
  return {
    cut: (file, splitBytes) =>
      cutTable(asWritten(table, file), file, splitBytes).catch((error: unknown) => {
        throw placed(error, displayed(file.location));
      }),
    read(source, split) {
      const layout = split.header as FileLayout;
      const parseRow = rowParser(asWritten(table, layout), layout);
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

/** What an earlier step wrote settles what a job leaves open. */
function asWritten(table: Table, { writtenAs }: Pick<InputFile, "writtenAs">): Table {
  if (writtenAs === "tsv") return { ...table, unescape, doubtsQuotes: false };
  return writtenAs === "csv" && table.dialects[0].isQuoted ? { ...table, doubtsQuotes: false } : table;
}

async function cutTable(table: Table, file: InputFile, splitBytes: number): Promise<RecordSplit[]> {
  const { dialects, encoding } = table;
  const names = Object.keys(table.columns ?? {});
  if (file.bytes === 0) return [];
  const readHead = headReader(file, encoding);
  if (!table.isOwn && !(table.hasHeader && table.columns)) {
    const { doubtsComma, hasHeader: skipsHeader } = table;
    await checkTop(file, readHead, { encoding, dialect: dialects[0], doubtsComma, skipsHeader });
  }
  const mayHaveRule = !table.isOwn && !file.writtenAs && !table.missing?.some((text) => text.includes("---"));
  const layout = table.hasHeader
    ? await findLayout(file, readHead, encoding, dialects, names, mayHaveRule)
    : {
        ...dialects[0],
        topRows: 0,
        names,
        positions: names.map((_, at) => at),
        isPadded: false,
        headerOffset: 0,
      };
  if (!layout) return [];
  if (table.doubtsQuotes && !table.isOwn && !layout.isQuoted) {
    const positions = table.columns && new Set(textPositions(table, layout));
    await checkNoQuotedColumn(file, readHead, encoding, layout, (at) => positions?.has(at) ?? true);
  }
  const starts = layout.isQuoted
    ? await scannedStarts(file, splitBytes, encoding, layout)
    : await textStarts(file, splitBytes, encoding, undefined, layout.headerOffset);
  return splitsAt(file, starts, { ...layout, writtenAs: file.writtenAs });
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
