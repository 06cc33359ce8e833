import { existsSync } from "node:fs";
import { join } from "node:path";
import { COUNTER, type Counters } from "../../base/counters.ts";
import { HowdahError, jobError, jobLimitError } from "../../base/errors.ts";
import type { Report, TaskEnvironment } from "../../task/program.ts";
import type { Kernel } from "../../wasm/kernel.ts";
import type { Context, NamedFormats, Output, OutputContext } from "../context.ts";
import type { AnyOutput, Definition, UserFunction } from "../definition.ts";
import type { Pair, RowWriter } from "../formats/format.ts";
import { tuple } from "../types/composite.ts";
import { RowBuilder } from "../types/row-builder.ts";
import { holdsKind } from "../types/stored.ts";
import { type Type, show } from "../types/type.ts";
import { LEFT_OPEN, awaitStrayWork, pendingWork } from "./stray-work.ts";
import { userFailure } from "./user-error.ts";

const REPORT_EVERY_MS = 200;
const MAX_FOLDERS = 100_000;
const MAX_NAME_BYTES = 255;

/** What a task of a typed job needs from whatever runs it: a worker, a cluster's node or a test. */
export interface TaskSurroundings {
  readonly kernel: Kernel;
  readonly counters: Counters;
  readonly stage: "map" | "reduce";
  readonly task: number;
  readonly reducers: number;
  readonly args: readonly string[];
  readonly settings: Readonly<Record<string, string>>;
  readonly workFolder: string;
  readonly launchFolder: string;
  /** Temporary files get this path and a suffix. */
  readonly scratchPrefix: string;
  report(report: Report): void;
  readonly track?: TaskEnvironment["track"];
  /** Starts this task's part file in a subfolder of the output, or in "" for the output itself. */
  openPart(folder: string, format: AnyOutput, context: Context): RowWriter<readonly unknown[]>;
}

/** One task's dealings with user code: its context, its counters, its part files and its failures. */
export class Scope {
  readonly surroundings: TaskSurroundings;
  readonly context: OutputContext<readonly unknown[], NamedFormats>;
  /** Whether user code is being called or awaited. Output at any other time would be out of order, or lost. */
  isCalling = false;
  /** How many rows have been written to the main output. */
  rows = 0;
  private readonly definition: Definition;
  private readonly tallies = new Map<string, Map<string, number>>();
  private readonly parts = new Map<string, RowWriter<readonly unknown[]>>();
  private readonly row: RowBuilder;
  private main: RowWriter<readonly unknown[]> | undefined;
  private pairs: { valueType: Type<unknown>; customType: Pair["customType"] } | undefined;
  private reportedMs = 0;
  private unsentStatus: string | undefined;
  private readonly workAtStart = pendingWork();
  private strayOutput: Error | undefined;

  constructor(definition: Definition, surroundings: TaskSurroundings) {
    this.definition = definition;
    this.surroundings = surroundings;
    this.row = new RowBuilder(definition.output.declaredColumns);
    const { args, settings, task } = surroundings;
    const named = Object.entries(definition.outputs).map(
      ([name, format]) => [name, this.output(name, format)] as const,
    );
    this.context = {
      args,
      settings,
      task,
      count: (group, name, amount = 1) => this.count(group, name, amount),
      status: (text) => this.reportSometimes(String(text)),
      heartbeat: () => this.reportSometimes(this.unsentStatus),
      sideFile: (name) => this.sideFile(name),
      write: (...row) => this.mainWriter().write(row),
      writeTo: this.output("", definition.output).writeTo,
      outputs: Object.fromEntries(named),
      ...(surroundings.stage === "reduce" && { emit: refuseEmit }),
    };
  }

  /** Calls `setup` or `cleanup`, if the job has it. */
  async callHook(
    name: "setup" | "cleanup",
    context: object,
    place = `${this.surroundings.stage} task ${this.surroundings.task}`,
  ): Promise<void> {
    const hook: UserFunction | undefined = this.definition[name];
    this.isCalling = true;
    try {
      await hook?.(context);
    } catch (error) {
      throw this.failure(error, name, place);
    } finally {
      this.isCalling = false;
    }
  }

  failure(error: unknown, doing: string, place: string): HowdahError {
    return new HowdahError({ ...userFailure(error, doing, this.surroundings.launchFolder), place });
  }

  refuseStrayOutput(): never {
    const error = jobError(
      "The job emitted or wrote after the function that it came from had returned.",
      "Make that function async, and await everything that it starts: forEach(async ...) awaits nothing.",
    );
    this.strayOutput ??= error;
    throw error;
  }

  /** Starts the columns of a pair. */
  beginRow(key: unknown, type: Type<unknown>): RowBuilder {
    this.row.begin();
    this.row.add(key, type);
    return this.row;
  }

  writeKeyAndValue(key: unknown, keyType: Type<unknown>, value: unknown, valueType: Type<unknown>): void {
    const row = this.beginRow(key, keyType);
    row.add(value, valueType);
    this.endRow(key, keyType, value, valueType);
  }

  /** Writes the pair whose columns have been added since `beginRow`. */
  endRow(key: unknown, keyType: Type<unknown>, value: unknown, valueType: Type<unknown>): void {
    if (this.pairs?.valueType !== valueType) {
      const type = tuple(keyType, valueType);
      this.pairs = { valueType, customType: holdsKind(type, "custom") ? type : undefined };
    }
    const writer = this.mainWriter();
    const columns = this.row.end();
    writer.write(writer.rowOf({ key, value, columns, customType: this.pairs.customType }));
  }

