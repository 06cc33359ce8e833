import { expect, vi } from "vitest";
import { CLI, sandbox } from "../support/sandbox.ts";

export const NO_RETRIES = ["-D", "mapreduce.map.maxattempts=1", "-D", "mapreduce.reduce.maxattempts=1"];

export const until = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

/** A sandbox, with short ways to run jobs from `in` and to ask about them. */
export function historyBox(files: Record<string, string | Uint8Array> = {}) {
  const box = sandbox(files);
  const launch = (args: string[], env?: NodeJS.ProcessEnv) =>
    box.start(process.execPath, [CLI, ...args], { env });
  const streaming = (output: string, ...args: string[]) => [
    "streaming",
    "-input",
    "in",
    "-output",
    output,
    ...args,
  ];
  return {
    ...box,
    launch,
    streaming,
    json: async (...args: string[]) => JSON.parse((await box.howdah("jobs", ...args, "--json")).stdout),
    async succeed(args: string[], env?: NodeJS.ProcessEnv) {
      const result = await launch(args, env).done;
      expect(result.status, result.stderr).toBe(0);
      return result;
    },
    /** A shell command that waits until the test writes the file `name`. */
    gate: (name: string) => `while [ -d ${box.folder} ] && [ ! -e ${box.path(name)} ]; do sleep 0.05; done`,
    async monitor() {
      const { output } = launch(["ui", "--port", "0"]);
      await until(() => expect(output.stdout).toContain("\n"));
      return output.stdout.trim();
    },
  };
}

export const FLOW = `import { flow, job, sum, t } from "howdah";
const count = job({ name: "count", key: t.string, value: t.int, reduce: sum,
  map(line, { emit }) { for (const word of line.split(" ")) emit(word, 1); } });
export default flow(async ({ input, run, streaming }) => {
  const counts = await run(count, { input });
  const words = await streaming({ name: "words", input: counts, mapper: "cut -f1", reducers: 0 });
  return streaming({ name: "last", input: words, files: { counts }, mapper: "sh last.sh", reducers: 0 });
});`;
