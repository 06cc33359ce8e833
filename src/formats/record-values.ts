// Between what a record holds (see RecordTypes) and the forms that Hadoop gives a key or a value.
import type { Kernel } from "../wasm/kernel.ts";
import type { RecordStream } from "../wasm/records.ts";
import { type ByteText, bytesOf, mapPairs } from "./pairs.ts";
import { type RecordTypes, type WritableName, isHeldAsText } from "./record-types.ts";
import { WRITABLES } from "./writables/writables.ts";

export function contentOf(type: WritableName, held: ByteText): Buffer {
  if (type !== "LongWritable") return bytesOf(held);
  const content = Buffer.allocUnsafe(8);
  content.writeBigInt64BE(BigInt(held));
  return content;
}

export function serialisedOf(type: WritableName, held: ByteText): Buffer {
  return WRITABLES[type].serialise(contentOf(type, held));
}

export function fromSerialised(type: WritableName, serialised: Buffer): ByteText {
  const content = WRITABLES[type].content(serialised);
  return type === "LongWritable" ? String(content.readBigInt64BE()) : content.toString("latin1");
}

/** What Java's `toString()` gives. */
export function textOf(type: WritableName, held: ByteText): ByteText {
  return isHeldAsText(type) ? held : WRITABLES[type].text(bytesOf(held)).toString("latin1");
}

/** Prints the keys and values whose type is not one that `stays` as it is held. */
export function asText(
  kernel: Kernel,
  records: RecordStream,
  types: RecordTypes,
  stays: (type: WritableName) => boolean = () => false,
): RecordStream {
  const keyType = stays(types.key) ? "Text" : types.key;
  const valueType = stays(types.value) ? "Text" : types.value;
  if (isHeldAsText(keyType) && isHeldAsText(valueType)) return records;
  return mapPairs(kernel, records, (key, value, emit) =>
    emit(textOf(keyType, key), textOf(valueType, value)),
  );
}
