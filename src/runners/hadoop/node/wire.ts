// What a typed task exchanges with Hadoop. The classes in java/ describe the two ends.
import { readSync, writeSync } from "node:fs";
import type { CounterList } from "../../../base/counters.ts";
import { jobError } from "../../../base/errors.ts";
import type { TypedSpec, TypedSplit } from "../../../job/spec.ts";
import type { ShuffleSpec } from "../../../shuffle/spec.ts";
import type { AttemptName } from "../../../task/attempt-name.ts";
import type { Report } from "../../../task/program.ts";

/** The job, in a file beside the task's program. */
export interface NodeJob {
  readonly jobId: string;
  /** Its bundle's path is relative to that file. */
  readonly program: TypedSpec;
  readonly shuffle?: ShuffleSpec;
}

export const JOB_FILE = "job.json";

/** The note of a manifest line. A job with no input has one task with no split, to start its reducers. */
export interface SplitNote {
  readonly task: number;
  readonly split?: TypedSplit;
}

/**
 * What a task that succeeded has to say. It is committed with the output, as a JSON line of a file in
 * OUTCOMES, so it counts exactly once and is free of Hadoop's limits on counters.
 */
export interface Outcome {
  readonly attempt: AttemptName;
  readonly counters: CounterList;
  readonly reports: readonly Report[];
}

export const OUTCOMES = "_howdah-outcomes";

/** Starts the stderr line that holds a task's Failure as JSON. */
export const FAILURE_MARK = "howdah-failure:";

/** The channel is kept off stdin and stdout, where user code and its child processes could spoil it. */
export const REDIRECTIONS = "3<&0 4>&1 </dev/null 1>&2";
const INPUT = 3;
const OUTPUT = 4;

export interface Pair {
  readonly key: Buffer;
  readonly value: Buffer;
}

/** The next `rawbytes` record, or nothing at the end. */
export function receive(): Pair | undefined {
  const length = Buffer.allocUnsafe(4);
  const first = readSync(INPUT, length);
  if (first === 0) return undefined;
  const key = fill(Buffer.allocUnsafe(fill(length, first).readUInt32BE()));
  return { key, value: fill(Buffer.allocUnsafe(fill(length).readUInt32BE())) };
}

function fill(target: Buffer, from = 0): Buffer {
  for (let at = from; at < target.length;) {
    const count = readSync(INPUT, target, at, target.length - at, null);
    if (count === 0) throw jobError("Hadoop ended a task's input in the middle of a record.");
    at += count;
  }
  return target;
}

export function send(key: Uint8Array, value: Uint8Array): void {
  const record = Buffer.concat([uint32(key.length), key, uint32(value.length), value]);
  for (let at = 0; at < record.length;) at += writeSync(OUTPUT, record, at);
}

export function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
