import { setImmediate } from "node:timers/promises";
import { ByteWriter } from "../../base/byte-writer.ts";
import { COUNTER } from "../../base/counters.ts";
import { HotKeys } from "../../shuffle/hot-keys.ts";
import type { Records } from "../../wasm/records.ts";
import type { Aggregate } from "../aggregate.ts";
import type { Definition } from "../definition.ts";
import { type Type, show } from "../types/type.ts";
import { mergeStates } from "./combine.ts";
import { partitionBytes } from "./emit.ts";
import { Groups, UNDECODED, Values } from "./groups.ts";
import { joinReducer } from "./join-reducer.ts";
import type { Scope } from "./scope.ts";
import { isPromise } from "./user-error.ts";

const BATCHES_BETWEEN_PAUSES = 16;

/** Reduces the group whose first record is current. It may return a promise. */
export interface GroupReducer extends Partial<Disposable> {
  /** What a failure is blamed on. */
  readonly name: string;
  reduce(key: unknown): unknown;
}

/** Reduces one partition. The scope is left for the caller to finish. */
export async function reducePartition(
  definition: Definition,
  sorted: Iterable<Records>,
  scope: Scope,
): Promise<void> {
  const groups = new Groups(scope.surroundings.kernel, sorted, definition.foldsWholeKeys);
  const context = { ...scope.context, stage: "reduce" };
  const reducer = chooseReducer(definition, groups, scope, context);
  using _reducer = { [Symbol.dispose]: () => reducer[Symbol.dispose]?.() };
  const [keyType, skipped] = [reducedKey(definition), partitionBytes(definition)];
  let key: unknown;

  const hot = new HotKeys();
  const showKey = (): string => show(key);

  scope.surroundings.track?.(() => ({
    records: groups.count + groups.size / 2 ** 32,
    place: `the key ${show(key)}, in partition ${scope.surroundings.task}`,
  }));

  function nextGroup(): boolean {
    groups.skipRest();
    if (groups.size > hot.threshold) hot.offer(groups.size, showKey);
    return groups.nextGroup();
  }

  /** The hot loop. It stops at the end (false), to let the process attend to other things (true) or for a promise. */
  function drive(): boolean | PromiseLike<unknown> {
    const pauseAt = groups.batches + BATCHES_BETWEEN_PAUSES;
    while (nextGroup()) {
      key = UNDECODED;
      key = groups.read(keyType, groups.keyStart + skipped);
      const result = reducer.reduce(key);
      if (isPromise(result)) return result;
      if (groups.batches >= pauseAt) return true;
    }
    return false;
  }

  await scope.callHook("setup", context);
  try {
    for (let state: ReturnType<typeof drive> = true; state !== false;) {
      scope.isCalling = true;
      state = drive();
      if (typeof state !== "boolean") await state;
      scope.isCalling = false;
      if (state === true) await setImmediate();
    }
  } catch (error) {
    throw scope.failure(error, reducer.name, `the key ${show(key)}, in partition ${scope.surroundings.task}`);
  }
  await scope.callHook("cleanup", context);
  scope.surroundings.report({ kind: "hot-keys", keys: hot.list() });
  scope.surroundings.counters.add(COUNTER.reduceInputGroups, groups.count);
}

function reducedKey({ key, foldsWholeKeys }: Definition): Type<unknown> {
  return foldsWholeKeys ? key!.type : key!.group;
}

function chooseReducer(definition: Definition, groups: Groups, scope: Scope, context: object): GroupReducer {
  const { reduce, aggregate, join } = definition;
  if (join) return joinReducer(join, definition.key!.type, groups, scope, context);
  if (aggregate && !reduce) return foldReducer(reducedKey(definition), aggregate, groups, scope);
  const valueType = definition.sources[0]!.value!;
  const states: unknown[] = [];
  const decodePartial = (): unknown => {
    mergeStates(groups, aggregate!.cells, states, true);
    return aggregate!.finish(states, 0);
  };
  const decode = aggregate ? decodePartial : (): unknown => groups.read(valueType, groups.keyEnd);
  if (reduce) return { name: "reduce", reduce: (key) => reduce(key, new Values(groups, decode), context) };

  const [keyType, skipped] = [definition.key!.type, partitionBytes(definition)];
  return {
    name: "The output",
    reduce() {
      while (groups.nextRecord()) {
        scope.writeKeyAndValue(groups.read(keyType, groups.keyStart + skipped), keyType, decode(), valueType);
      }
    },
  };
}

function foldReducer(
  keyType: Type<unknown>,
  aggregate: Aggregate,
  groups: Groups,
  scope: Scope,
): GroupReducer {
  const states: unknown[] = [];
  const lastKey = new ByteWriter();

  /** Equal values are neighbours, since the value to count is the end of the key. */
  function isNewKey(): boolean {
    const key = groups.reader.bytes.subarray(groups.keyStart, groups.keyEnd);
    if (key.equals(lastKey.written())) return false;
    lastKey.position = 0;
    lastKey.append(key);
    return true;
  }

  return {
    name: "The fold",
    reduce(key) {
      let distinct = 0;
      for (let isFirst = true; groups.nextRecord(); isFirst = false) {
        mergeStates(groups, aggregate.cells, states, isFirst);
        if (aggregate.distinct && isNewKey()) distinct++;
      }
      const row = scope.beginRow(key, keyType);
      scope.endRow(key, keyType, aggregate.finish(states, distinct, row), aggregate.type);
    },
  };
}
