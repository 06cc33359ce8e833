import { DAY_MS } from "../../base/units.ts";

export type DateOrder = "dmy" | "mdy";

const [POINT, COLON, Z] = [46, 58, 90];

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
/** What programs write. Its numbers are at fixed places, so it needs no captures, which cost several times more. */
const ISO =
  /^\d{4}-\d\d-\d\d(?:[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{3,})?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)?)?$/;
const YEAR_FIRST = /^(\d{4}|[+-]\d{6})[-/.](\d\d?)[-/.](\d\d?)(?!\d)|^(\d{4})(\d\d)(\d\d)(?!\d)/;
const YEAR_LAST = /^(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?!\d)/;
const DAY_THEN_NAME = /^(?:[a-z]{3,9}, )?(\d\d?)[-/ ]([a-z]{3,9})\.?[-/ ](\d{4})(?!\d)/i;
const NAME_THEN_DAY = /^(?:[a-z]{3,9}, )?([a-z]{3,9})\.? (\d\d?),? (\d{4})(?!\d)/i;
const TIME =
  /^(?:T|:|,? )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:\s?([ap])m)?(?: ?(?:Z|UTC|GMT))?(?: ?([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?$/i;
/** Go writes a zone's name after its offset. */
const GO_ZONE = /^( \d\d:\d\d:[\d.]+ [+-]\d{4}) [\w+-]{3,5}$/;
const BASIC_TIME = /^T(\d\d)(\d\d)(\d\d)/;

/** Whether the text has the day and the month as numbers before the year, in an order that it does not show. */
export function needsDateOrder(text: string): boolean {
  return YEAR_LAST.test(text);
}

/** `new Date(text)` would guess the order, use the machine's time zone, and roll 30 February over. */
export function parseDate(text: string, order: DateOrder | undefined): Date | undefined {
  if (ISO.test(text))
    return dateOf(digits(text, 0, 4), digits(text, 5, 7), digits(text, 8, 10), isoTimeMs(text));
  const parts = dayParts(text, order);
  if (!parts) return undefined;
  const [matched, year, month, day] = parts;
  return dateOf(year, month, day, matched.length < text.length ? timeMs(text.slice(matched.length)) : 0);
}

function dateOf(year: number, month: number, day: number, afterMidnightMs: number): Date | undefined {
  if (month < 1 || month > 12 || day < 1) return undefined;
  const midnight = midnightMs(year, month, day);
  if (day > 28 && midnight >= midnightMs(year, month + 1, 1)) return undefined;
  const date = new Date(midnight + afterMidnightMs);
  return Number.isNaN(date.getTime()) ? undefined : date;
}

function midnightMs(year: number, month: number, day: number): number {
  // Date.UTC takes a year from 0 to 99 for one in the 1900s.
  return year >= 100 ? Date.UTC(year, month - 1, day) : new Date(0).setUTCFullYear(year, month - 1, day);
}

/** Several times faster than `Number`, for text that is known to be digits. */
function digits(text: string, start = 0, end = text.length): number {
  let value = 0;
  for (let at = start; at < end; at++) value = 10 * value + text.charCodeAt(at) - 48;
  return value;
}

function isoTimeMs(text: string): number {
  const { length } = text;
  if (length === 10) return 0;
  const sign = text[length - 6] === "+" ? 1 : text[length - 6] === "-" ? -1 : 0;
  const zone = sign && sign * (60 * digits(text, length - 5, length - 3) + digits(text, length - 2));
  const seconds = 60 * (60 * digits(text, 11, 13) + digits(text, 14, 16) - zone) + digits(text, 17, 19);
  return 1000 * seconds + (length > 19 && text[19] === "." ? digits(text, 20, 23) : 0);
}

type DayParts = [matched: string, year: number, month: number, day: number];

function dayParts(text: string, order: DateOrder | undefined): DayParts | undefined {
  let match = YEAR_FIRST.exec(text);
  if (match) {
    const at = match[1] === undefined ? 4 : 1;
    return [match[0], Number(match[at]), digits(match[at + 1]!), digits(match[at + 2]!)];
  }
  if (order && (match = YEAR_LAST.exec(text))) {
    const [month, day] = order === "mdy" ? [match[1], match[2]] : [match[2], match[1]];
    return [match[0], digits(match[3]!), digits(month!), digits(day!)];
  }
  if ((match = DAY_THEN_NAME.exec(text))) {
    return [match[0], Number(match[3]), monthNumber(match[2]!), Number(match[1])];
  }
  match = NAME_THEN_DAY.exec(text);
  return match ? [match[0], Number(match[3]), monthNumber(match[1]!), Number(match[2])] : undefined;
}

function monthNumber(name: string): number {
  return MONTHS.findIndex((month) => month.startsWith(name.toLowerCase())) + 1;
}

/** Milliseconds after midnight in UTC, or NaN. */
function timeMs(text: string): number {
  const match = TIME.exec(text.replace(BASIC_TIME, "T$1:$2:$3").replace(GO_ZONE, "$1"));
  if (!match) return NaN;
  const [hour, minute, second] = [digits(match[1]!), digits(match[2]!), digits(match[3] ?? "")];
  const [, , , , fraction = "", half, sign, zoneHours = "", zoneMinutes = ""] = match;
  if (hour > (half ? 12 : 23) || minute > 59 || second > 59) return NaN;
  // No zone is this far from UTC, so 09:00-17:00 is a span.
  if (match[3] === undefined && digits(zoneHours) > 14) return NaN;
  const hours = half ? (hour % 12) + (half.toLowerCase() === "p" ? 12 : 0) : hour;
  const zone = (sign === "-" ? -1 : 1) * (60 * digits(zoneHours) + digits(zoneMinutes));
  const seconds = 60 * (60 * hours + minute - zone) + second;
  return 1000 * seconds + (fraction ? digits(fraction.padEnd(3, "0"), 0, 3) : 0);
}

const MOST_DAY_TEXTS = 50_000;
const dayTexts = new Map<number, string>();

/** The same as `toISOString`, which takes longer than all else in writing a row. */
export function isoText(date: Date): string {
  const day = Math.floor(date.getTime() / DAY_MS);
  let dayText = dayTexts.get(day);
  if (dayText === undefined) {
    if (dayTexts.size >= MOST_DAY_TEXTS) dayTexts.clear();
    dayTexts.set(day, (dayText = date.toISOString().slice(0, -"00:00:00.000Z".length)));
  }
  const ms = (date.getTime() - day * DAY_MS) | 0;
  const hours = (ms / 3_600_000) | 0;
  // oxfmt-ignore
  return dayText + String.fromCharCode(
    digitCode(hours, 10, 10), digitCode(hours, 1, 10), COLON,
    digitCode(ms, 600_000, 6), digitCode(ms, 60_000, 10), COLON,
    digitCode(ms, 10_000, 6), digitCode(ms, 1000, 10), POINT,
    digitCode(ms, 100, 10), digitCode(ms, 10, 10), digitCode(ms, 1, 10), Z,
  );
}

function digitCode(value: number, unit: number, base: number): number {
  return 48 + (((value / unit) | 0) % base);
}
