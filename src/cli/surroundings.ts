// Node replaces bytes that are not UTF-8 before any code sees them, so a command would act on other text than was typed.
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { unfailing, usageError } from "../base/errors.ts";
import { secretsOf } from "../history/setup.ts";

const REPLACEMENT = "\uFFFD";

/** Linux keeps the original bytes, which tell a replaced byte from that character itself. */
function findReplaced(texts: readonly string[], file: "cmdline" | "environ"): string[] {
  if (process.platform !== "linux" || !texts.some((text) => text.includes(REPLACEMENT))) return [];
  const originals = unfailing(() => readFileSync(`/proc/self/${file}`, "latin1").split("\0")) ?? [];
  return originals
    .map((original) => Buffer.from(original, "latin1"))
    .filter((bytes) => !isUtf8(bytes))
    .map(String);
}

export function checkSurroundings(): void {
  const folder = unfailing(() => process.cwd());
  if (folder === undefined)
    throw usageError("The working folder has been deleted.", "Change to one that exists.");
  if (folder.includes(REPLACEMENT) && !existsSync(folder))
    throw usageError(
      `The path of the working folder, ${folder}, is not UTF-8.`,
      "Rename it, or work in another.",
    );
  const [word] = findReplaced(process.argv, "cmdline");
  if (word !== undefined) {
    const { shown } = secretsOf([]).mask({ shown: word });
    throw usageError(
      `The argument ${shown} is not UTF-8. Rename it, if it is a file.`,
      String.raw`In a command, spell such a byte as an escape, as in awk -F '\376', or put it in a script.`,
    );
  }
}

export function warnOfReplacedVariables(warn: (text: string) => void): void {
  for (const pair of findReplaced(Object.values(process.env) as string[], "environ"))
    warn(
      `The variable ${pair.split("=")[0]} is not UTF-8, so scripts get other bytes. If one needs it, ship a file.`,
    );
}
