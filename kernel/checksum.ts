const LANE_INDEXES = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);

function mix(hash: u32, word: u32): u32 {
  return rotl<u32>((hash ^ word) * 0x9e3779b1, 15);
}

function mixLanes(hash: u32, lanes: v128): u32 {
  hash = mix(mix(hash, i32x4.extract_lane(lanes, 0)), i32x4.extract_lane(lanes, 1));
  return mix(mix(hash, i32x4.extract_lane(lanes, 2)), i32x4.extract_lane(lanes, 3));
}

/**
 * Fletcher's two sums, in four lanes of 32 bits: the second makes the order of the words count. It finds
 * damage, not forgery, at two additions for 16 bytes, where WebAssembly has no CRC instruction.
 */
export function checksum(from: usize, end: usize, seed: u32): u32 {
  let sum = i32x4.splat(0);
  let sumOfSums = sum;
  let at = from;
  for (; at + 64 <= end; at += 64) {
    sum = i32x4.add(sum, v128.load(at));
    sumOfSums = i32x4.add(sumOfSums, sum);
    sum = i32x4.add(sum, v128.load(at, 16));
    sumOfSums = i32x4.add(sumOfSums, sum);
    sum = i32x4.add(sum, v128.load(at, 32));
    sumOfSums = i32x4.add(sumOfSums, sum);
    sum = i32x4.add(sum, v128.load(at, 48));
    sumOfSums = i32x4.add(sumOfSums, sum);
  }
  for (; at < end; at += 16) {
    const isInside = i8x16.lt_u(LANE_INDEXES, i8x16.splat(<i8>(end - at)));
    sum = i32x4.add(sum, v128.and(v128.load(at), isInside));
    sumOfSums = i32x4.add(sumOfSums, sum);
  }
  return mixLanes(mixLanes(mix(mix(1, seed), <u32>(end - from)), sum), sumOfSums);
}

/** Stores the checksum of each block at `out`. A block's number is its seed, so one in the wrong place shows. */
export function storeChecksums(from: usize, end: usize, blockBytes: usize, block: u32, out: usize): void {
  for (let at = from; at < end; at += blockBytes, out += 4) {
    store<u32>(out, checksum(at, min(at + blockBytes, end), block++));
  }
}

export function matchesChecksums(from: usize, end: usize, blockBytes: usize, block: u32, sums: usize): bool {
  for (let at = from; at < end; at += blockBytes, sums += 4) {
    if (load<u32>(sums) != checksum(at, min(at + blockBytes, end), block++)) return false;
  }
  return true;
}
