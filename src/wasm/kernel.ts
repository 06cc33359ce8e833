import kernelBase64 from "../../build/kernel.wasm";
import { jobError, jobLimitError } from "../base/errors.ts";
import { MIB } from "../base/units.ts";
import { type KernelExports, Result } from "./exports.ts";
import type { Records, Span } from "./records.ts";

const PAGE_BYTES = 65_536;
/** Each growth costs a system call and fresh views, while pages that nobody touches cost nothing. */
const MIN_GROWTH_BYTES = 16 * MIB;
/** The kernel reads and writes whole vectors, a little past the end of its data. */
const PADDING_BYTES = 256;

interface Block {
  readonly start: number;
  readonly capacity: number;
}

let compiled: WebAssembly.Module | undefined;

function instantiate(module: WebAssembly.Module): KernelExports {
  try {
    return new WebAssembly.Instance(module).exports as KernelExports;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw jobLimitError(
      "WebAssembly could not reserve its 10 GB of addresses, of which it uses few.",
      "Lift the limit on virtual memory (ulimit -v), or set NODE_OPTIONS=--disable-wasm-trap-handler",
    );
  }
}

/** One instance of the kernel, and the allocator of its memory. */
export class Kernel {
  readonly call: KernelExports;
  /** Views of the whole memory. They are replaced when it grows, so hold none across an allocation. */
  bytes!: Buffer;
  words!: Uint32Array;
  readonly #resultsIndex: number;
  #top = 0;
  #free: Block[] = [];

  constructor() {
    compiled ??= new WebAssembly.Module(Buffer.from(kernelBase64, "base64"));
    this.call = instantiate(compiled);
    this.#resultsIndex = this.call.results.value / 4;
    this.#renewViews();
    this.reset();
  }

  /** Frees everything, so that the next task reuses the pages that this one made resident. */
  reset(): void {
    this.#top = padded(this.call.heapBase());
    this.#free = [];
  }

  view({ start, end }: Span): Buffer {
    return this.bytes.subarray(start, end);
  }

  result(name: keyof typeof Result): number {
    return this.words[this.#resultsIndex + Result[name]]!;
  }

  /** The records that the last call reported. */
  reportedRecords(): Records {
    return {
      start: this.result("start"),
      end: this.result("end"),
      count: this.result("count"),
      plainBytes: this.result("plainBytes"),
    };
  }

  allocate(bytes: number): Block {
    const index = this.#free.findIndex(({ capacity }) => capacity >= bytes && capacity <= 2 * bytes);
    if (index >= 0) return this.#free.splice(index, 1)[0]!;
    const start = this.#top;
    const top = padded(start + bytes);
    if (top > this.bytes.length) this.#grow(top - this.bytes.length);
    this.#top = top;
    return { start, capacity: bytes };
  }

  release(block: Block): void {
    this.#free.push(block);
  }

  #grow(bytes: number): void {
    try {
      this.call.memory.grow(Math.ceil(Math.max(bytes, MIN_GROWTH_BYTES) / PAGE_BYTES));
    } catch {
      throw jobError(
        "A task needs more than the 4 GiB of buffers that it can have.",
        "Shorten the longest records, or lower mapreduce.task.io.sort.mb.",
      );
    }
    this.#renewViews();
  }

  #renewViews(): void {
    this.bytes = Buffer.from(this.call.memory.buffer);
    this.words = new Uint32Array(this.call.memory.buffer);
  }
}

/** The next cache line that leaves the padding free. */
function padded(address: number): number {
  return Math.ceil((address + PADDING_BYTES) / 64) * 64;
}

/** A block of kernel memory that can grow. Size it for the worst case: only touched pages are resident. */
export class Region implements Disposable {
  readonly #kernel: Kernel;
  #block: Block;
  #capacity: number;

  constructor(kernel: Kernel, capacity: number) {
    this.#kernel = kernel;
    this.#block = kernel.allocate(capacity);
    this.#capacity = capacity;
  }

  static holding(kernel: Kernel, content: Uint8Array): Region {
    const region = new Region(kernel, content.length);
    kernel.bytes.set(content, region.start);
    return region;
  }

  get start(): number {
    return this.#block.start;
  }

  get capacity(): number {
    return this.#capacity;
  }

  get end(): number {
    return this.start + this.#capacity;
  }

  /** Makes room for `bytes`, keeping the first `keepBytes` if it has to move. Returns the start. */
  reserve(bytes: number, keepBytes = 0): number {
    if (bytes <= this.#capacity) return this.start;
    const old = this.#block;
    this.#capacity = Math.max(bytes, 2 * this.#capacity);
    this.#block = this.#kernel.allocate(this.#capacity);
    this.#kernel.bytes.copyWithin(this.start, old.start, old.start + keepBytes);
    this.#kernel.release(old);
    return this.start;
  }

  [Symbol.dispose](): void {
    this.#kernel.release(this.#block);
  }
}
