import { closeSync, existsSync, futimesSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Failure } from "../base/errors.ts";
import { makeFolders } from "../base/files.ts";
import { MIB } from "../base/units.ts";
import { howdahHome } from "../config/home.ts";
import type { EntryBody, Header, Standing } from "./format.ts";
import type { Secrets } from "./secrets.ts";

const FLUSH_MS = 250;
const FLUSH_LENGTH = MIB;
const FAILURE_LENGTH = 300;
/** Listing the folder would slow every small job, so only some of them tidy it. */
const PRUNING_SHARE = 0.02;

/** The commonest entries hold no text of the user's, and need no search for secrets. */
const TEXTLESS = new Set(["attempt-started", "progress", "memory", "stage-started", "stage-finished"]);

export const jobsFolder = (): string => join(howdahHome(), "jobs");
export const logFile = (jobId: string, folder = jobsFolder()): string => `${folder}/${jobId}.jsonl`;
/** A request to stop. The job looks for it, since a signal could hit a reused process id. */
export const killFile = (jobId: string): string => join(jobsFolder(), `${jobId}.kill`);

export interface WriterOptions {
  readonly secrets: Secrets;
  /** Called before each regular write, which takes what it adds. */
  onTick(elapsedMs: number): void;
  progress(): Standing["progress"];
  onKillRequest(): void;
}

/** Appends to one job's log, a few times a second. Where that fails it falls silent, and the job goes on. */
export class LogWriter {
  readonly #startedMs: number;
  readonly #options: WriterOptions;
  readonly #ticker: NodeJS.Timeout;
  #descriptor: number | undefined;
  #pending: string;
  #written = 0;
  /** Whether all that was added so far is in the file, or on its way there. */
  isIntact = true;

  constructor(header: Header, options: WriterOptions) {
    this.#startedMs = header.startedMs;
    this.#options = options;
    this.#pending = `${options.secrets.stringify(header)}\n`;
    this.#try(() => {
      const folder = jobsFolder();
      if (!existsSync(folder)) makeFolders(folder, 0o700);
      this.#descriptor = openSync(logFile(header.jobId, folder), "ax", 0o600);
    });
    this.#ticker = setInterval(() => {
      if (existsSync(killFile(header.jobId))) options.onKillRequest();
      options.onTick(Date.now() - header.startedMs);
      if (this.#pending) this.flush();
      // The file's date tells readers that the process with this id is still the job's.
      else this.#try(() => futimesSync(this.#descriptor!, new Date(), new Date()));
    }, FLUSH_MS).unref();
  }

  add(body: EntryBody, timeMs = Date.now()): void {
    if (!this.isIntact) return;
    this.#append(body, timeMs);
    if (this.#pending.length > FLUSH_LENGTH) this.flush();
  }

  flush(standing: Standing = { state: "RUNNING", progress: this.#options.progress() }): void {
    this.#append({ kind: "standing", ...standing }, Date.now());
    this.#try(() => writeFileSync(this.#descriptor!, this.#pending));
    this.#written += this.#pending.length;
    this.#pending = "";
  }

  end(failure: Failure | undefined): void {
    clearInterval(this.#ticker);
    this.flush({
      state: !failure ? "SUCCEEDED" : failure.kind === "interrupted" ? "KILLED" : "FAILED",
      progress: failure ? this.#options.progress() : { map: 1, reduce: 1 },
      finishedMs: Date.now(),
      // Masked before it is cut, since half a secret would not be recognised.
      failure: failure && this.#options.secrets.mask(failure).message.slice(0, FAILURE_LENGTH),
    });
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  get shouldPrune(): boolean {
    return this.isIntact && (this.#written > MIB || Math.random() < PRUNING_SHARE);
  }

  #append(body: EntryBody, timeMs: number): void {
    const isPlain = TEXTLESS.has(body.kind) || (body.kind === "attempt-succeeded" && !body.names);
    const json = isPlain ? JSON.stringify(body) : this.#options.secrets.stringify(body);
    this.#pending += `${json.slice(0, -1)},"atMs":${timeMs - this.#startedMs}}\n`;
  }

  #try(write: () => void): void {
    try {
      if (this.isIntact) write();
    } catch {
      this.isIntact = false;
    }
  }
}
