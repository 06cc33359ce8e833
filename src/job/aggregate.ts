// Turns a job's folds into the states that travel through the shuffle.
import type { ByteWriter } from "../base/byte-writer.ts";
import type { LaneOperation } from "../shuffle/fold-table.ts";
import { type Fold, type Folds, isFold } from "./fold.ts";
import { ByteReader } from "./types/byte-reader.ts";
import type { RowBuilder } from "./types/row-builder.ts";
import { t } from "./types/t.ts";
import { type Type, show } from "./types/type.ts";

/** One running value of a fold. */
export interface Cell<State = unknown> {
  readonly type: Type<State>;
  /** Set if the kernel can merge it. */
  readonly operation?: LaneOperation;
  /** Its state starts at 1, whatever the value. */
  readonly isCount?: boolean;
  /** Writes the state of one value alone. */
  writeFirst(out: ByteWriter, value: unknown): void;
  merge(earlier: State, later: State): State;
}

interface Member {
  readonly cells: readonly Cell[];
  /** That of the result, if it may hold one of the job's own. */
  readonly type?: Type<unknown>;
  /** Its cells' states start at `at`. `distinct` is the count of different values. */
  result(states: readonly unknown[], at: number, distinct: number): unknown;
  /** `isLast` says that no fold's columns follow. */
  addColumns(result: unknown, row: RowBuilder, name: string | undefined, isLast: boolean): void;
}

export interface Aggregate {
  readonly cells: readonly Cell[];
  /** The kernel's operations, if it can merge every cell. */
  readonly lanes?: readonly LaneOperation[];
  /** A value whose different instances are counted, by making it the end of the key. */
  readonly distinct?: Picked;
  /** Of the result. Parts that cannot hold a type of the job's own are given as `t.json`. */
  readonly type: Type<unknown>;
  /** Gives the result, and appends its columns. */
  finish(states: readonly unknown[], distinct: number, row?: RowBuilder): unknown;
}

interface Picked {
  readonly type: Type<unknown>;
  readonly pick: (value: unknown) => unknown;
}

const MERGES: Readonly<Record<LaneOperation, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  "add-integers": (a, b) => (Math.abs(a + b) > Number.MAX_SAFE_INTEGER ? NaN : a + b),
  min: Math.min,
  max: Math.max,
};

/** Lanes as the kernel holds them. Unlike `t.number`, this carries the NaN of an overflow. */
const lane: Type<number> = {
  name: "number",
  shape: { kind: "number" },
  write(out, value) {
    out.reserve(8);
    out.view.setFloat64(out.position, value, true);
    out.position += 8;
  },
  read: (input) => input.view.getFloat64((input.position += 8) - 8, true),
};

/** A job is defined again for each small file, often with the very same fold and type. A plan holds no state. */
let lastPlan: { fold: unknown; valueType: Type<unknown>; aggregate: Aggregate } | undefined;

export function planAggregate(folds: Folds<unknown>, valueType: Type<unknown>): Aggregate {
  if (!isFold(folds)) return planFolds(folds, valueType);
  if (lastPlan?.fold !== folds || lastPlan.valueType !== valueType)
    lastPlan = { fold: folds, valueType, aggregate: planFolds(folds, valueType) };
  return lastPlan.aggregate;
}

