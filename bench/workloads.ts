// What is measured. Every command runs in a fresh folder that holds its inputs and scripts, and writes `out`:
// one file, or a folder of `part-*` files.
import type { EngineName } from "./engines.ts";
import type { Input } from "./inputs.ts";

export interface Workload {
  readonly title: string;
  /** By the name of the folder in which the commands find each. */
  readonly inputs: Readonly<Record<string, Input>>;
  /** Files of this folder to copy beside the inputs. */
  readonly scripts?: readonly string[];
  /** The arguments after each engine's own command. A peer that is left out does not run. */
  readonly args: Readonly<Partial<Record<EngineName, readonly string[]>>>;
  /** The least acceptable ratio of a peer's time to Howdah's. */
  readonly targets: Readonly<Partial<Record<EngineName, number>>>;
  /** Over in milliseconds: it needs more rounds, and memory cannot be sampled while it is timed. */
  readonly brief?: boolean;
}

/** One Streaming job, given to Howdah and to Hadoop in the same words. Hadoop wants generic options first. */
function streaming(...options: string[]): Workload["args"] {
  const args = [...options, "-input", "in", "-output", "out"];
  return { howdah: ["streaming", ...args, "--quiet"], hadoop: args };
}

const SORT = "LC_ALL=C sort -S256M --parallel=2";

// The shell and DuckDB sort whole lines. That is key order too, since a tab is below every byte of a generated
// key, and DuckDB does it up to a tenth faster than it splits lines into two columns and sorts by the first.
const sortByKey: Workload["args"] = {
  ...streaming("-mapper", "cat", "-reducer", "cat"),
  shell: [`${SORT} in/* > out`],
  duckdb: [
    `COPY (
       FROM read_csv('in/*', columns = {line: 'VARCHAR'}, delim = chr(1), quote = '', escape = '',
                     header = false, auto_detect = false)
       ORDER BY line
     ) TO 'out' (FORMAT csv, QUOTE '', ESCAPE '', HEADER false)`,
  ],
};

const AWK_SCRIPTS = ["words-map.awk", "words-reduce.awk"];
const AWK_MAP = "mawk -f words-map.awk";
const AWK_REDUCE = "mawk -f words-reduce.awk";
const countWords: Workload["args"] = {
  ...streaming(
    "-files",
    AWK_SCRIPTS.join(),
    "-mapper",
    AWK_MAP,
    "-reducer",
    AWK_REDUCE,
    "-numReduceTasks",
    "2",
  ),
  shell: [`${AWK_MAP} in/* | ${SORT} | ${AWK_REDUCE} > out`],
};

export const WORKLOADS: Readonly<Record<string, Workload>> = {
  records: {
    title: "Sort `records`",
    inputs: { in: { kind: "records", megabytes: 1000 } },
    args: sortByKey,
    targets: { shell: 3.5, duckdb: 2, hadoop: 10 },
  },
  urls: {
    title: "Sort `urls`",
    inputs: { in: { kind: "urls", megabytes: 400 } },
    args: sortByKey,
    targets: { shell: 2, duckdb: 2.5, hadoop: 10 },
  },
  words: {
    title: "awk word count",
    inputs: { in: { kind: "words", megabytes: 200, files: 4 } },
    scripts: AWK_SCRIPTS,
    args: countWords,
    targets: { shell: 2.5, hadoop: 5 },
  },
  startup: {
    title: "awk word count of 100 lines",
    inputs: { in: { kind: "words", lines: 100 } },
    scripts: AWK_SCRIPTS,
    args: { ...countWords, node: ["-e", "0"] },
    targets: { node: 1 / 3 },
    brief: true,
  },
};
