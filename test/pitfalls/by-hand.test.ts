import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

test.each(["map.sh", "sh map.sh", "map.sh a|b $x"])(
  "the command offered for %s fails the same way",
  async (mapper) => {
    const box = sandbox({ in: "a\n" });
    box.write("map.sh", '#!/bin/sh\nread line; echo "bad $line $*." >&2; exit 7\n', 0o755);
    const job = await box.howdah(
      "streaming",
      "-input",
      "in",
      "-output",
      "out",
      "-mapper",
      mapper,
      "-D",
      "mapreduce.map.maxattempts=1",
    );
    const byHand = await box.start("sh", ["-c", /To try it by hand: (.*)/.exec(job.stderr)[1]]).done;
    expect(byHand.status).toBe(7);
    expect(job.stderr).toContain(byHand.stderr);
  },
);
