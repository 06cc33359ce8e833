// Each command of a traced script adds a line of JSON to a file, which `howdah exec` reads as it grows.
// The command's own stderr will not do: scripts discard it, and clients parse it.
import { appendFileSync, readFileSync } from "node:fs";
import { Secrets } from "../history/secrets.ts";

export const TRACE_VARIABLE = "HOWDAH_TRACE_V1";

export interface TracedCommand {
  readonly words: readonly string[];
  readonly status: number;
  readonly elapsedMs: number;
}

/** If a trace is wanted, adds this process to it at its end. What its tasks run is left out. */
export function joinTrace(words: readonly string[]): void {
  const file = process.env[TRACE_VARIABLE];
  if (!file) return;
  delete process.env[TRACE_VARIABLE];
  process.on("exit", (status) => {
    const command: TracedCommand = {
      words: new Secrets().inWords(words),
      status,
      elapsedMs: 1000 * process.uptime(),
    };
    try {
      appendFileSync(file, `${JSON.stringify(command)}\n`);
    } catch {
      // The script has ended, and left this command running.
    }
  });
}

export function readTrace(file: string): TracedCommand[] {
  return readFileSync(file, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line) as TracedCommand);
}
