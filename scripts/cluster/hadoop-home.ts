// Lays out a HADOOP_HOME as Apache's distribution does. Maven has the classes but not the bin/ scripts,
// so these launchers start the same main classes as Apache's.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { LOG4J } from "../downloads.ts";
import { type Jvm, confFolder, hadoopHome, toolJar } from "./instance.ts";
import { siteFiles } from "./site-files.ts";

const VERSION = "util.VersionInfo";

/** Classes under org.apache.hadoop, with any arguments that come before the user's. */
const COMMANDS = {
  hadoop: {
    jar: "util.RunJar",
    fs: "fs.FsShell",
    distcp: "tools.DistCp",
    job: "mapred.JobClient",
    version: VERSION,
  },
  hdfs: {
    dfs: "fs.FsShell",
    dfsadmin: "hdfs.tools.DFSAdmin",
    fsck: "hdfs.tools.DFSck",
    getconf: "hdfs.tools.GetConf",
    namenode: "hdfs.server.namenode.NameNode",
    datanode: "hdfs.server.datanode.DataNode",
    version: VERSION,
  },
  mapred: {
    streaming: "streaming.HadoopStreaming",
    job: "mapred.JobClient",
    queue: "mapred.JobQueueClient",
    historyserver: "mapreduce.v2.hs.JobHistoryServer",
    version: VERSION,
  },
  yarn: {
    jar: "util.RunJar",
    application: "yarn.client.cli.ApplicationCLI application",
    applicationattempt: "yarn.client.cli.ApplicationCLI applicationattempt",
    container: "yarn.client.cli.ApplicationCLI container",
    logs: "yarn.client.cli.LogsCLI",
    node: "yarn.client.cli.NodeCLI",
    resourcemanager: "yarn.server.resourcemanager.ResourceManager",
    nodemanager: "yarn.server.nodemanager.NodeManager",
    version: VERSION,
  },
};

function launcher(folder: string, jvm: Jvm, program: string, commands: Record<string, string>): string {
  const cases = Object.entries(commands).map(([name, main]) => `  ${name}) main="${main}" ;;`);
  return `#!/bin/sh
set -f
conf=\${HADOOP_CONF_DIR:-${confFolder(folder)}}
if [ "$1" = --config ]; then conf=$2; shift 2; fi
classpath="${jvm.jars}/*:$conf\${HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}"
case $1 in
${cases.join("\n")}
  classpath) echo "$classpath"; exit ;;
  *) echo "usage: ${program} [--config DIR] ${Object.keys(commands).join("|")}|classpath ARGS" >&2; exit 1 ;;
esac
shift
exec ${jvm.home}/bin/java ${jvm.options.join(" ")} -Xmx512m --add-opens=java.base/java.lang=ALL-UNNAMED \\
  -Dlog4j.configuration=file:${confFolder(folder)}/log4j.properties \\
  "-Dhadoop.root.logger=\${HADOOP_ROOT_LOGGER:-INFO,console}" $HADOOP_OPTS $HADOOP_CLIENT_OPTS \\
  -cp "$classpath" org.apache.hadoop.$main "$@"
`;
}

export function writeHadoopHome(folder: string, jvm: Jvm, withYarn: boolean): void {
  const bin = join(hadoopHome(folder), "bin");
  mkdirSync(bin, { recursive: true });
  for (const [program, commands] of Object.entries(COMMANDS)) {
    writeFileSync(join(bin, program), launcher(folder, jvm, program, commands), { mode: 0o755 });
  }
  // HDFS's web servers, which serve WebHDFS, need the folders of their pages. The jars leave those out.
  for (const name of ["hdfs", "datanode", "static"]) {
    mkdirSync(join(confFolder(folder), "webapps", name), { recursive: true });
  }
  const files = { "log4j.properties": LOG4J, ...siteFiles(folder, jvm, withYarn) };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(confFolder(folder), name), text);
  for (const tool of ["streaming", "distcp"]) {
    const jar = toolJar(folder, tool);
    mkdirSync(dirname(jar), { recursive: true });
    symlinkSync(join(jvm.jars, basename(jar)), jar);
  }
}
