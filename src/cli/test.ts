import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { usageError } from "../base/errors.ts";
import { writeStdout } from "../base/stdio.ts";

const HELP = `Usage: howdah test [FILE.test.ts...]

Runs TypeScript tests written for node:test, with howdah and howdah/testing taken from this install, so
that a job needs no package.json. The default is every *.test.ts in the working folder.

Example:
  howdah test job.test.ts
`;

export async function run(args: readonly string[]): Promise<number> {
  if (args.includes("--help") || args.includes("-h")) {
    writeStdout(HELP);
    return 0;
  }
  const files = args.length > 0 ? args : readdirSync(".").filter((name) => name.endsWith(".test.ts"));
  const missing = files.find((file) => !existsSync(file));
  if (missing !== undefined) throw usageError(`The test file ${missing} does not exist.`);
  if (files.length === 0)
    throw usageError("There is no *.test.ts here.", "howdah init writes a job with a test.");
  const hooks = JSON.stringify(pathToFileURL(join(import.meta.dirname, "test-hooks.js")).href);
  const register = `import { register } from "node:module"; register(${hooks});`;
  const flags = ["--enable-source-maps", "--import", `data:text/javascript,${encodeURIComponent(register)}`];
  const { status } = spawnSync(process.execPath, [...flags, "--test", "--test-reporter=spec", ...files], {
    stdio: "inherit",
  });
  return status ?? 1;
}
