// How a workload is put to each engine. Every command runs in a fresh folder that holds its inputs and scripts,
// and writes `out`: one file, or a folder of `part-*` files.
import type { EngineName } from "./engines.ts";

/** The arguments after each engine's own command. A peer that is left out does not run. */
export type Commands = Readonly<Partial<Record<EngineName, readonly string[]>>>;

export const SORT = "LC_ALL=C sort -S256M --parallel=2";

/** One Streaming job, given to Howdah and to Hadoop in the same words. Hadoop wants generic options first. */
export function streaming(...options: string[]): { howdah: string[]; hadoop: string[] } {
  const args = [...options, "-input", "in", "-output", "out"];
  return { howdah: ["streaming", ...args, "--quiet"], hadoop: args };
}

export function typed(file: string, ...options: string[]): { howdah: string[] } {
  return { howdah: ["run", file, ...options, "-o", "out", "--quiet"] };
}

export function withOneWorker(commands: Commands): Commands {
  return { ...commands, "one-worker": [...commands.howdah!, "--workers", "1"] };
}

/** A folder of text for DuckDB, with no quoting and no guessing. */
export function duckTable(folder: string, columns: readonly string[], delimiter = 9): string {
  return `read_csv('${folder}/*', columns = {${columns.map((name) => `${name}: 'VARCHAR'`).join(", ")}},
    delim = chr(${delimiter}), quote = '', escape = '', header = false, auto_detect = false) AS t_${folder}`;
}

export const DUCK_LINES = duckTable("in", ["line"], 1);

export function duckQuery(query: string, delimiter = 9): string[] {
  return [
    `COPY (${query}) TO 'out' (FORMAT csv, DELIMITER E'\\x0${delimiter}', QUOTE '', ESCAPE '', HEADER false)`,
  ];
}
