import { statSync } from "node:fs";
import { HowdahError, failureLines } from "../../src/base/errors.ts";
import { codecOf } from "../../src/codecs/codec.ts";
import type { Context } from "../../src/job/context.ts";
import type { InputFormat, OutputFormat } from "../../src/job/formats/format.ts";
import { localLocation } from "../../src/storage/location.ts";
import { storageOf } from "../../src/storage/stores.ts";
import { sandbox } from "../support/sandbox.ts";

const context = {} as Context;
export const WHOLE = 2 ** 40;

function explained(error: unknown) {
  if (error instanceof HowdahError) return failureLines(error.failure).join("\n");
  throw error;
}

/** Reads content as the engine does, going on past bad records. */
export function fileReader() {
  const box = sandbox();
  async function read<R>(
    format: InputFormat<R>,
    content: string | Uint8Array,
    splitBytes = WHOLE,
    name = "in",
  ) {
    box.write(name, content);
    const location = localLocation(box.path(name));
    const splits = await format.cut(
      { location, kind: "file", bytes: statSync(box.path(name)).size },
      splitBytes,
    );
    const records: R[] = [];
    const offsets: number[] = [];
    const bad: { error: string; line?: number; text: string }[] = [];
    for (const split of JSON.parse(JSON.stringify(splits)) as typeof splits) {
      await using stored = storageOf(location).open(location, split.start, split.start + split.length);
      const source = (await codecOf(name)?.load?.())?.decode(stored) ?? stored;
      for await (const cursor of format.read(source, split, context)) {
        for (;;) {
          try {
            if (!cursor.next()) break;
            records.push(cursor.record);
            offsets.push(cursor.offset());
          } catch (error) {
            bad.push({ error: explained(error), line: cursor.line(), text: cursor.text() });
          }
        }
      }
    }
    return { records, offsets, bad, splits: splits.length };
  }
  return {
    read,
    /** The records of a file that has no bad one. */
    async records<R>(...args: Parameters<typeof read<R>>) {
      const { records, bad } = await read(...args);
      if (bad.length > 0) throw new Error(bad[0]!.error);
      return records;
    },
    /** What the user is told first. */
    refusal: (...args: Parameters<typeof read<unknown>>) =>
      read(...args).then(({ bad }) => bad[0]?.error, explained),
  };
}

export function written<Row extends readonly unknown[]>(
  format: OutputFormat<Row>,
  rows: readonly NoInfer<Row>[],
) {
  const chunks: Buffer[] = [];
  const writer = format.start((data) => chunks.push(Buffer.from(data)), context);
  for (const row of rows) writer.write(row);
  writer.end();
  return Buffer.concat(chunks);
}

export function writtenPair(format: OutputFormat<never>, key: unknown, value: unknown) {
  const chunks: Buffer[] = [];
  const writer = format.start((data) => chunks.push(Buffer.from(data)), context);
  writer.write(writer.rowOf({ key, value, columns: [key, value].flat() }));
  writer.end();
  return Buffer.concat(chunks);
}
