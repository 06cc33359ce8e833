import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

test.each([
  ["exec --trce -- true", "Did you mean --trace?"],
  ["test empty", "There is no *.test.ts in"],
  ["test --watch", "Unrecognized option: --watch"],
])("howdah %s says: %s", async (words, message) => {
  const { status, stderr } = await sandbox({ "empty/job.ts": "" }).howdah(...words.split(" "));
  expect(status).toBe(1);
  expect(stderr).toContain(message);
});
