import { ByteWriter } from "../../base/byte-writer.ts";
import { ByteReader } from "./byte-reader.ts";
import { recordMaker } from "./record-maker.ts";
import { type Frozen, type Infer, Mismatch, type Type, isType, show } from "./type.ts";

type AnyType = Type<unknown>;

const FIRST_STRETCH = 256;
const MOST_BYTES: Readonly<Record<string, number>> = { int: 8, number: 8, date: 8, boolean: 1 };

type OptionalNames<Fields> = {
  [Name in keyof Fields]: undefined extends Infer<Fields[Name]> ? Name : never;
}[keyof Fields];

type StructParts<Fields> = { [Name in Exclude<keyof Fields, OptionalNames<Fields>>]: Infer<Fields[Name]> } & {
  [Name in OptionalNames<Fields>]?: Infer<Fields[Name]>;
};

function checked<Given>(maker: string, given: Given): Given {
  if (isType(given)) return given;
  throw new TypeError(`t.${maker}() takes types such as t.string, but was given ${show(given)}.`);
}

/** A missing value, `undefined` or `null`, sorts first and is read as `undefined`. */
export function optional<T>(of: Type<T>): Type<T | undefined> {
  return {
    name: `optional(${checked("optional", of).name})`,
    shape: { kind: "optional", of },
    write(out, value) {
      out.byte(value === undefined || value === null ? 0 : 1);
      if (value !== undefined && value !== null) of.write(out, value);
    },
    read: (input) => (input.bytes[input.position++] === 0 ? undefined : of.read(input)),
  };
}

/** Sorts by its first field, then by its second, and so on. */
export function tuple<const Fields extends readonly AnyType[]>(
  ...fields: Fields
): Type<{ -readonly [At in keyof Fields]: Infer<Fields[At]> }> {
  const type: Type<unknown[]> = {
    name: `tuple(${fields.map((field) => checked("tuple", field).name).join(", ")})`,
    shape: { kind: "tuple", fields },
    write(out, value) {
      if (!Array.isArray(value) || value.length !== fields.length) throw new Mismatch(value, type);
      for (let at = 0; at < fields.length; at++) fields[at]!.write(out, value[at]);
    },
    read(input) {
      if (fields.length === 2) return [fields[0]!.read(input), fields[1]!.read(input)];
      return fields.map((field) => field.read(input));
    },
  };
  return type as never;
}

/** These would pass for an object whose optional fields are all missing. */
export function hasFields(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  return !(Array.isArray(value) || value instanceof Map || value instanceof Promise);
}

/** An object with named fields. It sorts by them in the order written here; other properties are left out. */
export function struct<const Fields extends Readonly<Record<string, AnyType>>>(
  fields: Fields,
): Type<{ [Name in keyof StructParts<Fields>]: StructParts<Fields>[Name] }> {
  const [names, types] = [Object.keys(fields), Object.values(fields)];
  const toRecord = recordMaker(names);
  const values: unknown[] = names.map(() => undefined);
  const type: Type<Record<string, unknown>> = {
    name: `struct({ ${names.map((name, at) => `${name}: ${checked("struct", types[at]!).name}`).join(", ")} })`,
    shape: { kind: "struct", fields },
    write(out, value) {
      if (!hasFields(value)) throw new Mismatch(value, type);
      let at = 0;
      try {
        for (; at < types.length; at++) types[at]!.write(out, value[names[at]!]);
      } catch (error) {
        if (error instanceof Mismatch) error.message = `In the field ${names[at]}: ${error.message}`;
        throw error;
      }
    },
    read(input) {
      for (let at = 0; at < types.length; at++) values[at] = types[at]!.read(input);
      return toRecord(values) as Record<string, unknown>;
    },
  };
  return type as never;
}

/** Sorts item by item, and a shorter array first. */
export function array<T>(of: Type<T>): Type<T[]> {
  const type: Type<T[]> = {
    name: `array(${checked("array", of).name})`,
    shape: { kind: "array", of },
    write(out, value) {
      if (!Array.isArray(value)) throw new Mismatch(value, type);
      for (const item of value) {
        out.byte(1);
        of.write(out, item);
      }
      out.byte(0);
    },
    read(input) {
      const items: T[] = [];
      while (input.bytes[input.position++] === 1) items.push(of.read(input));
      return items;
    },
  };
  return type;
}

