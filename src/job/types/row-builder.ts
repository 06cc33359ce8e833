import { jobError } from "../../base/errors.ts";
import type { Type } from "./type.ts";

/** Spreads keys and values over the columns of a row: tuples and structs give one for each field. */
export class RowBuilder {
  /** Whether the output has declared its columns, and so takes rows of one width. */
  readonly isFixed: boolean;
  private values: unknown[] = [];
  private readonly declared: readonly string[];
  /** A column of a custom type encodes its value by itself. */
  private readonly takesCustom: readonly boolean[];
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
  add(value: unknown, type?: Type<unknown>, name?: string): void {
    const shape = type?.shape;
    // A missing tuple or struct still fills its columns.
    if (shape?.kind === "tuple") {
      const items = value as readonly unknown[] | undefined;
      for (let at = 0; at < shape.fields.length; at++) this.add(items?.[at], shape.fields[at]);
    } else if (shape?.kind === "struct") {
      const fields = value as Record<string, unknown> | undefined;
      for (const field in shape.fields) this.add(fields?.[field], shape.fields[field], field);
    } else if (shape?.kind === "optional") {
      this.add(value, shape.of, name);
    } else if (
      shape?.kind === "custom" &&
      typeof value === "object" &&
      value &&
      !this.takesCustom[this.values.length]
    ) {
      // A value that is text or a number already reads better than what it is stored as.
      this.add(shape.encode(value), shape.as, name);
    } else {
      if (this.names) this.names[this.values.length] = name;
      this.values.push(value);
    }
  }

  end(): unknown[] {
    if (this.names) this.checkOrder(this.names);
    this.names = undefined;
    return this.values;
  }

  private checkOrder(names: readonly (string | undefined)[]): void {
    this.declared.forEach((column, at) => {
      const name = names[at];
      if (name === undefined || name === column || !names.includes(column)) return;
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
