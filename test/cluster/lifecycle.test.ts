import { readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { S3_URL } from "../../scripts/cluster/addresses.ts";
import { instanceFolder } from "../../scripts/cluster/instance.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { has, kill } from "./support.ts";

const NAME = `lifecycle-${process.pid}`;
const MAIN = ["--import", import.meta.resolve("tsx"), join(ROOT, "scripts/cluster/main.ts")];

function cluster(action: string, args: string[], env?: NodeJS.ProcessEnv) {
  return sandbox().start(process.execPath, [...MAIN, action, "--name", NAME, ...args], { env });
}

/** Every process of a cluster inherits the path of its logs. */
function processCount(): number {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, "utf8").includes(join(instanceFolder(NAME), "logs"));
    } catch {
      return false;
    }
  }).length;
}

test("nothing starts without a namespace", async () => {
  const result = await cluster("start", [], { PATH: "/nowhere" }).done;
  expect(result.status).toBe(1);
  expect(result.stderr).toContain("loopback-only network namespace");
});

describe.runIf(has("s3"))("a second cluster", () => {
  const removeLogs = () => rmSync(instanceFolder(NAME), { recursive: true, force: true });

  test("serves on its own network until it is stopped", async () => {
    onTestFinished(removeLogs);
    await kill("s3");
    try {
      expect(await cluster("start", ["--services", "s3"]).done).toMatchObject({ status: 0 });
      await expect(fetch(S3_URL)).rejects.toThrow("fetch failed");
      const inside = await cluster("exec", ["--", "sh", "-c", 'curl -s "$AWS_ENDPOINT_URL"; exit 7']).done;
      expect(inside).toMatchObject({ status: 7, stdout: expect.stringContaining("AccessDenied") });
      expect((await cluster("start", ["--services", "s3"]).done).stderr).toContain("already up");
      expect(processCount()).toBeGreaterThan(0);
    } finally {
      await cluster("stop", []).done;
    }
    expect(processCount()).toBe(0);
  });

  test("ends when the process that ran it is killed", async () => {
    onTestFinished(removeLogs);
    const run = cluster("run", ["--services", "s3", "--", "true"]);
    await expect.poll(processCount, { timeout: 60_000 }).toBeGreaterThan(3);
    run.child.kill("SIGKILL");
    await expect.poll(processCount, { timeout: 60_000 }).toBe(0);
  });
});
