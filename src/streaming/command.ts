// Finds what a -mapper, -combiner or -reducer command runs, and the local files that it needs.
import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  openSync,
  readSync,
  readdirSync,
  statSync,
} from "node:fs";
import { basename, delimiter, isAbsolute, join, normalize, resolve } from "node:path";
import { usageError } from "../base/errors.ts";
import { shellQuote } from "../base/shell-quote.ts";
import type { ShippedFile } from "../task/work-folder.ts";
import type { Role } from "./spec.ts";

export interface Command {
  readonly argv: readonly [string, ...string[]];
  readonly isBareCat: boolean;
  /** Local files that the command names but the user did not ship. */
  readonly unshipped: readonly ShippedFile[];
}

/**
 * As Hadoop's PipeMapRed: spaces and quotes end words, empty words vanish, and backslash is ordinary.
 * Outside quotes a command may also be folded over indented lines, with or without a backslash.
 */
function splitWords(command: string): string[] {
  const unfolded = command.replace(
    /('[^']*'?|"[^"]*"?)|\\?\r?\n[ \t]*/g,
    (_, quoted?: string) => quoted ?? " ",
  );
  const words = [...unfolded.matchAll(/'([^']*)'?|"([^"]*)"?|[^ '"]+/g)];
  return words.map(([word, single, double]) => single ?? double ?? word).filter(Boolean);
}

export function resolveCommand(
  role: Role,
  command: string,
  shipped: readonly ShippedFile[],
  searchPath: string,
): Command {
  const unshipped = new Map<string, ShippedFile>();
  /** The file on this machine that a task will find under a relative name. */
  const sourceOf = (word: string): string | undefined => {
    const name = normalize(word);
    const holder = shipped.find((file) => name === file.name || name.startsWith(`${file.name}/`));
    if (holder)
      return isFile(holder.source + name.slice(holder.name.length))
        ? holder.source + name.slice(holder.name.length)
        : undefined;
    if (isAbsolute(name) || name.startsWith("../") || !isFile(name)) return undefined;
    unshipped.set(name, { name, source: resolve(name) });
    return resolve(name);
  };

  // A task's folder has no parent of the user's, so a file above the working folder is used in place.
  const words = splitWords(command).map((word) =>
    normalize(word).startsWith("../") && isFile(word) ? resolve(word) : word,
  );
  const [first, ...args] = words;
  if (first === undefined)
    throw usageError(`The ${role} is empty.`, `Give a command, as in -${role} 'python3 ${role}.py'.`);
  // Names also hide in `--words=stop.txt` and in the text after `sh -c`.
  for (const word of args)
    for (const name of new Set([word, ...word.split(/[\s|&;<>()='"]+/)])) if (name) sourceOf(name);

  // As on Hadoop, the program of `-mapper tools/x -file tools/x` is the shipped x.
  const program =
    shipped.find(({ source, name }) => source === resolve(first) && name === basename(first))?.name ?? first;
  const local = isAbsolute(program) ? undefined : sourceOf(program);
  const source =
    local ??
    (program.includes("/")
      ? isAbsolute(program) && isFile(program)
        ? program
        : undefined
      : findOnPath(program, searchPath));
  if (!source) {
    throw usageError(
      `The ${role} ${shellQuote(program)} was not found, here or on PATH.`,
      ...alternatives(program, searchPath),
    );
  }
  const path = local ? `./${normalize(program)}` : source;
  return {
    argv: [
      ...launcher(role, { path, source, canRun: local !== undefined || canRun(source) }, searchPath),
      ...args,
    ],
    isBareCat: /^(\/usr)?\/bin\/cat$/.test(path) && args.every((word) => word === "-"),
    unshipped: [...unshipped.values()],
  };
}

interface Executable {
  /** As the task names it. */
  readonly path: string;
  readonly source: string;
  readonly canRun: boolean;
}

/** The words that start a program: itself, or its interpreter where the system would trip over it. */
function launcher(
  role: Role,
  { path, source, canRun: runs }: Executable,
  searchPath: string,
): [string, ...string[]] {
  const name = shellQuote(normalize(path));
  const head = readHead(source);
  const [, interpreter, argument = "", cr] =
    /^(?:\uFEFF)?#![ \t]*(\S+)[ \t]*([^\r\n]*?)[ \t]*(\r)?(?:\n|$)/.exec(head) ?? [];
  if (interpreter === undefined) {
    if (source.endsWith(".py") || /^(import \w|from [\w.]+ import )/m.test(head)) {
      throw usageError(
        `The ${role} ${name} is Python with no #! line, so it would be run as a shell script.`,
        `Start it with #!/usr/bin/env python3, or write -${role} ${shellQuote(`python3 ${normalize(path)}`)}.`,
      );
    }
    if (runs) return [path];
    if (!head.includes("\0")) return ["/bin/sh", path];
    throw usageError(`The ${role} ${name} is not executable.`, `Run: chmod +x ${name}`);
  }

  const wanted =
    basename(interpreter) === "env" && /^[\w.-]+$/.test(argument) && !argument.startsWith("-")
      ? argument
      : interpreter;
  if (isAbsolute(wanted) ? !existsSync(wanted) : !wanted.includes("/") && !findOnPath(wanted, searchPath)) {
    throw usageError(
      `The ${role} ${name} asks for ${wanted} in its #! line, which is not installed.`,
      ...alternatives(basename(wanted), searchPath),
      `Change that line, or name the interpreter: -${role} ${shellQuote(`INTERPRETER ${normalize(path)}`)}`,
    );
  }
  if (cr && /^(ba|da|k|z)?sh$/.test(basename(wanted))) {
    throw usageError(
      `The ${role} ${name} has Windows line ends, which a shell cannot read.`,
      `Convert it: perl -pi -e 's/\\r$//' ${name}`,
    );
  }
  return runs && !cr && head.startsWith("#!") ? [path] : [interpreter, ...(argument ? [argument] : []), path];
}

function readHead(file: string): string {
  const head = Buffer.alloc(1024);
  try {
    const descriptor = openSync(file, "r");
    const length = readSync(descriptor, head);
    closeSync(descriptor);
    return head.toString("utf8", 0, length);
  } catch {
    return "\0"; // A program may be runnable without being readable.
  }
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function canRun(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function findOnPath(name: string, searchPath: string): string | undefined {
  return searchPath
    .split(delimiter)
    .map((folder) => resolve(folder, name))
    .find((path) => isFile(path) && canRun(path));
}

/** Names installed versions of a missing program, and leaves the choice to the user. */
function alternatives(missing: string, searchPath: string): string[] {
  const stem = basename(missing).replace(/[\d.]+$/, "");
  const folders = searchPath
    .split(delimiter)
    .filter((folder) => existsSync(join(folder, ".")) && statSync(folder).isDirectory());
  const names = folders
    .flatMap((folder) => readdirSync(folder))
    .filter((name) => name.replace(/[\d.]+$/, "") === stem);
  const installed = [...new Set(names)]
    .toSorted()
    .map((name) => (name === basename(missing) ? findOnPath(name, searchPath) : name));
  return [
    installed.length > 0 ? `Installed here: ${installed.join(", ")}.` : "Check the spelling, or install it.",
  ];
}
