const HOLD_MS = 1000;
const HOLD_LINES = 30;

/**
 * Holds each attempt's stderr back for a moment. A script's last words are shown once, with its failure,
 * and not also before it by every task that met the same fault.
 */
export class HeldLogs {
  readonly #print: (lines: readonly string[]) => void;
  readonly #held = new Map<string, { lines: string[]; sinceMs: number }>();

  constructor(print: (lines: readonly string[]) => void) {
    this.#print = print;
  }

  hold(attempt: string, lines: readonly string[]): void {
    const held = this.#held.get(attempt) ?? { lines: [], sinceMs: Date.now() };
    held.lines = held.lines.concat(lines);
    this.#held.set(attempt, held);
    if (held.lines.length > HOLD_LINES) this.#print(held.lines.splice(0, held.lines.length - HOLD_LINES));
  }

  release(attempt: string): void {
    const held = this.#held.get(attempt);
    this.#held.delete(attempt);
    if (held) this.#print(held.lines);
  }

  drop(attempt: string): void {
    this.#held.delete(attempt);
  }

  releaseOld(): void {
    for (const [attempt, { sinceMs }] of this.#held)
      if (Date.now() - sinceMs > HOLD_MS) this.release(attempt);
  }
}
