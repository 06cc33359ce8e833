// Java's regular expressions, as far as JavaScript's can stand for them.
import { usageError } from "../base/errors.ts";
import { toByteText } from "./byte-text.ts";
import { type Range, codeOf, inBothCases, namedRanges } from "./java-characters.ts";

const SURROGATE_PAIR = String.raw`u[dD][89abAB]\p{AHex}{2}\\u[dD][c-fC-F]\p{AHex}{2}`;
const ESCAPE = String.raw`\\(?:[pP](?:\{[^}]+\}|\w)|0[0-3]?[0-7]{1,2}|x\{\p{AHex}+\}|x\p{AHex}{2}|${SURROGATE_PAIR}|u\p{AHex}{4}|c.|k<\w+>|[1-9]\d*|.)`;
const CLASS = String.raw`\[\^?\]?(?:${ESCAPE}|[^\]\\])*\]`;
const OPERATOR = String.raw`\(\?(?:[:=!]|<[=!]|<\w+>)|\{\d+,?\d*\}|[()[{|*+?]`;
const TOKEN = new RegExp(`(${CLASS})|(${OPERATOR})|${ESCAPE}|.`, "gsu");
const MEMBER = new RegExp(`${ESCAPE}|&&|.`, "gsu");
const QUOTATION = /\\Q(.*?)(?:\\E|$)|\\./gs;
const PROPERTIES = new Set(["Alphabetic", "Letter", "Ideographic", "Lowercase", "Uppercase", "White_Space"]);

const LINE_END = String.raw`\n\r\x85\u2028\u2029`;
const OUTSIDE_CRLF = String.raw`(?!(?<=\r)\n)`;
const AT_LAST_LINE_END = String.raw`(?:${OUTSIDE_CRLF}(?=(?:\r\n|[${LINE_END}])?$))`;
/** Up to Java 18, a word has the letters and digits of any script, and their marks. */
const LETTER = String.raw`[\p{L}\p{Nd}]`;
const AFTER_WORD = String.raw`_|${LETTER}\p{Mn}*`;
const BEFORE_WORD = String.raw`_|${LETTER}|(?=\p{Mn})(?<=${LETTER}\p{Mn}*)`;

const SPECIALS: Readonly<Record<string, string>> = {
  ".": `[^${LINE_END}]`,
  "^": "^",
  $: AT_LAST_LINE_END,
  "\\A": "^",
  "\\Z": AT_LAST_LINE_END,
  "\\z": "$",
  "\\b": `(?:(?<=${AFTER_WORD})(?!${BEFORE_WORD})|(?<!${AFTER_WORD})(?=${BEFORE_WORD}))`,
  "\\B": `(?:(?<=${AFTER_WORD})(?=${BEFORE_WORD})|(?<!${AFTER_WORD})(?!${BEFORE_WORD}))`,
  "\\R": String.raw`(?:\r\n|(?!\r\n)[\v\f${LINE_END}])`,
};
const MULTILINE = {
  "^": `(?:(?<![^${LINE_END}])${OUTSIDE_CRLF}(?!$))`,
  $: `(?:(?![^${LINE_END}])${OUTSIDE_CRLF})`,
};

/** A global pattern that matches as Java's would. `setting` is where the user wrote it. */
export function javaRegex(pattern: string, setting: string): RegExp {
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  // Only JavaScript's own flag lets a back reference ignore case.
  const needsFlag = flags.includes("i") && /\\[1-9k]/.test(pattern);
  try {
    return new RegExp(translate(pattern.slice(prefix.length), flags), needsFlag ? "giu" : "gu");
  } catch (error) {
    throw usageError(
      `${setting} is "${pattern}", a regular expression that Howdah cannot use: ${(error as Error).message.split(": ").at(-1)}.`,
      "Correct it, or write it without possessive quantifiers, atomic groups, nested classes and inner flags.",
    );
  }
}

/** The same for ByteText, in which 0x85 is part of a character and ends no line. */
export function javaByteRegex(pattern: string, setting: string): RegExp {
  const { source, flags } = javaRegex(toByteText(pattern), setting);
  return new RegExp(source.replaceAll(String.raw`\x85`, ""), flags);
}

/** A pattern that matches exactly `text`. */
export function literalPattern(text: string): string {
  return text.replace(/[^]/gu, (character) => escaped(character.codePointAt(0)!));
}

function escaped(code: number): string {
  return `\\u{${code.toString(16)}}`;
}

function translate(pattern: string, flags: string): string {
  const ignoresCase = flags.includes("i");
  const specials = {
    ...SPECIALS,
    ...(flags.includes("m") && MULTILINE),
    ...(flags.includes("s") && { ".": "[^]" }),
  };
  // Quoted text is first spelled in Java's own `\x{...}`, so that one pass reads every literal.
  return pattern
    .replace(QUOTATION, (escape, text?: string) =>
      text === undefined ? escape : literalPattern(text).replaceAll("u", "x"),
    )
    .replace(TOKEN, (token, brackets?: string, operator?: string) => {
      if (operator || /^\\[1-9k]/.test(token)) return token;
      if (!brackets)
        return (specials as Record<string, string>)[token] ?? `[${members([token], ignoresCase)}]`;
      const opening = token.startsWith("[^") ? "[^" : "[";
      const inside: string[] = token.slice(opening.length, -1).match(MEMBER) ?? [];
      if (inside.length === 0) throw new Error("Unterminated character class");
      if (inside.includes("[") || inside.includes("&&")) throw new Error("Classes are combined");
      return `${opening}${members(inside, ignoresCase)}]`;
    });
}

/** What goes between brackets. A `-` makes a range only between two single characters. */
function members(tokens: readonly string[], ignoresCase: boolean): string {
  const spelled = (ranges: readonly Range[]): string =>
    ranges
      .map(([first, last]) => (first === last ? escaped(first) : `${escaped(first)}-${escaped(last)}`))
      .join("");
  let source = "";
  for (let at = 0; at < tokens.length; at++) {
    // At the start of a range, `\v` is still the one character that it was before Java 8.
    const token = tokens[at] === "\\v" && tokens[at + 1] === "-" ? "\v" : tokens[at]!;
    const first = codeOf(token);
    if (first === undefined) {
      const ranges = namedRanges(token, ignoresCase);
      source += ranges ? spelled(ranges) : property(token, ignoresCase);
      continue;
    }
    const last = tokens[at + 1] === "-" && at + 2 < tokens.length ? codeOf(tokens[(at += 2)]!) : first;
    if (last === undefined) throw new Error("A range ends in a class");
    source += spelled(ignoresCase ? inBothCases([first, last]) : [[first, last]]);
  }
  return source;
}

/** One of Unicode's categories, properties or scripts, as in `\pL`, `\p{Lu}` or `\p{IsGreek}`. */
function property(token: string, ignoresCase: boolean): string {
  const [, kind, is, name = ""] = /^\\([pP])\{?(Is)?(\w+)\}?$/.exec(token) ?? [];
  const isCategory = /^(?:[A-Z][a-z]?|LC)$/.test(name);
  if (!isCategory && !is) throw new Error(`${token} is not known`);
  if (ignoresCase && /^(?:L[ult]|(?:Lower|Upper)case)$/.test(name)) return `\\${kind}{LC}`;
  return `\\${kind}{${isCategory || PROPERTIES.has(name) ? name : `Script=${name}`}}`;
}
