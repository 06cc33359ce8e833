// The files and folders outside a task's own that a job's commands, arguments and properties lead to.
import { isFile } from "../base/files.ts";
import { commandWords, pathsIn } from "../streaming/paths-in-text.ts";
import type { StreamingSpec } from "../streaming/spec.ts";
import type { Setting } from "./plan.ts";

/** Lists of what is shipped, which is known by other means. */
const SHIPPING_PROPERTY = /^tmp[a-z]+$/;
/** A folder in one of these is the engine's. Any other property is there for user code, as is a task's environment. */
const ENGINE_PROPERTY = /^(mapred|mapreduce|hadoop|yarn|dfs|fs|howdah)\.(?!.*\.env(\.|$))/;
const SEARCH_PATH_VARIABLE = /(PATH|LIB)$/;

type Naming =
  | Pick<StreamingSpec, "sources" | "combiner" | "reducer" | "commandEnvironment">
  | { readonly args: readonly string[] };

export function namedPaths(program: Naming, settings: readonly Setting[]): string[] {
  const valuesOf = (isEngines: boolean): string[] =>
    settings
      .filter(({ name, value }) => value.includes("/") && !SHIPPING_PROPERTY.test(name))
      .filter(({ name }) => ENGINE_PROPERTY.test(name) === isEngines)
      .map(({ value }) => value);
  const words =
    "args" in program
      ? program.args
      : [...commandWords(program), ...Object.values(program.commandEnvironment)];
  return [...pathsIn([...words, ...valuesOf(false)]), ...pathsIn(valuesOf(true)).filter(isFile)];
}

/** Those that replacing the output must not destroy. Most named folders are places to write to. */
export function namedSources(program: Naming, settings: readonly Setting[]): string[] {
  const variables = "args" in program ? [] : Object.entries(program.commandEnvironment);
  return [
    ...namedPaths(program, settings).filter(isFile),
    ...pathsIn(variables.filter(([name]) => SEARCH_PATH_VARIABLE.test(name)).map(([, value]) => value)),
    ...new Set(
      settings.flatMap(({ source }) => (source?.startsWith("/") ? source.replace(/, final$/, "") : [])),
    ),
  ];
}
