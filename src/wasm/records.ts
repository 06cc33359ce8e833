import { KIB, MIB } from "../base/units.ts";

/** A stretch of kernel memory. One that an iterator yields is borrowed: the next step overwrites it. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Whole records, laid out as kernel/record.ts says. */
export interface Records extends Span {
  readonly count: number;
  /** The bytes of the visible keys and the values. */
  readonly plainBytes: number;
}

export type RecordStream = AsyncIterable<Records> | Iterable<Records>;

/** Small enough that each pass over a batch finds it in the core's own cache. */
export const BATCH_BYTES = 512 * KIB;

export const MAX_HEADER_BYTES = 16;

/** A record is held whole, a few times over, in the 4 GiB that WebAssembly can address. */
export const MAX_RECORD_BYTES = 256 * MIB;

export interface RecordBounds {
  /** The start of the key's hidden bytes. */
  readonly key: number;
  readonly visibleKey: number;
  readonly value: number;
  readonly end: number;
}

/** The parts of one record. For the odd record only: loops over records belong in the kernel. */
export function boundsOf(bytes: Buffer, record: number): RecordBounds {
  const isLong = bytes[record] === 255;
  const key = record + (isLong ? MAX_HEADER_BYTES : 4);
  const value = key + (isLong ? bytes.readUInt32LE(record + 4) : bytes[record]!);
  return {
    key,
    visibleKey: key + (isLong ? bytes.readUInt32LE(record + 8) : bytes[record + 1]!),
    value,
    end: value + (isLong ? bytes.readUInt32LE(record + 12) : bytes.readUInt16LE(record + 2)),
  };
}
