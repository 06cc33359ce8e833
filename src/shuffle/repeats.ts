import { type Kernel, Region } from "../wasm/kernel.ts";
import { BATCH_BYTES, type RecordStream, type Records } from "../wasm/records.ts";

const SLOT_BYTES = 64;

/** A table's size, and after how many records it is judged. */
interface Round {
  readonly slots: number;
  readonly records: number;
}

/** Most jobs have no repeats, and pay only for this. */
const TRIAL: Round = { slots: 2 ** 12, records: 2 ** 15 };
const FULL: Round = { slots: 2 ** 18, records: 2 ** 20 };
/** Collapsing ends after a round in which a larger share of the records came out again. */
const MOST_LEAVING = 2 / 3;

export const REPEATS_MEMORY_BYTES = FULL.slots * SLOT_BYTES;

/**
 * Gives one record with repeats for identical ones, for as long as that pays. Records with equal keys keep their
 * order. The result depends on the records alone, never on their batches.
 */
export async function* collapseRepeats(kernel: Kernel, input: RecordStream): AsyncGenerator<Records> {
  using table = new Region(kernel, 0);
  using out = new Region(kernel, BATCH_BYTES);
  let round: Round | undefined;
  let [taken, left] = [0, 0];

  function* startRound(next: Round | undefined): Generator<Records> {
    [taken, left] = [0, 0];
    if (next === round) return;
    const end = table.start + (round?.slots ?? 0) * SLOT_BYTES;
    for (let slot = table.start; slot < end;) {
      slot = kernel.call.emptySlots(slot, end, out.start, out.end) >>> 0;
      yield kernel.reportedRecords();
    }
    round = next;
    const bytes = (round?.slots ?? 0) * SLOT_BYTES;
    const start = table.reserve(bytes);
    kernel.bytes.fill(0, start, start + bytes);
  }

  yield* startRound(TRIAL);
  for await (const records of input) {
    let at = records.start;
    while (round && at < records.end) {
      const limit = round.records - taken;
      const next =
        kernel.call.collapseRecords(
          at,
          records.end,
          limit,
          table.start,
          round.slots - 1,
          out.start,
          out.end,
        ) >>> 0;
      taken += kernel.result("taken");
      left += kernel.result("count");
      yield kernel.reportedRecords();
      // A record that is larger than a batch is not worth another copy.
      if (next === at) yield* startRound(undefined);
      else if (taken === round.records) yield* startRound(left > MOST_LEAVING * taken ? undefined : FULL);
      at = next;
    }
    if (at === records.start) yield records;
    else if (at < records.end) {
      kernel.call.fitRecords(at, records.end, -1, true);
      yield kernel.reportedRecords();
    }
  }
  yield* startRound(undefined);
}
