// A sort entry stands for one record: u64 key prefix, u32 record address, u32 partition.
import { leadingBytes } from "./bytes";

export const ENTRY_BYTES: usize = 16;
export const PREFIX_BYTES: u32 = 7;

/** Seven key bytes, then how many of them exist; 8 there means that the key goes on. */
export function keyPrefix(key: usize, length: u32): u64 {
  return leadingBytes(key, min(length, PREFIX_BYTES)) | min(length, PREFIX_BYTES + 1);
}

export function keyGoesOn(prefix: u64): bool {
  return (<u32>prefix & 0xff) > PREFIX_BYTES;
}

export function recordOf(entry: usize): usize {
  return load<u32>(entry, 8);
}
