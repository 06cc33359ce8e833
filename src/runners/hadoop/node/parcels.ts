// Hadoop's shuffle carries a map task's sorted runs in large parcels, never single records. The reducer
// puts them on its disk and merges them as the local runner does, so the result cannot differ.
//
//   key = 4 bytes that choose the partition | map task | sequence | kind | label
import { LocalFile } from "../../../storage/local-file.ts";
import type { Run } from "../../../shuffle/spill-file.ts";
import { receive, send, uint32 } from "./wire.ts";

export const Parcel = {
  /** Hadoop throws away the output of a reducer that got no input. */
  wake: 0,
  /** The label has the run's sizes, as JSON. */
  runStart: 1,
  runBytes: 2,
  /** Bytes of the output file that the label names: a mapper that has reducers cannot write one. */
  file: 3,
  outcome: 4,
} as const;

const KIND_AT = 12;

/** BinaryPartitioner hashes four bytes to 31^4 plus their value as digits in base 31. */
export function partitionPrefix(partition: number, partitions: number): Buffer {
  const value = (((partition - 31 ** 4) % partitions) + partitions) % partitions;
  return Buffer.from([3, 2, 1, 0].map((place) => Math.floor(value / 31 ** place) % 31));
}

export type SendParcel = (partition: number, kind: number, label?: string, bytes?: Uint8Array) => void;

export function parcelSender(task: number, partitions: number): SendParcel {
  let sequence = 0;
  return (partition, kind, label = "", bytes = Buffer.alloc(0)) => {
    const order = [partitionPrefix(partition, partitions), uint32(task), uint32(sequence++)];
    send(Buffer.concat([...order, Buffer.of(kind), Buffer.from(label)]), bytes);
  };
}

/** Saves a partition's runs in `file`, in the order to merge them, and passes the rest on to the output. */
export function receiveParcels(file: string, outcomesName: string): Run[] {
  using spool = new LocalFile(file, "w");
  const runs: Run[] = [];
  let offset = 0;
  for (let parcel = receive(); parcel; parcel = receive()) {
    const { key, value } = parcel;
    const [kind, label] = [key[KIND_AT], key.subarray(KIND_AT + 1)];
    if (kind === Parcel.file) send(label, value);
    if (kind === Parcel.outcome) send(Buffer.from(outcomesName), value);
    if (kind === Parcel.runStart) runs.push({ ...(JSON.parse(label.toString()) as Run), file, offset });
    if (kind === Parcel.runBytes) {
      spool.write(value, offset);
      offset += value.length;
    }
  }
  return runs;
}
