import { expect, onTestFinished, test } from "vitest";
import { runPage } from "../docs/blocks.ts";
import { COUNTS, TEXT, WORD_COUNT } from "../docs/pages.ts";
import { has, webhdfs } from "./support.ts";

test.runIf(has("yarn"))("the commands of docs/cluster.md work", async () => {
  onTestFinished(async () => {
    for (const path of ["/logs/2025", "/counts"]) await webhdfs("DELETE", path, "op=DELETE&recursive=true");
  });
  await runPage("docs/cluster.md", {
    files: { ...WORD_COUNT, "2025/a.txt": TEXT },
    before: "howdah fs -mkdir -p hdfs:///logs; howdah fs -put 2025 hdfs:///logs",
    listed: [
      { text: "-r 20", as: "-r 1", reason: "Twenty containers are slow on the test cluster" },
      { text: "--queue night", as: "--queue other", reason: "The test cluster has no such queue" },
    ],
    leaves: { "counts/part-00000": COUNTS },
  });
  expect(await (await webhdfs("GET", "/counts/part-00000", "op=OPEN")).text()).toBe(COUNTS);
});
