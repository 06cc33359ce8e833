// The files that a job's code and command line name. No tracer is at hand on every system, so this is
// where the checker learns which places to watch.
import { existsSync } from "node:fs";
import { isAbsolute, join, normalize } from "node:path";
import { userHome } from "../../config/home.ts";
import type { SourceText, Subject } from "../subject.ts";

const WORD = /[\p{L}\p{N}_~./@+-]+/gu;
const COMMENT = /^\s*(#|\/\/|\/?\*)/;
const SYSTEM_FOLDER = /^\/(usr|bin|sbin|lib\w*|etc|dev|proc|sys|System|Library)(\/|$)|\/(s?bin|shims)\//;
const SYSTEM_VARIABLE = /^(PWD|OLDPWD|TMPDIR|SHELL|_)$|PATH$/;

export interface Mention {
  readonly word: string;
  readonly line: string;
  readonly source: SourceText;
}

export function mentionsOf({ sources }: Subject): Mention[] {
  return sources.flatMap((source) =>
    source.text
      .split("\n")
      .filter((line) => !COMMENT.test(line))
      .flatMap((line) => {
        const quoted = [...line.matchAll(/"([^"]*)"|'([^']*)'/g)].map((match) => match[1] ?? match[2]!);
        const words = new Set([line.trim(), ...quoted, ...(line.match(WORD) ?? [])]);
        return [...words]
          .filter((word) => word !== "" && !word.includes("\0"))
          .map((word) => ({ word, line, source }));
      }),
  );
}

/** The place outside the task's folder that a word names: by itself, through a variable, or beside the code. */
export function outsidePathOf({ word, line, source }: Mention): string | undefined {
  const variable =
    Object.hasOwn(process.env, word) && !SYSTEM_VARIABLE.test(word) ? process.env[word] : undefined;
  const isBesideCode = source.folder && /import\.meta|__dirname/.test(line) && /\w\.\w/.test(word);
  const path = /^~(\/|$)/.test(word)
    ? join(userHome(), word.slice(1))
    : isBesideCode && !(isAbsolute(word) && existsSync(word))
      ? join(source.folder, word)
      : isAbsolute(word)
        ? word
        : variable;
  return path && isAbsolute(path) && /\w/.test(path) && !SYSTEM_FOLDER.test(path)
    ? normalize(path)
    : undefined;
}
