import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { HOWDAH_JAR, hadoopStreaming, has, hdfsFolder } from "./support.ts";

const FORMATS =
  "-io rawbytes -inputformat howdah.RangeInputFormat -outputformat howdah.NamedFilesOutputFormat";

/** A task that gives all its records to `body`, which may call `emit(key, value)`. */
const task = (body: string) => `
  const input = require("node:fs").readFileSync(0);
  const fields = [];
  for (let at = 0; at < input.length; at += 4 + fields.at(-1).length) {
    fields.push(input.subarray(at + 4, at + 4 + input.readInt32BE(at)));
  }
  const records = fields.flatMap((key, i) => (i % 2 ? [] : [[key, fields[i + 1]]]));
  const int = (n) => Buffer.from([n >> 24, n >> 16, n >> 8, n]);
  const emit = (...pair) =>
    process.stdout.write(Buffer.concat(pair.map((f) => Buffer.from(f)).flatMap((f) => [int(f.length), f])));
  ${body}`;

const manifest = (splits: (string | number)[][]) =>
  `howdah-splits 1\n${splits.map((fields) => `${fields.join("\t")}\n`).join("")}`;
const noise = (bytes: number) => createHash("shake128", { outputLength: bytes }).update("seed").digest();
const digests = (files: Record<string, Buffer>) =>
  Object.fromEntries(
    Object.entries(files).map(([name, bytes]) => [name, createHash("sha256").update(bytes).digest("hex")]),
  );

function jobArgs(folder: string, settings: string[], rest: string): string[] {
  return [
    ...["mapreduce.fileoutputcommitter.algorithm.version=1", ...settings].flatMap((each) => ["-D", each]),
    "-libjars",
    HOWDAH_JAR,
    ...`${rest} ${FORMATS} -input ${folder}/manifest -output ${folder}/out`.split(" "),
  ];
}

test.runIf(has("hdfs"))("the committed jar is what its source builds", async () => {
  const box = sandbox();
  const script = join(ROOT, "scripts/build-jar.ts");
  const build = await box.start(join(ROOT, "node_modules/.bin/tsx"), [script, "built.jar"]).done;
  expect(build.status, build.stderr).toBe(0);
  const isSame = readFileSync(box.path("built.jar")).equals(readFileSync(HOWDAH_JAR));
  expect(isSame, "run `npx tsx scripts/build-jar.ts`").toBe(true);
});

describe.runIf(has("yarn"))("the Java classes on YARN", () => {
  test("move any bytes from ranges, through chosen partitions, into named files", async () => {
    const data = noise(2_500_000);
    const hdfs = await hdfsFolder({ "d [1]*é%,.gz": data });
    const uri = hdfs.uri(encodeURIComponent("d [1]*é%,.gz"));
    await hdfs.write(
      "manifest",
      manifest([
        [0, 0, "", "0\té"],
        [0, 70_000, uri, "1\té"],
        [70_000, 2_430_000, uri, "2\té"],
      ]),
    );
    // Every chunk goes to both partitions, in reverse, so only the shuffle can restore the order.
    const map = task(`
      const [[line], ...chunks] = records;
      const split = Number(line.toString().split("\\t")[3]);
      for (const partition of [0, 1]) {
        const hash = (((partition - 31 ** 4) % 2) + 2) % 2;
        const prefix = Buffer.from([3, 2, 1, 0].map((place) => Math.floor(hash / 31 ** place) % 31));
        const key = (n) => Buffer.concat([prefix, int(split), int(n), int(partition)]);
        for (let n = chunks.length; n > 0; n--) emit(key(n), chunks[n - 1][1]);
        emit(key(0), line.toString().split("\\t").slice(3).join(" "));
      }`);
    const reduce = task(`
      const own = process.env.mapreduce_task_partition;
      for (const [key, value] of records) {
        if (key.readInt32BE(12) !== Number(own)) throw new Error("wrong partition");
        emit(key.readInt32BE(8) === 0 ? "notes-" + own : "copy é/" + own + ".gz", value);
      }
      emit("empty-" + own, "");
      for (const round of "ab") for (let n = 0; n < 20; n++) emit("many/" + own + "/" + n, round + n);`);
    const settings = [
      "mapreduce.job.reduces=2",
      "mapreduce.partition.binarypartitioner.left.offset=0",
      "mapreduce.partition.binarypartitioner.right.offset=3",
    ];
    const rest = "-files map.cjs,reduce.cjs -partitioner org.apache.hadoop.mapred.lib.BinaryPartitioner";
    const job = await hadoopStreaming(
      [...jobArgs(hdfs.folder, settings, rest), "-mapper", "node map.cjs", "-reducer", "node reduce.cjs"],
      { "map.cjs": map, "reduce.cjs": reduce },
    );
    expect(job.status, job.stderr).toBe(0);

    const expected: Record<string, Buffer> = { _SUCCESS: Buffer.alloc(0) };
    for (const own of [0, 1]) {
      expected[`copy é/${own}.gz`] = data;
      expected[`notes-${own}`] = Buffer.from("0 é1 é2 é");
      expected[`empty-${own}`] = Buffer.alloc(0);
      for (let n = 0; n < 20; n++) expected[`many/${own}/${n}`] = Buffer.from(`a${n}b${n}`);
    }
    expect(digests(await hdfs.readTree("out"))).toEqual(digests(expected));
  });

  test("fail an attempt that names a file outside its folder, and commit only the one that succeeds", async () => {
    const hdfs = await hdfsFolder({ manifest: manifest([[0, 0, "", ""]]) });
    const names = [hdfs.path("absolute"), "a/../../up", "good"];
    const map = task(`
      const attempt = Number(process.env.mapreduce_task_attempt_id.split("_").at(-1));
      emit("attempt-" + attempt, "");
      emit(${JSON.stringify(names)}[attempt], "x");`);
    const job = await hadoopStreaming(
      [...jobArgs(hdfs.folder, ["mapreduce.job.reduces=0"], "-files map.cjs"), "-mapper", "node map.cjs"],
      { "map.cjs": map },
    );
    expect(job.status, job.stderr).toBe(0);
    expect(job.stderr).toContain(`Refused the output name "${names[0]}"`);
    expect(job.stderr).toContain(`Refused the output name "${names[1]}"`);
    const files = Object.keys(await hdfs.readTree("")).toSorted();
    expect(files).toEqual(["manifest", "out/_SUCCESS", "out/attempt-2", "out/good"]);
  });

  test("fail a job whose file is shorter than its range", async () => {
    const hdfs = await hdfsFolder({ short: "0123456789" });
    await hdfs.write("manifest", manifest([[0, 11, hdfs.path("short"), ""]]));
    // The client never prints why a task's last attempt failed.
    const settings = ["mapreduce.job.reduces=0", "mapreduce.map.maxattempts=2"];
    const job = await hadoopStreaming(
      [...jobArgs(hdfs.folder, settings, "-files map.cjs"), "-mapper", "node map.cjs"],
      { "map.cjs": task("") },
    );
    expect(job.status).toBe(1);
    expect(job.stderr).toContain("ends before byte 11");
  });
});
