// The characters that an escape or a literal stands for in one of Java's regular expressions.

export type Range = readonly [first: number, last: number];

const LAST_CODE = 0x10_ff_ff;
const CASE_DISTANCE = 32;

/** Pairs of characters, each the first and the last of a range. JavaScript lacks these, or makes them wider. */
const NAMED: Readonly<Record<string, string>> = {
  d: "09",
  h: "\t\t  \xa0\xa0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000",
  s: "\t\r  ",
  v: "\n\r\x85\x85\u2028\u2029",
  w: "09AZ__az",
  "p{Alnum}": "09AZaz",
  "p{Alpha}": "AZaz",
  "p{ASCII}": "\0\x7f",
  "p{Blank}": "\t\t  ",
  "p{Cntrl}": "\0\x1f\x7f\x7f",
  "p{Digit}": "09",
  "p{Graph}": "!~",
  "p{Lower}": "az",
  "p{Print}": " ~",
  "p{Punct}": "!/:@[`{~",
  "p{Space}": "\t\r  ",
  "p{Upper}": "AZ",
  "p{XDigit}": "09AFaf",
};
const CONTROLS: Readonly<Record<string, number>> = { a: 7, t: 9, n: 10, f: 12, r: 13, e: 27 };

/** The one character that a token spells, if it does. */
export function codeOf(token: string): number | undefined {
  if (!token.startsWith("\\")) return token.codePointAt(0);
  const [kind = "", rest] = [token[1], token.slice(2)];
  if (/[^a-z\d]/i.test(kind)) return token.codePointAt(1);
  if (rest === "") return CONTROLS[kind];
  if (kind === "0") return parseInt(rest, 8);
  if (kind === "c") return rest.charCodeAt(0) ^ 64;
  if (kind === "u") return (JSON.parse(`"${token}"`) as string).codePointAt(0);
  return kind === "x" ? parseInt(rest.replace("{", ""), 16) : undefined;
}

/** What an escape such as `\s` or `\P{Alpha}` matches. A capital negates it. */
export function namedRanges(token: string, ignoresCase: boolean): Range[] | undefined {
  const [, kind = "", name] = /^\\([a-z])(\{\w+\}|)$/i.exec(token) ?? [];
  const pairs = NAMED[kind.toLowerCase() + name]?.match(/../gs);
  if (!pairs) return undefined;
  const given = pairs.map((pair): Range => [pair.charCodeAt(0), pair.charCodeAt(1)]);
  const ranges = ignoresCase ? given.flatMap(inBothCases).toSorted(([a], [b]) => a - b) : given;
  if (kind === kind.toLowerCase()) return ranges;
  return [...ranges, [LAST_CODE + 1] as const]
    .map(([next], at): Range => [(ranges[at - 1]?.[1] ?? -1) + 1, next - 1])
    .filter(([first, last]) => first <= last);
}

/** Java's `(?i)` knows only ASCII. */
export function inBothCases(range: Range): Range[] {
  const moved = (letters: string, by: number): Range => [
    Math.max(range[0], letters.charCodeAt(0)) + by,
    Math.min(range[1], letters.charCodeAt(1)) + by,
  ];
  const others = [moved("AZ", CASE_DISTANCE), moved("az", -CASE_DISTANCE)];
  return [range, ...others.filter(([first, last]) => first <= last)];
}
