import { type CounterList, Counters } from "../../base/counters.ts";
import { placed, usageError } from "../../base/errors.ts";
import type { Dataset } from "../../job/flow.ts";
import type { InputFormat } from "../../job/formats/format.ts";
import { readPart } from "../../job/formats/read-part.ts";
import { displayed, isLocal, localPath, nameOf } from "../../storage/location.ts";
import type { FileInfo, Location } from "../../storage/storage.ts";
import { loadStorage, storageOf } from "../../storage/stores.ts";

/** A finished step's folder. */
export class StepOutput<R> implements Dataset<R> {
  readonly path: string;
  readonly #location: Location;
  readonly #counters: Counters;
  readonly #format: InputFormat<R>;
  #isDeleted = false;

  constructor(location: Location, counters: CounterList, format: InputFormat<R>) {
    this.path = isLocal(location) ? localPath(location) : location;
    this.#location = location;
    this.#counters = Counters.from(counters);
    this.#format = format;
  }

  get location(): Location {
    if (this.#isDeleted)
      throw usageError(`The flow used the output of ${nameOf(this.#location)} after deleting it.`);
    return this.#location;
  }

  counter(group: string, name: string): number {
    return Number(this.#counters.get([group, name]));
  }

  /** The main output alone: named outputs are subfolders, and have formats of their own. */
  async parts(): Promise<FileInfo[]> {
    const entries = await storageOf(this.location).list(this.location);
    return entries.filter(({ kind, location }) => kind === "file" && nameOf(location).startsWith("part-"));
  }

  async *records(): AsyncGenerator<R> {
    for (const file of await this.parts()) {
      try {
        for await (const cursor of readPart(this.#format, file)) while (cursor.next()) yield cursor.record;
      } catch (error) {
        throw placed(error, displayed(file.location));
      }
    }
  }

  async delete(): Promise<void> {
    if (this.#isDeleted) return;
    this.#isDeleted = true;
    await (await loadStorage(this.#location)).remove(this.#location, true);
  }
}
