// A stable most-significant-digit radix sort of entries.
//
// Each pass takes its digit from the highest bits in which a range's prefixes differ, and scatters the
// range between the entries and their spare copy. Short ranges are finished by insertion. Entries
// whose prefixes tie get the next bytes of their keys and go round again. Pending ranges wait on an
// explicit stack, because keys can be millions of bytes deep.
import { commonPrefix } from "./bytes";
import { ENTRY_BYTES, PREFIX_BYTES, keyGoesOn, keyPrefix, recordOf } from "./entry";
import { headOf, keyLength, keyStart } from "./record";

const INSERTION_LIMIT: usize = 24 * ENTRY_BYTES;
const MAX_DIGIT_BITS: u32 = 11;
/** Bounds the search for shared bytes, which would otherwise be cubic on keys that are each other's prefixes. */
const MAX_SKIP: u32 = 256;
const BUCKETS: usize = memory.data(4 << MAX_DIGIT_BITS, 16);

let pending: usize = 0;

/** `spare` is as large as the entries; `stack` has 8 bytes for each, and 16 more. */
export function sortEntries(entries: usize, count: u32, spare: usize, stack: usize): void {
  pending = stack;
  push(entries, entries, count * ENTRY_BYTES, 0);
  while (pending > stack) {
    pending -= 16;
    const from: usize = load<u32>(pending);
    const home: usize = load<u32>(pending, 4);
    const bytes: usize = load<u32>(pending, 8);
    const depth = load<u32>(pending, 12);
    if (bytes <= INSERTION_LIMIT) finishByInsertion(from, home, bytes, depth);
    else distribute(from, from == home ? home - entries + spare : home, home, bytes, depth);
  }
}

/** A range lies at `from` and must end up at `home`; its prefixes start `depth` bytes into the keys. */
function push(from: usize, home: usize, bytes: usize, depth: u32): void {
  store<u32>(pending, from);
  store<u32>(pending, home, 4);
  store<u32>(pending, bytes, 8);
  store<u32>(pending, depth, 12);
  pending += 16;
}

function distribute(from: usize, to: usize, home: usize, bytes: usize, depth: u32): void {
  const end = from + bytes;
  const first = load<u64>(from);
  let differing: u64 = 0;
  for (let entry = from; entry < end; entry += ENTRY_BYTES) differing |= load<u64>(entry) ^ first;
  if (!differing) {
    if (keyGoesOn(first)) deepen(from, home, bytes, depth);
    else if (from != home) memory.copy(home, from, bytes);
    return;
  }

  const digitBits = min<u32>(32 - clz(<u32>(bytes / ENTRY_BYTES)), MAX_DIGIT_BITS);
  const shift = <u64>max<i32>(64 - <i32>clz(differing) - digitBits, 0);
  const mask: u32 = (1 << digitBits) - 1;
  const bucketsEnd = BUCKETS + (4 << digitBits);
  for (let slot = BUCKETS; slot < bucketsEnd; slot += 16) v128.store(slot, i32x4.splat(0));
  for (let entry = from; entry < end; entry += ENTRY_BYTES) {
    const slot = (<u32>(load<u64>(entry) >> shift) & mask) << 2;
    store<u32>(slot, load<u32>(slot, BUCKETS) + ENTRY_BYTES, BUCKETS);
  }
  let next = to;
  for (let slot = BUCKETS; slot < bucketsEnd; slot += 4) {
    const size = load<u32>(slot);
    store<u32>(slot, next);
    next += size;
  }
  for (let entry = from; entry < end; entry += ENTRY_BYTES) {
    const slot = (<u32>(load<u64>(entry) >> shift) & mask) << 2;
    const target = load<u32>(slot, BUCKETS);
    store<u32>(slot, target + ENTRY_BYTES, BUCKETS);
    v128.store(target, v128.load(entry));
  }

  // Neighbouring short buckets share one insertion pass: no entry moves out of its own bucket.
  let short = to;
  let bucket = to;
  for (let slot = BUCKETS; slot < bucketsEnd; slot += 4) {
    const bucketEnd: usize = load<u32>(slot);
    if (bucketEnd - bucket > INSERTION_LIMIT) {
      finishByInsertion(short, short - to + home, bucket - short, depth);
      push(bucket, bucket - to + home, bucketEnd - bucket, depth);
      short = bucketEnd;
    }
    bucket = bucketEnd;
  }
  finishByInsertion(short, short - to + home, bucket - short, depth);
}

function finishByInsertion(from: usize, home: usize, bytes: usize, depth: u32): void {
  for (let done: usize = 0; done < bytes; done += ENTRY_BYTES) {
    const entry = v128.load(from + done);
    const prefix = load<u64>(from + done);
    let to = home + done;
    for (; to > home && load<u64>(to - ENTRY_BYTES) > prefix; to -= ENTRY_BYTES) {
      v128.store(to, v128.load(to - ENTRY_BYTES));
    }
    v128.store(to, entry);
  }
  const end = home + bytes;
  for (let tie = home; tie < end;) {
    const prefix = load<u64>(tie);
    let next = tie + ENTRY_BYTES;
    if (keyGoesOn(prefix)) {
      while (next < end && load<u64>(next) == prefix) next += ENTRY_BYTES;
      if (next - tie > ENTRY_BYTES) deepen(tie, tie, next - tie, depth);
    }
    tie = next;
  }
}

/** Reloads tied prefixes from past the bytes that all their keys share, and queues the range again. */
function deepen(from: usize, home: usize, bytes: usize, depth: u32): void {
  const end = from + bytes;
  const known = depth + PREFIX_BYTES;
  const firstHead = headOf(recordOf(from));
  const first = keyStart(recordOf(from), firstHead) + known;
  let shared = min(keyLength(recordOf(from), firstHead) - known, MAX_SKIP);
  for (let entry = from + ENTRY_BYTES; entry < end && shared > 0; entry += ENTRY_BYTES) {
    const record = recordOf(entry);
    const head = headOf(record);
    shared = commonPrefix(
      first,
      keyStart(record, head) + known,
      min(shared, keyLength(record, head) - known),
    );
  }
  const deeper = known + shared;
  for (let entry = from; entry < end; entry += ENTRY_BYTES) {
    const record = recordOf(entry);
    const head = headOf(record);
    store<u64>(entry, keyPrefix(keyStart(record, head) + deeper, keyLength(record, head) - deeper));
  }
  push(from, home, bytes, deeper);
}
