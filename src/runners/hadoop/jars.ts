import { planShipping } from "../../plan/shipping.ts";
import { escapeGlob, glob } from "../../storage/glob.ts";
import { resolveLocalFirst } from "../../storage/location.ts";
import { fileUri } from "./submission.ts";

/** The URIs for -libjars. Remote ones are fetched, as Hadoop's client loads classes only from its own disk. */
export async function findJars(given: readonly string[]): Promise<string[]> {
  const files: string[] = [];
  for (const path of given) {
    const folder = /^(.*\/|)\*$/s.exec(path)?.[1];
    const matches =
      folder === undefined ? [] : await glob(`${escapeGlob(resolveLocalFirst(folder || "."))}/*.jar`);
    files.push(...(matches.length > 0 ? matches.map(({ location }) => location) : [path]));
  }
  return (await planShipping({ files })).map(({ source }) => fileUri(source));
}
