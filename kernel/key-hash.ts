import { keyLength, keyStart } from "./record";

const MIX: u64 = ((<u64>0x9e3779b9) << 32) | 0x7f4a7c15;

function mix(hash: u64, bytes: v128): u64 {
  const low = (hash ^ <u64>i64x2.extract_lane(bytes, 0)) * MIX;
  return (rotl<u64>(low, 29) ^ <u64>i64x2.extract_lane(bytes, 1)) * MIX;
}

/** For tables of keys. Most have up to 16 bytes, and take no branch that depends on their length. */
export function hashOf(record: usize, head: u32): u32 {
  let at = keyStart(record, head);
  let left = keyLength(record, head);
  let hash: u64 = left;
  for (; left > 16; left -= 16, at += 16) hash = rotl<u64>(mix(hash, v128.load(at)), 29);
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  hash = mix(hash, v128.and(v128.load(at), i8x16.lt_s(lanes, i8x16.splat(<i8>left))));
  return <u32>(((hash ^ (hash >> 32)) * MIX) >> 32);
}
