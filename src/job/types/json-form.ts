import type { Type } from "./type.ts";

/** A value that fits its type, with only what the type stores, in a form that `jsonText` can write. */
export function toJson(type: Type<unknown>, value: unknown): unknown {
  const { shape } = type;
  if (shape.kind === "custom") return toJson(shape.as, shape.encode(value));
  return value === Infinity || value === -Infinity ? String(value) : mapParts(type, value, toJson);
}

/** The value as it is, but with the stored form of each custom value that JSON might show only a part of. */
export function withoutHiddenState(type: Type<unknown>, value: unknown): unknown {
  if (type.shape.kind !== "custom") return mapParts(type, value, withoutHiddenState);
  const isInstance =
    typeof value === "object" && value && ![Object, Array, Map, Set].includes(value.constructor as never);
  return isInstance && !("toJSON" in value) ? toJson(type, value) : value;
}

function mapParts(
  { shape }: Type<unknown>,
  value: unknown,
  convert: (type: Type<unknown>, value: unknown) => unknown,
): unknown {
  switch (shape.kind) {
    case "optional":
      return value === undefined || value === null ? undefined : convert(shape.of, value);
    case "array":
      return (value as unknown[]).map((item) => convert(shape.of, item));
    case "tuple":
      return shape.fields.map((field, at) => convert(field, (value as unknown[])[at]));
    case "struct":
      return mapFields(shape.fields, value as object, convert);
    case "map": {
      const entries = [...(value as Map<unknown, unknown>)];
      return new Map(entries.map(([key, item]) => [convert(shape.key, key), convert(shape.value, item)]));
    }
    default:
      return value;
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
