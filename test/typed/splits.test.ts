import { closeSync, ftruncateSync, openSync, writeSync } from "node:fs";
import { expect, test } from "vitest";
import { MIB } from "../../src/base/units.ts";
import { Configuration } from "../../src/config/configuration.ts";
import { job } from "../../src/index.ts";
import { definitionOf } from "../../src/job/definition.ts";
import { findInputs, planTypedJob } from "../../src/plan/typed-plan.ts";
import { sandbox } from "../support/sandbox.ts";

test.each([
  [64, 4],
  [1024, 32],
  [8192, 64],
])("%i MiB of lines are %i tasks: a thirty-second each, but 16 to 128 MiB", async (mebibytes, tasks) => {
  const box = sandbox();
  // A file of holes, with line ends wherever a cut may look for one.
  const file = openSync(box.path("in"), "w");
  for (let at = 0; at < mebibytes; at += 16) writeSync(file, "\n".repeat(600), at * MIB);
  ftruncateSync(file, mebibytes * MIB);
  closeSync(file);

  const [definition, conf] = [definitionOf(job({ map() {} }))!, new Configuration()];
  const files = await findInputs(definition, new Map([["", [box.path("in")]]]), conf);
  const request = { definition, conf, files, bundle: { path: box.path("job") }, reducers: 0, skipBad: 0 };
  expect((await planTypedJob(request as never, { kind: "job" })).map.splits).toHaveLength(tasks);
});
