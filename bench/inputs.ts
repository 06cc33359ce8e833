// Generates the seeded inputs once, and keeps them for later runs.
import { execFileSync } from "node:child_process";
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

/** `kind` is one that `generate` knows. A size in lines is not scaled. */
export type Input =
  | { readonly kind: string; readonly megabytes: number; readonly files?: number }
  | { readonly kind: string; readonly lines: number }
  /** `command` is run by a shell in an empty folder, with the files of `from` as its arguments. */
  | { readonly name: string; readonly from: Input; readonly command: string };

const GENERATE = fileURLToPath(new URL("generate", import.meta.url));
const LONGEST_LINE_MEGABYTES = 0.001;

/** Returns the paths of the input's files. */
export function inputFiles(input: Input, scale: number, folder: string): string[] {
  mkdirSync(folder, { recursive: true });
  if ("from" in input) {
    const sources = inputFiles(input.from, scale, folder);
    return derived(join(folder, `${basename(sources[0]!)}-${input.name}`), input.command, sources);
  }
  if ("lines" in input) {
    const path = join(folder, `${input.kind}-${input.lines}-lines`);
    return [cached(path, (file) => writeLines(file, input.kind, input.lines))];
  }
  const { kind, files = 1 } = input;
  const megabytes = ((input.megabytes * scale) / files).toFixed(6).replace(/\.?0+$/, "");
  return Array.from({ length: files }, (_, index) => {
    const seed = String(index + 1);
    return cached(join(folder, `${kind}-${megabytes}mb-${seed}`), (file) => {
      execFileSync(process.execPath, [GENERATE, kind, megabytes, seed], {
        stdio: ["ignore", file, "inherit"],
      });
    });
  });
}

function derived(folder: string, command: string, sources: readonly string[]): string[] {
  if (!existsSync(folder)) {
    const cwd = `${folder}.partial`;
    rmSync(cwd, { recursive: true, force: true });
    mkdirSync(cwd);
    execFileSync("sh", ["-ec", command, "sh", ...sources], { cwd, stdio: "inherit" });
    renameSync(cwd, folder);
  }
  return readdirSync(folder).map((name) => join(folder, name));
}

function writeLines(file: number, kind: string, count: number): void {
  const megabytes = String(count * LONGEST_LINE_MEGABYTES);
  const text = execFileSync(process.execPath, [GENERATE, kind, megabytes], {
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  writeFileSync(file, `${text.split("\n", count).join("\n")}\n`);
}

/** The name appears last, so an interrupted file is never taken for a whole one. */
function cached(path: string, write: (file: number) => void): string {
  if (existsSync(path)) return path;
  process.stderr.write(`Generating ${path}\n`);
  const partial = `${path}.partial`;
  const file = openSync(partial, "w");
  try {
    write(file);
  } finally {
    closeSync(file);
  }
  renameSync(partial, path);
  return path;
}
