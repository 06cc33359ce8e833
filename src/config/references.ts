import { usageError } from "../base/errors.ts";

const MAX_EXPANSIONS = 20;
const REFERENCE = /\$\{([^{}$ ]+)\}/g;

/** As Hadoop does, replaces the innermost `${...}` again and again, and stops at the first that is unknown. */
export function expandReferences(
  name: string,
  raw: string,
  lookUp: (reference: string) => string | undefined,
  isKept: (reference: string) => boolean = () => false,
): string {
  let text = raw;
  for (let round = 0; round < MAX_EXPANSIONS; round++) {
    const match = text.includes("${") && [...text.matchAll(REFERENCE)].find(([, each]) => !isKept(each!));
    const value = match ? lookUp(match[1]!) : undefined;
    if (!match || value === undefined || value.includes(match[0])) return text;
    text = text.slice(0, match.index) + value + text.slice(match.index + match[0].length);
  }
  throw usageError(`${name} needs more than ${MAX_EXPANSIONS} \${...} expansions.`, "Look for a cycle.");
}
