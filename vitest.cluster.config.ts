import { defineConfig } from "vitest/config";
import quick from "./vitest.config.ts";

export default defineConfig({
  ...quick,
  test: {
    include: ["test/cluster/**/*.test.ts"],
    // They share one cluster, and some kill its nodes.
    fileParallelism: false,
    reporters: "verbose",
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
