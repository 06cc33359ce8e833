import { type Kernel, Region } from "../wasm/kernel.ts";
import { MAX_HEADER_BYTES, type RecordStream, type Records } from "../wasm/records.ts";
import { type KeyFields, keyFieldTable } from "./key-fields.ts";

/** The most that kernel/order.ts writes for a spec beside the key's own bytes, which it may double. */
const SPEC_OVERHEAD_BYTES = 9;

/** Gives each key hidden leading bytes, so that plain byte order is the comparator's order. */
export function withOrder(kernel: Kernel, input: RecordStream, order: KeyFields | undefined): RecordStream {
  return order ? prependOrder(kernel, input, order) : input;
}

async function* prependOrder(kernel: Kernel, input: RecordStream, order: KeyFields): AsyncGenerator<Records> {
  using table = keyFieldTable(kernel, order);
  using out = new Region(kernel, 0);
  for await (const records of input) {
    const perSpec = 2 * records.plainBytes + records.count * SPEC_OVERHEAD_BYTES;
    const start = out.reserve(
      records.plainBytes + records.count * MAX_HEADER_BYTES + order.specs.length * perSpec,
    );
    yield {
      count: records.count,
      plainBytes: records.plainBytes,
      start,
      end: kernel.call.prependOrder(records.start, records.end, start, table.start) >>> 0,
    };
  }
}
