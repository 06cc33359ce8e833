import { readdirSync, rmSync, statSync } from "node:fs";
import { build } from "esbuild";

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
await build({
  entryPoints: { cli: "src/cli/main.ts", worker: "src/runners/local/worker-main.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  packages: "external",
  loader: { ".wasm": "base64" },
  logLevel: "warning",
});
