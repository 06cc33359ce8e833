// Builds the two programs that src/base/launch.ts starts from a code cache.
import { rmSync, writeFileSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { rolldown } from "rolldown";

const CHUNKS = "build/chunks";

export async function buildWhole(entry: string, options: BuildOptions): Promise<void> {
  const { outputFiles } = await build({ ...options, entryPoints: [entry], write: false });
  writeLaunched(entry, outputFiles![0]!.text);
}

/**
 * Leaves what is imported on first use in files of its own. esbuild can split only ES modules, and makes a
 * file of each set that is shared, so Rolldown joins all that the entry needs into one.
 */
export async function buildSplit(entry: string, options: BuildOptions): Promise<void> {
  const name = basename(entry, ".ts");
  rmSync(CHUNKS, { recursive: true, force: true });
  const asModules = {
    format: "esm",
    splitting: true,
    outdir: CHUNKS,
    outExtension: {},
    supported: {},
  } as const;
  await build({ ...options, ...asModules, entryPoints: [entry] });
  const bundle = await rolldown({
    input: `${CHUNKS}/${name}.js`,
    platform: "node",
    external: (path) => !path.startsWith(".") && !isAbsolute(path) && !path.startsWith(CHUNKS),
    preserveEntrySignatures: false,
  });
  const { output } = await bundle.write({
    dir: "dist",
    format: "cjs",
    minify: true,
    dynamicImportInCjs: false,
    chunkFileNames: `${name}-[hash].cjs`,
  });
  await bundle.close();
  writeLaunched(entry, output[0].code);
}

/** One function, in ASCII. */
function writeLaunched(entry: string, code: string): void {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const body = code.replace(/[\u0080-\uffff]/g, escape);
  writeFileSync(`dist/${basename(entry, ".ts")}.js`, `(function (exports, require, __dirname) {${body}})`);
}
