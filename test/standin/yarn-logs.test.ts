import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { runScript } from "./script.ts";

test("yarn logs prints the stderr of the application that a job announced", async () => {
  const box = sandbox({ in: "a\n", "map.sh": "echo loading >&2; cat" });
  const job = await runScript(
    box,
    "hadoop fs -put in; mapred streaming -input in -output out -mapper 'sh map.sh'",
  );
  const [id] = /application_\d+_\d+/.exec(job.stderr);
  const logs = await runScript(box, `yarn logs -applicationId ${id} -log_files stderr`);
  expect(logs.status).toBe(0);
  expect(logs.stdout).toMatch(/_m_000000_0 <==\nloading\n$/);

  for (const [words, message] of [
    ["-applicationId application_1_0001", "There is no job application_1_0001"],
    ["", "logs needs -applicationId"],
  ]) {
    const { status, stderr } = await runScript(box, `yarn logs ${words}`);
    expect(status).toBe(1);
    expect(stderr).toContain(message);
  }
});
