// CSV as in RFC 4180. As in spreadsheets, a quote is special only at the start of a field.
import { HowdahError, jobError } from "../../base/errors.ts";
import { wellFormed } from "./field-text.ts";
import { CR, type Framing, LF, LINES } from "./pieces.ts";
import { scanQuotes } from "./quote-scan.ts";
import type { RowStyle } from "./row-writer.ts";

const QUOTE = 34;
const SPACE = 32;
const LONG_FIELD = 65_536;
const STRETCH = /(?:""|[^]){1,4096}/g;
const QUOTE_OR_LINE_END = /["\r\n]/g;
const QUOTE_HINT = 'A quoted field ends with ", and a quote within it is written twice: "5"" disk".';
const FORMULA = /^['\s]*[=+\-@]|^'*[\t\r]/;
const HARMLESS = /^-(?:\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)?$/i;

/** Where such a row ends cannot be told, so it may have swallowed good ones. */
export class BrokenQuote extends HowdahError {
  constructor(message: string) {
    super(jobError(message, QUOTE_HINT).failure);
  }
}

/** Whether a spreadsheet would run the text, or would once an apostrophe was taken from it. */
function needsGuard(text: string): boolean {
  return FORMULA.test(text) && !HARMLESS.test(text);
}

/** A long field goes by stretches, since V8 takes 25 times its size to replace millions of quotes at once. */
function replaceQuotes(text: string, from: string, to: string): string {
  if (text.length < LONG_FIELD) return text.replaceAll(from, to);
  return text.replace(STRETCH, (stretch) => stretch.split(from).join(to));
}

/** -1 if there is none. */
function closingQuote(text: string, opening: number): number {
  let at = text.indexOf('"', opening + 1);
  while (at >= 0 && text.charCodeAt(at + 1) === QUOTE) at = text.indexOf('"', at + 2);
  return at;
}

export function csvFraming(delimiter: string): Framing {
  const allowsPadding = !delimiter.includes(" ");

  /** The place after a quote and any field that it opens, or -1 if that field does not end. */
  function pastQuote(text: string, quote: number): number {
    let start = quote;
    if (allowsPadding) while (text.charCodeAt(start - 1) === SPACE) start--;
    const before = start === 0 ? LF : text.charCodeAt(start - 1);
    if (before !== LF && before !== CR && !text.endsWith(delimiter, start)) return quote + 1;
    const closing = closingQuote(text, quote);
    return closing < 0 ? -1 : closing + 1;
  }

  function recordEnd(text: string, start: number): number {
    for (let at = start; at >= 0; at = pastQuote(text, at)) {
      QUOTE_OR_LINE_END.lastIndex = at;
      if (!QUOTE_OR_LINE_END.test(text)) break;
      at = QUOTE_OR_LINE_END.lastIndex - 1;
      if (text.charCodeAt(at) !== QUOTE) return at;
    }
    return text.length;
  }

  function endsInQuotes(text: string, firstQuote: number): boolean {
    for (let at = firstQuote; at >= 0; at = text.indexOf('"', at)) {
      at = pastQuote(text, at);
      if (at < 0) return true;
    }
    return false;
  }

  return {
    wholeBytes(bytes) {
      const wholeLines = LINES.wholeBytes(bytes);
      const firstQuote = bytes.indexOf(QUOTE);
      if (firstQuote < 0 || firstQuote >= wholeLines) return wholeLines;
      const scan = scanQuotes(bytes.subarray(0, wholeLines), delimiter);
      if (scan) return scan.rowsEnd;
      const text = bytes.toString("latin1", 0, wholeLines);
      if (!endsInQuotes(text, firstQuote)) return wholeLines;
      let start = 0;
      for (let end = recordEnd(text, 0); end < text.length; end = recordEnd(text, start)) start = end + 1;
      return start;
    },
    extend(text, start, lineEnd) {
      const line = text.slice(start, lineEnd);
      return endsInQuotes(line, line.indexOf('"')) ? recordEnd(text, start) : lineEnd;
    },
    opener: '"',
    isByLine: (bytes) => !bytes.includes(QUOTE) || scanQuotes(bytes, delimiter)?.spansLines === false,
    sizeHint: `Look there for a quote that is never closed. ${QUOTE_HINT}`,
  };
}

export interface CsvStyle {
  readonly delimiter: string;
  readonly formulaGuard: boolean;
  /** Whether spaces around fields are only layout. */
  readonly isPadded?: boolean;
}

function pastSpaces(row: string, from: number): number {
  let at = from;
  while (at < row.length && row.charCodeAt(at) === SPACE) at++;
  return at;
}

export function csvFields(row: string, { delimiter, formulaGuard, isPadded }: CsvStyle): string[] {
  const allowsPadding = !delimiter.includes(" ");
  const fields: string[] = [];
  for (let start = 0, end = 0; start <= row.length; start = end + delimiter.length) {
    const opening = allowsPadding ? pastSpaces(row, start) : start;
    if (row.charCodeAt(opening) !== QUOTE) {
      end = row.indexOf(delimiter, start);
      if (end < 0) end = row.length;
      fields.push(isPadded ? row.slice(start, end).trim() : row.slice(start, end));
      continue;
    }
    const closing = closingQuote(row, opening);
    if (closing < 0)
      throw new BrokenQuote(`The quote that opens field ${fields.length + 1} is never closed.`);
    end = allowsPadding ? pastSpaces(row, closing + 1) : closing + 1;
    if (end < row.length && !row.startsWith(delimiter, end)) {
      throw new BrokenQuote(`Field ${fields.length + 1} goes on after its closing quote.`);
    }
    let field = row.slice(opening + 1, closing);
    if (field.includes('"')) field = replaceQuotes(field, '""', '"');
    fields.push(formulaGuard && field.startsWith("'") && needsGuard(field.slice(1)) ? field.slice(1) : field);
  }
  return fields;
}

export function csvRows({ delimiter, formulaGuard }: CsvStyle): RowStyle {
  const marks = Buffer.from(delimiter).toString("hex").replace(/../g, "\\x$&");
  const needsQuotes = new RegExp(`["\\r\\n${marks}]|^\\s|\\s$`);
  return {
    delimiter,
    escape: '"',
    guardsEnds: true,
    isSimple: /^[^\d.-]$/.test(delimiter),
    // Without the quotes, a row of empty fields would be taken for a gap in the table.
    emptyMark: '""',
    protect(text, isNumber) {
      wellFormed(text);
      const guard = formulaGuard && !isNumber && needsGuard(text) ? "'" : "";
      return guard || needsQuotes.test(text) ? `"${guard}${replaceQuotes(text, '"', '""')}"` : text;
    },
  };
}