/** A Map. In a key its entries are sorted, so that equal maps are one key. */
export function map<K, V>(key: Type<K>, value: Type<V>): Type<Map<K, V>> {
  const entries = array(tuple(checked("map", key), checked("map", value)) as Type<[K, V]>);
  const type: Type<Map<K, V>> = {
    name: `map(${key.name}, ${value.name})`,
    shape: { kind: "map", key, value },
    write(out, given) {
      if (!(given instanceof Map)) throw new Mismatch(given, type);
      entries.write(out, out.isKey ? sortedBy(key, given, ([own]) => own) : [...given]);
    },
    read: (input) => new Map(entries.read(input)),
  };
  return type;
}

/** The bytes that a value sorts by. */
export function sortKey<T>(type: Type<T>, value: T): Buffer {
  keyWriter ??= new ByteWriter();
  // Taken while in use, since a map within a key comes back here.
  const out = keyWriter;
  keyWriter = undefined;
  out.isKey = true;
  out.position = 0;
  type.write(out, value);
  keyWriter = out;
  return Buffer.from(out.written());
}

let keyWriter: ByteWriter | undefined;

function sortedBy<Item, K>(type: Type<K>, items: Iterable<Item>, pick: (item: Item) => K): Item[] {
  const keyed = Array.from(items, (item) => ({ item, key: sortKey(type, pick(item)) }));
  return keyed.toSorted((a, b) => a.key.compare(b.key)).map(({ item }) => item);
}

/** The same values, sorted the other way. */
export function desc<T>(of: Type<T>): Type<T> {
  const inverted = new ByteWriter();
  const reader = new ByteReader();
  reader.isRandomAccess = true;
  const mostBytes = MOST_BYTES[checked("desc", of).shape.kind] ?? Infinity;
  return {
    name: `desc(${of.name})`,
    shape: of.shape,
    write(out, value) {
      const start = out.position;
      of.write(out, value);
      for (let at = start; at < out.position; at++) out.bytes[at]! ^= 255;
    },
    read(input) {
      // Where the value ends is known only once it has been read, so ever longer stretches are tried.
      const rest = Math.min(input.end - input.position, mostBytes);
      for (let length = Math.min(rest, FIRST_STRETCH); ; length = Math.min(rest, 8 * length)) {
        inverted.reserve(length);
        const [from, to, start] = [input.bytes, inverted.bytes, input.position];
        for (let at = 0; at < length; at++) to[at] = ~from[start + at]!;
        reader.load(length < rest ? to.subarray(0, length) : to);
        reader.end = length;
        try {
          const value = of.read(reader);
          if (reader.position > length && length < rest) continue;
          input.position += reader.position;
          return value;
        } catch (error) {
          if (length === rest) throw error;
        }
      }
    },
  };
}

export interface CustomType<T, Stored, Encoded> {
  readonly name?: string;
  /** How values are stored, and so how they sort. */
  readonly as: Type<Stored>;
  encode(value: T): Encoded;
  decode(stored: NoInfer<Stored>): T;
}

/**
 * A type of your own, which sorts as what it is stored as.
 *
 * @example
 * const version = t.custom({
 *   as: t.array(t.int), // 1.9 comes before 1.10
 *   encode: (text: string) => text.split(".").map(Number),
 *   decode: (parts) => parts.join("."),
 * });
 */
export function custom<T, Stored, const Encoded extends Frozen<Stored>>(
  definition: CustomType<T, Stored, Encoded>,
): Type<T> {
  const { as } = definition;
  return {
    name: definition.name ?? `custom(${checked("custom", as).name})`,
    shape: { ...definition, kind: "custom" },
    write: (out, value) => as.write(out, definition.encode(value) as unknown as Stored),
    read: (input) => definition.decode(as.read(input)),
  };
}
