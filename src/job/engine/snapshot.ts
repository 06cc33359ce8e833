import { asStored, holdsKind } from "../types/stored.ts";
import type { Type } from "../types/type.ts";

/** The result copies values of a type. Only a custom type itself can copy what its `decode` makes. */
export function copier(type: Type<unknown>): (value: unknown) => unknown {
  if (!holdsKind(type, "custom")) return snapshot;
  const copy = asStored(type);
  return (value) => (typeof value === "object" ? copy(value) : value);
}

/** A deep copy of plain data. Unlike structuredClone, it keeps instances of the user's classes as they are. */
export function snapshot<T>(value: T): T {
  return typeof value === "object" && value !== null ? (copyOf(value) as T) : value;
}

function copyOf(value: object): unknown {
  if (Array.isArray(value)) return value.map(snapshot);
  if (Object.getPrototypeOf(value) === Object.prototype) {
    const copy: Record<string, unknown> = { ...value };
    for (const name in copy) if (typeof copy[name] === "object") copy[name] = snapshot(copy[name]);
    return copy;
  }
  if (value instanceof Map) return new Map(snapshot([...value]));
  if (value instanceof Set) return new Set(snapshot([...value]));
  if (value instanceof Date) return new Date(value);
  return value instanceof Uint8Array ? Uint8Array.prototype.slice.call(value) : value;
}
