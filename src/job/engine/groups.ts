import { inspect } from "node:util";
import { ByteWriter } from "../../base/byte-writer.ts";
import type { Kernel } from "../../wasm/kernel.ts";
import { MAX_HEADER_BYTES, type Records } from "../../wasm/records.ts";
import { ByteReader } from "../types/byte-reader.ts";
import type { Type } from "../types/type.ts";

/** Stands for a key in messages while a custom type's `decode`, which may throw, makes it. */
export const UNDECODED = { [inspect.custom]: () => "that was being decoded" };

/** Walks sorted records group by group. It is synchronous, so that a reducer's values can be an Iterable. */
export class Groups {
  /** Holds the current record. */
  readonly reader = new ByteReader();
  keyStart = 0;
  groupEnd = 0;
  keyEnd = 0;
  recordEnd = 0;
  /** How many groups have begun. */
  count = 0;
  /** How many records of the current group have been taken or skipped. */
  size = 0;
  /** How many batches have been taken, by which a caller can tell when to pause. */
  batches = 0;
  private readonly kernel: Kernel;
  private readonly input: Iterator<Records>;
  private readonly byWholeKey: boolean;
  private readonly copy = new ByteWriter();
  /** The bytes that the current group's records share. */
  private readonly shared = new ByteWriter();
  private batchEnd = 0;
  /** User code may catch a failed read, and the input would then seem to have ended. */
  private fault: unknown;
  /** Whether the current record is the first of a group and not yet taken, or of the group after. */
  private state: "first" | "inside" | "next" | "end" = "inside";

  /** A combiner's groups are whole keys; a reducer's are their hidden bytes. */
  constructor(kernel: Kernel, input: Iterable<Records>, byWholeKey = false) {
    this.kernel = kernel;
    this.input = input[Symbol.iterator]();
    this.byWholeKey = byWholeKey;
  }

  /** Skips what is left of this group. If there is another, its first record is then current. */
  nextGroup(): boolean {
    this.skipRest();
    if (this.state === "end") return false;
    const { shared, keyStart } = this;
    const length = (this.byWholeKey ? this.keyEnd : this.groupEnd) - keyStart;
    shared.position = 0;
    shared.reserve(length);
    const from = this.reader.bytes;
    const to = shared.bytes;
    for (let at = 0; at < length; at++) to[at] = from[keyStart + at]!;
    shared.position = length;
    this.state = "first";
    this.count++;
    this.size = 1;
    return true;
  }

  skipRest(): void {
    while (this.nextRecord());
  }

  /** Moves to the group's next record, starting with its first. */
  nextRecord(): boolean {
    if (this.state === "first") {
      this.state = "inside";
      return true;
    }
    if (this.state !== "inside") return false;
    if (!this.advance()) this.state = "end";
    else if (this.count === 0 || !this.isInGroup()) this.state = "next";
    else this.size++;
    return this.state === "inside";
  }

  /** Decodes from `start` in the current record. */
  read<T>(type: Type<T>, start: number): T {
    this.reader.position = start;
    return type.read(this.reader);
  }

  /** The bytes that make the current group. Borrowed. */
  groupBytes(): Buffer {
    return this.shared.written();
  }

  private isInGroup(): boolean {
    const { keyStart } = this;
    const length = (this.byWholeKey ? this.keyEnd : this.groupEnd) - keyStart;
    if (length !== this.shared.position) return false;
    const own = this.reader.view;
    const shared = this.shared.view;
    // Neighbours in a sorted run differ at the end, if anywhere.
    let at = length;
    for (; at >= 4; at -= 4)
      if (own.getInt32(keyStart + at - 4, true) !== shared.getInt32(at - 4, true)) return false;
    for (; at > 0; at--) if (own.getInt8(keyStart + at - 1) !== shared.getInt8(at - 1)) return false;
    return true;
  }

  private advance(): boolean {
    if (this.recordEnd === this.batchEnd && !this.load()) return false;
    const { view } = this.reader;
    const record = this.recordEnd;
    const head = view.getInt32(record, true);
    if ((head & 255) === 255) {
      this.keyStart = record + MAX_HEADER_BYTES;
      this.keyEnd = this.keyStart + view.getUint32(record + 4, true);
      this.groupEnd = this.keyStart + view.getUint32(record + 8, true);
      this.recordEnd = this.keyEnd + view.getUint32(record + 12, true);
    } else {
      this.keyStart = record + 4;
      this.keyEnd = this.keyStart + (head & 255);
      this.groupEnd = this.keyStart + ((head >> 8) & 255);
      this.recordEnd = this.keyEnd + (head >>> 16);
    }
    this.reader.end = this.recordEnd;
    return true;
  }

  /** Copies the batch, because kernel memory may be replaced while user code is reading it. */
  private load(): boolean {
    if (this.fault) throw this.fault;
    let next: IteratorResult<Records>;
    try {
      next = this.input.next();
    } catch (error) {
      throw (this.fault = error);
    }
    if (next.done) return false;
    this.copy.position = 0;
    this.copy.append(this.kernel.view(next.value));
    this.reader.load(this.copy.written());
    [this.recordEnd, this.batchEnd] = [0, this.copy.position];
    this.batches++;
    return true;
  }
}

/** A group's values, decoded as they are asked for. */
export class Values implements IterableIterator<unknown> {
  private readonly groups: Groups;
  private readonly group: number;
  private readonly decode: () => unknown;
  private isStarted = false;

  constructor(groups: Groups, decode: () => unknown) {
    this.groups = groups;
    this.group = groups.count;
    this.decode = decode;
  }

  [Symbol.iterator](): this {
    if (this.isStarted)
      throw new TypeError(
        "The values can be read only once, since they may not fit in memory. Keep what you need.",
      );
    this.isStarted = true;
    return this;
  }

  next(): IteratorResult<unknown> {
    if (this.groups.count !== this.group)
      throw new TypeError("The values of a key were read after its call had ended.");
    const done = !this.groups.nextRecord();
    return { done, value: done ? undefined : this.decode() } as IteratorResult<unknown>;
  }
}
