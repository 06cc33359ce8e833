import { type HowdahError, jobError } from "../../base/errors.ts";
import { mapFields } from "../types/json-form.ts";
import { type ScalarKind, type Type, show } from "../types/type.ts";
import { type DateOrder, needsDateOrder, parseDate } from "./date-text.ts";
import { fieldText } from "./field-text.ts";
import { parseJson } from "./json-text.ts";

/** How a file spells its values. */
export interface Spelling {
  /** The decimal mark. Once it is given, digits may also be grouped: `1,234.5` or `1.234,5`. */
  readonly decimal?: "." | ",";
  /** The order in a date such as `01/02/2025`, which is an error without it. */
  readonly dateOrder?: DateOrder;
  /** Texts that mean a missing value in a `t.optional` column, besides an empty field. */
  readonly missing?: readonly string[];
}

export type FieldParser = (text: string) => unknown;

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const INFINITY = /^[+-]?inf(?:inity)?$/i;
/** With three zeros the point might group thousands. */
const WHOLE = /^([+-]?\d+)(?:\.00?)?$/;
/** R writes round integers so. With more digits, or a spreadsheet's capital E, the rest may have been cut off. */
const ROUND = /^[+-]?[1-9](?:\.\d{1,3})?e\+\d\d$/;
const ZONE_NAME = /\d:\d\d.{0,40} \(?(?!UTC|GMT)[A-Z]{2,4}T?(?<!\b[AP]M)\)?$/;
const MAYBE_GROUPED = /^\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*$/;
const GROUPED = {
  ".": /^[+-]?[1-9]\d{0,2}(?:[,'’\s]\d{3})+(?:\.\d*)?$/,
  ",": /^[+-]?[1-9]\d{0,2}(?:[.'’\s]\d{3})+(?:,\d*)?$/,
};
const NO_VALUE = /^\s*(?:(?:#?n\/?a|null|none|na[nt]|\\N)\s*)?$/i;
const BOOLEANS = new Map([
  ...["true", "t", "yes", "y", "1"].map((word) => [word, true] as const),
  ...["false", "f", "no", "n", "0"].map((word) => [word, false] as const),
]);
const DECIMAL_HINT =
  'Say how numbers are written: { decimal: "." } for 1,234.5 or { decimal: "," } for 1.234,5.';

function misfit(value: unknown, type: Type<unknown>, hint?: string): HowdahError {
  const isEmpty =
    value === undefined || value === null || (typeof value === "string" && NO_VALUE.test(value));
  return jobError(
    `${show(value)} does not fit t.${type.name}.`,
    isEmpty
      ? `If the value may be missing, declare it as t.optional(t.${type.name}).`
      : (hint ?? "Correct the value, or declare it as t.string and parse it in the job."),
  );
}

/** `doubtsPoint` is for a file from where `1.234` may mean a thousand. */
export function fieldParser(type: Type<unknown>, spelling: Spelling, doubtsPoint = false): FieldParser {
  const { shape } = type;
  switch (shape.kind) {
    case "string":
      return (text) => text;
    case "optional": {
      const parse = fieldParser(shape.of, spelling, doubtsPoint);
      const missing = new Set(["", ...(spelling.missing ?? [])]);
      // "NA" is a country and "Null" a surname, but neither is a number.
      const takesWords = takesAnyWord(shape.of);
      return (text) => (missing.has(text) || (!takesWords && NO_VALUE.test(text)) ? undefined : parse(text));
    }
    case "custom": {
      const parse = fieldParser(shape.as, spelling, doubtsPoint);
      return (text) => {
        const stored = parse(text);
        try {
          return shape.decode(stored);
        } catch (error) {
          throw misfit(text, type, `Its decode() threw ${String(error)}`);
        }
      };
    }
    case "int":
    case "number":
    case "bigint":
    case "boolean":
    case "bytes":
    case "date": {
      const { kind } = shape;
      const parse = SCALARS[kind];
      const checksPoint = doubtsPoint && kind === "number" && !spelling.decimal;
      const takesPoint = kind === "number" && !checksPoint && spelling.decimal !== ",";
      const isNumeric = kind === "int" || kind === "number";
      return (text) => {
        const short = isNumeric ? shortDecimal(text, takesPoint) : -1;
        if (short >= 0) return short;
        if (checksPoint && MAYBE_GROUPED.test(text)) {
          throw jobError(`${show(text)} is ambiguous in a file with semicolons.`, DECIMAL_HINT);
        }
        const value = parse(text.trim(), spelling);
        if (value === undefined) throw misfit(text, type, hintFor(kind, text.trim(), spelling));
        return value;
      };
    }
    default:
      return (text) => fromJson(type, jsonField(text, type));
  }
}

/**
 * The value of bare digits, with a point if that is allowed, or else -1. Up to 15 digits and their power of ten
 * are exact, so one division rounds as `Number` does.
 */
function shortDecimal(text: string, takesPoint: boolean): number {
  if (text.length === 0 || text.length > 15) return -1;
  let digits = 0;
  let scale = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code >= 48 && code <= 57) {
      digits = digits * 10 + (code - 48);
      scale *= 10;
    } else if (code === 46 && takesPoint && scale === 0 && at > 0) scale = 1;
    else return -1;
  }
  return scale === 0 ? digits : digits / scale;
}

function takesAnyWord({ shape }: Type<unknown>): boolean {
  if (shape.kind === "custom") return takesAnyWord(shape.as);
  return shape.kind === "string" || shape.kind === "bytes" || shape.kind === "json";
}

/** With a point as its decimal mark, and no grouping. */
function plainNumber(spelt: string, { decimal }: Spelling): string {
  const text = spelt.startsWith("−") ? `-${spelt.slice(1)}` : spelt;
  if (!decimal) return text;
  if (GROUPED[decimal].test(text)) {
    return text.replace(/[^\d+-]/g, (mark) => (mark === decimal ? "." : ""));
  }
  if (decimal === ".") return text;
  return text.includes(".") ? "" : text.replace(",", ".");
}

type ParsedKind = Exclude<ScalarKind, "string" | "json">;

/** Each gives undefined for text that does not fit. */
const SCALARS: Readonly<Record<ParsedKind, (text: string, spelling: Spelling) => unknown>> = {
  int(text, spelling) {
    const plain = plainNumber(text, spelling);
    const value = WHOLE.test(plain) || ROUND.test(plain) ? Number(plain) : NaN;
    return Number.isSafeInteger(value) ? value : undefined;
  },
  bigint(text, spelling) {
    const digits = WHOLE.exec(plainNumber(text, spelling))?.[1];
    return digits === undefined ? undefined : BigInt(digits);
  },
  number(text, spelling) {
    const plain = plainNumber(text, spelling);
    const value = NUMBER.test(plain) ? Number(plain) : NaN;
    if (Number.isFinite(value)) return value;
    if (INFINITY.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
    return undefined;
  },
  boolean(text) {
    return BOOLEANS.get(text.toLowerCase());
  },
  bytes(text) {
    const bytes = Buffer.from(text, "base64");
    return bytes.toString("base64") === text ? new Uint8Array(bytes) : undefined;
  },
  date: (text, { dateOrder }) => parseDate(text, dateOrder),
};

function hintFor(kind: ParsedKind, text: string, { decimal, dateOrder }: Spelling): string | undefined {
  if (kind === "bytes") return "Bytes are written in base64.";
  if (kind === "boolean") return "Write true or false, yes or no, or 1 or 0.";
  if (kind === "date") {
    if (ZONE_NAME.test(text))
      return "A time zone's name is ambiguous. Write its offset, such as -07:00, or UTC.";
    if (NUMBER.test(text))
      return "For seconds since 1970, or a spreadsheet's day number, use t.number and make the Date in the job.";
    if (text.startsWith("0000-00-00"))
      return `If it means no date, use t.optional(t.date) with { missing: [${JSON.stringify(text)}] }.`;
    return !dateOrder && needsDateOrder(text)
      ? 'Say whether the day or the month comes first: { dateOrder: "dmy" } or { dateOrder: "mdy" }.'
      : "Write a real date, one that the calendar has, with a four-digit year, such as 2025-07-31 or 2025-07-31T14:30:00Z.";
  }
  if (kind === "int" && WHOLE.test(text)) return "Past 2^53 a number is rounded, so use t.bigint.";
  if (kind !== "number" && NUMBER.test(text) && /e\+?\d/i.test(text))
    return "With an exponent, its last digits may be lost. Export it in full, or use t.number.";
  if (kind !== "number" && !decimal && NUMBER.test(text) && !MAYBE_GROUPED.test(text)) {
    return "If it need not be a whole number, use t.number.";
  }
  if (decimal === "," && text.includes(".") && NUMBER.test(text)) {
    return 'With { decimal: "," } a point only groups thousands. Write the value with a comma, or change that option.';
  }
  return /^[+-]?\d[\d.,'’\s]*$/.test(text) ? DECIMAL_HINT : undefined;
}

function jsonField(text: string, type: Type<unknown>): unknown {
  try {
    return parseJson(text);
  } catch {
    throw misfit(text, type, "A field of this type is written as JSON.");
  }
}

/** The reverse of `toJson`. */
function fromJson(type: Type<unknown>, json: unknown): unknown {
  const { shape } = type;
  const isObject = typeof json === "object" && json !== null;
  switch (shape.kind) {
    case "json":
      return json;
    case "optional":
      return json === null || json === undefined ? undefined : fromJson(shape.of, json);
    case "custom":
      return shape.decode(fromJson(shape.as, json));
    case "array":
      if (!Array.isArray(json)) break;
      return json.map((item) => fromJson(shape.of, item));
    case "tuple":
      if (!Array.isArray(json) || json.length !== shape.fields.length) break;
      return shape.fields.map((field, at) => fromJson(field, json[at]));
    case "struct":
      if (!isObject || Array.isArray(json)) break;
      return mapFields(shape.fields, json, fromJson);
    case "map": {
      if (!isObject) break;
      const entries: unknown[] = Array.isArray(json) ? json : Object.entries(json);
      if (!entries.every((entry) => Array.isArray(entry) && entry.length === 2)) break;
      const pairs = entries as [unknown, unknown][];
      return new Map(pairs.map(([key, value]) => [fromJson(shape.key, key), fromJson(shape.value, value)]));
    }
    case "string":
      if (typeof json !== "string") break;
      return json;
    default: {
      const value =
        isObject || json === null || json === undefined
          ? undefined
          : SCALARS[shape.kind](fieldText(json), {});
      if (value !== undefined) return value;
    }
  }
  throw misfit(json, type);
}
