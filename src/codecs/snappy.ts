import snappyjs from "snappyjs";
import { copyLiteral, copyMatch, framedCodec } from "./framing.ts";

export const snappy = framedCodec({
  name: "snappy",
  blockBytes: 218_422,
  foreignMagic: 0xff060000 | 0,
  compress: (plain) => snappyjs.compress(plain),
  expand,
});

/** By the two low bits of a tag: how many bytes of distance follow it. */
const DISTANCE_BYTES = [0, 1, 2, 4];

/** snappyjs would pad a chunk that ends early with zeros, and Hadoop's framing has no checksum to notice. */
function expand(chunk: Buffer, out: Buffer): number {
  let at = 0;
  let declared = 0;
  do {
    if (at === 5 || at === chunk.length) return -1;
    declared += (chunk[at]! & 127) * 128 ** at;
  } while (chunk[at++]! > 127);

  let written = 0;
  while (at < chunk.length) {
    const tag = chunk[at++]!;
    const kind = tag & 3;
    let length = (tag >> 2) + 1;
    const extraBytes = kind === 0 ? Math.max(length - 60, 0) : DISTANCE_BYTES[kind]!;
    if (at + extraBytes > chunk.length) return -1;
    let extra = 0;
    for (let i = extraBytes - 1; i >= 0; i--) extra = extra * 256 + chunk[at + i]!;
    at += extraBytes;
    if (kind === 0) {
      if (extraBytes > 0) length = extra + 1;
      if (at + length > chunk.length || written + length > out.length) return -1;
      copyLiteral(chunk, at, out, written, length);
      at += length;
    } else {
      if (kind === 1) length = ((tag >> 2) & 7) + 4;
      if (!copyMatch(out, written, kind === 1 ? ((tag >> 5) << 8) + extra : extra, length)) return -1;
    }
    written += length;
  }
  return written === declared ? written : -1;
}
