import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { CLI } from "../support/sandbox.ts";
import { bytes, jobs } from "./job.ts";

const byKey = (use: string) => ["-D", `howdah.output.by.key=${use}`, "-mapper", "cat"];

test("a task writes more folders than it may open files, each in input order", async () => {
  const row = (n: number) => `${n}${"x".repeat(6000)}\n`;
  const rows = Array.from({ length: 1500 }, (_, n) => `k${n % 300}\t${row(n)}`);
  const box = jobs({ in: rows.join("") });
  const job = [CLI, "streaming", "-input", "in", "-output", "out", "-reducer", "NONE", ...byKey("drop")];
  const { status, stderr } = await box.start("sh", [
    "-c",
    'ulimit -n 256; exec "$@"',
    "sh",
    process.execPath,
    ...job,
  ]).done;
  expect(status, stderr).toBe(0);
  expect(box.list("out")).toHaveLength(301);
  for (let key = 0; key < 300; key++) {
    expect(box.read(`out/k${key}/part-00000`)).toBe(
      [0, 1, 2, 3, 4].map((turn) => row(key + 300 * turn)).join(""),
    );
  }
});

test("keys may nest, stay in the rows, and combine with a codec", async () => {
  const box = jobs({ in: "2024/05\ta\né\tb\n2024\tc\n" });
  await box.part(
    ...byKey("keep"),
    "-D",
    "mapred.output.compress=true",
    "-D",
    "mapred.output.compression.codec=GzipCodec",
  );
  const text = (folder: string) =>
    gunzipSync(bytes(box.read(`out/${folder}/part-00000.gz`, "latin1"))).toString();
  expect(["2024/05", "é", "2024"].map(text)).toEqual(["2024/05\ta\n", "é\tb\n", "2024\tc\n"]);
});

test.each(["../up", "a/../../up", "", "_SUCCESS", "a\0b", "\xff"])(
  "the key %j names no folder",
  async (key) => {
    const box = jobs({ in: bytes(`${key}\tv\n`) });
    expect(await box.failure(...byKey("drop"))).toMatch(/cannot name a folder/);
    expect(box.list()).toEqual(["in"]);
  },
);
