// A real HDFS, YARN and S3 for tests, on a private loopback network. `--help` lists the commands.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Command, Option } from "commander";
import { SetupError } from "../downloads.ts";
import { seaweedPrograms } from "./install.ts";
import { type Instance, SERVICES, instanceFolder } from "./instance.ts";
import { prepareJvm } from "./jvm.ts";
import { exec, start, stop } from "./lifecycle.ts";
import { requireNamespaces } from "./namespaces.ts";

interface Options {
  name: string;
  services: string;
}

const ROOT = join(import.meta.dirname, "../..");
const VITEST = [
  join(ROOT, "node_modules/.bin/vitest"),
  "run",
  "--root",
  ROOT,
  "--config",
  "vitest.cluster.config.ts",
];

async function install(options: Options): Promise<Instance> {
  const folder = instanceFolder(options.name);
  const asked = options.services.split(",");
  const unknown = asked.find((name) => !SERVICES.some((service) => service === name));
  if (unknown !== undefined)
    throw new SetupError(`no service "${unknown}": choose from ${SERVICES.join(", ")}`);
  if (asked.includes("yarn")) asked.push("hdfs");
  const services = SERVICES.filter((service) => asked.includes(service));
  requireNamespaces();
  if (services.includes("s3")) seaweedPrograms();
  const jvm = services.includes("hdfs") ? await prepareJvm(services.includes("yarn")) : undefined;
  return { folder, services, jvm };
}

async function bringUp(options: Options, lifetime: "command" | "until-stopped"): Promise<string> {
  const instance = await install(options);
  const startedAtMs = Date.now();
  await start(instance, lifetime);
  const seconds = Math.round((Date.now() - startedAtMs) / 1000);
  process.stderr.write(
    `${instance.services.join(", ")} up in ${seconds} s; logs in ${instance.folder}/logs\n`,
  );
  return instance.folder;
}

async function run(command: string[], options: Options): Promise<void> {
  const folder = await bringUp(options, "command");
  try {
    process.exitCode = await exec(folder, command);
  } finally {
    await stop(folder);
  }
  // Only a failure's logs are worth keeping.
  if (process.exitCode === 0) rmSync(folder, { recursive: true, force: true });
}

const program = new Command("cluster").description("A real HDFS, YARN and S3 on a private loopback network.");

const subcommand = (usage: string, description: string, defaultName: string) =>
  program
    .command(usage)
    .description(description)
    .option("--name <name>", "clusters with different names share nothing", defaultName);
const servicesOption = () =>
  new Option("--services <list>", "what to start; yarn brings hdfs").default(SERVICES.join(","));

subcommand(
  "run <command...>",
  "start a cluster, run the command after -- in it, and stop it",
  `run-${process.pid}`,
)
  .addOption(servicesOption())
  .action(run);
subcommand("test [files...]", "the same for the tests in test/cluster", `test-${process.pid}`)
  .addOption(servicesOption())
  .action((files: string[], options: Options) => run([...VITEST, ...files], options));
subcommand("start", "start an empty cluster that stays up", "default")
  .addOption(servicesOption())
  .action(async (options: Options) => {
    await bringUp(options, "until-stopped");
  });
subcommand("exec <command...>", "run the command after -- in a cluster that is up", "default").action(
  async (command: string[], { name }: Options) => {
    process.exitCode = await exec(instanceFolder(name), command);
  },
);
subcommand("stop", "stop a cluster and delete its data", "default").action(({ name }: Options) =>
  stop(instanceFolder(name)),
);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  process.stderr.write(`cluster: ${error.message}\n`);
  process.exitCode = 1;
}
