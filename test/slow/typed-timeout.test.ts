import { expect, test } from "vitest";
import { project } from "../typed/project.ts";

test("heartbeat keeps a slow task alive, and a silent one times out", async () => {
  const slow = (beat: string) =>
    project(
      `export default job({ map(line, { heartbeat, write }) { for (const end = Date.now() + 3000; Date.now() < end; ) ${beat}; write(line); } });`,
      { in: "a\n" },
    );
  const words = "-i in -D mapreduce.task.timeout=1500 -D mapreduce.map.maxattempts=1";
  const [{ text }, shown] = await Promise.all([slow("heartbeat()").succeeds(words), slow("").fails(words)]);
  expect(text).toBe("a\n");
  expect(shown).toContain("mapreduce.task.timeout");
});
