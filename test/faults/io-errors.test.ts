// As SQLite tests its I/O errors: the first call fails, then the second, and so on until the job gets through.
import { existsSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { type Failure, failureLines, toFailure } from "../../src/base/errors.ts";
import { Configuration } from "../../src/config/configuration.ts";
import { planStreamingJob } from "../../src/plan/streaming-plan.ts";
import { localRunner } from "../../src/runners/local/runner.ts";
import { sandbox } from "../support/sandbox.ts";

const disk = vi.hoisted(() => ({ calls: 0, failsAt: Infinity, failsUntil: 0 }));

vi.mock("node:fs", async (original) => {
  const real = await original<Record<string, unknown>>();
  const failing = ([name, call]: [string, unknown]) => {
    // `existsSync` cannot fail, and a failed close has closed the file.
    if (!/Sync$|^f(data)?sync$|^unlink$/.test(name) || /^(exists|close)Sync$/.test(name)) return [name, call];
    return [
      name,
      (...args: unknown[]) => {
        const isOnDisk = !/^\/(proc|sys)\b/.test(String(args[0]));
        if (isOnDisk && ++disk.calls >= disk.failsAt && disk.calls <= disk.failsUntil) {
          const error = Object.assign(new Error(`EIO: injected, ${name}`), { code: "EIO" });
          if (name === "unlink") return (args[1] as (error: Error) => void)(error);
          throw error;
        }
        // A real flush would only add time, since no power is cut.
        if (name.endsWith("sync")) return (args[1] as () => void)();
        return (call as (...args: unknown[]) => unknown)(...args);
      },
    ];
  };
  return Object.fromEntries(Object.entries(real).map(failing)) as object;
});

const OLD = { _SUCCESS: "", "part-00000": "old\n" };
const NEW = { _SUCCESS: "", "part-00000": "a\t1\nc\t3\n", "part-00001": "b\t2\nd\t4\n" };

const contentOf = (folder: string) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

test.each(["once", "for good"])(
  "EIO at each storage call in turn, %s, leaves the new output or an error and the old",
  async (how) => {
    const box = sandbox({ "in/1": "c\t3\nb\t2\n", "in/2": "d\t4\na\t1\n" });
    const outcomes = { survived: 0, refused: 0 };
    for (let call = 1, wasHit = true; wasHit; call++) {
      rmSync(box.path("to"), { recursive: true, force: true });
      rmSync(box.temp, { recursive: true, force: true });
      for (const [name, text] of Object.entries(OLD)) box.write(`to/out/${name}`, text);
      const conf = new Configuration();
      conf.set("mapreduce.job.reduces", "2");
      conf.set("mapreduce.cluster.local.dir", box.temp);
      const request = { conf, inputs: [box.path("in")], output: box.path("to/out"), overwrite: true };
      const scripts = {
        commands: { mapper: "cat", reducer: "cat" },
        shipping: { files: [] },
        commandEnvironment: {},
      };
      const plan = await planStreamingJob({ ...request, ...scripts }, () => undefined);

      Object.assign(disk, { calls: 0, failsAt: call, failsUntil: how === "once" ? call : Infinity });
      const failure: Failure | undefined = await localRunner({ workers: 1 })
        .run(plan, { onEvent: () => undefined })
        .then(() => undefined, toFailure);
      wasHit = disk.calls >= call;
      disk.failsAt = Infinity;

      const told = failure ? failureLines(failure).join("\n") : "";
      const context = `call ${call}: ${told}`;
      outcomes[failure ? "refused" : "survived"]++;
      expect(told, context).not.toContain("fault in Howdah");
      expect(failure?.hints?.length ?? 1, context).toBeGreaterThan(0);
      // A disk that dies between the renames of an overwrite cannot put the old output back.
      const aside = /old output is in (\S+)\./.exec(told)?.[1];
      expect(how === "once" ? aside : undefined, context).toBeUndefined();
      const folder = aside && existsSync(join(aside, "out")) ? join(aside, "out") : box.path("to/out");
      expect(contentOf(folder), context).toEqual(failure ? OLD : NEW);
    }
    expect(outcomes.refused).toBeGreaterThan(15);
    expect(outcomes.survived).toBeGreaterThan(5);
  },
);
