import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

test("each of a job's modules has its own import.meta, and keeps its lines in a trace", async () => {
  const box = sandbox({
    in: "a\n",
    "lib/here.ts": `interface Unused { a: 1 }\nexport const here: string = import.meta.dirname;\n\nexport function fail() {\n  throw new Error(here);\n}`,
    "job.ts": `import { job } from "howdah"; import { fail, here } from "./lib/here.ts";
      export default job({ map(_, { write, args }) { if (args[0]) fail(); write(here, import.meta.filename); } });`,
  });
  await box.howdah("run", "job.ts", "-i", "in", "-o", "out");
  expect(box.read("out/part-00000")).toBe(`${box.path("lib")}\t${box.path("job.ts")}\n`);
  const { stderr } = await box.howdah(
    "run",
    "job.ts",
    "-i",
    "in",
    "-o",
    "bad",
    "-D",
    "mapreduce.map.maxattempts=1",
    "--",
    "fail",
  );
  expect(stderr).toContain("(lib/here.ts:5:9)");
});
