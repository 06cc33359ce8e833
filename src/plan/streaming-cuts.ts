// The cut keys of TotalOrderPartitioner.
import { placed, submissionError, usageError } from "../base/errors.ts";
import { plural } from "../base/units.ts";
import type { Configuration } from "../config/configuration.ts";
import type { WritableName } from "../formats/record-types.ts";
import { headerOf, readSequenceRecords, storedTypes } from "../formats/sequence-records.ts";
import type { KeyFields } from "../shuffle/key-fields.ts";
import { withOrder } from "../shuffle/order.ts";
import { displayed, localLocation, resolveLocation } from "../storage/location.ts";
import { storageOf } from "../storage/stores.ts";
import type { KeyPrefix } from "../streaming/spec.ts";
import { withKeyPrefix } from "../streaming/stock/key-prefix.ts";
import type { ShippedFile } from "../task/work-folder.ts";
import { Kernel } from "../wasm/kernel.ts";
import { boundsOf } from "../wasm/records.ts";
import { reducerCount } from "./shuffle-settings.ts";

const PATH = "mapreduce.totalorderpartitioner.path";

interface KeyForm {
  readonly type: WritableName;
  readonly order: KeyFields | undefined;
  readonly keyPrefix: KeyPrefix | undefined;
}

/** The cuts as the shuffle will see keys, in base64. */
export async function readCuts(
  conf: Configuration,
  shipped: readonly ShippedFile[],
  form: KeyForm,
): Promise<string[]> {
  const path = conf.get(PATH) ?? "_partition.lst";
  const source = shipped.find(({ name }) => name === path)?.source;
  const file = source === undefined ? resolveLocation(path) : localLocation(source);
  const info = await storageOf(file).stat(file);
  if (info?.kind !== "file") {
    throw submissionError(
      `TotalOrderPartitioner's file of cut keys, ${displayed(file)}, does not exist.`,
      `Name a SequenceFile with: -D ${PATH}=FILE`,
    );
  }
  const cuts = await orderedKeys(file, info.bytes, form).catch((error: unknown) => {
    throw placed(error, displayed(file));
  });
  const reducers = reducerCount(conf);
  if (cuts.length !== reducers - 1) {
    throw usageError(
      `${displayed(file)} has ${plural(cuts.length, "cut key")}, but the job has ${plural(reducers, "reducer")}.`,
      `Add: -numReduceTasks ${cuts.length + 1}`,
    );
  }
  const misplaced = cuts.findIndex((cut, index) => index > 0 && cut.compare(cuts[index - 1]!) <= 0);
  if (misplaced > 0) {
    throw usageError(
      `Cut key ${misplaced + 1} of ${displayed(file)} does not come after the one before it.`,
      "Sort the keys with the job's comparator, and remove repeats.",
    );
  }
  return cuts.map((cut) => cut.toString("base64"));
}

async function orderedKeys(
  file: string,
  fileBytes: number,
  { type, order, keyPrefix }: KeyForm,
): Promise<Buffer[]> {
  const types = storedTypes(await headerOf(file, fileBytes));
  if (types.key !== type) {
    throw usageError(
      `The cut keys are ${types.key}, but the job's keys are ${type}.`,
      `Write them as ${type}.`,
    );
  }
  const kernel = new Kernel();
  await using source = storageOf(file).open(file, 0, fileBytes);
  const stored = readSequenceRecords(kernel, source, { file, fileBytes, start: 0, length: fileBytes }, types);
  const keys: Buffer[] = [];
  for await (const records of withOrder(
    kernel,
    keyPrefix ? withKeyPrefix(kernel, stored, keyPrefix) : stored,
    order,
  )) {
    for (let at = records.start; at < records.end;) {
      const { key, visibleKey, value, end } = boundsOf(kernel.bytes, at);
      // Under a comparator only the hidden bytes count, so that every key that ties with a cut lies above it.
      keys.push(Buffer.from(kernel.bytes.subarray(key, visibleKey > key ? visibleKey : value)));
      at = end;
    }
  }
  return keys;
}
