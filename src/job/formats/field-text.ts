import { type HowdahError, jobError } from "../../base/errors.ts";
import { show } from "../types/type.ts";
import { isoText } from "./date-text.ts";

const MAX_DEPTH = 500;
const NEEDS_ESCAPES = /[^ !#-[\]-\ud7ff]/;

export function unwritable(value: unknown, reason: string, hint: string): HowdahError {
  return jobError(`${show(value)} cannot be written: ${reason}.`, hint);
}

/** UTF-8 would silently turn half of a surrogate pair into U+FFFD. */
export function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  throw unwritable(text, "it holds half of a character", "Cut text between characters, as [...text] does.");
}

/** A field of a row, before any escaping. Nothing is rounded. */
export function fieldText(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number") return numberText(value);
  if (value === undefined || value === null) return "";
  if (value instanceof Date) return dateText(value);
  if (value instanceof Uint8Array) return base64(value);
  return jsonText(value);
}

export function numberText(value: number): string {
  if (!Number.isNaN(value)) return `${value}`;
  throw unwritable(value, "it is not a number", "Look for 0 / 0, or for text that did not parse.");
}

function dateText(value: Date): string {
  if (!Number.isNaN(value.getTime())) return isoText(value);
  throw unwritable(value, "it is not a date", "Look for text that did not parse as a date.");
}

function base64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");
}

/** JSON.stringify alone would turn NaN into null and a Map into {}, and would refuse a bigint. */
export function jsonText(value: unknown): string {
  return isPlain(value, 0) ? JSON.stringify(value) : convertedJson(value);
}

function isSmall(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

function isPlain(value: unknown, depth: number): boolean {
  if (typeof value !== "object") {
    return typeof value === "string" || typeof value === "boolean" || isSmall(value);
  }
  if (value === null) return true;
  if (depth > MAX_DEPTH) {
    throw unwritable(
      value,
      `it contains itself, or is over ${MAX_DEPTH} levels deep`,
      "Write a flatter copy.",
    );
  }
  if (Array.isArray(value)) return value.every((item) => isPlain(item, depth + 1));
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const name in value) if (!isPlain(value[name as keyof object], depth + 1)) return false;
  return true;
}

/** A call of `JSON.stringify` costs several times as much as this test. */
function quoted(text: string): string {
  return NEEDS_ESCAPES.test(text) ? JSON.stringify(text) : `"${text}"`;
}

function convertedJson(value: unknown, depth = 0): string {
  if (value === undefined || value === null) return "null";
  if (typeof value === "string") return quoted(value);
  if (typeof value !== "object") {
    if (typeof value === "bigint" || isPlain(value, depth)) return `${value as number}`;
    // As digits alone it would be read as a bigint.
    if (typeof value === "number" && Number.isFinite(value)) return value.toExponential();
    throw unwritable(value, "JSON cannot hold it", "Write null or text in its place.");
  }
  if (depth > MAX_DEPTH) isPlain(value, depth);
  if (value instanceof Date) return `"${dateText(value)}"`;
  if (value instanceof Uint8Array) return `"${base64(value)}"`;
  if (value instanceof Promise) throw unwritable(value, "it is a promise", "Await it first.");
  const inner = (item: unknown): string => convertedJson(item, depth + 1);
  if ("toJSON" in value && typeof value.toJSON === "function") return inner(value.toJSON());
  const isNamed = value instanceof Map && [...value.keys()].every((key) => typeof key === "string");
  if (!isNamed && Symbol.iterator in value) return `[${Array.from(value as unknown[], inner).join(",")}]`;
  let members = "";
  for (const name of isNamed ? (value.keys() as Iterable<string>) : Object.keys(value)) {
    const item: unknown = isNamed ? value.get(name) : value[name as keyof object];
    if (isNamed || item !== undefined) members += `${members && ","}${quoted(name)}:${inner(item)}`;
  }
  return `{${members}}`;
}
