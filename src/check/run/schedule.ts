import { chunked, groupBy } from "../../base/lists.ts";
import type { Partitioner } from "../../shuffle/partitioner.ts";
import type { ShippedFile } from "../../task/work-folder.ts";
import { boundsOf } from "../../wasm/records.ts";
import { seeded, shuffled } from "../random.ts";
import type { Piece, Slice } from "../subject.ts";
import { identityOf, listOf } from "./records.ts";

/** The choices that Hadoop makes for itself. Each keeps its meaning on any subset of the sample. */
export interface Schedule {
  readonly reducers: number;
  /** Neighbours with different numbers go to different map tasks. Absent for one task a file. */
  readonly splitOf?: ReadonlyMap<Piece, number>;
  /** Of the values within a key. Absent for input order. */
  readonly order?: "reversed" | "sorted" | { readonly seed: number };
  /** Absent if the combiner never runs. */
  readonly combining?:
    | "once"
    /** On each of two spills. */
    | "spills"
    /** On a spill of one record for each key, and not on the rest. */
    | "first-spill"
    /** On each of two spills, and again on their merge. */
    | "again";
  /** In place of the job's own. */
  readonly partitioner?: Partitioner;
  readonly extraFiles?: readonly ShippedFile[];
}

export function slicesOf(sample: readonly Piece[], { splitOf }: Schedule): Slice[] {
  return [...groupBy(sample, ({ file }) => file)].flatMap(([{ recordsPerSplit }, pieces]) => {
    const tasks = recordsPerSplit
      ? chunked(pieces, recordsPerSplit)
      : [...groupBy(pieces, (piece) => splitOf?.get(piece)).values()];
    let to = 0;
    return tasks.map(({ length }) => ({ pieces, from: to, to: (to += length) }));
  });
}

/** Reorders records that are not yet sorted. The sort then restores every order that the job asked for. */
export function reordered(records: Buffer, order: Schedule["order"]): Buffer {
  if (!order) return records;
  const list = listOf(records);
  if (order === "reversed") return Buffer.concat(list.toReversed());
  if (order !== "sorted") return Buffer.concat(shuffled(list, seeded(order.seed)));
  const visible = (record: Buffer): Buffer => record.subarray(boundsOf(record, 0).visibleKey);
  return Buffer.concat(list.toSorted((a, b) => visible(a).compare(visible(b))));
}

/**
 * Deals sorted records into two spills. The first gets at most a third of each key's values, since only uneven
 * subsets show up an average. Values keep their order, which is another finding's business.
 */
export function twoSpills(sorted: Buffer, mostInFirst = Infinity): Buffer[] {
  const cut = (group: Buffer[]): number => Math.min(Math.max(1, Math.floor(group.length / 3)), mostInFirst);
  const groups = [...groupBy(listOf(sorted), identityOf).values()];
  return [
    Buffer.concat(groups.flatMap((group) => group.slice(0, cut(group)))),
    Buffer.concat(groups.flatMap((group) => group.slice(cut(group)))),
  ];
}
