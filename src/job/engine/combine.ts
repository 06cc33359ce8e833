import type { Records } from "../../wasm/records.ts";
import type { Cell } from "../aggregate.ts";
import type { Definition } from "../definition.ts";
import { sortKey } from "../types/composite.ts";
import { show } from "../types/type.ts";
import { partitionBytes } from "./emit.ts";
import { Groups, UNDECODED, Values } from "./groups.ts";
import { RecordBatch } from "./record-batch.ts";
import type { Scope } from "./scope.ts";
import { isPromise } from "./user-error.ts";

/** Whether sorted spills pass through `combineSorted`. The kernel's folds have been combined before the sort. */
export function combinesSorted({ combine, aggregate }: Definition): boolean {
  return combine !== undefined || (aggregate !== undefined && !aggregate.lanes);
}

/** Reads the current record's states, and merges them into `states` unless it is a group's first. */
export function mergeStates(
  groups: Groups,
  cells: readonly Cell[],
  states: unknown[],
  isFirst: boolean,
): void {
  const { reader } = groups;
  reader.position = groups.keyEnd;
  for (let at = 0; at < cells.length; at++) {
    const cell = cells[at]!;
    const state = cell.type.read(reader);
    states[at] = isFirst ? state : cell.merge(states[at], state);
  }
}

/** Runs the job's combiner, or merges its folds' states, over one partition of one spill. */
export async function* combineSorted(
  definition: Definition,
  sorted: Iterable<Records>,
  scope: Scope,
): AsyncGenerator<Records> {
  const { kernel, scratchPrefix } = scope.surroundings;
  const { combine, aggregate } = definition;
  const [keyType, valueType] = [definition.key!.type, definition.sources[0]!.value!];
  const groups = new Groups(kernel, sorted, true);
  using batch = new RecordBatch(kernel, `${scratchPrefix}.combined`);
  const { out } = batch;
  const skipped = partitionBytes(definition);
  let [key, groupLength]: [unknown, number] = [undefined, 0];

  function emitUnderKey(writeValue: () => void): void {
    batch.begin();
    const keyStart = out.position;
    out.append(groups.groupBytes());
    const keyEnd = out.position;
    out.isKey = false;
    writeValue();
    batch.end(keyStart + groupLength, keyEnd);
  }

  const { count, status, heartbeat, settings, args, sideFile, task } = scope.context;
  const context = {
    count,
    status,
    heartbeat,
    settings,
    args,
    sideFile,
    task,
    emit(emitted: unknown, value: unknown): void {
      if (!scope.isCalling) scope.refuseStrayOutput();
      const isSame =
        typeof key === "object"
          ? sortKey(keyType, emitted).equals(groups.groupBytes().subarray(skipped))
          : emitted === key;
      if (!isSame) throw new TypeError(`A combiner must keep its key, but it emitted ${show(emitted)}.`);
      emitUnderKey(() => valueType.write(out, value));
    },
  };
  const decode = (): unknown => groups.read(valueType, groups.keyEnd);
  const states: unknown[] = [];
  const writeStates = (): void => aggregate!.cells.forEach((cell, at) => cell.type.write(out, states[at]));

  while (groups.nextGroup()) {
    groupLength = groups.groupEnd - groups.keyStart;
    key = UNDECODED;
    scope.isCalling = true;
    try {
      key = groups.read(keyType, groups.keyStart + skipped);
      if (combine) {
        const result = combine(key, new Values(groups, decode), context);
        if (isPromise(result)) await result;
      } else {
        for (let isFirst = true; groups.nextRecord(); isFirst = false)
          mergeStates(groups, aggregate!.cells, states, isFirst);
        emitUnderKey(writeStates);
      }
    } catch (error) {
      throw scope.failure(error, combine ? "combine" : "The fold", `the key ${show(key)}`);
    }
    scope.isCalling = false;
    if (batch.isFull) yield* batch.drain();
  }
  yield* batch.drain();
}
