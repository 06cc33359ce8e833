/** Bytes from a file, a decoder or a pipe. */
export interface ByteSource extends AsyncDisposable {
  /**
   * Fills the start of `space()` and says with how many bytes: 0 only at the end. The space is asked
   * for at the moment of copying, because a view of kernel memory does not outlive an `await`.
   */
  read(space: () => Uint8Array): Promise<number>;
}

/** Disposing of a sink releases it; only `finish` makes its content whole. */
export interface ByteSink extends AsyncDisposable {
  /** Takes what it needs from `bytes` before it first yields, so the caller may lend kernel memory. */
  write(bytes: Uint8Array): Promise<void>;
  finish(): Promise<void>;
}

/** Reads until `space()` is full or the source ends. */
export async function readFully(source: ByteSource, space: () => Uint8Array): Promise<number> {
  let filled = 0;
  while (filled < space().length) {
    const count = await source.read(() => space().subarray(filled));
    if (count === 0) break;
    filled += count;
  }
  return filled;
}

/** The source as chunks that the caller may keep. */
export async function* chunksOf(source: ByteSource, chunkBytes = 65_536): AsyncGenerator<Buffer> {
  for (;;) {
    const chunk = Buffer.allocUnsafe(chunkBytes);
    const count = await source.read(() => chunk);
    if (count === 0) return;
    yield chunk.subarray(0, count);
  }
}

/** For a source that is known to be small. */
export async function readAll(source: ByteSource): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of chunksOf(source)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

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
