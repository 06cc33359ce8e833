import { sumOf } from "../base/lists.ts";
import { KIB, MIB, plural } from "../base/units.ts";
import type { AttemptKey } from "./format.ts";

const HEAD_LENGTH = MIB;
const TAIL_LENGTH = 64 * KIB;
const JOB_LENGTH = 32 * MIB;
/** Beyond the job's share, so that chatty tasks cannot crowd out the last words of one that fails. */
const FAILURES_LENGTH = 8 * MIB;
/** What an entry takes beside its lines. */
const ENTRY_LENGTH = 64;

interface AttemptLog {
  length: number;
  /** Set once the head is full. */
  tail?: { lines: string[]; length: number; dropped: number };
}

/** Decides how much of each attempt's stderr is kept: its start and its end. */
export class LogBudget {
  readonly #logs = new Map<AttemptKey, AttemptLog>();
  #length = 0;

  /** Returns the lines to record now. */
  admit(attempt: AttemptKey, lines: readonly string[]): readonly string[] {
    const log = this.#logs.get(attempt) ?? { length: 0 };
    this.#logs.set(attempt, log);
    const length = lengthOf(lines) + ENTRY_LENGTH;
    if (!log.tail && log.length + length <= HEAD_LENGTH && this.#length + length <= JOB_LENGTH) {
      log.length += length;
      this.#length += length;
      return lines;
    }
    const tail = (log.tail ??= { lines: [], length: 0, dropped: 0 });
    for (const line of lines) tail.lines.push(line.slice(0, TAIL_LENGTH - 1));
    tail.length += length;
    if (tail.length > 2 * TAIL_LENGTH) trim(tail, TAIL_LENGTH);
    return [];
  }

  /** Returns the rest to record, once the attempt has ended. */
  finish(attempt: AttemptKey, hasFailed: boolean): readonly string[] {
    const { tail } = this.#logs.get(attempt) ?? {};
    this.#logs.delete(attempt);
    if (!tail) return [];
    trim(tail, Math.min(TAIL_LENGTH, JOB_LENGTH + (hasFailed ? FAILURES_LENGTH : 0) - this.#length));
    this.#length += tail.length;
    return tail.dropped > 0 ? [`[${plural(tail.dropped, "line")} not kept]`, ...tail.lines] : tail.lines;
  }

  open(): AttemptKey[] {
    return [...this.#logs.keys()];
  }
}

function lengthOf(lines: readonly string[]): number {
  return sumOf(lines, (line) => line.length + 3);
}

function trim(tail: NonNullable<AttemptLog["tail"]>, most: number): void {
  let [first, length] = [tail.lines.length, 0];
  while (first > 0 && length + tail.lines[first - 1]!.length + 1 <= most)
    length += tail.lines[--first]!.length + 1;
  Object.assign(tail, { lines: tail.lines.slice(first), length, dropped: tail.dropped + first });
}
