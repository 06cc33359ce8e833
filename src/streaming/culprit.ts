// Scripts read ahead, so the pipe does not tell which line one failed on. Its last words often do.
import { isUtf8 } from "node:buffer";
import type { Fed } from "./feed.ts";

/** The end of the log, where the error is. */
const LAST_WORDS = 4;
const FIELD_MARKS = ["\t", ",", ";", "|", " "];

export interface Culprit {
  /** Among the lines that the script was fed, from 1. */
  readonly number: number;
  /** Absent if the line is too far back to be at hand. */
  readonly text?: string;
  readonly isCertain: boolean;
}

interface Line {
  readonly number: number;
  readonly bytes: Buffer;
  readonly text: string;
}

/** Picks the lines that fit a line of the log, in order. */
type Clue = (message: string, lines: readonly Line[]) => readonly Line[];

export function findCulprit(fed: Fed, log: readonly string[]): Culprit | undefined {
  const lines = recentLines(fed);
  const messages = log.slice(-LAST_WORDS).toReversed();
  const counted = fed.linesRead === 1 ? 1 : countedLine(messages.join("\n"));
  if (counted > 0 && counted <= fed.linesRead) {
    return { number: counted, text: lines.find(({ number }) => number === counted)?.text, isCertain: true };
  }
  for (const clue of [byEcho, byValue, byEncoding, byJson, byFieldCount]) {
    for (const message of messages) {
      const [first] = clue(message, lines);
      if (first) return { number: first.number, text: first.text, isCertain: false };
    }
  }
  return undefined;
}

/** The last lines that the script took from its pipe. */
function recentLines({ recent, linesRead, linesLeftInPipe }: Fed): Line[] {
  const whole = recent
    .bytes()
    .toString("latin1")
    .split("\n")
    .slice(recent.isWhole ? 0 : 1, -1 - linesLeftInPipe);
  return whole.map((line, at) => {
    const bytes = Buffer.from(line, "latin1");
    return { number: linesRead - whole.length + at + 1, bytes, text: bytes.toString() };
  });
}

/** Perl, gawk, mawk and the original awk say how many lines of stdin they have read. */
function countedLine(log: string): number {
  return Number(/(?:<(?:STDIN)?> line |FILENAME="?-"? FNR=|input record number )(\d+)/.exec(log)?.[1] ?? 0);
}

/** The script printed the line itself, after a colon. */
const byEcho: Clue = (message, lines) =>
  lines.filter(({ text }) => text !== "" && message.endsWith(`: ${text}`));

/** Python and Ruby quote the value that they could not convert or look up. */
const byValue: Clue = (message, lines) => {
  const [, , quoted] =
    /(?:Error\b.*: b?|time data |invalid value for \w+\(\): )(['"])(.*?)\1(?:$| does not match| \(\w+\)$)/.exec(
      message,
    ) ?? [];
  if (quoted === undefined) return [];
  const value = quoted
    .replace(/\\n$/, "")
    .replaceAll("\\t", "\t")
    .replace(/\\(['"\\])/g, "$1")
    .trim();
  const hasField = ({ text }: Line): boolean =>
    // Runs of spaces are padding, not empty fields.
    FIELD_MARKS.some(
      (mark) => (value !== "" || mark !== " ") && text.split(mark).some((field) => field.trim() === value),
    );
  return lines.filter((line) => line.text.trim() === value || hasField(line));
};

const byEncoding: Clue = (message, lines) =>
  /'utf-?8' codec can't (decode|encode)|surrogates not allowed|invalid byte sequence in UTF-8/.test(message)
    ? lines.filter(({ bytes }) => !isUtf8(bytes))
    : [];

const byJson: Clue = (message, lines) => {
  if (!/JSONDecodeError|JSON::ParserError/.test(message)) return [];
  return ifRare(lines, ({ text }) => !isJson(text));
};

/** An unpacking or an index that fails points at a row with an odd number of fields. */
const byFieldCount: Clue = (message, lines) => {
  const isTooMany = /too many values to unpack/.test(message);
  if (
    !isTooMany &&
    !/(not enough|need more than \d+) values? to unpack|list index out of range/.test(message)
  )
    return [];
  const mark = FIELD_MARKS.find((candidate) => lines.some(({ text }) => text.includes(candidate)));
  if (mark === undefined) return [];
  const fieldCount = ({ text }: Line): number => text.split(mark).length;
  const counts = lines.map(fieldCount).toSorted((a, b) => a - b);
  const usual = counts[isTooMany ? (counts.length - 1) >> 1 : counts.length >> 1]!;
  return ifRare(lines, (line) => (isTooMany ? fieldCount(line) > usual : fieldCount(line) < usual));
};

/** The odd lines, unless they are so many that the script must be reading them in some other way. */
function ifRare(lines: readonly Line[], isOdd: (line: Line) => boolean): Line[] {
  const odd = lines.filter(isOdd);
  return odd.length <= Math.max(lines.length / 10, 1) && odd.length < lines.length ? odd : [];
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
