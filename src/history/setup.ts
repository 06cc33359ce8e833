import { looksSecret } from "../config/secrets.ts";
import type { Plan } from "../plan/plan.ts";
import { variableName } from "../streaming/variables.ts";
import type { Setup } from "./format.ts";
import type { Secrets } from "./secrets.ts";

/** The rest of the environment is never recorded: no rule can tell all of its secrets. */
const DECISIVE =
  /^(PATH|LANG|LANGUAGE|LC_\w+|TZ|PYTHON\w+|VIRTUAL_ENV|PERL5LIB|RUBYLIB|NODE_PATH|HOWDAH_MODE|HADOOP_(CONF_DIR|USER_NAME|HOME))$/;
/** The parts of a plan that hold names and values of the user's. */
const NAMED_VALUES = new Set(["properties", "commandEnvironment", "settings"]);

export function isDecisive(variable: string): boolean {
  return DECISIVE.test(variable);
}

/** How a job was started, with its secrets masked. */
export function describeSetup(plan: Plan | undefined, needs: readonly string[], secrets: Secrets): Setup {
  const masked = plan && maskPlan(plan, secrets);
  const environment: Record<string, string> = {};
  for (const name of Object.keys(process.env)) {
    if (looksSecret(name)) secrets.hide(name, process.env[name]!);
    else if (isDecisive(name)) environment[name] = process.env[name]!;
  }
  return {
    command: secrets.inWords(process.argv.slice(2)),
    folder: process.cwd(),
    environment,
    needs,
    plan: masked,
  };
}

function maskPlan(plan: Plan, secrets: Secrets): Plan {
  const secretSettings = new Set<string>();
  const settings = plan.settings.map((setting) => {
    if (looksSecret(setting.name)) secretSettings.add(variableName(setting.name));
    return { ...setting, value: secrets.inValue(setting.name, setting.value) };
  });

  function mask(data: unknown, key: string, parentKey: string): unknown {
    if (typeof data === "string") {
      if (!NAMED_VALUES.has(parentKey)) return secrets.inText(data);
      return secretSettings.has(key) ? secrets.hide(key, data) : secrets.inValue(key, data);
    }
    if (typeof data !== "object" || data === null) return data;
    if (Array.isArray(data))
      return typeof data[0] === "string"
        ? secrets.inWords(data as string[])
        : data.map((item) => mask(item, "", key));
    const masked: Record<string, unknown> = {};
    for (const name in data) masked[name] = mask((data as Record<string, unknown>)[name], name, key);
    return masked;
  }

  const { program, request } = plan;
  return {
    ...plan,
    ...(mask({ program, request }, "", "") as Pick<Plan, "program" | "request">),
    settings,
    // The splits name the same files.
    output: { ...plan.output, sources: [] },
  };
}
