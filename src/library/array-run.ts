// Runs a job on arrays in the caller's own process, where a debugger and coverage see it. Records pass through
// the same encoding, partitioning, sorting, combining and grouping as in a real run.
import { join } from "node:path";
import { type CounterValues, Counters, counterValues } from "../base/counters.ts";
import { MIB } from "../base/units.ts";
import type { Definition } from "../job/definition.ts";
import { indexTable, probe, probing, writeTable } from "../job/engine/broadcast.ts";
import { combineSorted, combinesSorted } from "../job/engine/combine.ts";
import { snapshot } from "../job/engine/snapshot.ts";
import { type MapInput, mapToShuffle, mapWith, pairEmitter } from "../job/engine/map-task.ts";
import { reducePartition } from "../job/engine/reduce-task.ts";
import { chooseCuts, sampleGroups } from "../job/engine/sample.ts";
import { Scope } from "../job/engine/scope.ts";
import type { RowWriter } from "../job/formats/format.ts";
import { withReducers } from "../job/map-only.ts";
import { type MapOutput, ShuffleIndex, writeMapOutput } from "../shuffle/map-output.ts";
import { MERGE_MEMORY_BYTES } from "../shuffle/merge-passes.ts";
import { mergeRuns } from "../shuffle/merge.ts";
import type { Partitioner } from "../shuffle/partitioner.ts";
import { MAX_MERGE_FACTOR } from "../shuffle/spec.ts";
import { Kernel, Region } from "../wasm/kernel.ts";
import type { Records } from "../wasm/records.ts";

export interface TestOptions {
  readonly reducers?: number;
  readonly args?: readonly string[];
  readonly settings?: Readonly<Record<string, string>>;
  /** Where `sideFile` looks. The default is the working folder. */
  readonly sideFolder?: string;
}

export interface JobOutcome {
  /** The arguments of each `write`, or the columns of each key and value, part after part. */
  readonly rows: unknown[][];
  /** The same for each reducer. */
  readonly parts: unknown[][][];
  /** The rows of named outputs and of `writeTo`, by subfolder. */
  readonly folders: Record<string, unknown[][]>;
  /** The main output's files as they would be written, joined and not compressed. */
  readonly text: string;
  readonly counters: CounterValues;
}

interface Mapped {
  readonly scope: Scope;
  records(): Iterable<Records>;
}

export class ArrayRun {
  readonly definition: Definition;
  readonly counters = new Counters();
  hasMapHooks = true;
  readonly #options: TestOptions;
  readonly #folder: string;
  readonly #reducers: number;
  readonly #kernel = new Kernel();
  readonly #parts: unknown[][][] = [];
  readonly #folders = new Map<string, unknown[][]>();
  readonly #chunks: Uint8Array[] = [];

