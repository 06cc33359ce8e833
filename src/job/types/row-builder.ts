import { jobError } from "../../base/errors.ts";
import { toJson, withoutHiddenState } from "./json-form.ts";
import { looseName } from "./loose-name.ts";
import { holdsKind } from "./stored.ts";
import type { Type } from "./type.ts";

/** Spreads keys and values over the columns of a row: tuples and structs give one for each field. */
export class RowBuilder {
  /** Whether the output has declared its columns, and so takes rows of one width. */
  readonly isFixed: boolean;
  private values: unknown[] = [];
  private readonly declared: readonly string[];
  /** A column of a custom type encodes its value by itself. */
  private readonly takesCustom: readonly boolean[];
  private readonly customHolders = new Map<Type<unknown>, boolean>();
  /** The name of the field or fold in each column, until a row has been checked. */
  private names: (string | undefined)[] | undefined;

  constructor(declared: Readonly<Record<string, Type<unknown>>> = {}) {
    this.declared = Object.keys(declared);
    this.takesCustom = Object.values(declared).map(isCustom);
    this.isFixed = this.declared.length > 0;
    this.names = this.isFixed ? [] : undefined;
  }

  begin(): void {
    this.values = [];
  }

  /** A value with no type takes one column. */
  add(value: unknown, type?: Type<unknown>, name?: string, mayBeMissing = false): void {
    const shape = type?.shape;
    // A missing tuple or struct still fills its columns.
    if (shape?.kind === "tuple") {
      const items = value as readonly unknown[] | undefined;
      for (let at = 0; at < shape.fields.length; at++)
        this.add(items?.[at], shape.fields[at], undefined, mayBeMissing);
    } else if (shape?.kind === "struct") {
      const fields = value as Record<string, unknown> | undefined;
      for (const field in shape.fields) this.add(fields?.[field], shape.fields[field], field, mayBeMissing);
    } else if (shape?.kind === "optional") {
      this.add(value, shape.of, name, true);
    } else if (
      shape?.kind === "custom" &&
      typeof value === "object" &&
      value &&
      !this.takesCustom[this.values.length]
    ) {
      // A value that is text or a number already reads better than what it is stored as. Nothing tells
      // which kind a missing one would have been, so one that may be missing always takes one column.
      if (mayBeMissing && !this.isFixed) this.add(toJson(type!, value), undefined, name);
      else this.add(shape.encode(value), shape.as, name);
    } else {
      if (this.names) this.names[this.values.length] = name;
      const isNested = !this.isFixed && value && (shape?.kind === "array" || shape?.kind === "map");
      this.values.push(isNested && this.holdsCustom(type!) ? withoutHiddenState(type!, value) : value);
    }
  }

  /** Adds one or more values, and empty columns in place of those that `count` lacks. */
  addPadded(values: readonly unknown[], type: Type<unknown>, count: number, name?: string): void {
    const start = this.values.length;
    values.forEach((value, at) => this.add(value, type, at === 0 ? name : undefined));
    const end = start + ((this.values.length - start) / values.length) * count;
    while (this.values.length < end) this.add(undefined);
  }

  /** A fold with no name goes by its kind, if a column does. */
  ifDeclared(kind: string): string | undefined {
    return this.names && this.declared.find((column) => looseName(column) === looseName(kind));
  }

  end(): unknown[] {
    if (this.names) this.checkOrder(this.names);
    this.names = undefined;
    return this.values;
  }

  /** Remembered, since every row asks. */
  private holdsCustom(type: Type<unknown>): boolean {
    if (!this.customHolders.has(type)) this.customHolders.set(type, holdsKind(type, "custom"));
    return this.customHolders.get(type)!;
  }

  private checkOrder(names: readonly (string | undefined)[]): void {
    const loose = names.map((name) => name && looseName(name));
    this.declared.forEach((column, at) => {
      const name = names[at];
      if (name === undefined || loose[at] === looseName(column) || !loose.includes(looseName(column))) return;
      throw jobError(
        `The output's column ${column} would get ${name}, since columns are filled in order.`,
        "List the columns in the order of the key's fields, and then of the value's fields or the folds.",
      );
    });
  }
}

function isCustom({ shape }: Type<unknown>): boolean {
  return shape.kind === "optional" ? isCustom(shape.of) : shape.kind === "custom";
}
