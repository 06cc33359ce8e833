import { CLI, type sandbox } from "../support/sandbox.ts";

export type Box = ReturnType<typeof sandbox>;

/** Starts a shell script under `howdah exec`, as the HDFS user `ann`. */
export function startScript(box: Box, script: string, flags: string[] = [], env: NodeJS.ProcessEnv = {}) {
  return box.start(process.execPath, [CLI, "exec", ...flags, "--", "sh", "-c", script], {
    env: { HADOOP_USER_NAME: "ann", HADOOP_CONF_DIR: undefined, ...env },
  });
}

export function runScript(...args: Parameters<typeof startScript>) {
  return startScript(...args).done;
}

export function siteXml(properties: Record<string, string>) {
  const rows = Object.entries(properties).map(
    ([name, value]) => `<property><name>${name}</name><value>${value}</value></property>`,
  );
  return `<configuration>${rows.join("")}</configuration>`;
}
