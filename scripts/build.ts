import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { buildSplit, buildWhole } from "./build-launched.ts";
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
    worker: "src/runners/local/worker-launcher.ts",
  },
});
await buildSplit("src/cli/main.ts", PROGRAM);
// Its functions keep their names, for profiles.
await buildWhole("src/runners/local/worker-main.ts", { ...PROGRAM, minifyWhitespace: true });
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
saveCodeCaches();

/** V8 compiles a function when it first runs, so the caches are taken from real jobs. */
function saveCodeCaches(): void {
  const folder = mkdtempSync(join(tmpdir(), "howdah-build-"));
  function runSaving(bundle: string, event: string, job: string): void {
    const hook = join(folder, "hook.cjs");
    const cache = JSON.stringify(resolve(`dist/${bundle}.cache`));
    const save = `require("fs").writeFileSync(${cache}, process.mainModule.exports.script.createCachedData())`;
    // A cache holds only under the flags that it was taken with, and it is read before any is set.
    writeFileSync(
      hook,
      `require("v8").setFlagsFromString = () => {}; process.on("${event}", () => ${save});`,
    );
    execFileSync(process.execPath, ["dist/cli.cjs", ...job.split(" "), join(folder, bundle)], {
      stdio: "pipe",
      env: {
        ...process.env,
        NODE_OPTIONS: `--require ${JSON.stringify(hook)}`,
        HOWDAH_HOME: join(folder, "home"),
        HADOOP_CONF_DIR: undefined,
      },
    });
  }
  const scripts = "-files LICENSE -mapper sort -reducer uniq -numReduceTasks 2";
  runSaving("main.js", "exit", `streaming ${scripts} -input LICENSE -output`);
  // A worker is killed at the end, so its last chance is when the second reducer's task arrives.
  runSaving("worker-main.js", "message", "run examples/word-count/job.ts -i LICENSE -r 2 --workers 1 -o");
  rmSync(folder, { recursive: true });
}
