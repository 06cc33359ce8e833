// The two ways in which formats build their writers.
import { KIB, MIB } from "../../base/units.ts";
import type { Context } from "../context.ts";
import type { RowWriter } from "./format.ts";

/** `encode` refuses a row, or gives something that shares no object with it. */
export function encodingRows<Row extends readonly unknown[], Encoded>(
  encode: (row: Row) => Encoded,
  put: (encoded: Encoded) => void,
): Pick<RowWriter<Row>, "write" | "stage"> {
  return {
    write: (row) => put(encode(row)),
    stage(row, hold) {
      const encoded = encode(row);
      hold(() => put(encoded));
    },
  };
}

/** The writer, with each row changed on its way there. */
export function convertingRows<Row extends readonly unknown[]>(
  writer: RowWriter<Row>,
  convert: (row: Row) => Row,
): RowWriter<Row> {
  return {
    ...writer,
    write: (row) => writer.write(convert(row)),
    stage: (row, hold) => writer.stage(convert(row), hold),
  };
}

const SHARED_BYTES = 8 * MIB;
const SMALLEST_BLOCK_BYTES = KIB;
const filesStarted = new WeakMap<Context, number>();

/** The block size for a task's next file. Each holds a block until the end, and there may be thousands. */
export function nextBlockBytes(context: Context, wantedBytes: number): number {
  const count = (filesStarted.get(context) ?? 0) + 1;
  filesStarted.set(context, count);
  return Math.max(Math.min(wantedBytes, Math.floor(SHARED_BYTES / count)), SMALLEST_BLOCK_BYTES);
}
