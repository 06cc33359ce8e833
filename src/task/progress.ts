import { setImmediate } from "node:timers/promises";
import type { TaskEnvironment } from "./program.ts";

const REPORT_EVERY_MS = 100;

/** Adds up the bytes that an attempt has done, and reports them now and then. */
export class Progress implements Disposable {
  readonly #environment: TaskEnvironment;
  #done = 0;
  #reported = 0;
  #reportedAtMs = Date.now();
  /** For the last bytes before a long wait, as when a script has read everything and then computes. */
  readonly #timer = setInterval(() => this.#done > this.#reported && this.add(0), REPORT_EVERY_MS).unref();

  constructor(environment: TaskEnvironment) {
    this.#environment = environment;
  }

  /** Says whether it was time to report. */
  add(bytes: number): boolean {
    this.#done += bytes;
    if (Date.now() - this.#reportedAtMs < REPORT_EVERY_MS) return false;
    [this.#reported, this.#reportedAtMs] = [this.#done, Date.now()];
    void this.#environment.report({ kind: "progress", bytes: this.#done });
    return true;
  }

  /** Local reads and writes never wait, so without this the process would hear nothing until the end. */
  async advance(bytes: number): Promise<void> {
    if (this.add(bytes)) await setImmediate();
    this.#environment.signal?.throwIfAborted();
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }
}
