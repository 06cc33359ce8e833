import type { BuildOptions } from "esbuild";
import { monitorPage } from "./monitor-page.ts";

/** What all of Howdah's bundles share. Dependencies stay outside, to be loaded on first use. */
export const BUNDLE_OPTIONS: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  packages: "external",
  loader: { ".wasm": "base64" },
  logLevel: "warning",
  plugins: [monitorPage],
};
