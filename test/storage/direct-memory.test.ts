import { closeSync, constants, openSync, statfsSync, writeSync } from "node:fs";
import { expect, test } from "vitest";
import { alignedMemory } from "../../src/storage/local-direct-memory.ts";
import { sandbox } from "../support/sandbox.ts";

const TMPFS = 0x01_02_19_94;

// A refused write goes through the page cache, so a wrong address would show only as a slower sort.
test.runIf(process.platform === "linux").for([4096, 1 << 20, 16 << 20])(
  "Linux takes %i bytes of aligned memory past its page cache",
  (bytes, { skip }) => {
    const box = sandbox({ out: "" });
    skip(statfsSync(box.path("out")).type === TMPFS, "this folder is in memory");
    const file = openSync(box.path("out"), constants.O_WRONLY | constants.O_DIRECT);
    try {
      expect(writeSync(file, alignedMemory(bytes).fill("x"))).toBe(bytes);
    } finally {
      closeSync(file);
    }
    expect(box.read("out") === "x".repeat(bytes)).toBe(true);
  },
);
