import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { usageError } from "../base/errors.ts";
import { ancestors, exists, isFile, makeFolders } from "../base/files.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { writeStderr, writeStdout } from "../base/stdio.ts";
import { asksForHelp } from "./help.ts";

const HELP = `Usage: howdah init [FOLDER]

Writes a starter job, its test, a small input, and a tsconfig.json that gives an editor Howdah's types.
The default is the working folder. No file is replaced.

Example:
  howdah init my-job
`;

const SETTINGS = "tsconfig.json";

export async function run(args: readonly string[]): Promise<number> {
  if (asksForHelp(args)) {
    writeStdout(HELP);
    return 0;
  }
  const [folder = ".", extra] = args;
  if (extra !== undefined || folder.startsWith("-"))
    throw usageError("howdah init takes one folder, and no options.");
  const install = dirname(import.meta.dirname);
  const starter = join(install, "starter");
  const files = new Map(
    readdirSync(starter).map((name) => [name, readFileSync(join(starter, name), "utf8")]),
  );
  const hasSettings = existsSync(join(folder, SETTINGS));
  if (!hasSettings) files.set(SETTINGS, `${JSON.stringify(editorSettings(install), undefined, 2)}\n`);
  const taken =
    ancestors(folder).find(isFile) ?? [...files.keys()].map((name) => join(folder, name)).find(exists);
  if (taken) throw usageError(`${taken} already exists.`, "Name a new folder: howdah init my-job");

  makeFolders(folder);
  for (const [name, text] of files) writeFileSync(join(folder, name), text, { flag: "wx" });
  const steps = [
    "howdah run job.ts -i input.txt -o out",
    "cat out/part-00000",
    "howdah test job.test.ts",
    "howdah check job.ts -i input.txt",
  ];
  if (folder !== ".") steps.unshift(`cd ${shellQuote(folder)}`);
  const kept = hasSettings
    ? ` Your ${SETTINGS} is unchanged; for an editor's types, run: npm install ${shellQuote(install)}\n`
    : " ";
  writeStderr(
    `Wrote ${[...files.keys()].join(", ")}.${kept}Next:\n${steps.map((step) => `  ${step}\n`).join("")}`,
  );
  return 0;
}

/** A job needs no package.json, so the editor is pointed at this install. */
function editorSettings(install: string): object {
  const types = join(install, "dist/types");
  return {
    compilerOptions: {
      target: "es2023",
      module: "preserve",
      strict: true,
      noEmit: true,
      allowImportingTsExtensions: true,
      types: ["node"],
      typeRoots: [join(install, "node_modules/@types"), join(install, "../@types")],
      paths: { howdah: [join(types, "index.d.ts")], "howdah/testing": [join(types, "testing.d.ts")] },
    },
  };
}
