import { COUNTER, type CounterName, Counters, FAILED_TASKS, SKIPPED_RECORDS } from "../base/counters.ts";
import { sumOf } from "../base/lists.ts";
import { MIB, formatBytes, plural } from "../base/units.ts";
import { codecOf } from "../codecs/codec.ts";
import { rangesOf } from "../formats/split.ts";
import { type HotKey, keyInSentence } from "../shuffle/hot-keys.ts";
import { displayed } from "../storage/location.ts";
import type { JobEvent } from "./events.ts";
import { type Plan, isPreparing } from "./plan.ts";

/** Below these, an uneven or a serial run costs nothing worth a line. */
const SKEWED_RECORDS = 500;
const LONE_HOT_RECORDS = 100_000;
const LARGE_BYTES = 16 * MIB;
const NOTICEABLE_MS = 2000;
const SLOW_MS = 10_000;
const NEAR_LIMIT = 0.8;
/** A Streaming job with fewer splits than blocks is told of an unsplittable file before it starts. */
const BLOCK_BYTES = 128 * MIB;
const USUAL_COMPRESSION = 8;

type MemoryEvent = Extract<JobEvent, { kind: "memory" }>;

/** What the events of one run add up to. */
interface Run {
  workers: number;
  mapAttempts: number;
  /** By task number. */
  readonly mapped: Map<number, { read: number; emitted: number }>;
  readonly reduced: Map<number, number>;
  readonly hotKeys: Map<number, HotKey>;
  fullest?: MemoryEvent;
}

interface FinishedRun extends Run {
  readonly plan: Plan;
  readonly elapsedMs: number;
  readonly count: (name: CounterName) => number;
}

/** Passes a job's events on, and adds to its last what is worth knowing about how the run went. */
export function withDiagnosis(plan: Plan, onEvent: (event: JobEvent) => void): (event: JobEvent) => void {
  const run: Run = { workers: 0, mapAttempts: 0, mapped: new Map(), reduced: new Map(), hotKeys: new Map() };
  return (event) => {
    note(run, event);
    if (event.kind !== "job-succeeded") return onEvent(event);
    const finished = { ...run, plan, elapsedMs: event.elapsedMs, count: counting(event) };
    const lines = [
      incomplete,
      setAside,
      emptyOutput,
      silentInput,
      skew,
      memory,
      idleMappers,
      idleReducers,
    ].flatMap((rule) => rule(finished) ?? []);
    onEvent({ ...event, diagnosis: [...(event.diagnosis ?? []), ...lines] });
  };
}

function counting({ counters }: Extract<JobEvent, { counters: unknown }>): FinishedRun["count"] {
  const values = Counters.from(counters);
  return (name) => Number(values.get(name));
}

function fullness(event: MemoryEvent | undefined): number {
  return event?.limitBytes ? event.bytes / event.limitBytes : 0;
}

function note(run: Run, event: JobEvent): void {
  if (event.kind === "job-started") {
    run.workers = event.workers;
  } else if (event.kind === "memory") {
    // An attempt that passed its limit was stopped, and that has been told.
    if (fullness(event) <= 1 && fullness(event) > fullness(run.fullest)) run.fullest = event;
  } else if (event.kind === "hot-keys") {
    const [key] = event.keys;
    if (key && event.attempt && key.records > (run.hotKeys.get(event.attempt.task)?.records ?? 0))
      run.hotKeys.set(event.attempt.task, key);
  } else if (event.kind === "attempt-succeeded") {
    const [{ stage, task }, count] = [event.attempt, counting(event)];
    if (stage === "reduce") {
      run.reduced.set(task, (run.reduced.get(task) ?? 0) + count(COUNTER.reduceInputRecords));
    } else {
      const { read, emitted } = run.mapped.get(task) ?? { read: 0, emitted: 0 };
      run.mapAttempts++;
      run.mapped.set(task, {
        read: read + count(COUNTER.mapInputRecords),
        emitted: emitted + count(COUNTER.mapOutputRecords) + count(COUNTER.bytesWritten),
      });
    }
  }
}

function incomplete({ count }: FinishedRun): string | undefined {
  const lost = Object.entries(FAILED_TASKS).flatMap(([stage, counter]) =>
    count(counter) > 0 ? plural(count(counter), `${stage} task`) : [],
  );
  return lost.length > 0 ? `The output is incomplete: the job gave up ${lost.join(" and ")}.` : undefined;
}

function setAside({ count }: FinishedRun): string | undefined {
  const skipped = count(SKIPPED_RECORDS);
  return skipped > 0
    ? `--skip-bad set ${plural(skipped, "record")} aside: see _skipped/ in the output.`
    : undefined;
}

function emptyOutput({ plan, count }: FinishedRun): string | undefined {
  const [read, mapped] = [count(COUNTER.mapInputRecords), count(COUNTER.mapOutputRecords)];
  if (isPreparing(plan) || Object.values(FAILED_TASKS).some(count)) return undefined;
  if (read === 0) return count(SKIPPED_RECORDS) > 0 ? undefined : "The input has no records.";
  // A typed job may have written to named outputs alone.
  const isTyped = plan.program.kind === "typed";
  if (isTyped && count(COUNTER.bytesWritten) > 0) return undefined;
  const written = count(plan.reduce ? COUNTER.reduceOutputRecords : COUNTER.mapOutputRecords);
  if (written > 0)
    return isTyped
      ? `The output is empty: its chain got ${plural(written, "record")} and kept none.`
      : undefined;
  const reduced = count(COUNTER.reduceInputRecords);
  const [role, got] =
    mapped === 0 ? ["mapper", read] : reduced === 0 ? ["combiner", mapped] : ["reducer", reduced];
  return `The output is empty: the ${role} read ${plural(got, "record")} and wrote none.`;
}

