// What each page's commands need and must give. A page that is absent runs in an empty folder.
import { gzipSync } from "node:zlib";
import { shellQuote } from "../../src/base/shell-quote.ts";
import { ROOT } from "../support/sandbox.ts";
import { type Setting, namedFiles } from "./blocks.ts";

export const TEXT = "the elephant\nthe seat\n";
export const COUNTS = "elephant\t1\nseat\t1\nthe\t2\n";

const GUIDE = namedFiles("docs/guide.md");

const totalling = (total: string) => `import itertools, sys
for key, rows in itertools.groupby((line.split() for line in sys.stdin), lambda row: row[0]):
    values = [float(row[1]) for row in rows]
    print(key, ${total}, sep="\\t")
`;

export const WORD_COUNT = {
  "logs/a.txt": TEXT,
  "job.ts": GUIDE["word-count.ts"],
  "map.py": `import sys\nfor word in sys.stdin.read().split(): print(word, 1, sep="\\t")\n`,
  "sum.py": totalling("int(sum(values))"),
};

const DRIVER = {
  ...WORD_COUNT,
  "2024-01-31/a.txt": TEXT,
  "run.sh": `#!/bin/sh -e
[ -n "$1" ] || hadoop fs -put logs /logs
hadoop jar "$HADOOP_STREAMING_JAR" -files map.py,sum.py -input "/logs/$1" -output /output \\
  -mapper 'python3 map.py' -reducer 'python3 sum.py'
`,
};

const IN_CI = "CI runs it on the checkout";

export const SETTINGS: Record<string, Setting> = {
  "README.md": {
    files: { ...DRIVER, "books/a.txt": TEXT },
    before: `cp -R ${shellQuote(ROOT)}/examples .`,
    listed: [
      { text: "npm ci && npx howdah", as: "howdah", reason: IN_CI },
      { text: "npm ci && npm test", reason: IN_CI },
      { text: /npm install --global .*/, reason: "It would change this machine's global packages" },
      { text: /howdah run .* --runner hadoop/, reason: "It needs YARN, where docs/cluster.md's like is run" },
    ],
    leaves: { "counts/part-00000": COUNTS, "watched/part-00000": COUNTS, "out/_SUCCESS": "" },
    prints: ["No fault found", "http://127.0.0.1:"],
  },
  "docs/api.md": { listed: [{ text: /howdah run JOB\.ts .*/, reason: "It is a synopsis" }] },
  "docs/cluster.md": {
    listed: [{ text: /howdah .* --runner hadoop.*/g, reason: "test/cluster/docs.test.ts runs them" }],
  },
  "docs/drop-in.md": {
    files: {
      ...DRIVER,
      "job.xml":
        "<configuration><property><name>path</name><value>/logs/${day}</value></property></configuration>",
    },
    before: "howdah hadoop fs -mkdir /logs; howdah hadoop fs -put 2024-01-31 /logs",
    prints: [COUNTS, "day=7  (-D)\npath=/logs/7  ("],
  },
  "docs/formats.md": {
    files: {
      users: "1,Ann\n",
      "orders.txt": "1\tseat\n",
      "users.py": `import sys\nprint(sys.stdin.read().replace(",", "\\t"), end="")\n`,
      "orders.py": `import sys\nprint(sys.stdin.read(), end="")\n`,
      "join.py": `import sys\nprint(*(line.split()[1] for line in sys.stdin), sep="\\t")\n`,
    },
    before:
      "howdah streaming -input orders.txt -output orders -mapper cat -outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat",
    leaves: { "joined/part-00000": "Ann\tseat\n" },
  },
  "docs/guide.md": {
    files: {
      "books/a.txt": TEXT,
      "users.csv": "id,name\n1,Ann\n2,Bo\n",
      "orders.csv": "user,price\n1,2.5\n",
      "stop.txt": "the\n",
      "tills/a.csv": "month,cents\n2025-07,300\n",
      "events/a.gz": gzipSync(`{"month":"2025-07","cents":-5}\n`),
    },
    leaves: {
      "counts/part-00000": COUNTS,
      "joined/part-00000": "1\tAnn\t2.5\n2\tBo\t0\n",
      "long/part-00000": "elephant\t1\n",
      "months/2025/07/part-00000": "300\n",
      "months/refunds/part-00000": `{"month":"2025-07","cents":-5}\n`,
      "ranked/part-00000": "2\tthe\n1\telephant\n1\tseat\n",
    },
    prints: ["✔ counts each word", "✔ keeps a user who has no order"],
  },
  "docs/migration.md": { files: { ...DRIVER, "old/part-00000": COUNTS, "old/_SUCCESS": "" } },
  "docs/monitor.md": {
    files: Object.fromEntries([0, 1, 2, 3].map((task) => [`in/${task}`, `key${task}\t1\n`])),
    before: "howdah streaming -input in -output out -mapper cat -reducer 'tr a-z A-Z'",
    listed: [{ text: "howdah replay last r0 --inspect", reason: "It waits for a debugger" }],
    prints: ["key3\t1\n", "KEY0\t1\nKEY1\t1\n"],
  },
  "docs/performance.md": { listed: [{ text: /npm run bench .*/, reason: "CI runs it at a small scale" }] },
  "docs/reliability.md": {
    files: { "logs/a.txt": TEXT, "flow.ts": GUIDE["ranking.ts"] },
    leaves: { "report/_SUCCESS": "" },
  },
  "docs/storage.md": {
    listed: [
      { text: /howdah distcp (.*\\\n)*.*s3a:.*/g, reason: "They name the reader's hosts and buckets" },
    ],
  },
  "docs/streaming.md": {
    files: { ...WORD_COUNT, readings: "1950\t9\n1950\t22\n" },
    prints: ["reporter:counter:"],
    leaves: { "sorted/_SUCCESS": "", "counts/_SUCCESS": "" },
  },
  "docs/testing.md": {
    files: {
      ...WORD_COUNT,
      "mean.py": totalling("sum(values) / len(values)"),
      "temps.tsv": "a\t1\na\t2\na\t9\na\t30\nb\t4\n",
      "expected/part-00000": COUNTS,
      "out/part-00000": COUNTS,
    },
    before: "howdah fs -mkdir -p hdfs:///reports; howdah fs -put expected hdfs:///reports/old",
    listed: [
      {
        text: "-reducer 'python3 mean.py'",
        as: "$& && exit 9 || [ $? = 1 ]",
        reason: "It must find a fault",
      },
    ],
    prints: ["No fault found", "Fault: combiner-unsafe"],
  },
};
