// The properties that say how to reach remote stores. They belong to the process, not to a job's plan.
import { Configuration } from "./configuration.ts";

const STORE_PROPERTY =
  /^(fs\.(defaultFS|s3a\.)|dfs\.(ha\.namenodes|namenode\.(rpc|https?)-address|http\.policy|webhdfs\.)|hadoop\.security\.authentication$|howdah\.(hdfs|store)\.)/;

/** Carries the settings to worker processes. */
export const STORE_SETTINGS_VARIABLE = "HOWDAH_STORE_SETTINGS_V1";

/** To lay over a script's environment. As on a cluster, a task does not get the submitter's keys. */
export const WITHOUT_STORE_CREDENTIALS: Readonly<Record<string, undefined>> = {
  [STORE_SETTINGS_VARIABLE]: undefined,
  AWS_ACCESS_KEY_ID: undefined,
  AWS_SECRET_ACCESS_KEY: undefined,
  AWS_SESSION_TOKEN: undefined,
  AWS_CONTAINER_AUTHORIZATION_TOKEN: undefined,
};

let current = settingsFrom(JSON.parse(process.env[STORE_SETTINGS_VARIABLE] ?? "[]") as [string, string][]);
// Before a worker loads any of the user's code.
delete process.env[STORE_SETTINGS_VARIABLE];

function settingsFrom(entries: readonly (readonly [name: string, value: string])[]): Configuration {
  const settings = new Configuration();
  for (const [name, value] of entries) settings.set(name, value);
  return settings;
}

export function isStoreProperty(name: string): boolean {
  return STORE_PROPERTY.test(name);
}

export function setStoreSettings(conf: Configuration): void {
  const names = conf.names().filter(isStoreProperty);
  const entries = names.map((name) => [name, conf.get(name)!.trim()] as const);
  current = settingsFrom(entries);
  if (entries.length > 0) process.env[STORE_SETTINGS_VARIABLE] = JSON.stringify(entries);
  else delete process.env[STORE_SETTINGS_VARIABLE];
}

export function storeSettings(): Configuration {
  return current;
}
