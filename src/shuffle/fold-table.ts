import { MIB } from "../base/units.ts";
import { type Kernel, Region } from "../wasm/kernel.ts";
import type { RecordStream, Records } from "../wasm/records.ts";

/** As kernel/fold.ts numbers them. A sum of integers becomes NaN once it passes 2^53. */
const OPERATIONS = { add: 0, "add-integers": 1, min: 2, max: 3 } as const;

export type LaneOperation = keyof typeof OPERATIONS;

const SLOT_BYTES = 4;
const FEWEST_SLOTS = 2 ** 13;
const MOST_SLOTS = 2 ** 20;
/** The kernel keeps a record's place in 24 bits. */
const ARENA_BYTES = 16 * MIB;

export const FOLD_MEMORY_BYTES = MOST_SLOTS * SLOT_BYTES + ARENA_BYTES;

/**
 * Folds records whose values are float64 lanes, one for each operation. The table is emptied at fixed
 * sizes, so sums of floats round the same way on every machine.
 */
export async function* foldRecords(
  kernel: Kernel,
  input: RecordStream,
  lanes: readonly LaneOperation[],
): AsyncGenerator<Records> {
  using operations = Region.holding(
    kernel,
    Uint8Array.from(lanes, (lane) => OPERATIONS[lane]),
  );
  using slots = new Region(kernel, MOST_SLOTS * SLOT_BYTES);
  using arena = new Region(kernel, ARENA_BYTES);
  let [slotCount, top, count] = [FEWEST_SLOTS, arena.start, 0];
  const clearSlots = (): unknown => kernel.bytes.fill(0, slots.start, slots.start + slotCount * SLOT_BYTES);
  const held = (): Records => ({ start: arena.start, end: top, count, plainBytes: top - arena.start });

  clearSlots();
  for await (const { start, end } of input) {
    for (let at = start; at < end;) {
      const room = slotCount / 2 - count;
      at =
        kernel.call.foldRecords(
          at,
          end,
          slots.start,
          slotCount - 1,
          top,
          arena.end,
          room,
          operations.start,
          lanes.length,
        ) >>> 0;
      top = kernel.result("end");
      count += kernel.result("count");
      if (at === end) break;
      if (count === 0) {
        // One record is larger than the arena, and goes on unfolded.
        kernel.call.fitRecords(at, end, 0, true);
        const record = kernel.reportedRecords();
        at = record.end;
        yield record;
      } else if (count === slotCount / 2 && slotCount < MOST_SLOTS) {
        slotCount *= 2;
        clearSlots();
        kernel.call.rehashRecords(arena.start, top, slots.start, slotCount - 1);
      } else {
        yield held();
        [top, count] = [arena.start, 0];
        clearSlots();
      }
    }
  }
  if (count > 0) yield held();
}
