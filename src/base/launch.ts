// Starts a bundle from V8's code cache, which takes a tenth off a small job. Node does this by itself only
// from version 22. V8 ignores a cache that another version made.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

/** The bundle is one function, in ASCII, which is much quicker to read than UTF-8. The build saves its cache. */
export function launch(bundle: string): Script {
  const path = join(import.meta.dirname, bundle);
  const cache = `${path}.cache`;
  const script = new Script(readFileSync(path, "latin1"), {
    // Not its path: on Node 20 a cached script keeps the name that it had where it was built.
    filename: `howdah:${bundle}`,
    cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
  });
  // The bundle's other files get what they share by requiring it.
  const { exports } = ((require as NodeJS.Require).cache[path] = {
    exports: {},
    loaded: true,
  } as NodeJS.Module);
  (script.runInThisContext() as (...scope: unknown[]) => void)(exports, require, import.meta.dirname);
  return script;
}
