import fc from "fast-check";
import { expect, test } from "vitest";
import { partitionPrefix } from "../../src/runners/hadoop/node/parcels.ts";

/** BinaryPartitioner, on WritableComparator.hashBytes. */
const hadoopPartition = (key: Buffer, partitions: number) =>
  ([...new Int8Array(key)].reduce((hash, byte) => (Math.imul(31, hash) + byte) | 0, 1) & 0x7fffffff) %
  partitions;

test("a parcel's prefix leads Hadoop to its partition", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 100_000 }), fc.nat(), (partitions, choice) => {
      const partition = choice % partitions;
      expect(hadoopPartition(partitionPrefix(partition, partitions), partitions)).toBe(partition);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
