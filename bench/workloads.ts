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

function typed(file: string, ...options: string[]): string[] {
  return ["run", file, ...options, "-o", "out", "--quiet"];
}

const SORT = "LC_ALL=C sort -S256M --parallel=2";

/** A folder of text for DuckDB, with no quoting and no guessing. */
function readText(folder: string, delimiter: number, columns: readonly string[]): string {
  return `read_csv('${folder}/*', columns = {${columns.map((name) => `${name}: 'VARCHAR'`).join(", ")}},
                   delim = chr(${delimiter}), quote = '', escape = '', header = false, auto_detect = false)`;
}

const LINES = readText("in", 1, ["line"]);
const table = (folder: string, ...columns: string[]): string =>
  `${readText(folder, 9, columns)} AS ${folder}`;

function toText(query: string, delimiter = 9): string {
  return `COPY (${query}) TO 'out' (FORMAT csv, DELIMITER E'\\x0${delimiter}', QUOTE '', ESCAPE '', HEADER false)`;
}

// The shell and DuckDB sort whole lines. That is key order too, since a tab is below every byte of a generated
// key, and DuckDB does it up to a tenth faster than it splits lines into two columns and sorts by the first.
const sortByKey: Workload["args"] = {
  ...streaming("-mapper", "cat", "-reducer", "cat"),
  shell: [`${SORT} in/* > out`],
  duckdb: [toText(`FROM ${LINES} ORDER BY line`, 1)],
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
  views: {
    title: "Typed page views per day",
    inputs: { in: { kind: "access", megabytes: 1000 } },
    scripts: ["jobs/page-views.ts"],
    args: {
      howdah: typed("page-views.ts", "-i", "in"),
      shell: [
        String.raw`mawk '{ n[substr($0, index($0, "[") + 1, 11)]++ } END { for (day in n) print day "\t" n[day] }' in/* | ${SORT} > out`,
      ],
      duckdb: [
        toText(
          `SELECT substr(line, strpos(line, '[') + 1, 11) AS day, count(*) FROM ${LINES} GROUP BY day ORDER BY day`,
        ),
      ],
    },
    targets: { shell: 1.1, duckdb: 1.1 },
  },
  "typed-words": {
    title: "Typed word count",
    inputs: { in: { kind: "words", megabytes: 200, files: 4 } },
    scripts: ["jobs/word-count.ts"],
    args: {
      howdah: typed("word-count.ts", "-i", "in"),
      shell: [
        String.raw`mawk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (word in n) print word "\t" n[word] }' in/* | ${SORT} > out`,
      ],
      duckdb: [
        toText(
          `SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM ${LINES}) GROUP BY word ORDER BY word`,
        ),
      ],
    },
    targets: { shell: 4, duckdb: 0.6 },
  },
  join: {
    title: "Typed join of `users` and `orders`",
    inputs: { users: { kind: "users", megabytes: 30 }, orders: { kind: "orders", megabytes: 300 } },
    scripts: ["jobs/join.ts"],
    args: {
      howdah: typed("join.ts", "-i", "left=users", "-i", "right=orders", "-r", "2"),
      shell: [
        String.raw`LC_ALL=C join -t $'\t' -o 0,1.2,2.3,2.4 <(${SORT} users/*) <(${SORT} orders/*) > out`,
      ],
      duckdb: [
        toText(
          `SELECT id, name, item, price FROM ${table("users", "id", "name")}
           JOIN ${table("orders", "id", "number", "item", "price")} USING (id) ORDER BY id`,
        ),
      ],
    },
    targets: { shell: 1.5, duckdb: 2 },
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
