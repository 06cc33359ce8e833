import { type ByteSource, readFully } from "../base/bytes.ts";
import { jobError } from "../base/errors.ts";
import { formatCount } from "../base/units.ts";
import type { Kernel } from "../wasm/kernel.ts";
import { BATCH_BYTES, type Records } from "../wasm/records.ts";
import { PairWriter } from "./pairs.ts";

/** Records as Hadoop's FixedLengthInputFormat gives them: the offset as key, so many bytes as value. */
export async function* readFixedRecords(
  kernel: Kernel,
  source: ByteSource,
  offset: number,
  recordBytes: number,
): AsyncGenerator<Records> {
  using out = new PairWriter(kernel);
  const chunk = Buffer.allocUnsafe(Math.ceil(BATCH_BYTES / recordBytes) * recordBytes);
  for (let position = offset, count; (count = await readFully(source, () => chunk)) > 0; position += count) {
    const rest = count % recordBytes;
    if (rest > 0) {
      throw jobError(
        `The last record, at byte ${formatCount(position + count - rest)}, has ${formatCount(rest)} of its ${formatCount(recordBytes)} bytes.`,
        "Check fixedlengthinputformat.record.length, which counts line ends too.",
      );
    }
    const text = chunk.toString("latin1", 0, count);
    for (let at = 0; at < count; at += recordBytes)
      out.emit(String(position + at), text.slice(at, at + recordBytes));
    yield* out.take();
  }
}
