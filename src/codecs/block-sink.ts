import type { ByteSink } from "../base/bytes.ts";

/**
 * Passes bytes on in blocks of one size, and the rest at the end, so that what a compressor makes of them
 * does not depend on how they were cut into writes. `target` may keep the blocks.
 */
export function blockSink(target: ByteSink, blockBytes: number): ByteSink {
  let block = Buffer.allocUnsafe(blockBytes);
  let filled = 0;
  return {
    async write(bytes) {
      const full: Buffer[] = [];
      for (let at = 0; at < bytes.length;) {
        const part = bytes.subarray(at, at + blockBytes - filled);
        block.set(part, filled);
        filled += part.length;
        at += part.length;
        if (filled === blockBytes) {
          full.push(block);
          block = Buffer.allocUnsafe(blockBytes);
          filled = 0;
        }
      }
      for (const each of full) await target.write(each);
    },
    async finish() {
      if (filled > 0) await target.write(block.subarray(0, filled));
      await target.finish();
    },
    [Symbol.asyncDispose]: () => target[Symbol.asyncDispose](),
  };
}
