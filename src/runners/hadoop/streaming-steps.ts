// What Hadoop is told to run as a Streaming job's mappers, combiner and reducer.
import type { Configuration } from "../../config/configuration.ts";
import type { Role, Script, StreamingSpec } from "../../streaming/spec.ts";
import { qualified } from "./class-names.ts";
import type { ScriptLauncher } from "./script-launcher.ts";

/** The value of -mapper, -combiner or -reducer. */
export interface ClusterStep {
  readonly isScript: boolean;
  readonly value: string;
}

/** `given` is the command or class as the user wrote it. Absent if records pass unchanged. */
export function clusterStep(
  role: Role,
  given: string | undefined,
  program: StreamingSpec,
  launcher: ScriptLauncher,
): ClusterStep | undefined {
  if (given === undefined) return undefined;
  const steps = role === "mapper" ? program.sources.map(({ mapper }) => mapper) : [program[role]];
  const at = steps.findIndex((step) => step?.kind === "script" && step.command === given);
  if (at >= 0) return { isScript: true, value: launcher.commandOf(steps[at] as Script, at) };
  if (given.toLowerCase() === "aggregate")
    return {
      isScript: false,
      value: role === "reducer" ? "aggregate" : qualified("ValueAggregatorCombiner"),
    };
  const value = qualified(given);
  return value.startsWith("org.apache.hadoop.mapred.lib.Identity") ? undefined : { isScript: false, value };
}

/** Hadoop cuts a combiner's keys by the reducer's count of fields. A job must give the same result without one. */
export function breaksUpKeys({ combiner }: StreamingSpec, conf: Configuration): boolean {
  if (combiner?.kind !== "script" || (combiner.wire && combiner.wire.output !== "text")) return false;
  const cutAt = Math.max(conf.integer("stream.num.reduce.output.key.fields", 1, -Infinity), 1);
  return combiner.outputRule.keyFields !== cutAt;
}
