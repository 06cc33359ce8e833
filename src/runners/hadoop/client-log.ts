// Reads what Hadoop's client prints. Each site sets its own prefix for log lines, so only messages are matched.
import type { CounterList } from "../../base/counters.ts";

const KEPT_LINES = 200;
/** Starts with a date, as in every stock log4j layout of Hadoop. */
const LOG_LINE = /^\d{2,4}[-/]\d\d[-/]\d\d[ T]/;
const FRAME = /^\s+(at |\.\.\. \d+ more)/;

export type ClientNews =
  | { readonly kind: "running"; readonly jobId: string; readonly trackingUrl?: string }
  | { readonly kind: "progress"; readonly map: number; readonly reduce: number }
  | { readonly kind: "attempt-failed"; readonly attemptId: string; readonly diagnostics: readonly string[] };

export class ClientLog {
  /** Known from just before the job is submitted. */
  jobId: string | undefined;
  /** The state that the job ended in, and Hadoop's reason. */
  outcome: { readonly state: string; readonly reason: string } | undefined;
  /** The last errors and bare lines. Under the local runner they include the tasks' stderr. */
  readonly remarks: string[] = [];
  readonly #counters: [string, string, string][] = [];
  #group: string | undefined;
  #trackingUrl: string | undefined;
  /** The lines that follow the last failed attempt. */
  #diagnostics: string[] | undefined;

  get counters(): CounterList {
    return this.#counters;
  }

  read(line: string): ClientNews | undefined {
    if (LOG_LINE.test(line)) this.#diagnostics = undefined;
    if (line.trim() === "" || FRAME.test(line) || this.#readCounter(line)) return undefined;
    const [, step, jobId] = /(Submitting tokens for|Running) job: (job_\w+)$/.exec(line) ?? [];
    this.jobId ??= jobId;
    this.#trackingUrl ??= /The url to track the job: (\S+)$/.exec(line)?.[1];
    if (jobId && step === "Running") return { kind: "running", jobId, trackingUrl: this.#trackingUrl };
    const [, map, reduce] = / map (\d+)% reduce (\d+)%$/.exec(line) ?? [];
    if (map) return { kind: "progress", map: Number(map) / 100, reduce: Number(reduce) / 100 };
    const [, attemptId] = /Task Id : (attempt_\w+), Status : FAILED$/.exec(line) ?? [];
    if (attemptId) return { kind: "attempt-failed", attemptId, diagnostics: (this.#diagnostics = []) };

    const [ended, state = "SUCCEEDED", reason = ""] =
      /Job job_\w+ (?:completed successfully|failed with state (\w+) due to: (.*))$/.exec(line) ?? [];
    if (ended) this.outcome = { state, reason };
    else if (this.#diagnostics) this.#diagnostics.push(line);
    else if (!LOG_LINE.test(line) || / (ERROR|FATAL) /.test(line)) this.remarks.push(line);
    if (this.remarks.length > KEPT_LINES) this.remarks.shift();
    return undefined;
  }

  /** The local runner prints each task's counters too, so only those after the outcome are the job's. */
  #readCounter(line: string): boolean {
    if (/ Counters: \d+$/.test(line)) this.#group = "";
    else if (this.#group === undefined || !line.startsWith("\t")) this.#group = undefined;
    else if (!line.startsWith("\t\t")) this.#group = line.slice(1);
    else {
      const [, name, value] = /^\t\t(.*)=(-?\d+)$/s.exec(line) ?? [];
      if (this.outcome && value) this.#counters.push([this.#group, name!, value]);
    }
    return this.#group !== undefined;
  }
}
