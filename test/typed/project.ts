import { expect } from "vitest";
import { CLI, sandbox } from "../support/sandbox.ts";

const IMPORTS = `import { chain, count, csv, flow, job, join, jsonLines, lines, mean, outputOf, records, sum, t } from "howdah";`;

/** A sandbox whose job.ts is `source`, which keeps its line numbers. */
export function project(source: string, files: Record<string, string | Uint8Array> = {}) {
  const box = sandbox({ "job.ts": `${IMPORTS} ${source}`, ...files });
  const start = (words: string, stdin?: string) =>
    box.start(process.execPath, [CLI, "run", "job.ts", "-o", "out", ...words.split(" ")], { stdin });
  const parts = (folder = "out") =>
    box
      .list(folder)
      .filter((name) => name.startsWith("part-"))
      .map((name) => box.read(`${folder}/${name}`));
  return {
    ...box,
    parts,
    startJob: start,
    /** Gives the main output's text, and what was shown. */
    async succeeds(words = "-i in", stdin?: string) {
      const { status, stdout, stderr } = await start(words, stdin).done;
      expect(status, stderr).toBe(0);
      return { text: parts().join(""), stdout, stderr };
    },
    /** Gives what was shown. */
    async fails(words = "-i in") {
      const { status, stderr } = await start(words).done;
      expect(status, stderr).not.toBe(0);
      expect(box.exists("out")).toBe(false);
      expect(stderr).not.toMatch(/(main|worker|bundle)\.c?js/);
      return stderr;
    },
  };
}

export const numbered = (count: number, line: (index: number) => string | number = String) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");

export const SPLIT_SIZE = "-D mapreduce.input.fileinputformat.split.maxsize";
