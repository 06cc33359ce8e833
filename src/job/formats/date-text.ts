export type DateOrder = "dmy" | "mdy";

const MONTHS = "january february march april may june july august september october november december".split(
  " ",
);
const YEAR_FIRST = /^(\d{4}|[+-]\d{6})[-/.](\d\d?)[-/.](\d\d?)(?!\d)|^(\d{4})(\d\d)(\d\d)(?!\d)/;
const YEAR_LAST = /^(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?!\d)/;
const DAY_THEN_NAME = /^(?:[a-z]{3,9}, )?(\d\d?)[-/ ]([a-z]{3,9})\.?[-/ ](\d{4})(?!\d)/i;
const NAME_THEN_DAY = /^(?:[a-z]{3,9}, )?([a-z]{3,9})\.? (\d\d?),? (\d{4})(?!\d)/i;
const TIME =
  /^(?:T|:|,? )(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:\s?([ap])m)?(?: ?(?:Z|UTC|GMT))?(?: ?([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?$/i;

/** Whether the text has the day and the month as numbers before the year, in an order that it does not show. */
export function needsDateOrder(text: string): boolean {
  return YEAR_LAST.test(text);
}

/** `new Date(text)` would guess the order, use the machine's time zone, and roll 30 February over. */
export function parseDate(text: string, order: DateOrder | undefined): Date | undefined {
  const parts = dayParts(text, order);
  if (!parts) return undefined;
  const [matched, year, month, day] = parts;
  if (month < 1 || month > 12 || day < 1) return undefined;
  const midnight = midnightMs(year, month, day);
  if (day > 28 && midnight >= midnightMs(year, month + 1, 1)) return undefined;
  const date = new Date(midnight + (matched.length < text.length ? timeMs(text.slice(matched.length)) : 0));
  return Number.isNaN(date.getTime()) ? undefined : date;
}

function midnightMs(year: number, month: number, day: number): number {
  // Date.UTC takes a year from 0 to 99 for one in the 1900s.
  return year >= 100 ? Date.UTC(year, month - 1, day) : new Date(0).setUTCFullYear(year, month - 1, day);
}

type DayParts = [matched: string, year: number, month: number, day: number];

function dayParts(text: string, order: DateOrder | undefined): DayParts | undefined {
  let match = YEAR_FIRST.exec(text);
  if (match) {
    const at = match[1] === undefined ? 4 : 1;
    return [match[0], Number(match[at]), Number(match[at + 1]), Number(match[at + 2])];
  }
  if (order && (match = YEAR_LAST.exec(text))) {
    const [month, day] = order === "mdy" ? [match[1], match[2]] : [match[2], match[1]];
    return [match[0], Number(match[3]), Number(month), Number(day)];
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
  const match = TIME.exec(text);
  if (!match) return NaN;
  const [, hour, minute, second = "0", fraction = "", half, sign, zoneHours = "0", zoneMinutes = "0"] = match;
  if (Number(hour) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 59) return NaN;
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hour);
  const zone = (sign === "-" ? -1 : 1) * (60 * Number(zoneHours) + Number(zoneMinutes));
  const seconds = 60 * (60 * hours + Number(minute) - zone) + Number(second);
  return 1000 * seconds + Number(fraction.slice(0, 3).padEnd(3, "0"));
}
