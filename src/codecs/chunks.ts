import type { ByteSource } from "../base/bytes.ts";

/** Reads what a generator yields. Each chunk is used up before the next is asked for. */
export function sourceOfChunks(chunks: AsyncGenerator<Uint8Array>): ByteSource {
  let rest: Uint8Array = new Uint8Array();
  return {
    async read(space) {
      while (rest.length === 0) {
        const next = await chunks.next();
        if (next.done) return 0;
        rest = next.value;
      }
      const target = space();
      const count = Math.min(target.length, rest.length);
      target.set(rest.subarray(0, count));
      rest = rest.subarray(count);
      return count;
    },
    async [Symbol.asyncDispose]() {
      await chunks.return(undefined);
    },
  };
}