  /** Ends the task. One that `ownsPart` leaves a part file even with no rows, unless it wrote only to subfolders. */
  async finish(ownsPart: boolean): Promise<void> {
    if (await awaitStrayWork(this.workAtStart, () => this.strayOutput !== undefined))
      this.surroundings.report({ kind: "warning", text: LEFT_OPEN });
    if (this.strayOutput) throw this.strayOutput;
    if (this.unsentStatus !== undefined) this.report();
    const { counters, stage, reducers } = this.surroundings;
    if (ownsPart && this.rows === 0) this.writer("", this.definition.output);
    for (const writer of this.parts.values()) writer.end();
    if (stage === "reduce" || reducers === 0) {
      counters.add(stage === "map" ? COUNTER.mapOutputRecords : COUNTER.reduceOutputRecords, this.rows);
    }
    for (const [group, names] of this.tallies)
      for (const [name, amount] of names) counters.add([group, name], amount);
  }

  private mainWriter(): RowWriter<readonly unknown[]> {
    if (!this.isCalling) this.refuseStrayOutput();
    this.rows++;
    return (this.main ??= this.writer("", this.definition.output));
  }

  private output(name: string, format: AnyOutput): Output<readonly unknown[]> {
    const { outputs } = this.definition;
    const write = (folder: string, row: readonly unknown[]): void => {
      if (!this.isCalling) this.refuseStrayOutput();
      if (name === "") this.rows++;
      this.writer(folder, format).write(row);
    };
    return {
      write: (...row) => write(name, row),
      writeTo(folder, ...row) {
        if (typeof folder !== "string" || folder === "")
          throw new TypeError(`writeTo needs a folder's name, but got ${show(folder)}.`);
        const slash = folder.indexOf("/");
        if (name === "" && Object.hasOwn(outputs, slash < 0 ? folder : folder.slice(0, slash)))
          throw takenFolder(folder);
        write(name === "" ? folder : `${name}/${folder}`, row);
      },
    };
  }

  private writer(folder: string, format: AnyOutput): RowWriter<readonly unknown[]> {
    let part = this.parts.get(folder);
    if (!part) {
      if (folder !== "") checkFolder(folder, this.parts.size);
      this.parts.set(folder, (part = this.surroundings.openPart(folder, format, this.context)));
    }
    return part;
  }

  private count(group: string, name: string, amount: number | bigint): void {
    const names = this.tallies.get(group);
    const total = typeof amount === "number" ? (names?.get(name) ?? NaN) + amount : NaN;
    if (Number.isSafeInteger(total)) return void names!.set(name, total);
    if (
      typeof group !== "string" ||
      typeof name !== "string" ||
      !(typeof amount === "bigint" || Number.isSafeInteger(amount))
    ) {
      throw new TypeError(
        `count takes a group, a name and a whole number, but got ${[group, name, amount].map(show).join(", ")}.`,
      );
    }
    // A new counter meets the limit on their number here, and a huge one keeps all its digits.
    this.surroundings.counters.add([group, name], amount);
    if (!names?.has(name)) this.tallies.set(group, (names ?? new Map<string, number>()).set(name, 0));
  }

  /** A status that comes too soon goes with the next report, or at the task's end. */
  private reportSometimes(status: string | undefined): void {
    this.unsentStatus = status;
    if (Date.now() - this.reportedMs >= REPORT_EVERY_MS) this.report();
  }

  private report(): void {
    const text = this.unsentStatus;
    [this.reportedMs, this.unsentStatus] = [Date.now(), undefined];
    this.surroundings.report(text === undefined ? { kind: "heartbeat" } : { kind: "status", text });
  }

  private sideFile(name: string): string {
    const path = join(this.surroundings.workFolder, name);
    if (existsSync(path)) return path;
    throw jobError(`The side file ${name} was not shipped.`, `Add: --file PATH#${name}`);
  }
}

function refuseEmit(): never {
  throw jobError("A reducer cannot emit, since the shuffle is over.", "Call write(key, value) instead.");
}

function takenFolder(folder: string): HowdahError {
  return jobError(
    `The folder ${show(folder)} belongs to another of the job's outputs.`,
    "Put a prefix before it.",
  );
}

function checkFolder(folder: string, opened: number): void {
  const names = folder.split("/");
  if (names.some((name) => name === "" || name === "." || name === ".." || name.includes("\0"))) {
    throw jobError(
      `${show(folder)} is not a folder inside the output.`,
      "Use plain names with / between them, as in 2025/07.",
    );
  }
  if (names.some((name) => /^([._]|part-(m-)?\d)/.test(name))) {
    throw jobError(
      `${show(folder)} has a name that later jobs would skip as hidden, or take for a part file.`,
      "Put a prefix before it.",
    );
  }
  if (!folder.isWellFormed() || names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES)) {
    throw jobError(
      `${show(folder)} cannot be a folder: a name has whole characters, and at most ${MAX_NAME_BYTES} bytes.`,
      'Shorten it between characters, as [...name].slice(0, 60).join("") does.',
    );
  }
  if (opened >= MAX_FOLDERS) {
    throw jobLimitError(
      `A task wrote to more than ${MAX_FOLDERS} folders.`,
      "Name folders by something coarser, or add reducers.",
    );
  }
}
