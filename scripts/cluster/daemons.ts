// How each daemon is started, and how to tell that it serves.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as addresses from "./addresses.ts";
import { type DaemonName, HOST, type NodeManagerName } from "./addresses.ts";
import { seaweedPrograms } from "./install.ts";
import type { Instance } from "./instance.ts";

export interface Daemon {
  readonly name: DaemonName;
  readonly command: readonly string[];
  /** May reject while nothing listens yet. */
  isReady(startedAtMs: number): Promise<boolean>;
}

// All daemons start at once, and one that gives up on the NameNode sleeps for 5 to 10 s before it tries again.
const AWAIT_NAMENODE = ["-D", "ipc.client.connect.max.retries=1000"];

async function page(url: string, method = "GET"): Promise<string> {
  const response = await fetch(url, { method, signal: AbortSignal.timeout(10_000) });
  return response.text();
}

/** A DataNode counts as live before it has offered its disk or reported its blocks, so ask about those. */
async function hdfsServes(): Promise<boolean> {
  const ask = (path: string, method?: string) => page(`${addresses.WEBHDFS_URL}/${path}`, method);
  return (
    (await ask("jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState")).includes("Operational") &&
    (await ask("webhdfs/v1/unwritten?op=CREATE&noredirect=true&user.name=root", "PUT")).includes(
      "Location",
    ) &&
    (await ask("fsck?ugi=root&user.name=root&path=/")).includes("is HEALTHY")
  );
}

function hdfs(folder: string): Daemon[] {
  const formatOnce = '[ -d "$0" ] || hdfs namenode -format -nonInteractive && exec hdfs namenode';
  return [
    {
      name: "namenode",
      command: ["sh", "-c", formatOnce, join(folder, "data/dfs/name")],
      isReady: hdfsServes,
    },
    {
      name: "datanode",
      command: ["hdfs", "datanode", ...AWAIT_NAMENODE],
      isReady: async () =>
        /ActorState\W+RUNNING/.test(
          await page(`http://${HOST}:9864/jmx?qry=Hadoop:service=DataNode,name=DataNodeInfo`),
        ),
    },
  ];
}

function nodeManager(folder: string, name: NodeManagerName): Daemon {
  const port = addresses.NODE_MANAGER_PORTS[name];
  const settings = [
    `yarn.nodemanager.address=${HOST}:${port}`,
    `yarn.nodemanager.localizer.address=${HOST}:${port + 1}`,
    `yarn.nodemanager.webapp.address=${HOST}:${port + 2}`,
    `mapreduce.shuffle.port=${port + 3}`,
    `yarn.nodemanager.local-dirs=${join(folder, "data", name)}`,
    `yarn.nodemanager.log-dirs=${join(folder, "logs", `${name}-containers`)}`,
  ];
  return {
    name,
    command: ["yarn", "nodemanager", ...settings.flatMap((setting) => ["-D", setting])],
    async isReady(startedAtMs) {
      const list = await page(`${addresses.RESOURCE_MANAGER_URL}/ws/v1/cluster/nodes?states=RUNNING`);
      const { nodes } = JSON.parse(list) as { nodes: { node?: { id: string; lastHealthUpdate: number }[] } };
      // A killed node stays listed for a while, so only a report from this run counts.
      return (nodes.node ?? []).some(
        (node) => node.id.endsWith(`:${port}`) && node.lastHealthUpdate > startedAtMs,
      );
    },
  };
}

function yarn(folder: string): Daemon[] {
  return [
    {
      name: "resourcemanager",
      command: ["yarn", "resourcemanager"],
      isReady: async () =>
        (await page(`${addresses.RESOURCE_MANAGER_URL}/ws/v1/cluster/info`)).includes("STARTED"),
    },
    nodeManager(folder, "nodemanager1"),
    nodeManager(folder, "nodemanager2"),
    {
      name: "history",
      command: ["mapred", "historyserver", ...AWAIT_NAMENODE],
      isReady: async () => (await page(`${addresses.HISTORY_URL}/ws/v1/history/info`)).includes("startedOn"),
    },
  ];
}

function s3(folder: string): Daemon {
  const data = join(folder, "data/s3");
  const identity = {
    name: "test",
    credentials: [{ accessKey: addresses.S3_ACCESS_KEY, secretKey: addresses.S3_SECRET_KEY }],
    actions: ["Admin", "Read", "Write", "List", "Tagging"],
  };
  mkdirSync(data, { recursive: true });
  writeFileSync(join(data, "identities.json"), JSON.stringify({ identities: [identity] }));
  // SeaweedFS names its sockets in /tmp after its ports, so clusters would collide without a /tmp each.
  const withOwnTmp = 'cd "$0" && mount --bind "$1" /tmp && shift && exec ./weed server "$@"';
  const options = `-dir=/tmp -ip=${HOST} -ip.bind=${HOST} -master.telemetry=false -master.volumeSizeLimitMB=64
    -volume.max=2000 -volume.minFreeSpace=0 -volume.port=8380 -s3 -s3.config=/tmp/identities.json -s3.port.iceberg=0`;
  return {
    name: "s3",
    command: ["sh", "-c", withOwnTmp, seaweedPrograms(), data, ...options.split(/\s+/)],
    isReady: async () =>
      (await page(addresses.S3_URL)).includes("AccessDenied") &&
      (await page(`http://${HOST}:9333/dir/status`)).includes(`${HOST}:8380`),
  };
}

export function daemonsOf({ folder, services }: Instance): Daemon[] {
  return [
    ...(services.includes("hdfs") ? hdfs(folder) : []),
    ...(services.includes("yarn") ? yarn(folder) : []),
    ...(services.includes("s3") ? [s3(folder)] : []),
  ];
}
