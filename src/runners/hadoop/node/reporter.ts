import type { Failure } from "../../../base/errors.ts";
import { exitNow } from "../../../base/exit.ts";
import type { Report } from "../../../task/program.ts";
import { FAILURE_MARK } from "./wire.ts";

const STATUS_EVERY_MS = 1000;
const KEPT_LINES = 30;
const KEPT_WARNINGS = 20;
const SHOWN_LENGTH = 500;

/** Tells Hadoop that a task lives, and keeps what the user should see of it. */
export class Reporter {
  /** Taken before user code's output is captured. */
  readonly #write = process.stderr.write.bind(process.stderr);
  readonly #kept: Report[] = [];
  #log: string[] = [];
  #status = "Running";
  #statusAtMs = 0;

  note(report: Report): void {
    if (report.kind === "log") {
      this.#write(`${report.lines.join("\n")}\n`);
      this.#log = [...this.#log, ...report.lines.slice(-KEPT_LINES).map(shortened)].slice(-KEPT_LINES);
    }
    if (report.kind === "hot-keys" || (report.kind === "warning" && this.#kept.length < KEPT_WARNINGS))
      this.#kept.push(report);
    if (report.kind === "status") this.#status = shortened(report.text).replace(/[\r\n]/g, " ");
    if (Date.now() - this.#statusAtMs < STATUS_EVERY_MS) return;
    this.#statusAtMs = Date.now();
    this.#write(`reporter:status:${this.#status}\n`);
  }

  get kept(): Report[] {
    return this.#log.length > 0 ? [{ kind: "log", lines: this.#log }, ...this.#kept] : this.#kept;
  }

  /** Ends the process, whatever user code has left running, once stderr has been written. */
  exit(failure?: Failure): void {
    const told = failure && {
      log: this.#log,
      ...failure,
      message: failure.message.slice(0, 8 * SHOWN_LENGTH),
    };
    this.#write(told ? `${FAILURE_MARK}${JSON.stringify(told)}\n` : "", () => exitNow(told ? 1 : 0));
  }
}

function shortened(line: string): string {
  return line.slice(0, SHOWN_LENGTH);
}
