// Streaming jobs that need Java classes on the cluster: Howdah's for its extensions, or the user's own.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findJava, hadoopJars } from "../../scripts/cluster/install.ts";
import { sandbox } from "../support/sandbox.ts";
import {
  WITHOUT_YARN,
  applicationIds,
  countersOf,
  digests,
  readTree,
  startOnHadoop,
} from "./runner-support.ts";
import { has } from "./support.ts";

const words = (text: string) => text.split(" ");
const settings = (properties: Record<string, string | number>) =>
  Object.entries(properties).flatMap((property) => ["-D", property.join("=")]);

// Each key ends in a byte that is not UTF-8, and some are too long for a Text's one-byte length.
const FRAMING_MAPPER = String.raw`import os, struct, sys
file = os.environ["mapreduce_map_input_file"].split("/")[-1]
for line in sys.stdin:
    shop, n = line.split()[-2:]
    key = f"{shop}\t{n}\t{sys.argv[1]}{'.' * int(n)}".encode() + b"\xff"
    for part in key, f"{file} {os.environ['mapreduce_map_input_start']} {line}".encode():
        sys.stdout.buffer.write(struct.pack("<i", len(part)) + part)
`;
const UNFRAMING_REDUCER = String.raw`import struct, sys
def take(): return sys.stdin.buffer.read(struct.unpack("<i", sys.stdin.buffer.read(4))[0])
while sys.stdin.buffer.peek(1):
    key, value = take(), take()
    sys.stdout.buffer.write(b"shops/%s\t%s %s" % (key.split(b"\t")[0], key.hex().encode(), value))
`;

const OWN_CLASSES = `package shop;
import java.io.IOException;
import java.nio.file.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapred.lib.MultipleTextOutputFormat;

public class Own {
  public static class Input extends KeyValueTextInputFormat {}
  public static class Swap extends MapReduceBase implements Mapper<Text, Text, Text, Text> {
    public void map(Text key, Text value, OutputCollector<Text, Text> out, Reporter reporter) throws IOException {
      out.collect(value, new Text(key + new String(Files.readAllBytes(Paths.get("suffix")))));
    }
  }
  public static class ByLength extends MapReduceBase implements Partitioner<Text, Text> {
    public int getPartition(Text key, Text value, int count) { return key.getLength() % count; }
  }
  public static class Output extends MultipleTextOutputFormat<Text, Text> {
    protected String generateLeafFileName(String name) { return "own-" + name; }
  }
}`;

describe.runIf(has("yarn"))("on YARN", () => {
  test("a mapper for each input, bistreaming and files by key give the local result", async () => {
    const rows = (from: number) =>
      Array.from({ length: 60 }, (_, n) => `${["é", "b", "cc", "d d"][n % 4]} ${from + 3 * n}\n`).join("");
    const box = sandbox({
      "map.py": FRAMING_MAPPER,
      "reduce.py": UNFRAMING_REDUCER,
      "in/a,[b]": rows(0),
      "in/c": rows(1),
    });
    const args = [
      ...words("streaming -input in -numReduceTasks 2 -partitioner KeyFieldBasedPartitioner"),
      ...settings({
        "howdah.input.left.path": "in/a*",
        "howdah.input.left.mapper": "python3 map.py ü+%",
        "howdah.input.left.format": "NLineInputFormat",
        "mapreduce.input.lineinputformat.linespermap": 30,
        "howdah.output.by.key": "drop",
        "stream.map.output": "bistreaming",
        "stream.reduce.input": "bistreaming",
        "mapreduce.partition.keypartitioner.options": "-k1,1",
        "mapreduce.job.output.key.comparator.class": "KeyFieldBasedComparator",
        "mapreduce.partition.keycomparator.options": "-k2,2nr",
      }),
    ].concat("-mapper", "python3 map.py rest+%", "-reducer", "python3 reduce.py");
    await countersOf(box.howdah(...args, "-output", "local", "--json"));
    const run = startOnHadoop(box, [...args, "-output", "out"]).done;
    await countersOf(run);
    expect(applicationIds((await run).stderr)).toHaveLength(1);
    expect(box.list("out/shops")).toEqual(["b", "cc", "d", "é"]);
    expect(digests(readTree(box.path("out")))).toEqual(digests(readTree(box.path("local"))));
  });

  test("the user's own classes run beside a script", async () => {
    const box = sandbox({ "Own.java": OWN_CLASSES, suffix: "!", in: "1\tbb\n2\tc\n3\taa\n" });
    for (const [tool, ...args] of [
      ["javac", "-proc:none", "-cp", `${hadoopJars()}/*`, "-d", ".", "Own.java"],
      ["jar", "cf", "own.jar", "shop"],
    ])
      expect(await box.start(join(findJava().home, "bin", tool!), args).done).toMatchObject({ status: 0 });
    const args = words(
      "streaming -libjars own.jar -files suffix -input in -output out -numReduceTasks 2 " +
        "-inputformat shop.Own$Input -mapper shop.Own$Swap -partitioner shop.Own$ByLength " +
        "-outputformat shop.Own$Output -D mapreduce.job.maps=1",
    );
    const run = startOnHadoop(box, [...args, "-reducer", "tr a-z A-Z"]).done;
    await countersOf(run);
    expect(applicationIds((await run).stderr)).toHaveLength(1);
    expect(box.list("out")).toEqual(["_SUCCESS", "own-part-00000", "own-part-00001"]);
    expect([0, 1].map((n) => box.read(`out/own-part-0000${n}`))).toEqual(["AA\t3!\nBB\t1!\n", "C\t2!\n"]);
  });
});

describe.runIf(has("hdfs"))("on Hadoop's local runner", () => {
  const HADOOP_LIB = "org.apache.hadoop.mapred.lib";

  test("stock mappers for named inputs write SequenceFiles by key, with no classes declared", async () => {
    const box = sandbox({ a: "x y x\n", b: "y1 z2\n" });
    const args = [
      ...words(`streaming -input a -input b -mapper ${HADOOP_LIB}.TokenCountMapper`),
      ...words(`-reducer ${HADOOP_LIB}.LongSumReducer -outputformat SequenceFileOutputFormat`),
      ...settings({
        "howdah.input.b.path": "b",
        "howdah.input.b.mapper": `${HADOOP_LIB}.RegexMapper`,
        "mapreduce.mapper.regex": "[a-z]",
        "howdah.output.by.key": "keep",
        "stream.map.output": "rawbytes",
        "stream.reduce.output": "rawbytes",
      }),
    ];
    await countersOf(startOnHadoop(box, [...args, "-output", "out", ...WITHOUT_YARN]).done);
    expect(box.list("out")).toEqual(["_SUCCESS", "x", "y", "z"]);
    expect((await box.howdah("fs", "-text", "out/*/part-00000")).stdout).toBe("x\t2\ny\t2\nz\t1\n");
  });

  test.each([
    [
      "-D howdah.output.by.key=keep",
      /The key "..\/up" cannot name a folder in the output: it would lead out/,
    ],
    ["-partitioner shop.Gone", /class not found : shop.Gone.*-libjars names its jar/s],
  ])("%s fails with its cause", async (options, cause) => {
    const box = sandbox({ in: "../up\t1\n" });
    const args = words(`streaming -input in -output out -mapper cat ${options}`);
    const { status, stderr } = await startOnHadoop(box, [...args, ...WITHOUT_YARN]).done;
    expect(stderr).toMatch(cause);
    expect([status === 0, box.list()]).toEqual([false, ["in"]]);
  });
});
