import { existsSync } from "node:fs";
import { HowdahError } from "../base/errors.ts";

/** The job asks for what only Hadoop's or the user's Java code can do. */
export class NeedsJava extends HowdahError {
  constructor(message: string, hint: string) {
    super({
      kind: "usage",
      message,
      hints: [hint, "To have a cluster run it as it is, add: --runner hadoop"],
    });
  }
}

/** Without its package, if that is one of Hadoop's. */
export function simpleName(given: string): string {
  return given.trim().replace(/^org\.apache\.hadoop\.([a-z]+\.)*/, "");
}

/**
 * Which of Hadoop's own classes a name stands for, whatever its package: the old and the new API have
 * classes of the same name. `setting` is the option or property that gave the name.
 */
export function stockClass<Name extends string>(
  setting: string,
  given: string,
  known: readonly Name[],
): Name {
  const simple = simpleName(given);
  const name = known.find((candidate) => candidate === simple);
  if (name) return name;
  throw new NeedsJava(
    `${setting} names ${given}, a class that Howdah does not have.`,
    `It has: ${known.join(", ")}.`,
  );
}

/** Whether a -mapper, -combiner or -reducer is a Java class, and not a command. */
export function isClassName(command: string): boolean {
  return /^([a-z]\w*\.){2,}[A-Z][\w$]+$/.test(command) && !existsSync(command);
}
