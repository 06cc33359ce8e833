import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { NODE_MANAGER_PORTS } from "../../scripts/cluster/addresses.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { EVERYTHING, STRAGGLER } from "./runner-jobs.ts";
import {
  WITHOUT_YARN,
  applicationIds,
  countersOf,
  digests,
  leftInStaging,
  readTree,
  sales,
  startOnHadoop,
} from "./runner-support.ts";
import { s3Folder } from "./storage-support.ts";
import { application, has, hdfsFolder, kill } from "./support.ts";

const asLines = (rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

describe.runIf(has("yarn"))("typed jobs on YARN", () => {
  test("a flow of every feature gives the local runner's bytes and counters", async () => {
    const events = sales(500, 2).map(([shop, day, price]) => ({
      shop,
      day: Number(day),
      price: Number(price),
    }));
    const box = sandbox({
      "flow.ts": EVERYTHING,
      "node_modules/shout/index.js": "exports.shout = (text) => text.toUpperCase();",
      "side/rate": "0.2",
      "in/sales, 10:30 [é].csv": `shop,day,price\r\n${sales(60_000).join("\r\n")}\r\n`,
      "in/notes.txt": "a\nfirst\n\nB\nsecond\nthird\n",
      "in/blob": createHash("shake128", { outputLength: 700_000 }).digest(),
      "in/wanted": "a\n🐘\nshop3\nnone\nshop3\n",
    });
    const hdfs = await hdfsFolder({ "events.jsonl.gz": gzipSync(asLines(events)) });
    const inputs = [
      "table=in/*.csv",
      `events=${hdfs.uri("")}`,
      "notes=in/notes.txt",
      "blobs=in/blob",
      "wanted=in/wanted",
    ];
    const args = ["run", "flow.ts", "-i", ...inputs, "--file", "side", "-D", "colour=dark red"];
    // Several spills in a task, and two splits of the table.
    args.push(
      "-D",
      "mapreduce.task.io.sort.mb=1",
      "-D",
      "mapreduce.input.fileinputformat.split.maxsize=1000000",
    );
    const env = { TZ: "Asia/Kathmandu" };

    const local = await countersOf(
      box.start(process.execPath, [CLI, ...args, "-o", "local", "--json"], { env }).done,
    );
    const run = startOnHadoop(box, [...args, "-o", "cluster"], env).done;
    expect(await countersOf(run)).toEqual(local);
    expect(applicationIds((await run).stderr)).toHaveLength(7);
    const expected = readTree(box.path("local"));
    expect(Object.keys(expected)).toEqual(expect.arrayContaining(["all/part-00002", "all/raw/part-m-00004"]));
    expect(digests(readTree(box.path("cluster")))).toEqual(digests(expected));
    expect(await leftInStaging()).toEqual([]);
  });

  /** Starts the job that straggles, with its output on HDFS, and returns the check that it ends as a local run does. */
  async function straggle(options: string[]) {
    const box = sandbox({
      "job.ts": STRAGGLER,
      "in/0": asLines(sales(900)),
      "in/1": asLines(sales(1000, 3)),
    });
    const hdfs = await hdfsFolder();
    const args = ["run", "job.ts", "-i", "in"];
    const local = await countersOf(box.howdah(...args, "-o", "local", "--json"));
    const marker = ["-D", `marker=${box.path("marker")}`];
    const run = startOnHadoop(box, [...args, "-o", hdfs.uri("out"), ...marker, ...options]).done;
    await expect.poll(() => box.exists("marker") && box.read("marker"), { timeout: 300_000 }).toMatch(/\n/);
    const [port, node] = box.read("marker").trim().split(" ");
    async function expectLocalResult() {
      expect(await countersOf(run)).toEqual(local);
      expect(applicationIds((await run).stderr)).toHaveLength(1);
      expect(digests(await hdfs.readTree("out"))).toEqual(digests(readTree(box.path("local"))));
    }
    return { port: Number(port), node, expectLocalResult };
  }

  test("a NodeManager killed under a task changes nothing", async () => {
    const { port, expectLocalResult } = await straggle(["-D", "mapreduce.map.speculative=false"]);
    await kill(port === NODE_MANAGER_PORTS.nodemanager1 ? "nodemanager1" : "nodemanager2");
    await expectLocalResult();
  });

  test("nor does a speculative attempt that wins, on a shipped Node.js", async () => {
    const { node, expectLocalResult } = await straggle([
      "-D",
      "mapreduce.map.speculative=true",
      "--ship-node",
    ]);
    expect(node).toMatch(/filecache.*\/node-[\da-f]{32}$/);
    await expectLocalResult();
  });

  test("a failure shows the user's own error and line, and publishes nothing", async () => {
    const box = sandbox({
      in: "1\n2\nthree\n",
      "job.ts": `import { job } from "howdah";
        export default job({ map(line) {
          console.log("saw", line);
          if (line === "three") throw new RangeError("not a digit");
        } });`,
    });
    const args = ["run", "job.ts", "-i", "in", "-o", "out", "-D", "mapreduce.map.maxattempts=2"];
    const { status, stdout, stderr } = await startOnHadoop(box, args).done;
    expect(applicationIds(stderr)).toHaveLength(1);
    expect(status).toBe(1);
    expect(stderr).toContain("Retrying map task 0: map threw RangeError: not a digit");
    expect(JSON.parse(stdout).failure).toMatchObject({
      message: "map threw RangeError: not a digit",
      place: "in, line 3",
      record: "three",
      trace: [expect.stringContaining("(job.ts:4:")],
      log: ["saw 1", "saw 2", "saw three"],
    });
    expect(box.list()).toEqual(["in", "job.ts"]);
    expect(await leftInStaging()).toEqual([]);
  });

  test("Ctrl-C kills the cluster's job, and keeps the output that it was to replace", async () => {
    const box = sandbox({
      "job.ts": STRAGGLER,
      "in/0": "",
      "in/1": asLines(sales(9)),
      "in/2": asLines(sales(9)),
    });
    const hdfs = await hdfsFolder({ "out/_SUCCESS": "", "out/part-00000": "old" });
    const args = ["run", "job.ts", "-i", "in", "-o", hdfs.uri("out"), "--overwrite"];
    const job = startOnHadoop(box, [
      ...args,
      "-D",
      `marker=${box.path("marker")}`,
      "-D",
      "mapreduce.map.speculative=false",
    ]);
    await expect.poll(() => box.exists("marker"), { timeout: 300_000 }).toBe(true);
    job.child.kill("SIGINT");
    const { status, stderr } = await job.done;
    expect(status, stderr).toBe(130);
    const [id] = applicationIds(stderr);
    await expect.poll(async () => (await application(id!)).finalStatus, { timeout: 60_000 }).toBe("KILLED");
    expect(await hdfs.readTree("")).toEqual({
      "out/_SUCCESS": Buffer.alloc(0),
      "out/part-00000": Buffer.from("old"),
    });
    expect(await leftInStaging()).toEqual([]);
  });
});

describe.runIf(has("hdfs"))("typed jobs on Hadoop's local runner", () => {
  const COPY = `import { execSync } from "node:child_process";
    import { job, t } from "howdah";
    export default job({
      key: t.string,
      value: t.int,
      setup: () => void execSync("cat; echo stray", { stdio: "inherit" }),
      map: (line, { emit }) => emit(line, Number(line)),
    });`;

  test("an empty input still gives every part, and site files are found with no HADOOP_CONF_DIR", async () => {
    const box = sandbox({ "job.ts": COPY });
    const hdfs = await hdfsFolder({ "in/_SUCCESS": "" });
    const paths = ["-i", `hdfs://${hdfs.path("in")}`, "-o", `hdfs://${hdfs.path("out")}`];
    const env = { HADOOP_CONF_DIR: undefined, HADOOP_HOME: undefined };
    await countersOf(startOnHadoop(box, ["run", "job.ts", ...paths, "-r", "2", ...WITHOUT_YARN], env).done);
    expect(Object.keys(await hdfs.readTree("out"))).toEqual(["_SUCCESS", "part-00000", "part-00001"]);
  });

  test("small files that share tasks give the local runner's bytes and counters", async () => {
    const files = Array.from({ length: 64 }, (_, at) => {
      const text = at % 8 === 2 || at === 5 ? "" : `${at}\n`.repeat(at === 9 ? 50_000 : at + 1);
      return at % 5 === 0 ? [`in/${at + 10} é.gz`, gzipSync(text)] : [`in/${at + 10}`, text];
    });
    const box = sandbox({
      ...Object.fromEntries(files),
      "job.ts": `import { mkdirSync } from "node:fs";
        import { job, sum, t, wholeFiles } from "howdah";
        export default job({ input: wholeFiles(), key: t.string, value: t.int, reduce: sum,
          setup: () => mkdirSync("own"),
          map({ name, content }, { emit, write, task }) {
            write(name, task, content.length);
            for (const line of content.split("\\n")) emit(line, task);
          } });`,
    });
    const args = ["run", "job.ts", "-i", "in"];
    const local = await countersOf(box.howdah(...args, "-o", "local", "--json"));
    expect(JSON.stringify(local)).toContain('"Launched map tasks":32');
    expect(await countersOf(startOnHadoop(box, [...args, "-o", "cluster", ...WITHOUT_YARN]).done)).toEqual(
      local,
    );
    expect(digests(readTree(box.path("cluster")))).toEqual(digests(readTree(box.path("local"))));
  });

  test("bad records are set aside, up to a limit for the whole job", async () => {
    const box = sandbox({ "job.ts": COPY, "in/a": "1\n2\n3\n4\nx\n", "in/b": "y\n2\n" });
    const args = ["run", "job.ts", "-i", "in", "-D", "mapreduce.job.maps=3", "--skip-bad"];
    const local = await countersOf(box.howdah(...args, "2", "-o", "local", "--json"));
    // As on another machine, tasks do not find the original of the file whose second split is bad.
    box.write("job.ts", COPY.replace("echo stray", `rm -f ${box.path("in/a")}`));
    expect(await countersOf(startOnHadoop(box, [...args, "2", "-o", "out", ...WITHOUT_YARN]).done)).toEqual(
      local,
    );
    expect(readTree(box.path("out"))).toEqual(readTree(box.path("local")));
    expect(Object.values(readTree(box.path("out/_skipped"))).join()).toContain('"line":5,"offset":8');
    box.write("in/a", "x\n");
    const { stderr } = await startOnHadoop(box, [...args, "1", "-o", "none", ...WITHOUT_YARN]).done;
    expect(stderr).toContain("More than 1 record is bad");
    expect(box.exists("none")).toBe(false);
  });

  test.runIf(has("s3"))("S3 is copied in and out for a cluster that cannot reach it", async () => {
    const s3 = await s3Folder({ "in/a": "2\n1\n" });
    const args = ["run", "job.ts", "-i", s3.uri("in"), "-o", s3.uri("out"), ...WITHOUT_YARN];
    await countersOf(startOnHadoop(sandbox({ "job.ts": COPY }), args).done);
    const output = await s3.readTree("out");
    expect(Object.keys(output)).toEqual(["_SUCCESS", "part-00000"]);
    expect(output["part-00000"]!.toString()).toBe("1\t1\n2\t2\n");
  });

  test("tasks get this machine's locale, though the client runs in another", async () => {
    const box = sandbox({
      in: "1234.5\n",
      "job.ts": `import { job } from "howdah";
        export default job({ map: (line, { write }) => write(Number(line).toLocaleString()) });`,
    });
    const args = ["run", "job.ts", "-i", "in", "-o", "out", "--staging", `file:${box.temp}`, ...WITHOUT_YARN];
    await countersOf(startOnHadoop(box, args, { LC_ALL: undefined, LANG: "de_DE.UTF-8" }).done);
    expect(box.read("out/part-00000")).toBe("1.234,5\n");
  });

  test("nodes without Node.js are told of --ship-node", async () => {
    const box = sandbox({ "job.ts": COPY, in: "1\n" });
    const args = ["run", "job.ts", "-i", "in", "-o", "out", "--node", "/no/such/node", ...WITHOUT_YARN];
    const { stderr } = await startOnHadoop(box, args).done;
    expect(stderr).toMatch(/Error: A node has no Node.js 20.19 or later as \/no\/such\/node.*--ship-node/s);
  });
});
