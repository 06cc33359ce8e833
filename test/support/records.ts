// Bytes are written as Latin-1 strings here: those compare in byte order, and print well in a failure.
import fc from "fast-check";
import { type Kernel, Region } from "../../src/wasm/kernel.ts";
import { type RecordStream, boundsOf } from "../../src/wasm/records.ts";

export interface Pair {
  readonly key: string;
  readonly value: string;
  readonly hidden?: string;
}

export const bytesOf = (text: string) => Buffer.from(text, "latin1");
export const utf8 = (text: string) => Buffer.from(text).toString("latin1");
export const compareText = (a: string, b: string) => Number(a > b) - Number(a < b);
export const byKey = (a: Pair, b: Pair) => compareText(a.key, b.key);

/** Text made of the given pieces. */
export function textOf(pieces: Iterable<string>, maxLength: number) {
  return fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: "max" });
}

/** The same cases on every run. PROPERTY_SEED picks others, and PROPERTY_SCALE multiplies their number. */
export function seeded(runs: number) {
  const { PROPERTY_SEED = 1, PROPERTY_SCALE = 1 } = process.env;
  return { seed: Number(PROPERTY_SEED), numRuns: runs * Number(PROPERTY_SCALE) };
}

/** A quicker stream of whole numbers, for inputs too large to shrink. */
export function randomBelow(seed: number) {
  let state = seed;
  return (limit: number) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

function encode({ key, value, hidden = "" }: Pair) {
  const keyBytes = hidden.length + key.length;
  const header =
    keyBytes < 255 && value.length < 65_536
      ? Uint8Array.of(keyBytes, hidden.length, value.length, value.length >> 8)
      : new Uint8Array(Uint32Array.of(255, keyBytes, hidden.length, value.length).buffer);
  return [header, bytesOf(hidden + key + value)];
}

/** The pairs as batches of kernel records, which overwrite each other as real ones do. */
export function* toRecords(kernel: Kernel, pairs: readonly Pair[], batchSize = pairs.length) {
  using region = new Region(kernel, 0);
  for (let at = 0; at < pairs.length; at += batchSize) {
    const batch = pairs.slice(at, at + batchSize);
    const bytes = Buffer.concat(batch.flatMap(encode));
    const start = region.reserve(bytes.length);
    kernel.bytes.set(bytes, start);
    const plainBytes = batch.reduce((sum, { key, value }) => sum + key.length + value.length, 0);
    yield { start, end: start + bytes.length, count: batch.length, plainBytes };
  }
}

/** The visible keys and the values. Throws if a batch's totals do not match its bytes. */
export async function toPairs(kernel: Kernel, batches: RecordStream) {
  const pairs: Pair[] = [];
  for await (const batch of batches) {
    let [at, count, plainBytes] = [batch.start, 0, 0];
    for (; at < batch.end; count++) {
      const { visibleKey, value, end } = boundsOf(kernel.bytes, at);
      pairs.push({
        key: kernel.bytes.toString("latin1", visibleKey, value),
        value: kernel.bytes.toString("latin1", value, end),
      });
      plainBytes += end - visibleKey;
      at = end;
    }
    if (at !== batch.end || count !== batch.count || plainBytes !== batch.plainBytes) {
      throw new Error(`${JSON.stringify(batch)} holds ${JSON.stringify({ end: at, count, plainBytes })}`);
    }
  }
  return pairs;
}
