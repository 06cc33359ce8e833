import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shellQuote } from "../src/base/shell-quote.ts";
import { CLI, ROOT, sandbox } from "./support/sandbox.ts";

const CASES = join(ROOT, "conformance/cases");
const HADOOP = `${shellQuote(process.execPath)} ${shellQuote(CLI)} hadoop --standalone`;

for (const name of readdirSync(CASES)) {
  test(name, async () => {
    const box = sandbox();
    // The runner selects by prefix, and some names start with others.
    symlinkSync(join(CASES, name), box.path(name));
    const args = [join(ROOT, "conformance/run"), "--cases", box.folder, "--hadoop", HADOOP];
    const { stdout } = await box.start(process.execPath, args).done;
    expect(stdout).toBe(`ok ${name}\n1 passed, 0 failed\n`);
  });
}