/** Among a few files, one that gives nothing is most often a side of a join that the mapper does not know. */
function silentInput({ plan, mapped, count }: FinishedRun): string | undefined {
  if (!plan.reduce || isPreparing(plan) || count(COUNTER.mapOutputRecords) === 0) return undefined;
  const kinds = new Map<string, { file: string; read: number; emitted: number }>();
  for (const split of plan.map.splits) {
    const own = mapped.get(split.task);
    if (!own) return undefined;
    // Counts are by task, so a file is known to be silent only if all that share its task are.
    for (const { file } of rangesOf(split)) {
      const name = file.replace(/\d+/g, "");
      const sum = kinds.get(name) ?? { file, read: 0, emitted: 0 };
      kinds.set(name, { file: sum.file, read: sum.read + own.read, emitted: sum.emitted + own.emitted });
    }
  }
  const silent =
    kinds.size <= 4 ? [...kinds.values()].find(({ read, emitted }) => read > 0 && emitted === 0) : undefined;
  return silent && `The mapper wrote nothing for ${displayed(silent.file)}, though it did for other input.`;
}

function skew({ plan, reduced, hotKeys, count }: FinishedRun): string | undefined {
  const [reducers, total] = [plan.reduce?.shuffle.partitions ?? 0, count(COUNTER.reduceInputRecords)];
  const [task, records] = [...reduced].reduce((a, b) => (b[1] > a[1] ? b : a), [0, 0]);
  const hot = hotKeys.get(task);
  const percent = (part: number): string => `${Math.round((100 * part) / total)}%`;
  const key = hot && `key ${keyInSentence(hot, plan.program.kind)} has ${percent(hot.records)}`;
  const cure = "Filter or combine it in the mapper, or spread it over several keys.";
  if (reducers === 1) {
    const isHot =
      hot && hot.records >= Math.max(LONE_HOT_RECORDS, 0.75 * total) && count(COUNTER.reduceInputGroups) > 10;
    return isHot
      ? `The input is skewed: the ${key} of the reducer's ${plural(total, "record")}. ${cure}`
      : undefined;
  }
  if (records < SKEWED_RECORDS || records <= total * Math.min(0.75, 2 / reducers)) return undefined;
  const load = `Reducer ${task} of ${reducers} is skewed: it got ${percent(records)} of the ${plural(total, "record")}`;
  return hot && hot.records > records / 4
    ? `${load}, and the ${key}. ${cure}`
    : `${load}. Check what the job partitions by.`;
}

function memory({ fullest }: FinishedRun): string | undefined {
  if (!fullest || fullness(fullest) < NEAR_LIMIT) return undefined;
  const { attempt, bytes, limitBytes } = fullest;
  return (
    `The memory of ${attempt.stage} task ${attempt.task} reached ${formatBytes(bytes)}, near its limit of ${formatBytes(limitBytes!)}. ` +
    `For more input, raise mapreduce.${attempt.stage}.memory.mb.`
  );
}

function matters(bytes: number, elapsedMs: number): boolean {
  return elapsedMs >= (bytes >= LARGE_BYTES ? NOTICEABLE_MS : SLOW_MS);
}

function idleMappers({ plan, workers, mapAttempts, elapsedMs, count }: FinishedRun): string | undefined {
  const { splits } = plan.map;
  const bytes = sumOf(splits, (split) => split.length);
  if (workers < 2 || splits.length === 0 || isPreparing(plan)) return undefined;
  const largest = splits.reduce((a, b) => (b.length > a.length ? b : a));
  const codec = codecOf(largest.file);
  if (
    codec &&
    largest.length === largest.fileBytes &&
    (!codec.isSplittable || plan.program.kind === "typed")
  ) {
    const wasWarned = plan.program.kind === "streaming" && splits.length < Math.floor(bytes / BLOCK_BYTES);
    const heldUp = largest.length > Math.min(0.75, 2 / workers) * bytes;
    if (
      wasWarned ||
      !heldUp ||
      (largest.length < LARGE_BYTES && !matters(USUAL_COMPRESSION * largest.length, elapsedMs))
    )
      return undefined;
    return `${displayed(largest.file)} (${formatBytes(largest.length)}) went to one mapper, because a ${codec.extension} file cannot be split. Unpack it, or cut it into several files.`;
  }
  const isIdle = mapAttempts > 0 && mapAttempts <= workers / 2 && !plan.map.divisible;
  if (!isIdle || count(COUNTER.mapInputRecords) < 2 * workers || !matters(bytes, elapsedMs)) return undefined;
  return `${plural(mapAttempts, "map task")} left ${workers - mapAttempts} of ${workers} cores idle. If the mapper treats each record alone, add: -D mapreduce.job.maps=${workers}`;
}

function idleReducers({ plan, workers, elapsedMs, count }: FinishedRun): string | undefined {
  const { reduce, program, settings } = plan;
  if (!reduce || reduce.copiesWithBytesPerRecord !== undefined || isPreparing(plan)) return undefined;
  const reducers = reduce.shuffle.partitions;
  const isChosen = reducers === 1 && settings.some(({ name }) => name === "mapreduce.job.reduces");
  const hasWork =
    count(COUNTER.shuffleBytes) >= LARGE_BYTES && count(COUNTER.reduceInputGroups) >= 4 * workers;
  if (isChosen || reducers > workers / 2 || !hasWork || elapsedMs < NOTICEABLE_MS) return undefined;
  const option = program.kind === "typed" ? "-r" : "-numReduceTasks";
  return `${plural(reducers, "reducer")} left ${workers - reducers} of ${workers} cores idle. If the output may have more parts, add: ${option} ${workers}`;
}
