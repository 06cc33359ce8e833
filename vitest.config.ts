import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  oxc: { target: "node20" },
  plugins: [
    {
      name: "wasm-as-base64",
      enforce: "pre",
      load: (id) => (id.endsWith(".wasm") ? `export default "${readFileSync(id, "base64")}";` : undefined),
    },
  ],
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/cluster/**", "test/slow/**"],
    testTimeout: 120_000,
    // Vitest would leave one of two cores idle.
    maxWorkers: Math.max(2, availableParallelism() - 1),
  },
});
