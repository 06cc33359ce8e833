import { KIB } from "../base/units.ts";
import type { Kernel } from "../wasm/kernel.ts";
import type { Records } from "../wasm/records.ts";

/** A run can be cut, and its totals known, this often. */
export const STRETCH_BYTES = 64 * KIB;

/** The records between two marks of a run: no more than `STRETCH_BYTES`, or one record. */
export interface Stretch {
  readonly end: number;
  readonly count: number;
  readonly plainBytes: number;
  readonly largestRecord: number;
  /** What expanding their repeats would add. */
  readonly repeats: { readonly records: number; readonly plainBytes: number; readonly bytes: number };
}

/** A batch whose maker may have measured it already, which spares a pass over its records. */
export interface MeasuredRecords extends Records {
  readonly stretches?: readonly Stretch[];
}

/** The stretch that the kernel's last call reported. */
export function reportedStretch(kernel: Kernel): Stretch {
  return {
    end: kernel.result("end"),
    count: kernel.result("count"),
    plainBytes: kernel.result("plainBytes"),
    largestRecord: kernel.result("largestRecord"),
    repeats: {
      records: kernel.result("repeats"),
      plainBytes: kernel.result("repeatedPlainBytes"),
      // Signed: two copies of a tiny record are smaller than one with a long header.
      bytes: kernel.result("repeatedBytes") | 0,
    },
  };
}

export function stretchesOf(kernel: Kernel, batch: MeasuredRecords): readonly Stretch[] {
  if (batch.stretches) return batch.stretches;
  const stretches: Stretch[] = [];
  for (let at = batch.start; at < batch.end; at = kernel.result("end")) {
    kernel.call.fitRecords(at, batch.end, STRETCH_BYTES, true);
    stretches.push(reportedStretch(kernel));
  }
  return stretches;
}
