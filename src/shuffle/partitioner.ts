import { type Kernel, Region } from "../wasm/kernel.ts";
import { type KeyFields, keyFieldTable } from "./key-fields.ts";

export type Partitioner =
  /** Hadoop's HashPartitioner on the visible key as Text or BytesWritable. */
  | { readonly kind: "key-bytes" }
  /** HashPartitioner on a LongWritable or IntWritable, which the visible key holds as decimal text. */
  | { readonly kind: "decimal" }
  /** Hadoop's KeyFieldBasedPartitioner on the visible key. */
  | ({ readonly kind: "key-fields" } & KeyFields)
  /** Our own hash of the key's hidden bytes. */
  | { readonly kind: "hidden-bytes" }
  /** The key starts with its partition, as a big-endian int32 that is best kept hidden. */
  | { readonly kind: "given" }
  /** The count of cuts up to the whole key, hidden bytes included. The cuts are sorted, and in base64. */
  | { readonly kind: "cuts"; readonly cuts: readonly string[] };

/** As kernel/partition.ts numbers them. */
export const PARTITIONER_KINDS: Readonly<Record<Partitioner["kind"], number>> = {
  "key-bytes": 0,
  decimal: 1,
  "key-fields": 2,
  "hidden-bytes": 3,
  given: 4,
  cuts: 5,
};

/** What the kernel needs beside the kind. For cuts: their count, the address of each and of their end, their bytes. */
export function partitionerTable(kernel: Kernel, partitioner: Partitioner): Region {
  if (partitioner.kind === "key-fields") return keyFieldTable(kernel, partitioner);
  const cuts = partitioner.kind === "cuts" ? partitioner.cuts.map((cut) => Buffer.from(cut, "base64")) : [];
  const [indexBytes, content] = [4 * (cuts.length + 2), Buffer.concat(cuts)];
  const table = new Region(kernel, indexBytes + content.length);
  let address = table.start + indexBytes;
  kernel.bytes.set(content, address);
  kernel.words.set([cuts.length, address, ...cuts.map((cut) => (address += cut.length))], table.start / 4);
  return table;
}
