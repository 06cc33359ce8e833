// Java's regular expressions, as far as JavaScript's can stand for them.
import { usageError } from "../base/errors.ts";

/** What goes between brackets, for the classes that JavaScript lacks or makes wider than ASCII. */
const CLASSES: Readonly<Record<string, string>> = {
  "\\s": "\\t-\\r ",
  "\\S": "\\0-\\x08\\x0e-\\x1f!-\\u{10ffff}",
  "\\p{Alnum}": "a-zA-Z0-9",
  "\\p{Alpha}": "a-zA-Z",
  "\\p{ASCII}": "\\0-\\x7f",
  "\\p{Blank}": "\\t ",
  "\\p{Cntrl}": "\\0-\\x1f\\x7f",
  "\\p{Digit}": "0-9",
  "\\p{Graph}": "!-~",
  "\\p{Lower}": "a-z",
  "\\p{Print}": " -~",
  "\\p{Punct}": "!-/:-@\\[-`{-~",
  "\\p{Space}": "\\t-\\r ",
  "\\p{Upper}": "A-Z",
  "\\p{XDigit}": "0-9a-fA-F",
};
const ANCHORS: Readonly<Record<string, string>> = { "\\A": "(?<![^])", "\\z": "(?![^])" };
const TOKEN = /\\Q[^]*?(?:\\E|$)|\\[pP]\{\w+\}|\\[^]|\{\d+,?\d*\}|&&|[^]/gu;

/** A global pattern that matches as Java's would. `setting` is where the user wrote it. */
export function javaRegex(pattern: string, setting: string): RegExp {
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  try {
    return new RegExp(translate(pattern.slice(prefix.length)), `gu${flags}`);
  } catch (error) {
    throw usageError(
      `${setting} is "${pattern}", a regular expression that Howdah cannot use: ${(error as Error).message.split(": ").at(-1)}.`,
      "Correct it, or write it without possessive quantifiers, atomic groups, nested classes and inner flags.",
    );
  }
}

/** A pattern that matches exactly `text`. */
export function literalPattern(text: string): string {
  return text.replace(/[^]/gu, (character) => `\\u{${character.codePointAt(0)!.toString(16)}}`);
}

function translate(pattern: string): string {
  let inClass = false;
  return pattern.replace(TOKEN, (token) => {
    const members = CLASSES[token];
    if (members) return inClass ? members : `[${members}]`;
    if (token.startsWith("\\Q")) return literalPattern(token.slice(2).replace(/\\E$/, ""));
    if (/^\\[^a-zA-Z\d]$/u.test(token)) return literalPattern(token.slice(1));
    if (inClass && (token === "[" || token === "&&")) throw new Error("Classes are combined");
    if (token === "}" || (token === "]" && !inClass)) return literalPattern(token);
    if (token === "[" || token === "]") inClass = token === "[";
    return ANCHORS[token] ?? token;
  });
}
