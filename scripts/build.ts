import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { BUNDLE_OPTIONS } from "./bundle-options.ts";

const KERNEL = "build/kernel.wasm";

function modifiedMs(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

const kernelSources = ["scripts/build-kernel.ts", ...readdirSync("kernel").map((name) => `kernel/${name}`)];
if (kernelSources.some((source) => modifiedMs(source) >= modifiedMs(KERNEL))) {
  const { buildKernel } = await import("./build-kernel.ts");
  await buildKernel(KERNEL);
}

rmSync("dist", { recursive: true, force: true });
// The programs are CommonJS, which Node starts 10 ms sooner than a graph of ES modules.
const PROGRAM: BuildOptions = {
  ...BUNDLE_OPTIONS,
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  format: "cjs",
  supported: { "dynamic-import": false },
  define: { "import.meta.dirname": "__dirname" },
};
await build({
  ...PROGRAM,
  entryPoints: {
    cli: "src/cli/launcher.ts",
    worker: "src/runners/local/worker-main.ts",
  },
});
await buildMain();
// A cluster's nodes have no packages, so the codecs go inside. Hadoop reads S3 for them.
await build({
  ...PROGRAM,
  entryPoints: { task: "src/runners/hadoop/node/task-main.ts" },
  packages: "bundle",
  external: ["@aws-sdk/*", "@smithy/*"],
});
copyFileSync("java/howdah.jar", "dist/howdah.jar");
await build({
  ...BUNDLE_OPTIONS,
  entryPoints: { index: "src/index.ts", testing: "src/testing.ts", "test-hooks": "src/cli/test-hooks.ts" },
  outdir: "dist",
  format: "esm",
  splitting: true,
  chunkNames: "library-[hash]",
});
execFileSync("npx", ["tsc", "-p", "tsconfig.types.json"], { stdio: "inherit" });
saveCodeCache();

/** The CLI as src/cli/launcher.ts wants it. esbuild escapes all but the characters of regular expressions. */
async function buildMain(): Promise<void> {
  const entryPoints = ["src/cli/main.ts"];
  const { outputFiles } = await build({ ...PROGRAM, entryPoints, minify: true, write: false });
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const body = outputFiles[0]!.text.replace(/[\u0080-\uffff]/g, escape);
  writeFileSync("dist/main.js", `(function (require, __dirname) {${body}})`);
}

/** V8 compiles a function when it first runs, so the cache is taken after a real job. */
function saveCodeCache(): void {
  const folder = mkdtempSync(join(tmpdir(), "howdah-build-"));
  const program = `const { script } = require("./dist/cli.cjs");
    process.on("exit", () => fs.writeFileSync("dist/main.js.cache", script.createCachedData()));`;
  const job = [
    ..."streaming -files LICENSE -input LICENSE -numReduceTasks 2 -output".split(" "),
    join(folder, "out"),
  ];
  execFileSync(process.execPath, ["-e", program, "howdah", ...job, "-mapper", "sort", "-reducer", "uniq"], {
    stdio: "pipe",
    env: { ...process.env, HOWDAH_HOME: join(folder, "home"), HADOOP_CONF_DIR: undefined },
  });
  rmSync(folder, { recursive: true });
}
