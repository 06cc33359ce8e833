import { types } from "node:util";
import { asStored, holdsKind } from "../types/stored.ts";
import type { Type } from "../types/type.ts";

/** The result copies values of a type. Only a custom type itself can copy what its `decode` makes. */
export function copier(type: Type<unknown>): (value: unknown) => unknown {
  if (!holdsKind(type, "custom")) return snapshot;
  const copy = asStored(type);
  return (value) => (typeof value === "object" ? copy(value) : value);
}

/** A deep copy. Unlike structuredClone, it keeps the user's classes. An instance with private state stays itself. */
export function snapshot<T>(value: T): T {
  return copyOf(value, undefined) as T;
}

/** `instances` are those copied so far, since they often refer to each other. */
function copyOf(value: unknown, instances: Map<object, object> | undefined): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => copyOf(item, instances));
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (prototype === Object.prototype) {
    const copy: Record<string, unknown> = { ...value };
    for (const name in copy) if (typeof copy[name] === "object") copy[name] = copyOf(copy[name], instances);
    return copy;
  }
  if (value instanceof Map) return new Map(copyOf([...value], instances) as [unknown, unknown][]);
  if (value instanceof Set) return new Set(copyOf([...value], instances) as unknown[]);
  if (value instanceof Date) return new Date(value);
  if (types.isTypedArray(value)) return Uint8Array.prototype.slice.call(value);
  if (hasPrivateState(prototype)) return value;
  return instances?.get(value) ?? copyInstance(value, prototype, instances ?? new Map());
}

function copyInstance(value: object, prototype: object | null, instances: Map<object, object>): object {
  const copy = Object.create(prototype) as object;
  instances.set(value, copy);
  const members = Object.getOwnPropertyDescriptors(value);
  for (const member of Object.values(members))
    if (member.value) member.value = copyOf(member.value, instances);
  return Object.defineProperties(copy, members);
}

/** Only a class's text tells whether it has #fields, or is built in. */
function hasPrivateState(prototype: object | null): boolean {
  if (prototype === null || prototype === Object.prototype) return false;
  return (
    /#|\[native code]/.test(String(prototype.constructor)) ||
    hasPrivateState(Object.getPrototypeOf(prototype) as object | null)
  );
}