  constructor(definition: Definition, options: TestOptions, folder: string) {
    this.#options = options;
    this.#folder = folder;
    const asked = definition.key ? (options.reducers ?? definition.reducers ?? 1) : 0;
    // One reducer sorts a broadcast join's small side.
    this.#reducers = definition.join?.isBroadcast ? 1 : asked;
    this.definition = withReducers(definition, this.#reducers);
  }

  scope(stage: "map" | "reduce", task: number, whole = this.definition, reducers = this.#reducers): Scope {
    const { args = [], settings = {}, sideFolder = process.cwd() } = this.#options;
    const definition =
      stage === "map" && !this.hasMapHooks ? { ...whole, setup: undefined, cleanup: undefined } : whole;
    return new Scope(definition, {
      stage,
      task,
      args,
      settings,
      workFolder: sideFolder,
      launchFolder: process.cwd(),
      kernel: this.#kernel,
      counters: this.counters,
      reducers,
      scratchPrefix: join(this.#folder, `${stage}-${task}`),
      report: () => undefined,
      openPart: (folder, format, context) => {
        const rows = this.#rowsOf(folder);
        const append = (data: string | Uint8Array): void => {
          if (folder === "") this.#chunks.push(Buffer.from(data));
        };
        return recording(format.start(append, context), rows);
      },
    });
  }

  async run(inputs: readonly MapInput[]): Promise<JobOutcome> {
    if (this.definition.join?.isBroadcast) {
      await this.#broadcast(inputs);
    } else if (this.#reducers > 0) {
      for (const [task, sorted] of (await this.#shuffle(inputs)).entries()) {
        const scope = this.scope("reduce", task);
        await reducePartition(this.definition, sorted(), scope);
        await scope.finish(true);
      }
    } else {
      for (const [task, input] of inputs.entries()) {
        const scope = this.scope("map", task);
        await mapWith(input, scope, pairEmitter(this.definition, input.source, scope));
        await scope.finish(true);
      }
    }
    return {
      rows: this.#parts.flat(),
      parts: this.#parts,
      folders: Object.fromEntries(this.#folders),
      text: Buffer.concat(this.#chunks).toString(),
      counters: counterValues(this.counters.list()),
    };
  }

  async #broadcast(inputs: readonly MapInput[]): Promise<void> {
    const { held, streamed } = this.definition.join!;
    const [sorted] = await this.#shuffle(inputs.filter(({ source }) => source === held));
    const table = indexTable(Buffer.from(writeTable(this.definition, sorted!(), this.scope("reduce", 0))));
    const input = inputs.find(({ source }) => source === streamed);
    if (!input) return;
    const definition = probing(this.definition, (): unknown => lookup.settle());
    const scope = this.scope("map", 0, definition, 0);
    const lookup = probe(definition, table, scope);
    const source = definition.sources.find(({ name }) => name === streamed.name)!;
    await mapWith({ ...input, source }, scope, lookup.emit);
    await scope.finish(true);
  }

  /** Maps the inputs, and gives the way to read each partition. */
  async #shuffle(inputs: readonly MapInput[]): Promise<(() => Iterable<Records>)[]> {
    const { definition } = this;
    const maps: Mapped[] = [];
    for (const [task, input] of inputs.entries()) maps.push(await this.#map(input, task));
    const partitioner = await this.#partitioner(maps);
    const spec = {
      partitions: this.#reducers,
      partitioner,
      sortBytes: 16 * MIB,
      mergeFactor: MAX_MERGE_FACTOR,
    };
    const outputs: MapOutput[] = [];
    for (const [task, map] of maps.entries()) {
      const { scope } = map;
      const options = {
        kernel: this.#kernel,
        spec,
        file: join(this.#folder, `spill-${task}`),
        counters: this.counters,
      };
      const combine = combinesSorted(definition)
        ? (sorted: Parameters<typeof combineSorted>[1]) => combineSorted(definition, sorted, scope)
        : undefined;
      outputs.push(await writeMapOutput(map.records(), { ...options, combine }));
      await scope.finish(false);
    }
    const index = new ShuffleIndex(outputs, this.#reducers);
    return Array.from(
      { length: this.#reducers },
      (_, task) => () => mergeRuns(this.#kernel, index.runsOf(task), MERGE_MEMORY_BYTES),
    );
  }

  /** Keeps what the mapper emits, so that a sample need not call it again in a module that has state. */
  async #map(input: MapInput, task: number): Promise<Mapped> {
    const [kernel, scope] = [this.#kernel, this.scope("map", task)];
    const batches: (Records & { bytes: Buffer })[] = [];
    for await (const records of mapToShuffle(this.definition, input, scope))
      batches.push({ ...records, bytes: Buffer.from(kernel.view(records)) });
    return {
      scope,
      *records() {
        for (const { bytes, count, plainBytes } of batches) {
          using region = Region.holding(kernel, bytes);
          yield { start: region.start, end: region.end, count, plainBytes };
        }
      },
    };
  }

  async #partitioner(maps: readonly Mapped[]): Promise<Partitioner> {
    const { definition } = this;
    if (!definition.totalOrder || this.#reducers === 1)
      return { kind: definition.partition ? "given" : "hidden-bytes" };
    const samples = [];
    for (const map of maps) samples.push(await sampleGroups(this.#kernel, map.records()));
    return { kind: "cuts", cuts: chooseCuts(samples, this.#reducers) };
  }

  #rowsOf(folder: string): unknown[][] {
    if (folder === "") return this.#parts[this.#parts.push([]) - 1]!;
    if (!this.#folders.has(folder)) this.#folders.set(folder, []);
    return this.#folders.get(folder)!;
  }
}

/** A pair is noted as its columns, whichever row the format makes of it. */
function recording(writer: RowWriter<readonly unknown[]>, rows: unknown[][]): RowWriter<readonly unknown[]> {
  const columnsOf = new WeakMap<readonly unknown[], unknown[]>();
  return {
    ...writer,
    rowOf(pair) {
      const row = writer.rowOf(pair);
      columnsOf.set(row, pair.columns);
      return row;
    },
    write(row) {
      writer.write(row);
      rows.push(snapshot(columnsOf.get(row) ?? [...row]));
    },
  };
}
