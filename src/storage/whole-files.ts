import { type ByteSink, chunksOf, readAll } from "../base/bytes.ts";
import { MIB } from "../base/units.ts";
import type { FileInfo } from "./storage.ts";
import { storageOf } from "./stores.ts";

/** Finishes `target`, and disposes of it whatever happens. */
export async function copyInto(target: ByteSink, file: FileInfo, signal?: AbortSignal): Promise<void> {
  await using sink = target;
  await using source = storageOf(file.location).open(file.location, 0, file.bytes);
  for await (const chunk of chunksOf(source, MIB)) {
    signal?.throwIfAborted();
    await sink.write(chunk);
  }
  await sink.finish();
}

export async function readText({ location, bytes }: FileInfo): Promise<string> {
  await using source = storageOf(location).open(location, 0, bytes);
  return (await readAll(source)).toString();
}
