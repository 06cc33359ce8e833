// How a Streaming job's commands are started on a node.
import { existsSync } from "node:fs";
import { basename, isAbsolute, resolve } from "node:path";
import { usageError } from "../../base/errors.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import { userHome } from "../../config/home.ts";
import type { Plan } from "../../plan/plan.ts";
import type { Script } from "../../streaming/spec.ts";
import { variableName } from "../../streaming/variables.ts";
import { EXIT_MARK } from "./failures.ts";
import { START } from "./task-folder.ts";

/** A JVM whose locale is not UTF-8 turns these into "?" in a process's arguments and variables. */
const NON_ASCII = /\P{ASCII}/u;

/** The variables that the start script must set again. */
export function nonAsciiProperties({ settings }: Plan): Record<string, string> {
  const spoiled = settings.filter(({ name, value }) => NON_ASCII.test(value) && /^\D/.test(name));
  return Object.fromEntries(spoiled.map(({ name, value }) => [variableName(name), value]));
}

export class ScriptLauncher {
  readonly #warn: (text: string) => void;
  /** Lines that supply the commands which cannot pass through Hadoop. */
  readonly #supplied: string[] = [];

  constructor(warn: (text: string) => void) {
    this.#warn = warn;
  }

  /** The value of -mapper, -combiner or -reducer. `source` tells a job's several mappers apart. */
  commandOf(script: Script, source: number): string {
    const role = source > 0 ? `${script.role}-${source}` : script.role;
    const words = script.argv.map((word) => this.#onNodes(word, script));
    if (words.some((word) => NON_ASCII.test(word))) {
      this.#supplied.push(`[ $howdah_role != ${role} ] || set -- ${words.map(shellQuote).join(" ")}`);
      return `${START} ${role}`;
    }
    // Hadoop parts words at spaces and quotes, and has no escapes.
    const quote = (word: string): string => (word.includes("'") ? `"${word}"` : `'${word}'`);
    return [START, role, ...words.map((word) => (/[\s'"]/.test(word) ? quote(word) : word))].join(" ");
  }

  /** The start script's last lines. Hadoop fails a command that leaves input unread, and the local runner does not. */
  lines(failsOnNonZeroExit: boolean): string {
    const onFailure = failsOnNonZeroExit
      ? String.raw`{ status=$?; printf '\n${EXIT_MARK}%s %s\n' $howdah_role $status >&2; exit $status; }`
      : "true";
    return [
      "howdah_role=$1",
      "shift",
      ...this.#supplied,
      `"$@" || ${onFailure}`,
      "command -p cat >/dev/null",
    ].join("\n");
  }

  /** A word that the local runner would start, less the place where this machine keeps a program. */
  #onNodes(word: string, { role, command }: Script): string {
    if (!isAbsolute(word)) return word;
    const typed = command.split(/[\s'"]+/);
    const above = typed.find((each) => each.includes("../") && resolve(each) === word);
    if (above) {
      throw usageError(
        `The ${role} names ${above}, which a cluster's nodes do not have.`,
        `Add -files ${above}, and call it ${basename(above)}.`,
      );
    }
    if (!command.includes(word)) return typed.find(Boolean) === basename(word) ? basename(word) : word;
    if ([process.cwd(), userHome()].some((folder) => word.startsWith(`${folder}/`)) && existsSync(word)) {
      this.#warn(
        `The ${role} names ${word}. Unless every node has that path, ship it with -files and call it ${basename(word)}.`,
      );
    }
    return word;
  }
}
