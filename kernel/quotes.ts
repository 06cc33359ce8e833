// Finds where CSV rows end by counting quotes, which is right as long as none stands within a bare field.
import { CR, LF, matches } from "./bytes";

const QUOTE: u8 = 34;
const STRAY_QUOTE = -1;

/**
 * The range starts with a row. Returns twice the offset after its last line end outside quotes, plus 1 if a
 * line ends inside them. Returns STRAY_QUOTE for a quote that neither starts a field nor lies in a quoted one.
 */
export function scanQuotes(from: usize, end: usize, delimiter: u8): i32 {
  let rowsEnd: u32 = 0;
  let spanning: u32 = 0;
  // For the byte before each 16: whether a quote may follow it, and, as 16 equal bits, whether it is quoted.
  let mayOpen: u32 = 1;
  let wasQuoted: u32 = 0;
  for (let at = from; at < end; at += 16) {
    const valid = end - at < 16 ? (1 << (<u32>(end - at))) - 1 : 0xffff;
    const quotes = matches(at, i8x16.splat(QUOTE)) & valid;
    const lineEnds = (matches(at, i8x16.splat(LF)) | matches(at, i8x16.splat(CR))) & valid;
    // A bit is set from an opening quote up to its closing one. A doubled quote closes and opens again.
    let quoted = quotes ^ (quotes << 1);
    quoted ^= quoted << 2;
    quoted ^= quoted << 4;
    quoted = (quoted ^ (quoted << 8) ^ wasQuoted) & 0xffff;
    const openers = ((quotes | lineEnds | matches(at, i8x16.splat(delimiter))) << 1) | mayOpen;
    if (quotes & quoted & ~openers) return STRAY_QUOTE;
    const rowEnds = lineEnds & ~quoted;
    rowsEnd = select<u32>(<u32>(at - from) + 32 - clz(rowEnds), rowsEnd, rowEnds);
    spanning |= lineEnds & quoted;
    mayOpen = openers >> 16;
    wasQuoted = (quoted >> 15) * 0xffff;
  }
  return 2 * rowsEnd + u32(spanning != 0);
}
