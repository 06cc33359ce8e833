import { openDecoded } from "../../formats/text-split.ts";
import type { FileInfo } from "../../storage/storage.ts";
import type { Context } from "../context.ts";
import type { Cursor, InputFormat } from "./format.ts";

/** Reads a job's part file back, outside any task, with its output format's `reader`. */
export async function* readPart<R>(reader: InputFormat<R>, part: FileInfo): AsyncGenerator<Cursor<R>> {
  const { location, bytes } = part;
  for (const split of await reader.cut(part, Math.max(bytes, 1))) {
    await using source = await openDecoded(location, split.start, split.start + split.length);
    // No output's own reader calls user code, so none needs a context.
    yield* reader.read(source, split, {} as Context);
  }
}