function planFolds(folds: Folds<unknown>, valueType: Type<unknown>): Aggregate {
  const entries: [string, unknown][] = isFold(folds) ? [["", folds]] : Object.entries(folds);
  const given = entries.map(([, fold]) => fold);
  if (given.length === 0 || !given.every(isFold)) {
    throw new TypeError(
      `reduce is ${show(folds)}, but must be a function, a fold such as sum, or several folds.`,
    );
  }
  const distinct = given.filter((fold) => fold.rule.kind === "distinctCount");
  if (distinct.length > 1)
    throw new TypeError("A job can have one distinctCount, since it sorts by that value.");
  if (distinct.length > 0 && given.some((fold) => fold.rule.kind === "own")) {
    throw new TypeError(
      "distinctCount reorders the values, but a fold of your own is promised them in input order. Use two jobs.",
    );
  }
  const members = given.map((fold) => planMember(fold, picked(fold, valueType)));
  const cells = members.flatMap((member) => member.cells);
  const lanes = cells.map((cell) => cell.operation).filter((operation) => operation !== undefined);
  const isNamed = !isFold(folds) && !Array.isArray(folds);
  const names = given.map(({ field }, at) =>
    isNamed ? entries[at]![0] : typeof field === "string" ? field : undefined,
  );

  const types = members.map(({ type = t.json() }) => type);
  const byName = <Item>(items: readonly Item[]): Record<string, Item> =>
    Object.fromEntries(entries.map(([name], at) => [name, items[at]!]));

  return {
    cells,
    type: isFold(folds) ? types[0]! : isNamed ? t.struct(byName(types)) : t.tuple(...types),
    lanes: lanes.length === cells.length ? lanes : undefined,
    distinct: distinct[0] && picked(distinct[0], valueType),
    finish(states, distinctCount, row) {
      let at = 0;
      const results = members.map((member, index) => {
        const result = member.result(states, at, distinctCount);
        if (row) {
          const name = names[index] ?? row.ifDeclared(given[index]!.rule.kind);
          member.addColumns(result, row, name, index === members.length - 1);
        }
        at += member.cells.length;
        return result;
      });
      return isNamed ? byName(results) : Array.isArray(folds) ? results : results[0];
    },
  };
}

function picked({ field, rule }: Fold<unknown>, valueType: Type<unknown>): Picked {
  if (field === undefined) return { type: valueType, pick: (value) => value };
  const { shape } = valueType;
  const type = "fields" in shape ? (shape.fields as Record<string, Type<unknown>>)[field] : undefined;
  if (!type)
    throw new TypeError(`${rule.kind}.of(${show(field)}) names a field that t.${valueType.name} lacks.`);
  return { type, pick: (value) => (value as Record<string, unknown>)[field] };
}

function laneCell(operation: LaneOperation, pick: (value: unknown) => unknown): Cell<number> {
  return {
    type: lane,
    operation,
    writeFirst: (out, value) => lane.write(out, pick(value) as number),
    merge: MERGES[operation],
  };
}

const COUNT_CELL: Cell<number> = { ...laneCell("add", () => 1), isCount: true };

function scalar(cells: readonly Cell[], result: Member["result"] = (states, at) => states[at]): Member {
  return { cells, result, addColumns: (value, row, name) => row.add(value, undefined, name) };
}

