import { KIB } from "../../base/units.ts";
import { Kernel, Region } from "../../wasm/kernel.ts";

const MOST_BYTES = 256 * KIB;

export interface QuoteScan {
  /** Where the last row that ends does so. */
  readonly rowsEnd: number;
  /** Whether a line ends within quotes. */
  readonly spansLines: boolean;
}

/** A kernel of its own, since files are also scanned while a job is planned. */
let scanner: { kernel: Kernel; region: Region } | undefined;

/** Undefined where it takes a parser: a quote within a bare field, a long delimiter, or a huge row. */
export function scanQuotes(rows: Buffer, delimiter: string): QuoteScan | undefined {
  if (delimiter.length > 1 || rows.length > MOST_BYTES) return undefined;
  if (!scanner) {
    const kernel = new Kernel();
    scanner = { kernel, region: new Region(kernel, MOST_BYTES) };
  }
  const { kernel, region } = scanner;
  kernel.bytes.set(rows, region.start);
  const found = kernel.call.scanQuotes(region.start, region.start + rows.length, delimiter.charCodeAt(0));
  return found < 0 ? undefined : { rowsEnd: found >> 1, spansLines: found % 2 === 1 };
}
