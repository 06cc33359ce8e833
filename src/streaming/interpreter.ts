// Decides how a program is started, from its run bit and its #! line.
import { existsSync } from "node:fs";
import { basename, delimiter, isAbsolute, normalize } from "node:path";
import { usageError } from "../base/errors.ts";
import { canRun, findOnPath, readHead } from "../base/files.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { describeAlternatives } from "./installed.ts";
import type { Role } from "./spec.ts";

const HEAD_BYTES = 1024;
/** Reaches past a licence. */
const SCRIPT_BYTES = 16 * HEAD_BYTES;
const SHEBANG = /^(\uFEFF)?#![ \t]*(\S+)[ \t]*([^\r\n]*?)[ \t]*(\r)?(?:\n|$)/;
const PYTHON_IMPORT = /^(import \w|from [\w.]+ import )/m;
const EMBEDS_PYTHON = /^[^#\n]*\bpython[\d.]* .*(-c |<<)/m;
const CRLF_AFTER_CODE = /^(?![ \t]*#)[^\n]*\r\n/m;

export type Argv = readonly [string, ...string[]];

export interface Executable {
  /** As the task names it. */
  readonly path: string;
  /** The file on this machine. */
  readonly source: string;
  /** The task runs a copy, which gets its run bit. */
  readonly isShipped: boolean;
}

interface CommandSettings {
  readonly role: Role;
  readonly searchPath: string;
  readonly warn: (text: string) => void;
}

/** The words that start a program: itself, or its interpreter where the system would trip over it. */
export function launchWords({ path, source, isShipped }: Executable, settings: CommandSettings): Argv {
  const { role, searchPath, warn } = settings;
  const name = shellQuote(normalize(path));
  const subject = `The ${role} ${name}`;
  const runWith = (program: string): string => `-${role} ${shellQuote(`${program} ${normalize(path)}`)}`;
  const noRunBit = `${subject} has no run bit. That is allowed here; Hadoop would fail to start it.`;
  const isRunnable = isShipped || canRun(source);
  const head = readHead(source, HEAD_BYTES);
  const [, bom, interpreter, argument = "", cr] = SHEBANG.exec(head ?? "") ?? [];

  if (interpreter === undefined) {
    const isText = head !== undefined && !head.includes("\0");
    if (isText && (source.endsWith(".py") || (PYTHON_IMPORT.test(head) && !EMBEDS_PYTHON.test(head)))) {
      throw usageError(
        `${subject} is Python with no #! line, so it would be run as a shell script.`,
        `Start it with #!/usr/bin/env python3, or write ${runWith("python3")}.`,
      );
    }
    if (isRunnable) return [path];
    if (!isText) throw usageError(`${subject} is not executable.`, `Run: chmod +x ${name}`);
    warn(noRunBit);
    return ["/bin/sh", path];
  }

  const wanted = basename(interpreter) === "env" && /^\w[\w.-]*$/.test(argument) ? argument : interpreter;
  if (isMissing(wanted, searchPath)) {
    throw usageError(
      `${subject} asks for ${wanted} in its #! line, which is not installed.`,
      describeAlternatives(wanted, searchPath),
      `Change that line, or name the interpreter: ${runWith("INTERPRETER")}`,
    );
  }
  if (cr && isShell(wanted)) throw windowsLineEnds(role, path);
  if (isRunnable && !cr && !bom) return [path];
  // An option may swallow the CR, and a script that starts with a mark goes to the shell.
  const odds = (cr ? argument.startsWith("-") : isShell(wanted)) ? "may" : "would";
  const flaw = cr ? "a carriage return after" : "a byte order mark before";
  warn(cr || bom ? `${subject} has ${flaw} its #! line. It is ignored here; Hadoop ${odds} fail.` : noRunBit);
  return argument ? [interpreter, argument, path] : [interpreter, path];
}

export function isShell(program: string): boolean {
  return /^(ba|da|k|z)?sh$/.test(basename(program));
}

/** Refuses `sh SCRIPT` where the script has Windows line ends, whose CRs would become part of its words. */
export function checkShellScript(role: Role, script: Executable): void {
  const head = readHead(script.source, SCRIPT_BYTES) ?? "";
  if (/^[^\n]*\r\n/.test(head) && CRLF_AFTER_CODE.test(head)) throw windowsLineEnds(role, script.path);
}

function windowsLineEnds(role: Role, path: string): Error {
  const name = shellQuote(normalize(path));
  return usageError(
    `The ${role} ${name} has Windows line ends, which a shell cannot read.`,
    `Convert it: perl -pi -e 's/\\r$//' ${name}`,
  );
}

/** A relative path, as into a shipped archive, is only known inside the task. So is such a folder on PATH. */
function isMissing(program: string, searchPath: string): boolean {
  if (isAbsolute(program)) return !existsSync(program);
  const isKnown = searchPath.split(delimiter).every((folder) => /^\.?$/.test(folder) || isAbsolute(folder));
  return isKnown && !program.includes("/") && !findOnPath(program, searchPath);
}
