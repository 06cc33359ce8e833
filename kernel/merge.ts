// A k-way merge on a tree of losers with offset-value codes.
//
// A key's code says where it first differs from the key that last beat it, in 4-byte columns, and what
// it holds there. Keys on one path of the tree are coded against the same key, so comparing codes as
// numbers compares the keys, however long a prefix they share. Key bytes are read only when codes tie.
//
//   code: 19 bits MAX_COLUMN - column | 32 bits of key | 3 bits how many exist | 10 bits run number
//
// Code 0 means an equal key: then the run number decides, which keeps the merge stable.
//
// The host owns the cursors (u32 next record, u32 end of window, u32 more on disk, u32 unused) and the
// tree (u64 slots, three for each run).
import { commonPrefix, copy, leadingBytes, precedes } from "./bytes";
import {
  LONG_HEADER_BYTES,
  expand,
  expandedBytes,
  headOf,
  keyLength,
  keyStart,
  plainBytes,
  recordBytes,
  repeatsOf,
} from "./record";
import { keepAlive, reportGroupSizes, reportGroups, reportRecords } from "./results";

const RUN_BITS: u64 = 10;
const RUN_MASK: u64 = (1 << RUN_BITS) - 1;
const COLUMN_SHIFT: u64 = 45;
const MAX_COLUMN: u32 = (1 << 19) - 2;
const EXHAUSTED: u64 = ~RUN_MASK;

const FETCH_BYTES: usize = 1024;

const OUTPUT_FULL: i32 = -1;
const FINISHED: i32 = -2;

function cursorOf(cursors: usize, code: u64): usize {
  return cursors + ((<usize>(code & RUN_MASK)) << 4);
}

function codeAt(key: usize, length: u32, differsAt: u32): u64 {
  const column = differsAt >> 2;
  // Keys that agree for 2 MB share one code, and so are always compared in full.
  if (column >= MAX_COLUMN - 1) return (<u64>1) << COLUMN_SHIFT;
  const present = min<u32>(length - (column << 2), 4);
  const bytes = leadingBytes(key + (column << 2), present);
  return ((<u64>(MAX_COLUMN - column)) << COLUMN_SHIFT) | (bytes >> 19) | ((<u64>present) << RUN_BITS);
}

/** Plays two codes against each other. Stores the loser at `slot`, and returns the winner. */
function play(cursors: usize, slot: usize, a: u64, b: u64): u64 {
  const low = min(a, b);
  const high = max(a, b);
  if ((a ^ b) > RUN_MASK || low <= RUN_MASK || low >= EXHAUSTED) {
    store<u64>(slot, high);
    return low;
  }
  const early: usize = load<u32>(cursorOf(cursors, low));
  const late: usize = load<u32>(cursorOf(cursors, high));
  const earlyHead = headOf(early);
  const lateHead = headOf(late);
  const earlyKey = keyStart(early, earlyHead);
  const lateKey = keyStart(late, lateHead);
  const earlyLength = keyLength(early, earlyHead);
  const lateLength = keyLength(late, lateHead);
  const known = (MAX_COLUMN - <u32>(low >> COLUMN_SHIFT)) << 2;
  const common =
    known + commonPrefix(earlyKey + known, lateKey + known, min(earlyLength, lateLength) - known);
  if (precedes(lateKey, lateLength, earlyKey, earlyLength, common)) {
    store<u64>(slot, codeAt(earlyKey, earlyLength, common) | (low & RUN_MASK));
    return high;
  }
  store<u64>(slot, (common == lateLength ? 0 : codeAt(lateKey, lateLength, common)) | (high & RUN_MASK));
  return low;
}

/** Builds the tree from the record at each cursor. Slot 0 gets the winner. */
export function startMerge(cursors: usize, runs: u32, tree: usize): void {
  const winners = tree + (runs << 3);
  for (let run: u32 = 0; run < runs; run++) {
    const record: usize = load<u32>(cursorOf(cursors, run));
    const head = headOf(record);
    const isEmpty = record == load<u32>(cursorOf(cursors, run), 4);
    const code = isEmpty ? EXHAUSTED : codeAt(keyStart(record, head), keyLength(record, head), 0);
    store<u64>(winners + ((runs + run) << 3), code | run);
  }
  for (let node = runs - 1; node > 0; node--) {
    const pair = winners + (node << 4);
    store<u64>(winners + (node << 3), play(cursors, tree + (node << 3), load<u64>(pair), load<u64>(pair, 8)));
  }
  store<u64>(tree, load<u64>(winners, 8));
}

/**
 * Copies records in key order to `out`, repeats expanded, and reports them and their groups. A record larger
 * than `out` is reported alone, where it lies. Returns OUTPUT_FULL, FINISHED, or the number of a run whose window
 * must be refilled to hold both the record at its cursor and the one after.
 */
