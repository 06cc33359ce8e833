#!/usr/bin/env node
// Starts the bundled CLI from V8's code cache, which takes a tenth off a small job. Node does this by
// itself only from version 22. V8 ignores a cache that another version made.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

/** One function, in ASCII, which is much quicker to read than UTF-8. */
const filename = join(import.meta.dirname, "main.js");
const cache = `${filename}.cache`;

/** Exported for the build, which saves the cache after a sample job. */
export const script = new Script(readFileSync(filename, "latin1"), {
  filename,
  cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
});

(script.runInThisContext() as (load: unknown, folder: string) => void)(require, import.meta.dirname);
