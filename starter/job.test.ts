import assert from "node:assert/strict";
import { test } from "node:test";
import { runJob } from "howdah/testing";
import countWords from "./job.ts";

test("counts each word, whatever its case", async () => {
  const { rows } = await runJob(countWords, ["The elephant", "the seat"]);
  assert.deepEqual(rows, [
    ["elephant", 1],
    ["seat", 1],
    ["the", 2],
  ]);
});
