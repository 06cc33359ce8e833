// Hadoop's key field classes in plain form, on Latin-1 strings that stand for bytes.
import type { KeyFields, KeySpec } from "../../src/shuffle/key-fields.ts";
import { compareText } from "../support/records.ts";

const signed = (char: string) => (char.charCodeAt(0) << 24) >> 24;
const isDigit = (char: string) => /\d/.test(char);

export function hashBytes(seed: number, bytes: string) {
  return bytes.split("").reduce((hash, char) => (Math.imul(hash, 31) + signed(char)) | 0, seed);
}

/** The start and the exclusive end of what a spec selects, if the key reaches its start. */
export function select(key: string, separator: string, spec: KeySpec) {
  const fields = key.split(separator);
  const offsetOf = (field: number) =>
    fields.slice(0, field - 1).reduce((sum, text) => sum + text.length + separator.length, 0);
  const start = offsetOf(spec.startField) + spec.startByte - 1;
  if (spec.startField > fields.length || start >= key.length) return undefined;
  const last = fields[spec.endField - 1];
  const end = last === undefined ? key.length : offsetOf(spec.endField) + (spec.endByte || last.length);
  return { start, end: Math.min(end, key.length) };
}

/** Undefined where Hadoop has no consistent answer, because both keys lack a field. */
export function compareKeys(a: string, b: string, { separator, specs }: KeyFields) {
  for (const spec of specs) {
    const [x, y] = [select(a, separator, spec), select(b, separator, spec)];
    if (!x && !y) return undefined;
    let result = x ? 1 : -1;
    if (x && y) {
      const [first, second] = [a.slice(x.start, x.end), b.slice(y.start, y.end)];
      result = spec.numeric
        ? compareNumbers(first, second, a[x.start]!, b[y.start]!)
        : compareText(first, second) || x.end - x.start - (y.end - y.start);
    }
    if (result !== 0) return Math.sign(spec.reverse ? -result : result);
  }
  return 0;
}

function withoutShared(a: string, b: string, accepts: (char: string) => boolean) {
  let at = 0;
  while (at < a.length && a[at] === b[at] && accepts(a[at]!)) at++;
  return [a.slice(at), b.slice(at)] as const;
}

/** A number that has run out is judged by the byte at its start, even if its field is empty. */
function compareNumbers(a: string, b: string, startOfA: string, startOfB: string) {
  const sign = startOfA === "-" ? -1 : 1;
  if ((startOfA === "-") !== (startOfB === "-")) {
    return [a, b].some((text) => /^-?0*(\.0*)?[1-9]/.test(text)) ? sign : 0;
  }
  const [restA, restB] = withoutShared(a.replace(/^-?0*/, ""), b.replace(/^-?0*/, ""), isDigit);
  const digitsLeft = restA.search(/\D|$/) - restB.search(/\D|$/);
  if (digitsLeft !== 0) return sign * digitsLeft;
  if (restA[0] === "." || restB[0] === ".") return sign * compareFractions(restA, restB);
  return sign * (signed(restA[0] ?? startOfA) - signed(restB[0] ?? startOfB));
}

/** Two fractions are compared to their first difference, even past the end of their digits. */
function compareFractions(a: string, b: string) {
  if (a[0] !== b[0]) return Number(/^\.0*[1-9]/.test(a)) - Number(/^\.0*[1-9]/.test(b));
  const [restA, restB] = withoutShared(a, b, () => true);
  if (!restA || !restB) return Number(/^0*[1-9]/.test(restA)) - Number(/^0*[1-9]/.test(restB));
  const rank = (char: string) => (isDigit(char) ? Number(char) : -1);
  return rank(restA[0]!) - rank(restB[0]!);
}
