// Writes records so that two which differ never look alike.
import { isUtf8 } from "node:buffer";
import { shortened } from "../../base/units.ts";

const SHOWN_LENGTH = 500;
/** Of a long record, this much is shown at its start, and again before its first difference. */
const CONTEXT_LENGTH = 100;
/** In Latin-1 text: what may be one UTF-8 character, or else a lone byte. */
export const SEQUENCE =
  /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
const INVISIBLE = /(?![\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

const byteEscape = (char: string): string => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`;

function escape(char: string): string {
  if (char === "\t") return "\\t";
  return char < "\x80" ? byteEscape(char) : `\\u{${char.codePointAt(0)!.toString(16)}}`;
}

function fromLatin1(text: string): string {
  return text.replace(SEQUENCE, (sequence) => {
    const bytes = Buffer.from(sequence, "latin1");
    return isUtf8(bytes) ? bytes.toString() : sequence.replace(/./gs, byteEscape);
  });
}

/** As UTF-8, with an escape for any other byte: a replacement character would make them all equal. */
export function decoded(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : fromLatin1(bytes.toString("latin1"));
}

/** With escapes for bytes that are not UTF-8, for invisible characters and for a final blank. */
export function escaped(record: Buffer): string {
  const text = fromLatin1(record.toString("latin1").replaceAll("\\", "\\\\")).replace(INVISIBLE, escape);
  const visible = text.trimEnd();
  return visible + text.slice(visible.length).replace(/./g, escape);
}

const lookOf = (text: string): string => text.normalize().replace(/\s+/g, " ");
const spelledOut = (text: string): string => text.replace(/[^ -~]/gu, escape);

/** Returns what makes a line of an escaped record, in which its difference from the nearest of `others` shows. */
export function apartFrom(others: readonly string[]): (text: string) => string {
  const looks = new Set(others.map(lookOf));
  const spelledOthers = others.map(spelledOut);
  return (text) =>
    looks.has(lookOf(text)) ? excerpt(spelledOut(text), spelledOthers) : excerpt(text, others);
}

function excerpt(text: string, others: readonly string[]): string {
  const cut = (rest: string): string => shortened(rest, SHOWN_LENGTH);
  if (text.length < SHOWN_LENGTH) return text;
  const shared = others.reduce((most, other) => Math.max(most, sharedLength(text, other)), 0);
  if (shared < SHOWN_LENGTH) return cut(text);
  return `${text.slice(0, CONTEXT_LENGTH)}...${cut(text.slice(shared - CONTEXT_LENGTH))}`;
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
