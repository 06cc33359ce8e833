import { usageError } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { Storage } from "../storage.ts";
import { clusterSetting } from "./addresses.ts";
import { commandStore } from "./command-store.ts";
import { webHdfsStore } from "./webhdfs-store.ts";

/** WebHDFS wherever it can serve, since Hadoop's own command starts a JVM for each operation. */
export function hdfsStore(root: string, settings: Configuration): Storage {
  const needsTicket =
    settings.get("hadoop.security.authentication")?.toLowerCase() === "kerberos" &&
    clusterSetting(root, settings, "token") === undefined;
  const needsCommand =
    needsTicket || root.startsWith("viewfs:") || !settings.boolean("dfs.webhdfs.enabled", true);
  const client = clusterSetting(root, settings, "client") ?? (needsCommand ? "command" : "webhdfs");
  if (client === "command") return commandStore(root, settings);
  if (client === "webhdfs") return webHdfsStore(root, settings);
  throw usageError(`howdah.hdfs.client is "${client}", but must be webhdfs or command.`);
}
