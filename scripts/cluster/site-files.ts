// Hadoop's settings, tuned so that tiny jobs finish soon on two busy cores.
// Whatever a job's result could depend on, such as the committer and retries, keeps Hadoop's default.
import { join } from "node:path";
import { HDFS_URI, HISTORY_URL, HOST, WEBHDFS_URL } from "./addresses.ts";
import { type Jvm, confFolder } from "./instance.ts";

type Settings = Record<string, string | number | boolean>;

const POLL_MS = 100;

const core = (folder: string): Settings => ({
  "fs.defaultFS": HDFS_URI,
  "hadoop.tmp.dir": join(folder, "data"),
  "ipc.client.connect.retry.interval": 200,
  // A connection kept from before a daemon's restart would fail the first call after it.
  "ipc.client.connection.maxidletime": 1000,
});

const HDFS: Settings = {
  "dfs.namenode.http-address": new URL(WEBHDFS_URL).host,
  "dfs.datanode.hostname": HOST,
  "dfs.datanode.address": `${HOST}:9866`,
  "dfs.datanode.ipc.address": `${HOST}:9867`,
  "dfs.datanode.http.address": `${HOST}:9864`,
  "dfs.replication": 1,
  // Small files then span several blocks, and small folders several pages.
  "dfs.blocksize": "1m",
  "dfs.ls.limit": 5,
  "dfs.heartbeat.interval": 1,
  "dfs.namenode.safemode.extension": 0,
  "dfs.namenode.edits.noeditlogchannelflush": true,
  "dfs.namenode.redundancy.considerLoad": false,
  // Closing a file waits this long whenever the DataNode's report is a moment late.
  "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 10,
  "dfs.client.block.write.locateFollowingBlock.retries": 12,
};

const yarn = (classpath: string): Settings => ({
  "yarn.application.classpath": classpath,
  "yarn.resourcemanager.hostname": HOST,
  "yarn.resourcemanager.connect.retry-interval.ms": 250,
  "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": POLL_MS,
  "yarn.scheduler.minimum-allocation-mb": 256,
  "yarn.log-aggregation-enable": true,
  "yarn.log.server.url": `${HISTORY_URL}/jobhistory/logs`,
  "yarn.nodemanager.hostname": HOST,
  "yarn.nodemanager.aux-services": "mapreduce_shuffle",
  "yarn.nodemanager.aux-services.mapreduce_shuffle.class": "org.apache.hadoop.mapred.ShuffleHandler",
  "yarn.nodemanager.resource.memory-mb": 3072,
  "yarn.nodemanager.vmem-check-enabled": false,
  // At the default of 90, a fullish disk makes every job wait for ever.
  "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
  // A dead node is noticed in seconds, not in ten minutes.
  "yarn.nm.liveness-monitor.expiry-interval-ms": 10_000,
  "yarn.client.nodemanager-connect.max-wait-ms": 3000,
  "yarn.client.nodemanager-connect.retry-interval-ms": 500,
});

const SCHEDULER: Settings = {
  // The second queue lets a test see that a job's choice of queue arrived.
  "yarn.scheduler.capacity.root.queues": "default,other",
  "yarn.scheduler.capacity.root.default.capacity": 90,
  "yarn.scheduler.capacity.root.default.user-limit-factor": 2,
  "yarn.scheduler.capacity.root.other.capacity": 10,
  "yarn.scheduler.capacity.root.other.user-limit-factor": 10,
  "yarn.scheduler.capacity.maximum-am-resource-percent": 0.5,
  "yarn.scheduler.capacity.node-locality-delay": 0,
  // One container a heartbeat spreads a job over both nodes.
  "yarn.scheduler.capacity.per-node-heartbeat.multiple-assignments-enabled": false,
};

function mapred(classpath: string, jvm: Jvm): Settings {
  // The class archive is used only if its jars lead the class path, where YARN puts the container's folder.
  const options = [...jvm.options, "-cp", `${jvm.jars}/*:$CLASSPATH`].join(" ");
  return {
    "mapreduce.framework.name": "yarn",
    "mapreduce.application.classpath": classpath,
    "mapreduce.jobhistory.address": `${HOST}:10020`,
    "mapreduce.jobhistory.admin.address": `${HOST}:10033`,
    "mapreduce.jobhistory.webapp.address": new URL(HISTORY_URL).host,
    "yarn.app.mapreduce.am.resource.mb": 768,
    "yarn.app.mapreduce.am.command-opts": "-Xmx512m",
    "yarn.app.mapreduce.am.admin-command-opts": options,
    "mapreduce.admin.map.child.java.opts": options,
    "mapreduce.admin.reduce.child.java.opts": options,
    "mapreduce.map.memory.mb": 1024,
    "mapreduce.reduce.memory.mb": 1024,
    "mapreduce.task.io.sort.mb": 32,
    "mapreduce.client.submit.file.replication": 1,
    "mapreduce.job.reduce.slowstart.completedmaps": 1,
    "yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms": POLL_MS,
    "mapreduce.client.completion.pollinterval": POLL_MS,
    "mapreduce.client.progressmonitor.pollinterval": POLL_MS,
  };
}

function xml(settings: Settings): string {
  const properties = Object.entries(settings).map(
    ([name, value]) => `  <property><name>${name}</name><value>${value}</value></property>\n`,
  );
  return `<?xml version="1.0"?>\n<configuration>\n${properties.join("")}</configuration>\n`;
}

/** The text of each file, by name. Without YARN, jobs go to Hadoop's local runner. */
export function siteFiles(folder: string, jvm: Jvm, withYarn: boolean): Record<string, string> {
  const classpath = confFolder(folder);
  return {
    "core-site.xml": xml(core(folder)),
    "hdfs-site.xml": xml(HDFS),
    ...(withYarn && {
      "yarn-site.xml": xml(yarn(`${classpath},${jvm.jars}/*`)),
      "capacity-scheduler.xml": xml(SCHEDULER),
      "mapred-site.xml": xml(mapred(classpath, jvm)),
    }),
  };
}
