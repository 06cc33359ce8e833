import { delimiter } from "node:path";
import { usageError } from "../base/errors.ts";
import type { Configuration } from "../config/configuration.ts";
import type { KeyRule } from "../formats/text-records.ts";
import { resolveCommand } from "../streaming/command.ts";
import type { Role, Script } from "../streaming/spec.ts";
import type { ShippedFile } from "../task/work-folder.ts";
import { isStockClassName, stockClass } from "./stock-classes.ts";

export interface ScriptSettings {
  readonly conf: Configuration;
  readonly commands: Readonly<Partial<Record<Role, string>>>;
  readonly commandEnvironment: Readonly<Record<string, string>>;
  readonly shipped: readonly ShippedFile[];
  readonly warn: (text: string) => void;
}

export interface PlannedScripts {
  readonly scripts: Partial<Record<Role, Script>>;
  /** The user's files, and those that the commands name. */
  readonly shipped: readonly ShippedFile[];
  /** No key or value in the shuffle can hold a line end. */
  readonly shufflesPlainLines: boolean;
}

/** Finds each command, and gives it the separators that Hadoop would. */
export function planScripts({
  conf,
  commands,
  commandEnvironment,
  shipped: given,
  warn,
}: ScriptSettings): PlannedScripts {
  const shipped = [...given];
  const searchPath = [process.env.PATH, commandEnvironment.PATH].filter(Boolean).join(delimiter);
  const separator = (name: string): string => conf.get(`stream.${name}.field.separator`) ?? "\t";
  const outputRule = (stage: string): KeyRule => ({
    separator: separator(`${stage}.output`),
    keyFields: Math.max(conf.integer(`stream.num.${stage}.output.key.fields`, 1, -Infinity, 2 ** 31 - 1), 1),
  });
  for (const name of ["map.input", "map.output", "reduce.input", "reduce.output"]) {
    const format = conf.get(`stream.${name}`) ?? "text";
    if (format.toLowerCase() !== "text")
      throw usageError(`Streaming in ${format} is not supported.`, "Use text.");
  }

  function plan(
    role: Role,
    isPlain: boolean,
    inputSeparator: string | undefined,
    rule: KeyRule,
  ): Script | undefined {
    const command = commands[role];
    if (command === undefined) return undefined;
    if (isStockClassName(command) || command.toLowerCase() === "aggregate") {
      stockClass(`-${role}`, command, [role === "mapper" ? "IdentityMapper" : "IdentityReducer"]);
      return undefined;
    }
    const { argv, isBareCat, unshipped } = resolveCommand(role, command, shipped, searchPath);
    shipped.push(...unshipped);
    const copiesInput = isBareCat && isPlain && !/[\r\n]/.test(inputSeparator ?? "");
    return { role, command, argv, copiesInput, inputSeparator, outputRule: rule };
  }

  const readsLines = conf.get("textinputformat.record.delimiter") === undefined;
  const [mapRule, reduceRule] = [outputRule("map"), outputRule("reduce")];
  const ignoresKey = conf.boolean("stream.map.input.ignoreKey", true);
  const mapper = plan("mapper", readsLines, ignoresKey ? undefined : separator("map.input"), mapRule);
  const shufflesPlainLines = readsLines || mapper !== undefined;
  // Hadoop cuts a combiner's keys by the reducer's count of fields, which breaks up keys of several.
  const keepsMapKeys =
    mapRule.separator === reduceRule.separator && mapRule.keyFields !== reduceRule.keyFields;
  const combiner = plan(
    "combiner",
    shufflesPlainLines,
    separator("reduce.input"),
    keepsMapKeys ? mapRule : reduceRule,
  );
  const reducer = plan("reducer", shufflesPlainLines, separator("reduce.input"), reduceRule);

  if (combiner && keepsMapKeys) {
    warn(
      `The combiner's keys keep the mapper's ${mapRule.keyFields} fields. Hadoop would cut them at ${reduceRule.keyFields}, and give a wrong result.`,
    );
  }
  const added = shipped.slice(given.length).map(({ name }) => name);
  if (added.length > 0)
    warn(
      `Shipping ${added.join(", ")}, which the command line names. On a cluster, add: -files ${added.join(",")}`,
    );
  return { scripts: { mapper, combiner, reducer }, shipped, shufflesPlainLines };
}
