import type { WRITABLES } from "./writables/writables.ts";

export type WritableName = keyof typeof WRITABLES;

/**
 * The Java classes that Hadoop would hold a stream's keys and values in. A record holds each as its
 * Writable's content, except that a LongWritable is decimal text, as the kernel writes offsets.
 */
export interface RecordTypes {
  readonly key: WritableName;
  readonly value: WritableName;
}

export const TEXT_PAIRS: RecordTypes = { key: "Text", value: "Text" };
export const LINES_BY_OFFSET: RecordTypes = { key: "LongWritable", value: "Text" };
export const BYTE_PAIRS: RecordTypes = { key: "BytesWritable", value: "BytesWritable" };

/** Whether a record holds this type just as Java prints it. */
export function isHeldAsText(type: WritableName): boolean {
  return type === "Text" || type === "LongWritable";
}

/** Whether the type is a string of bytes, which Hadoop hashes and sorts as such. */
export function isByteString(type: WritableName): boolean {
  return type === "Text" || type === "BytesWritable" || type === "TypedBytesWritable";
}

export function describeTypes({ key, value }: RecordTypes): string {
  return `${key} keys and ${value} values`;
}
