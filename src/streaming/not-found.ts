// What to do about a command whose program is nowhere.
import { readdirSync, statSync } from "node:fs";
import { basename, join, normalize } from "node:path";
import { isFile } from "../base/files.ts";
import { shellQuote } from "../base/shell-quote.ts";
import type { ShippedFile } from "../task/work-folder.ts";
import { describeAlternatives } from "./installed.ts";
import type { Role } from "./spec.ts";

/** First words that only a shell understands. Some vendors' Hadoops give every command to one. */
const SHELL_WORD = /^(\w+=|\(|(\.|cd|exec|export|for|if|set|source|ulimit|while)$)/;
const SHOWN_NAMES = 8;

export interface MissingProgram {
  readonly role: Role;
  readonly command: string;
  readonly program: string;
  readonly shipped: readonly ShippedFile[];
  readonly searchPath: string;
}

export function hintForMissing({ role, command, program, shipped, searchPath }: MissingProgram): string {
  if (SHELL_WORD.test(program))
    return `No shell reads the command, as on Hadoop. To use one${throughShell(role, command, "bash")}`;
  if (/^(none|null)$/i.test(program))
    return role === "reducer"
      ? "For no reducers, write: -reducer NONE"
      : `For no ${role}, leave out -${role}.`;
  if (command === `'${program}'` && program.includes(" "))
    return "The command has a second pair of quotes, which makes it one word. Remove them.";
  const name = basename(program);
  if (shipped.some((file) => file.name === name && isFile(file.source)))
    return `A task has the shipped file in its own folder, so write ./${name} in place of that path.`;
  return withinFolder(program, shipped) ?? describeAlternatives(program, searchPath);
}

/** The end of a sentence that tells how to give a command to a shell. */
export function throughShell(role: Role, command: string, shell: string): string {
  // Hadoop's quotes have no escapes, so a command that uses both kinds cannot be wrapped.
  const quote = ["'", '"'].find((mark) => !command.includes(mark));
  if (quote === undefined) return `, put it in a script: -${role} '${shell} ${role}.sh'`;
  const wrapped = `${shell} -c ${quote}${command}${quote}`;
  return `: -${role} ${/["$`\\!]/.test(wrapped) ? shellQuote(wrapped) : `"${wrapped}"`}`;
}

/** An archive keeps its own top folder below the name that it is given, which is easy to forget. */
function withinFolder(program: string, shipped: readonly ShippedFile[]): string | undefined {
  const holder = shipped.find(({ name }) => normalize(program).startsWith(`${name}/`));
  if (!holder || !statSync(holder.source).isDirectory()) return undefined;
  const rest = normalize(program).slice(holder.name.length);
  const names = readdirSync(holder.source).toSorted();
  const top = names.find((name) => isFile(join(holder.source, name, rest)));
  if (top !== undefined) return `Did you mean ${join(holder.name, top, rest)}?`;
  const more = names.length > SHOWN_NAMES ? ", ..." : "";
  return `The shipped ${holder.name} holds: ${names.slice(0, SHOWN_NAMES).join(", ") || "nothing"}${more}`;
}
