import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import {
  WITHOUT_YARN,
  applicationIds,
  countersOf,
  digests,
  leftInStaging,
  readTree,
  startOnHadoop,
} from "./runner-support.ts";
import { application, has, hdfsFolder, webhdfs } from "./support.ts";

const numbers = (count: number) => Array.from({ length: count }, (_, n) => `${n}\n`).join("");
const words = (text: string) => text.split(" ");

describe.runIf(has("yarn"))("Streaming jobs on YARN", () => {
  // It tells where its input was cut, and needs its neighbour, an archive and a variable with a space.
  const MAPPER = `#!/usr/bin/env python3\r
import os, sys
from helper import label
count = sum(1 for _ in sys.stdin)
print(f"reporter:counter:Own,Lines,{count}", file=sys.stderr)
for field in "xyx":
    print(label(os.environ["mapreduce_map_input_file"]), field, count, sep="\\t")
print(os.environ["GREETING"], open("data/word").read() + os.environ["own_note"] + sys.argv[1], 1, sep="\\t")
`;
  const SUM = String.raw`awk -F\t '{ k = $1 FS $2 } k != last && NR > 1 { print last FS n; n = 0 } { last = k; n += $3 } END { if (NR) print last FS n }'`;

  test("give the local result where a plain submission would not", async () => {
    const box = sandbox({
      "map.py": MAPPER,
      "helper.py": "def label(path): return '/'.join(path.split('/')[-2:])",
      word: "packed",
      "in put/a,b.gz": gzipSync(numbers(10)),
      "in put/_hidden": "unread\n",
    });
    expect(await box.start("tar", ["czf", "data.tgz", "word"]).done).toMatchObject({ status: 0 });
    // Over two blocks of this cluster, yet one split by the local rule.
    const hdfs = await hdfsFolder({ "big/numbers": numbers(400_000) });
    const args = [
      ...words("streaming -files helper.py -archives data.tgz#data -D own.note=ü -numReduceTasks 2"),
      ...words("-D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1"),
      ...words(`-partitioner KeyFieldBasedPartitioner -input ${hdfs.uri("b*")}`),
    ].concat(
      "-mapper",
      "map.py é",
      "-input",
      "in put",
      "-cmdenv",
      "GREETING=it's two words",
      "-combiner",
      SUM,
      "-reducer",
      SUM,
    );

    const local = await countersOf(box.howdah(...args, "-output", "local", "--json"));
    const run = startOnHadoop(box, [
      ...args,
      "-output",
      hdfs.uri("öut"),
      "--queue",
      "other",
      "--memory",
      "768m",
    ]).done;
    const counters = await countersOf(run);
    const [id] = applicationIds((await run).stderr);
    expect(await hdfs.readTree("öut")).toEqual(readTree(box.path("local")));
    expect(Object.keys(counters)).toEqual(Object.keys(local));
    expect(counters.Own).toEqual({ Lines: 400_010 });
    expect(counters["Map-Reduce Framework"]).toMatchObject({ "Reduce output records": 5 });
    expect((await run).stderr).toMatch(/Cluster: YARN at 127.0.0.1.*: http:\/\/\S+\/proxy\/application_/s);
    expect((await application(id!)).queue).toBe("root.other");
    expect(await leftInStaging()).toEqual([]);
  });

  test("a failure shows the script's own stderr", async () => {
    const box = sandbox({ in: "abc\n", "sum.py": "import sys\nprint(sum(map(int, sys.stdin)))" });
    const args = words("streaming -input in -output out -mapper cat -D mapreduce.reduce.maxattempts=1");
    const { status, stderr } = await startOnHadoop(box, [...args, "-reducer", "python3 sum.py"]).done;
    expect(applicationIds(stderr)).toHaveLength(1);
    expect(status).toBe(1);
    expect(stderr).toMatch(
      /Error: The reducer 'python3 sum.py' exited with status 1.*\| ValueError: invalid literal/s,
    );
    expect(box.exists("out")).toBe(false);
  });

  test("a job that is stopped before it has started leaves none of its files on the cluster", async () => {
    const job = startOnHadoop(sandbox({ in: "a\n" }), [
      ...words("streaming -input in -output out -mapper"),
      "sleep 100",
    ]);
    await expect.poll(() => job.output.stderr, { timeout: 120_000 }).toMatch(/application_\d+_\d+/);
    job.child.kill("SIGINT");
    const { status, stderr } = await job.done;
    const folder = `/tmp/hadoop-yarn/staging/root/.staging`;
    const listing = await webhdfs("GET", folder, "op=LISTSTATUS");
    expect([status, listing.status]).toEqual([130, 200]);
    expect(await listing.text()).not.toContain(applicationIds(stderr)[0].replace("application", "job"));
  });

  test("a job that the cluster refuses says why", async () => {
    const args = words("streaming -input in -output out -mapper cat --queue missing");
    const { status, stderr } = await startOnHadoop(sandbox({ in: "a\n" }), args).done;
    expect(status).toBe(5);
    expect(stderr).toMatch(/Hadoop did not take the job.*unknown queue: missing.*--queue NAME/s);
  });
});

describe.runIf(has("hdfs"))("Streaming jobs on Hadoop's local runner", () => {
  test.each([
    [
      "variables with references, and a PATH of the job's own",
      words(
        "-D own.rate=5 -cmdenv V=${own.rate}/${mapred.task.partition}/${none} -cmdenv PATH=/none -reducer NONE",
      ).concat("-mapper", "/usr/bin/printenv V"),
    ],
    [
      "a mapper that leaves input unread, cut by size",
      ["-mapper", "head -1", ...words("-reducer NONE -D mapred.map.tasks=3")],
    ],
    [
      "stock classes by their short names",
      words(
        "-inputformat NLineInputFormat -D mapreduce.input.lineinputformat.linespermap=150000 -lazyOutput " +
          "-D stream.map.input.ignoreKey=true -mapper cat -reducer org.apache.hadoop.mapred.lib.IdentityReducer " +
          "-D mapreduce.job.output.key.comparator.class=KeyFieldBasedComparator " +
          "-D mapreduce.partition.keycomparator.options=-nr",
      ),
    ],
  ])("%s", async (_, options) => {
    const box = sandbox({ "a,b": numbers(200_000) });
    const args = ["streaming", "-input", String.raw`a\,b`, ...options];
    const staging = ["--staging", `file:${box.temp}`];
    await countersOf(box.howdah(...args, "-output", "local", "--json"));
    await countersOf(startOnHadoop(box, [...args, "-output", "out", ...staging, ...WITHOUT_YARN]).done);
    expect(digests(readTree(box.path("out")))).toEqual(digests(readTree(box.path("local"))));
  });
});
