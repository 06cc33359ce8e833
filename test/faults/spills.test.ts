import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { toFailure } from "../../src/base/errors.ts";
import { cutKeyRange } from "../../src/shuffle/key-range.ts";
import { shuffleRig } from "../engine/shuffle-rig.ts";
import { randomBelow } from "../support/records.ts";

test("damage anywhere in a spill is found, whichever range meets it", async () => {
  const { kernel, spill, merge } = shuffleRig();
  const below = randomBelow(1);
  const pairs = Array.from({ length: 300 }, () => ({
    key: `${below(1e9)}`,
    value: `${below(1e9)}`.repeat(60),
  }));
  const [runs = []] = await spill([pairs], {}, 7);
  const { file, bytes } = runs[0]!;
  const intact = readFileSync(file);
  const at = (room = 0) => below(bytes - room);
  const flip = (copy: Buffer, index: number) => copy.fill(copy[index]! ^ (1 << below(8)), index, index + 1);
  const damages = [
    (copy: Buffer) => flip(copy, at()),
    // In the checksums and the marks.
    (copy: Buffer) => flip(copy, bytes + below(copy.length - bytes)),
    (copy: Buffer, from = at(512)) => copy.fill(0, from, from + 512),
    (copy: Buffer) => copy.subarray(0, below(copy.length)),
    (copy: Buffer, from = at(16)) => (copy.subarray(from, from + 16).swap64(), copy),
    (copy: Buffer) => (intact.copy(copy, 4096 * (1 + below(20)), 0, 4096), copy),
  ];
  const read = async () => {
    kernel.reset();
    try {
      for (const index of [0, 1, 2]) await merge(cutKeyRange(kernel, runs, { index, of: 3 }).runs);
      return "nothing lost";
    } catch (error) {
      return toFailure(error).lostSpill ?? error;
    }
  };

  expect(await read()).toBe("nothing lost");
  for (let round = 0; round < 150; round++) {
    writeFileSync(file, damages[round % damages.length]!(Buffer.from(intact)));
    expect(await read(), `round ${round}`).toBe(file);
  }
  rmSync(file);
  expect(await read()).toBe(file);
});
