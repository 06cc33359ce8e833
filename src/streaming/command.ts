// Finds what a -mapper, -combiner or -reducer command runs, and the local files that it needs.
import { basename, isAbsolute, normalize, resolve } from "node:path";
import { usageError } from "../base/errors.ts";
import { findOnPath, isFile } from "../base/files.ts";
import { shellQuote } from "../base/shell-quote.ts";
import type { ShippedFile } from "../task/work-folder.ts";
import { type Argv, type Executable, checkShellScript, isShell, launchWords } from "./interpreter.ts";
import { hintForMissing } from "./not-found.ts";
import type { Role } from "./spec.ts";

export interface Command {
  readonly argv: Argv;
  readonly isBareCat: boolean;
  /** Local files that the command names but the user did not ship. */
  readonly unshipped: readonly ShippedFile[];
}

/** `warn` is told of what works here and would not on Hadoop. */
export function resolveCommand(
  role: Role,
  command: string,
  given: readonly ShippedFile[],
  searchPath: string,
  warn: (text: string) => void = () => undefined,
): Command {
  const [first, ...args] = splitWords(command).map(inPlaceIfAbove);
  if (first === undefined)
    throw usageError(`The ${role} is empty.`, `Give a command, as in -${role} 'python3 ${role}.py'.`);
  // As on Hadoop, the program of `-mapper tools/x -file tools/x` is the shipped x.
  const isShippedByPath = given.some(
    ({ source, name }) => source === resolve(first) && name === basename(first),
  );
  const program = isShippedByPath ? basename(first) : first;

  const unshipped = unshippedFiles([program, ...args.flatMap((word) => namesWithin(word, program))], given);
  const shipped = [...given, ...unshipped];
  const executable = findShipped(program, shipped) ?? findInstalled(program, searchPath);
  if (!executable) {
    throw usageError(
      `The ${role} ${shellQuote(program)} was not found, here or on PATH.`,
      hintForMissing({ role, command, program, shipped, searchPath }),
    );
  }
  const script = args[0] === undefined ? undefined : findShipped(args[0], shipped);
  if (script && isShell(program)) checkShellScript(role, script);
  return {
    argv: [...launchWords(executable, { role, searchPath, warn }), ...args],
    isBareCat: /^(\/usr)?\/bin\/cat$/.test(executable.path) && args.every((word) => word === "-"),
    unshipped,
  };
}

/** The file that a task will find under a relative name. */
export function findShipped(word: string, shipped: readonly ShippedFile[]): Executable | undefined {
  const name = normalize(word);
  const holder = holderOf(name, shipped);
  const source = holder && holder.source + name.slice(holder.name.length);
  return source && isFile(source) ? { path: `./${name}`, source, isShipped: true } : undefined;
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

/** A task's folder has no parent of the user's, so a file above the working folder is used in place. */
function inPlaceIfAbove(word: string): string {
  return normalize(word).startsWith("../") && isFile(word) ? resolve(word) : word;
}

/**
 * Names also hide in `--words=stop.txt` and in the text after `sh -c`. In other code, such as awk's, a word
 * is taken for a name only if it has the dot or slash of one.
 */
function namesWithin(word: string, program: string): string[] {
  const isWords = isShell(program) || !/\s/.test(word);
  return [word, ...word.split(/[\s|&;<>()='"]+/).filter((part) => (isWords ? part : /[./]/.test(part)))];
}

function unshippedFiles(words: readonly string[], shipped: readonly ShippedFile[]): ShippedFile[] {
  return [...new Set(words.map((word) => normalize(word)))]
    .filter(
      (name) => !isAbsolute(name) && !name.startsWith("../") && !holderOf(name, shipped) && isFile(name),
    )
    .map((name) => ({ name, source: resolve(name) }));
}

/** The shipped file of that name, or the shipped folder that it lies in. */
function holderOf(name: string, shipped: readonly ShippedFile[]): ShippedFile | undefined {
  return shipped.find((file) => name === file.name || name.startsWith(`${file.name}/`));
}

function findInstalled(program: string, searchPath: string): Executable | undefined {
  if (isAbsolute(program))
    return isFile(program) ? { path: program, source: program, isShipped: false } : undefined;
  const path = program.includes("/") ? undefined : findOnPath(program, searchPath);
  return path === undefined ? undefined : { path, source: path, isShipped: false };
}
