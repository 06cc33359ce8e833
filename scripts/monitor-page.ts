import { fileURLToPath } from "node:url";
import { type Plugin, build } from "esbuild";

/** Builds the monitor's page beside any bundle that serves it. Its files are read only when it is asked for. */
export const monitorPage: Plugin = {
  name: "monitor-page",
  setup(bundle) {
    let isServed = false;
    bundle.onLoad({ filter: /src\/monitor\/document\.ts$/ }, () => void (isServed = true));
    bundle.onEnd(async () => {
      if (!isServed) return;
      await build({
        entryPoints: { monitor: fileURLToPath(import.meta.resolve("../src/monitor/page/main.tsx")) },
        outdir: "dist",
        bundle: true,
        minify: true,
        target: "es2023",
        logLevel: "warning",
      });
    });
  },
};
