import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

const DATA = process.env.HOWDAH_TEST_DATA;

async function run(input: string, map: string, reduce: string) {
  const box = sandbox({ "map.awk": map, "reduce.awk": reduce });
  const scripts = [
    "-mapper",
    "awk -f map.awk",
    "-combiner",
    "awk -f reduce.awk",
    "-reducer",
    "awk -f reduce.awk",
  ];
  const { status, stdout, stderr } = await box.howdah(
    "streaming",
    "-input",
    join(resolve(DATA!), input),
    "-output",
    "out",
    ...scripts,
    "--json",
  );
  expect(status, stderr).toBe(0);
  return { output: box.read("out/part-00000"), counters: JSON.parse(stdout).counters };
}

const fold = (step: string) => String.raw`
  NR > 1 && $1 != key { print key "\t" total }
  NR == 1 || $1 != key { key = $1; total = $2; next }
  { ${step} }
  END { if (NR) print key "\t" total }`;

describe.skipIf(!DATA)("public data", () => {
  test("the yearly maximum of the gzip weather files", async () => {
    const map = String.raw`
      substr($0, 88, 5) == "+9999" { print "reporter:counter:Readings,Missing,1" > "/dev/stderr"; next }
      substr($0, 93, 1) ~ /[01459]/ { print substr($0, 16, 4) "\t" substr($0, 88, 5) + 0 }`;
    const { output, counters } = await run("ncdc/*.gz", map, fold("if ($2 > total) total = $2"));
    expect(output).toBe("1901\t317\n1902\t244\n");
    expect(counters.Readings).toEqual({ Missing: 1 });
  });

  test("the status counts of the web log", async () => {
    const { output } = await run("weblog/*.log", String.raw`{ print $(NF - 1) "\t1" }`, fold("total += $2"));
    expect(output).toBe("200\t6421\n302\t197\n304\t426\n404\t40\n");
  });
});
