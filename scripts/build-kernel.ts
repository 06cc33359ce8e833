import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import asc from "assemblyscript/asc";
import binaryen from "assemblyscript/binaryen";

/** Large enough for every helper that a record loop calls. V8 in Node 20 inlines no WebAssembly itself. */
const INLINE_SIZE = 420;

/** Warnings 112 and 201 are about passing vectors to a host and about 64-bit memory; we do neither.
 * 6 MiB serve a small job. More, or growing, would start a garbage collection. */
const COMPILER_FLAGS =
  "-O3 --noAssert --debug --enable simd --runtime stub --initialMemory 96 --disableWarning 112 --disableWarning 201".split(
    " ",
  );

export async function buildKernel(outFile: string): Promise<void> {
  let compiled: Uint8Array | undefined;
  const { error } = await asc.main(["kernel/index.ts", "-o", "kernel.wasm", ...COMPILER_FLAGS], {
    stderr: process.stderr,
    writeFile: (_name, contents) => void (compiled = contents as Uint8Array),
  });
  if (error || !compiled) throw new Error("The kernel did not compile.", { cause: error });

  const kernel = binaryen.readBinary(compiled);
  const { SIMD128, BulkMemory, BulkMemoryOpt, MutableGlobals, NontrappingFPToInt, SignExt } =
    binaryen.Features;
  kernel.setFeatures(SIMD128 | BulkMemory | BulkMemoryOpt | MutableGlobals | NontrappingFPToInt | SignExt);
  binaryen.setOptimizeLevel(3);
  binaryen.setShrinkLevel(0);
  binaryen.setDebugInfo(true); // Function names, for profiles.
  binaryen.setAlwaysInlineMaxSize(INLINE_SIZE);
  kernel.optimize();
  mkdirSync(dirname(outFile), { recursive: true });
  writeFileSync(outFile, kernel.emitBinary());
}
