import { type CounterList, Counters } from "../../base/counters.ts";
import { placed, usageError } from "../../base/errors.ts";
import type { Dataset } from "../../job/flow.ts";
import { layersOf, type TextKind } from "../../job/formats/format.ts";
import { readPart } from "../../job/formats/read-part.ts";
import { displayed, isHidden, isLocal, localPath, nameOf } from "../../storage/location.ts";
import type { FileInfo, Location } from "../../storage/storage.ts";
import { loadStorage, storageOf } from "../../storage/stores.ts";
import type { StepContents, StepReader } from "./step-contents.ts";

/** A finished step's folder. */
export class StepOutput<R> implements Dataset<R> {
  readonly path: string;
  readonly #location: Location;
  readonly #counters: Counters;
  readonly #contents: StepContents<R>;
  #isDeleted = false;

  constructor(location: Location, counters: CounterList, contents: StepContents<R>) {
    this.path = isLocal(location) ? localPath(location) : location;
    this.#location = location;
    this.#counters = Counters.from(counters);
    this.#contents = contents;
  }

  get location(): Location {
    if (this.#isDeleted)
      throw usageError(`The flow used the output of ${nameOf(this.#location)} after deleting it.`);
    return this.#location;
  }

  counter(group: string, name: string): number {
    return Number(this.#counters.get([group, name]));
  }

  /** The main output, with the subfolders that `writeTo` put its rows in. */
  parts(): Promise<FileInfo[]> {
    return partsIn(this.location, this.#contents.namedOutputs);
  }

  /** Undefined for a file that is not one of its parts. */
  textKindOf(file: Location): TextKind | undefined {
    const start = `${this.#location}/`;
    return file.startsWith(start)
      ? this.#contents.textKindOf(file.slice(start.length).split("/")[0]!)
      : undefined;
  }

  /** Throws if a step would misread it. */
  checkReader(given: StepReader): void {
    const readers = given === "streaming" ? [given] : layersOf(given);
    const misreader = this.#contents.misreaders.find(({ reader }) => readers.some((each) => each === reader));
    if (misreader) throw usageError(`${nameOf(this.location)} ${misreader.reason}`, misreader.hint);
  }

  async *records(): AsyncGenerator<R> {
    for (const file of await this.parts()) {
      try {
        for await (const cursor of readPart(this.#contents.format, file))
          while (cursor.next()) yield cursor.record;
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

async function partsIn(folder: Location, except: readonly string[] = []): Promise<FileInfo[]> {
  const parts: FileInfo[][] = [];
  for (const entry of await storageOf(folder).list(folder)) {
    const name = nameOf(entry.location);
    if (entry.kind === "file" && name.startsWith("part-")) parts.push([entry]);
    if (entry.kind === "folder" && !isHidden(name) && !except.includes(name))
      parts.push(await partsIn(entry.location));
  }
  return parts.flat();
}