export function mergeRecords(cursors: usize, runs: u32, tree: usize, out: usize, outBytes: u32): i32 {
  const outEnd = out + outBytes;
  let start = out;
  let to = out;
  let count: u32 = 0;
  let plain: u32 = 0;
  let groups: u32 = 0;
  let descents: u32 = 0;
  let touched: u32 = 0;
  let continued: u32 = 0;
  let largest: u32 = 0;
  let largestAt: usize = 0;
  let lastFrom: u32 = 0;
  let lastAt: usize = 0;
  let status = FINISHED;
  let winner = load<u64>(tree);
  while (winner < EXHAUSTED) {
    const run = winner & RUN_MASK;
    const cursor = cursorOf(cursors, winner);
    const record: usize = load<u32>(cursor);
    const head = headOf(record);
    const bytes = recordBytes(record, head);
    const next = record + bytes;
    const nextHead = headOf(next);
    const left = <u32>(load<u32>(cursor, 4) - next);
    if ((left < LONG_HEADER_BYTES || left < recordBytes(next, nextHead)) && load<u32>(cursor, 8)) {
      status = <i32>run;
      break;
    }
    let placed = to;
    const repeats = repeatsOf(head);
    if (repeats) {
      if (expandedBytes(record, head) > outEnd - to) {
        status = OUTPUT_FULL;
        break;
      }
      to = expand(to, record, head);
    } else if (bytes <= outEnd - to) {
      to = copy(to, record, bytes);
    } else if (count == 0) {
      placed = start = record;
      to = next;
    } else {
      status = OUTPUT_FULL;
      break;
    }
    if (winner > RUN_MASK) {
      if (groups == 0) {
        continued = count;
      } else if (count - lastFrom > largest) {
        largest = count - lastFrom;
        largestAt = lastAt;
      }
      groups++;
      lastFrom = count;
      lastAt = placed;
    }
    count += 1 + repeats;
    plain += (1 + repeats) * plainBytes(record, head);
    store<u32>(cursor, next);
    if ((record ^ next) >= FETCH_BYTES) touched += fetchAhead(next, load<u32>(cursor, 4));

    if (left == 0) {
      winner = replay(cursors, runs, tree, EXHAUSTED | run);
    } else {
      const key = keyStart(record, head);
      const length = keyLength(record, head);
      const nextKey = keyStart(next, nextHead);
      const nextLength = keyLength(next, nextHead);
      const common = commonPrefix(key, nextKey, min(length, nextLength));
      if (common == length && common == nextLength) {
        winner = run;
        // Identical records, such as "the 1" in a word count, are found and copied a vector at a time.
        const identical =
          start == out && !repeats ? commonPrefix(record, next, min(left, <u32>(outEnd - to))) : 0;
        if (identical >= 2 * bytes) {
          const copies = identical / bytes - 1;
          to = copy(to, next, copies * bytes);
          count += copies;
          plain += copies * plainBytes(record, head);
          store<u32>(cursor, next + copies * bytes);
        }
      } else if (precedes(key, length, nextKey, nextLength, common)) {
        winner = replay(cursors, runs, tree, codeAt(nextKey, nextLength, common) | run);
      } else {
        // A combiner may write keys out of order. Hadoop then just keeps taking the least head.
        descents++;
        startMerge(cursors, runs, tree);
        winner = load<u64>(tree);
      }
    }
    if (start != out) {
      status = OUTPUT_FULL;
      break;
    }
  }
  store<u64>(tree, winner);
  reportRecords(start, to, count, plain);
  reportGroups(groups, descents);
  reportGroupSizes(groups ? continued : count, largest, largestAt, count - lastFrom, lastAt);
  keepAlive(touched);
  return status;
}

/**
 * There are more runs than the processor follows by itself, and WebAssembly has no prefetch. Loading many
 * lines at once costs one wait for memory, where loading each as it is needed would cost one for each.
 */
function fetchAhead(at: usize, end: usize): u32 {
  const from = (at & ~(FETCH_BYTES - 1)) + 256;
  const to = min(from + FETCH_BYTES, end);
  let sum: u32 = 0;
  for (let line = from; line < to; line += 64) sum += load<u8>(line);
  return sum;
}

function replay(cursors: usize, runs: u32, tree: usize, code: u64): u64 {
  let winner = code;
  for (let node = (runs + <u32>(code & RUN_MASK)) >> 1; node > 0; node >>= 1) {
    // Codes rarely tie. A loop of their own keeps the other matches in registers, and free of branches.
    do {
      const rival = load<u64>(tree + (node << 3));
      if ((winner ^ rival) <= RUN_MASK) break;
      store<u64>(tree + (node << 3), max(winner, rival));
      winner = min(winner, rival);
    } while ((node >>= 1));
    if (node) winner = play(cursors, tree + (node << 3), winner, load<u64>(tree + (node << 3)));
  }
  return winner;
}
