// Compares two outputs as multisets of lines, by sorting each on disk.
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { type ByteSource, chunksOf, sourceOfChunks } from "../../base/bytes.ts";
import { COUNTER, Counters } from "../../base/counters.ts";
import { MIB } from "../../base/units.ts";
import { openAsText } from "../../formats/file-text.ts";
import { readPrintedLines } from "../../formats/lines.ts";
import { parseLines } from "../../formats/text-records.ts";
import { ShuffleIndex, writeMapOutput } from "../../shuffle/map-output.ts";
import { MERGE_MEMORY_BYTES, mergeAll } from "../../shuffle/merge-passes.ts";
import { MAX_MERGE_FACTOR, type ShuffleSpec } from "../../shuffle/spec.ts";
import { temporaryFolder } from "../../storage/local-leftovers.ts";
import { Kernel } from "../../wasm/kernel.ts";
import { type Records, boundsOf } from "../../wasm/records.ts";
import { escaped } from "./legible.ts";
import { listOutputs } from "./listing.ts";
import { type Closeness, type Leftover, type Parsed, parseBytes, sortKeyOf, unmatched } from "./numbers.ts";

const SORT: ShuffleSpec = {
  partitions: 1,
  partitioner: { kind: "key-bytes" },
  sortBytes: 16 * MIB,
  mergeFactor: MAX_MERGE_FACTOR,
};
const WHOLE_LINE = { separator: "\t", keyFields: 2 ** 31 - 1 };
const STEPS_BETWEEN_PAUSES = 100_000;

export interface DiffOptions {
  /** Absent if records must be equal byte for byte. */
  readonly isClose?: Closeness;
  readonly mostShown: number;
  readonly scratchRoot: string;
  readonly signal: AbortSignal;
}

export interface DiffSide {
  records: number;
  /** How many of them the other side lacks. */
  unmatched: number;
  readonly examples: { readonly folder: string; readonly text: string; readonly escaped: string }[];
}

/** Subfolders, such as a job's named outputs, are compared with those of the same name. */
export async function diffOutputs(
  paths: readonly [string, string],
  options: DiffOptions,
): Promise<DiffSide[]> {
  const { isClose, mostShown, scratchRoot, signal } = options;
  const files = await listOutputs(paths);
  const sides = paths.map((): DiffSide => ({ records: 0, unmatched: 0, examples: [] }));
  const kernels = paths.map(() => new Kernel());
  using scratch = temporaryFolder(scratchRoot);
  const pause = async (): Promise<void> => setImmediate().then(() => signal.throwIfAborted());

  async function sorted(side: number, folder: string): Promise<Generator<string>> {
    const [kernel, counters, file] = [kernels[side]!, new Counters(), join(scratch.path, `side-${side}`)];
    kernel.reset();
    async function* records(): AsyncGenerator<Records> {
      for (const location of files[side]!.get(folder) ?? []) {
        await using text = openAsText(location);
        const lines = readPrintedLines(kernel, isClose ? withSortKeys(text) : text, () => undefined);
        for await (const batch of parseLines(kernel, lines, WHOLE_LINE)) {
          yield batch;
          await pause();
        }
      }
    }
    const output = await writeMapOutput(records(), { kernel, spec: SORT, file, counters });
    sides[side]!.records += Number(counters.get(COUNTER.mapOutputRecords));
    const merging = {
      kernel,
      counters,
      pause,
      filePrefix: file,
      mergeFactor: MAX_MERGE_FACTOR,
      memoryBytes: MERGE_MEMORY_BYTES,
    };
    return keysOf(kernel, await mergeAll(new ShuffleIndex([output], 1).runsOf(0), merging));
  }

  for (const folder of [...new Set(files.flatMap((side) => [...side.keys()]))].toSorted()) {
    const [a, b] = [await sorted(0, folder), await sorted(1, folder)];
    let steps = 0;
    for (const left of isClose ? unmatched([parsed(a), parsed(b)], isClose) : unequal(a, b)) {
      if (++steps % STEPS_BETWEEN_PAUSES === 0) await pause();
      if (!left) continue;
      const [at, text] = left;
      const side = sides[at]!;
      if (side.unmatched++ < mostShown) {
        const record = Buffer.from(text, "latin1");
        side.examples.push({ folder, text: record.toString(), escaped: escaped(record) });
      }
    }
  }
  return sides;
}

/** Puts before each line what sorts it next to lines that differ only a little. */
function withSortKeys(source: ByteSource): ByteSource {
  const keyed = (lines: string[]): Buffer =>
    Buffer.from(
      lines.map((line) => `${sortKeyOf(parseBytes(line.replace(/\r$/, "")))}\t${line}\n`).join(""),
      "latin1",
    );
  async function* chunks(): AsyncGenerator<Buffer> {
    let unfinished = "";
    for await (const chunk of chunksOf(source)) {
      const lines = chunk.toString("latin1").split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop()!;
      yield keyed(lines);
    }
    if (unfinished) yield keyed([unfinished]);
  }
  return sourceOfChunks(chunks());
}

function* keysOf(kernel: Kernel, batches: Iterable<Records>): Generator<string> {
  for (const batch of batches) {
    const bytes = kernel.view(batch);
    const text = bytes.toString("latin1");
    for (let at = 0; at < bytes.length;) {
      const { key, value, end } = boundsOf(bytes, at);
      yield text.slice(key, value);
      at = end;
    }
  }
}

function* parsed(lines: Iterable<string>): Generator<Parsed> {
  for (const line of lines) yield parseBytes(line.slice(line.indexOf("\t") + 1));
}

function* unequal(first: Iterator<string>, second: Iterator<string>): Generator<Leftover> {
  let [a, b] = [first.next(), second.next()];
  while (!a.done || !b.done) {
    if (!a.done && !b.done && a.value === b.value) {
      yield undefined;
      [a, b] = [first.next(), second.next()];
    } else if (!a.done && (b.done || a.value < b.value)) {
      yield [0, a.value];
      a = first.next();
    } else {
      yield [1, b.value as string];
      b = second.next();
    }
  }
}
