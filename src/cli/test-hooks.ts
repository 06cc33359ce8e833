// The module hooks of `howdah test`: Node 20 cannot read TypeScript, and a job's folder need not have Howdah.
import { readFileSync } from "node:fs";
import type { LoadHook, ResolveHook } from "node:module";
import { fileURLToPath } from "node:url";
import { transformSync } from "esbuild";

const OWN = new Map([
  ["howdah", "./index.js"],
  ["howdah/testing", "./testing.js"],
]);

export const resolve: ResolveHook = async (specifier, context, next) => {
  const own = OWN.get(specifier);
  if (own) return next(new URL(own, import.meta.url).href, context);
  try {
    return await next(specifier, context);
  } catch (error) {
    // As in a job's file, `./job` and `./job.js` may stand for `./job.ts`.
    if (!specifier.startsWith(".") || specifier.endsWith(".ts")) throw error;
    return next(`${specifier.replace(/\.js$/, "")}.ts`, context);
  }
};

export const load: LoadHook = (url, context, next) => {
  if (!/^file:.*\.m?ts$/.test(url)) return next(url, context);
  const sourcefile = fileURLToPath(url);
  const target = `node${process.versions.node}`;
  const { code } = transformSync(readFileSync(sourcefile), {
    loader: "ts",
    sourcemap: "inline",
    sourcefile,
    target,
  });
  return { format: "module", source: code, shortCircuit: true };
};
