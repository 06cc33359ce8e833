import { expect } from "vitest";
import { sandbox } from "../support/sandbox.ts";

export const LIB = "org.apache.hadoop.mapred.lib";

/** A sandbox that runs jobs from `in` to `out`, given the rest of their options. */
export function jobs(files: Record<string, string | Uint8Array>) {
  const box = sandbox(files);
  const run = (options: string[]) =>
    box.howdah("streaming", "--overwrite", "-input", "in", "-output", "out", ...options);
  return {
    ...box,
    /** Returns the first part, a character for each byte. */
    async part(...options: string[]) {
      const { status, stderr } = await run(options);
      expect(status, stderr).toBe(0);
      return box.exists("out/part-00000") ? box.read("out/part-00000", "latin1") : undefined;
    },
    /** Returns the message. */
    async failure(...options: string[]) {
      const { status, stderr } = await run(options);
      expect(status).not.toBe(0);
      expect(stderr).not.toMatch(/fault in Howdah|\n\s+at /);
      expect(box.exists("out")).toBe(false);
      return stderr;
    },
  };
}

export const bytes = (text: string) => Buffer.from(text, "latin1");

/** A seeded source of whole numbers below a limit. */
export function randomBelow(seed: number) {
  let state = seed;
  return (limit: number) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}
