// Hadoop's WritableUtils: -112 to 127 take one byte. Otherwise the first byte gives the sign and the
// number of bytes that follow, and a negative value is stored complemented.

export const MAX_VINT_BYTES = 9;

/** The size of the VInt or VLong that starts with this unsigned byte. */
export function vintBytes(firstByte: number): number {
  return (firstByte & 0xf0) === 0x80 ? 9 - (firstByte & 7) : 1;
}

/** Exact up to 2^53. NaN if the bytes end first. */
export function readVInt(bytes: Uint8Array, at: number): number {
  const first = bytes[at];
  if (first === undefined) return NaN;
  const end = at + vintBytes(first);
  if (end === at + 1) return (first << 24) >> 24;
  let value = 0;
  for (let i = at + 1; i < end; i++) value = value * 256 + bytes[i]!;
  return first < 0x88 ? -value - 1 : value;
}

/** All of its bytes must be there. */
export function readVLong(bytes: Uint8Array, at: number): bigint {
  const first = bytes[at]!;
  const end = at + vintBytes(first);
  if (end === at + 1) return BigInt(readVInt(bytes, at));
  let value = 0n;
  for (let i = at + 1; i < end; i++) value = (value << 8n) | BigInt(bytes[i]!);
  return BigInt.asIntN(64, first < 0x88 ? ~value : value);
}

/** Writes a 32-bit integer in at most 5 bytes, and returns the offset after it. */
export function writeVInt(bytes: Uint8Array, at: number, value: number): number {
  if (value >= -112 && value <= 127) {
    bytes[at] = value;
    return at + 1;
  }
  const stored = value < 0 ? ~value : value;
  const count = 4 - (Math.clz32(stored) >> 3);
  bytes[at] = (value < 0 ? -120 : -112) - count;
  for (let i = 1; i <= count; i++) bytes[at + i] = stored >> (8 * (count - i));
  return at + 1 + count;
}
