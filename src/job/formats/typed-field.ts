import { checker } from "../types/checker.ts";
import { Mismatch, type Type } from "../types/type.ts";
import { jsonText } from "./field-text.ts";

const WRITTEN_AS_GIVEN = new Set(["string", "int", "number", "date"]);

/** The result checks a value against its type, and gives the field that `fieldParser` reads it from. */
export function typedField(type: Type<unknown>, place: string): (value: unknown) => unknown {
  const check = checker(type);
  const isAsGiven = WRITTEN_AS_GIVEN.has(type.shape.kind);
  return (value) => {
    try {
      check(value);
    } catch (error) {
      if (error instanceof Mismatch) error.message = `In ${place}: ${error.message}`;
      throw error;
    }
    return isAsGiven ? value : toField(type, value);
  };
}

function toField(type: Type<unknown>, value: unknown): unknown {
  const { shape } = type;
  if (shape.kind === "optional") return value === undefined || value === null ? "" : toField(shape.of, value);
  if (shape.kind === "custom") return toField(shape.as, shape.encode(value));
  if (shape.kind === "json") return jsonText(value);
  return shape.kind === "number" ? value : toJson(type, value);
}

/** A value that fits its type, with only what the type stores, in a form that `jsonText` can write. */
function toJson(type: Type<unknown>, value: unknown): unknown {
  const { shape } = type;
  switch (shape.kind) {
    case "optional":
      return value === undefined || value === null ? undefined : toJson(shape.of, value);
    case "custom":
      return toJson(shape.as, shape.encode(value));
    case "array":
      return (value as unknown[]).map((item) => toJson(shape.of, item));
    case "tuple":
      return shape.fields.map((field, at) => toJson(field, (value as unknown[])[at]));
    case "struct":
      return mapFields(shape.fields, value as object, toJson);
    case "map": {
      const entries = [...(value as Map<unknown, unknown>)];
      return new Map(entries.map(([key, item]) => [toJson(shape.key, key), toJson(shape.value, item)]));
    }
    default:
      return value === Infinity || value === -Infinity ? String(value) : value;
  }
}

export function mapFields(
  fields: Readonly<Record<string, Type<unknown>>>,
  value: object,
  convert: (type: Type<unknown>, value: unknown) => unknown,
): object {
  const members = value as Record<string, unknown>;
  return Object.fromEntries(
    Object.entries(fields).map(([name, type]) => [name, convert(type, members[name])]),
  );
}
