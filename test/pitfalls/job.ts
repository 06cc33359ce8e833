import { expect } from "vitest";
import { sandbox } from "../support/sandbox.ts";

interface Failure {
  message: string;
  place?: string;
  record?: string;
  log?: string[];
  hints: string[];
}

/** A sandbox that runs jobs from `in` to `out`, with one attempt for each task. */
export function jobs(files: Record<string, string | Uint8Array>) {
  const box = sandbox(files);
  async function run(options: string[]) {
    const attempts = ["map", "reduce"].map((stage) => `-Dmapreduce.${stage}.maxattempts=1`);
    const input = options.includes("-input") ? [] : ["-input", "in"];
    const { status, stdout, stderr } = await box.howdah(
      "streaming",
      ...attempts,
      ...options,
      ...input,
      "-output",
      "out",
      "--json",
    );
    const outcome = JSON.parse(stdout) as { warnings: string[]; failure: Failure };
    return { ...outcome, status, stderr };
  }
  return {
    ...box,
    /** Returns the parts, a character for each byte, and the warnings. */
    async succeed(...options: string[]) {
      const { status, stderr, warnings } = await run([...options, "--overwrite"]);
      expect(status, stderr).toBe(0);
      const names = box.list("out").filter((name) => name.startsWith("part-"));
      return { parts: names.map((name) => box.read(`out/${name}`, "latin1")), warnings };
    },
    async fail(...options: string[]) {
      const { status, stderr, failure } = await run(options);
      expect(status).not.toBe(0);
      expect(stderr).not.toMatch(/fault in Howdah|\.cjs:\d/);
      return { status, stderr, ...failure };
    },
  };
}

export const matching = (pattern: RegExp): unknown => expect.stringMatching(pattern);
