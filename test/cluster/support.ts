// For tests that run inside `scripts/cluster/main.ts test`. Files share the cluster and take turns.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import {
  CONTROL_URL,
  type DaemonName,
  HDFS_URI,
  RESOURCE_MANAGER_URL,
  WEBHDFS_URL,
} from "../../scripts/cluster/addresses.ts";
import type { Service } from "../../scripts/cluster/instance.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

const services = process.env.HOWDAH_CLUSTER_SERVICES?.split(",");
// Outside the namespace, these addresses could be somebody's real cluster.
if (services === undefined) throw new Error("These tests need the test cluster: run `npm run test:cluster`.");

export const HOWDAH_JAR = join(ROOT, "java/howdah.jar");

/** For `describe.runIf`: false only if `--services` left the service out. */
export const has = (service: Service): boolean => services.includes(service);

/** One WebHDFS call as the superuser. Redirects are followed, and a failing status throws. */
export async function webhdfs(method: string, path: string, query: string) {
  const encoded = path.split("/").map(encodeURIComponent).join("/");
  const response = await fetch(`${WEBHDFS_URL}/webhdfs/v1${encoded}?user.name=root&${query}`, { method });
  if (!response.ok) throw new Error(`${query} on ${path}: ${response.status} ${await response.text()}`);
  return response;
}

/** A folder on HDFS for one test, holding `files`. It goes through WebHDFS, so it starts no JVM. */
export async function hdfsFolder(files: Record<string, string | Uint8Array> = {}) {
  const folder = `/test/${randomUUID()}`;
  const path = (name: string) => join(folder, name);
  await webhdfs("PUT", folder, "op=MKDIRS");
  onTestFinished(async () => {
    await webhdfs("DELETE", folder, "op=DELETE&recursive=true");
  });

  async function write(name: string, content: string | Uint8Array): Promise<void> {
    const answer = await webhdfs("PUT", path(name), "op=CREATE&overwrite=true&noredirect=true");
    const { Location } = (await answer.json()) as { Location: string };
    // A DataNode says "100 Continue" unasked, which fetch takes for a broken response.
    const upload = request(Location, { method: "PUT" }).end(content);
    const [response] = (await once(upload, "response")) as [IncomingMessage];
    expect(response.statusCode, await text(response)).toBe(201);
  }

  const read = async (name: string) =>
    Buffer.from(await (await webhdfs("GET", path(name), "op=OPEN")).arrayBuffer());

  /** Every file below a folder, by relative name. */
  async function readTree(name: string): Promise<Record<string, Buffer>> {
    const listing = (await (await webhdfs("GET", path(name), "op=LISTSTATUS")).json()) as {
      FileStatuses: { FileStatus: { pathSuffix: string; type: string }[] };
    };
    const tree: Record<string, Buffer> = {};
    for (const { pathSuffix, type } of listing.FileStatuses.FileStatus) {
      const child = join(name, pathSuffix);
      if (type === "FILE") tree[pathSuffix] = await read(child);
      const below = type === "DIRECTORY" ? await readTree(child) : {};
      for (const [inner, bytes] of Object.entries(below)) tree[`${pathSuffix}/${inner}`] = bytes;
    }
    return tree;
  }

  for (const [name, content] of Object.entries(files)) await write(name, content);
  return { folder, path, uri: (name: string) => HDFS_URI + path(name), write, read, readTree };
}

/** Prints and returns the YARN application id in a client's output. A job on the local runner has none, and fails. */
function applicationId(output: string): string {
  const id = /application_\d+_\d+/.exec(output)?.[0];
  if (id === undefined) throw new Error(`No job was submitted to YARN:\n${output}`);
  process.stdout.write(`YARN application ${id}\n`);
  return id;
}

/** Runs a job on YARN with Hadoop's own client, from a folder that holds `files`. */
export async function hadoopStreaming(args: string[], files: Record<string, string | Uint8Array> = {}) {
  const jar = process.env.HOWDAH_CLUSTER_STREAMING_JAR!;
  const result = await sandbox(files).start("hadoop", ["jar", jar, ...args]).done;
  return { ...result, applicationId: applicationId(result.stderr) };
}

/** The ResourceManager's report on an application. */
export async function application(id: string) {
  const response = await fetch(`${RESOURCE_MANAGER_URL}/ws/v1/cluster/apps/${id}`);
  const { app } = (await response.json()) as {
    app: { state: string; finalStatus: string; queue: string };
  };
  return app;
}

async function control(action: "kill" | "start", daemon: DaemonName): Promise<void> {
  const response = await fetch(`${CONTROL_URL}/${action}/${daemon}`, { method: "POST" });
  if (!response.ok) throw new Error(await response.text());
}

/** Starts a killed daemon on its old data, and waits until it serves. */
export const restart = (daemon: DaemonName): Promise<void> => control("start", daemon);

/** Kills a daemon as a power cut would: a NodeManager's containers die with it. It is back when the test ends. */
export async function kill(daemon: DaemonName): Promise<void> {
  onTestFinished(() => restart(daemon));
  await control("kill", daemon);
}