function planMember({ rule }: Fold<unknown>, { type, pick }: Picked): Member {
  const { kind } = type.shape;
  if ((rule.kind === "sum" || rule.kind === "mean") && kind !== "int" && kind !== "number") {
    if (rule.kind === "sum" && kind === "bigint") {
      return scalar([
        {
          type,
          writeFirst: (out, value) => type.write(out, pick(value)),
          merge: (a: bigint, b: bigint) => a + b,
        },
      ]);
    }
    throw new TypeError(
      `${rule.kind} needs numbers, but the value is t.${type.name}. For one field: ${rule.kind}.of(FIELD)`,
    );
  }
  switch (rule.kind) {
    case "sum":
      return scalar([laneCell(kind === "int" ? "add-integers" : "add", pick)], (states, at) => {
        if (kind !== "int" || !Number.isNaN(states[at])) return states[at];
        throw new RangeError(
          "The sum has passed 2^53, where a number is rounded. Use t.bigint for the value.",
        );
      });
    case "count":
      return scalar([COUNT_CELL]);
    case "mean":
      return scalar(
        [laneCell("add", pick), COUNT_CELL],
        (states, at) => (states[at] as number) / (states[at + 1] as number),
      );
    case "distinctCount":
      return scalar([], (_states, _at, distinct) => distinct);
    case "min":
    case "max":
      if (type === t.date) {
        const cell = laneCell(rule.kind, (value) => (pick(value) as Date).getTime());
        return scalar([cell], (states, at) => new Date(states[at] as number));
      }
      return type === t.int || type === t.number
        ? scalar([laneCell(rule.kind, pick)])
        : extreme(rule.kind, { type, pick });
    case "topK":
      return largest(rule.size, { type, pick });
    case "own": {
      const { definition } = rule;
      const cell: Cell = {
        type: definition.state,
        writeFirst: (out, value) => definition.state.write(out, definition.start(value)),
        merge: (a, b) => definition.merge(a, b),
      };
      if (!definition.result)
        return {
          ...scalar([cell]),
          type: cell.type,
          addColumns: (state, row, name) => row.add(state, cell.type, name),
        };
      return {
        cells: [cell],
        result: (states, at) => definition.result!(states[at]),
        addColumns(result, row, name) {
          if (Array.isArray(result))
            result.forEach((item, at) => row.add(item, undefined, at === 0 ? name : undefined));
          else row.add(result, undefined, name);
        },
      };
    }
  }
}

// Values of any type are compared as their bytes, held in strings, which JavaScript compares quickly.
const ordered: Type<string> = {
  name: "bytes",
  shape: { kind: "bytes" },
  write(out, bytes) {
    out.reserve(4 + bytes.length);
    out.view.setUint32(out.position, bytes.length);
    out.position += 4 + out.bytes.write(bytes, out.position + 4, "latin1");
  },
  read(input) {
    const start = input.position + 4;
    input.position = start + input.view.getUint32(input.position);
    return input.bytes.toString("latin1", start, input.position);
  },
};

/** Writes a value straight as `ordered`, with no string between. */
function writeOrdered(out: ByteWriter, { type, pick }: Picked, value: unknown): void {
  out.reserve(4);
  const start = (out.position += 4);
  out.isKey = true;
  type.write(out, pick(value));
  out.isKey = false;
  out.view.setUint32(start - 4, out.position - start);
}

function fromOrdered({ type }: Picked, bytes: string): unknown {
  return type.read(new ByteReader(Buffer.from(bytes, "latin1")));
}

function extreme(kind: "min" | "max", of: Picked): Member {
  const merge = (a: string, b: string): string => (a < b === (kind === "min") ? a : b);
  return {
    cells: [{ type: ordered, writeFirst: (out, value) => writeOrdered(out, of, value), merge }],
    type: of.type,
    result: (states, at) => fromOrdered(of, states[at] as string),
    addColumns: (value, row, name) => row.add(value, of.type, name),
  };
}

function largest(size: number, of: Picked): Member {
  const best = (items: readonly string[]): string[] => items.toSorted().slice(-size).toReversed();
  /** `others` are in order. So are the first `size` that are kept, once there are that many; later ones wait behind. */
  function merge(kept: string[], others: string[]): string[] {
    let all = kept;
    for (const item of others) {
      if (all.length >= size && item <= all[size - 1]!) break;
      if (all.push(item) % size === 0) all = best(all);
    }
    return all;
  }
  const items = t.array(ordered);
  const type: Type<string[]> = { ...items, write: (out, kept) => items.write(out, best(kept)) };
  const alone = t.array<unknown>({ ...ordered, write: (out, value) => writeOrdered(out, of, value) });
  return {
    cells: [{ type, writeFirst: (out, value) => alone.write(out, [value]), merge }],
    type: t.array(of.type),
    result: (states, at) => best(states[at] as string[]).map((bytes) => fromOrdered(of, bytes)),
    addColumns(result, row, name, isLast) {
      const values = result as unknown[];
      row.addPadded(values, of.type, isLast && !row.isFixed ? values.length : size, name);
    },
  };
}
