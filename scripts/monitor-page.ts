import { fileURLToPath } from "node:url";
import { type Plugin, build } from "esbuild";

/** Builds the monitor's page beside any bundle that serves it. Its files are read only when it is asked for. */
export const monitorPage: Plugin = {
  name: "monitor-page",
  setup(bundle) {
    let isServed = false;
    bundle.onLoad({ filter: /src\/monitor\/document\.ts$/ }, () => void (isServed = true));
    bundle.onEnd(async () => {
      const { outdir } = bundle.initialOptions;
      if (!isServed || outdir === undefined) return;
      await build({
        entryPoints: { monitor: fileURLToPath(import.meta.resolve("../src/monitor/page/main.tsx")) },
        outdir,
        bundle: true,
        minify: true,
        target: "es2023",
        logLevel: "warning",
      });
    });
  },
};
