import {
  SHARED_PROPERTIES,
  checkProperties,
  functionOf,
  keyLayout,
  sharedParts,
  sourceOf,
  typeOf,
} from "./check-spec.ts";
import type { MapContext, NamedFormats, OutputContext } from "./context.ts";
import { type JoinSide, withDefinition } from "./definition.ts";
import type { Field, InputFormat } from "./formats/format.ts";
import type { Done, Job, SharedSpec } from "./job.ts";
import type { Type } from "./types/type.ts";

const KINDS = ["inner", "left", "right", "full"] as const;

export type JoinKind = (typeof KINDS)[number];

export interface SideSpec<R, K, V, Row extends readonly unknown[], Named> {
  /** The default is lines of UTF-8 text. */
  readonly input?: InputFormat<R>;
  readonly value: Type<V>;
  /** No key appears twice on this side. That is checked. */
  readonly unique?: boolean;
  /** This side is small: every map task of the other side gets all of it, and nothing else is shuffled. */
  readonly broadcast?: boolean;
  map(record: NoInfer<R>, context: NoInfer<MapContext<K, V, Row, Named>>): Done;
}

export interface JoinSpec<
  K,
  LeftRecord,
  Left,
  RightRecord,
  Right,
  Kind,
  Row extends readonly unknown[],
  Out,
  Named,
> extends SharedSpec<K, never, Row, Out, Named> {
  readonly key: Type<K>;
  /** As in SQL. The default is `inner`. */
  readonly kind?: Kind;
  readonly left: SideSpec<LeftRecord, NoInfer<K>, Left, NoInfer<Row>, NoInfer<Named>>;
  readonly right: SideSpec<RightRecord, NoInfer<K>, Right, NoInfer<Row>, NoInfer<Named>>;
  /** Gets each pair of records with equal keys. In an outer join, a side with no record is `undefined`. */
  match(
    key: NoInfer<K>,
    left: NoInfer<Kind extends "right" | "full" ? Left | undefined : Left>,
    right: NoInfer<Kind extends "left" | "full" ? Right | undefined : Right>,
    context: NoInfer<OutputContext<Row, Named>>,
  ): Done;
}

/**
 * Defines a join of two inputs, given as `-i left=PATH -i right=PATH`.
 *
 * @example
 * export default join({
 *   key: t.string,
 *   left: { value: t.string, unique: true, map: (line, { emit }) => emit(line.slice(0, 4), line.slice(5)) },
 *   right: { value: t.number, map: (line, { emit }) => emit(line.slice(0, 4), Number(line.slice(5))) },
 *   match: (id, name, price, { write }) => write(id, name, price),
 * });
 */
export function join<
  K,
  Left,
  Right,
  LeftRecord = string,
  RightRecord = string,
  Kind extends JoinKind = "inner",
  Row extends readonly unknown[] = Field[],
  Out = string,
  Named extends NamedFormats = Record<never, never>,
>(
  given: JoinSpec<K, LeftRecord, Left, RightRecord, Right, Kind, Row, Out, Named>,
): Job<{ left: LeftRecord; right: RightRecord }, Out, K, Left | Right> {
  const spec = checkProperties("A join", given, ["kind", "left", "right", "match", ...SHARED_PROPERTIES]);
  const kind: string = given.kind ?? "inner";
  if (!KINDS.some((known) => known === kind))
    throw new TypeError(`kind is "${kind}", but must be one of: ${KINDS.join(", ")}.`);
  const [left, right] = (["left", "right"] as const).map((name): JoinSide => {
    const side = checkProperties(name, spec[name], ["input", "value", "unique", "broadcast", "map"]);
    const value = typeOf(side, "value");
    return {
      ...sourceOf(name, side, value),
      value,
      unique: side.unique === true,
      keepsUnmatched: kind === name || kind === "full",
    };
  }) as [JoinSide, JoinSide];

  const broadcast = [left, right].filter(({ name }) => given[name as "left" | "right"].broadcast);
  if (broadcast.length === 2)
    throw new TypeError("Only one side of a join can be broadcast. Choose the smaller.");
  const held = broadcast[0] ?? (right.unique && !left.unique ? right : left);
  const streamed = held === left ? right : left;
  if (broadcast[0] && (held.keepsUnmatched || streamed.unique || spec.totalOrder)) {
    const need = held.keepsUnmatched
      ? `A ${kind} join`
      : streamed.unique
        ? `Checking that ${streamed.name} is unique`
        : "totalOrder";
    throw new TypeError(
      `${need} needs a shuffle, so ${held.name} cannot be broadcast. Remove one or the other.`,
    );
  }
  return withDefinition({
    ...sharedParts(spec),
    sources: [left, right],
    key: keyLayout(typeOf(spec, "key")),
    join: { held, streamed, isBroadcast: broadcast.length > 0, match: functionOf(spec, "match") },
  });
}
