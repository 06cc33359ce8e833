// Every cluster has a network namespace to itself, so all of them use the same ports.
export const HOST = "127.0.0.1";

export const HDFS_URI = `hdfs://${HOST}:8020`;
export const WEBHDFS_URL = `http://${HOST}:9870`;
export const RESOURCE_MANAGER_URL = `http://${HOST}:8088`;
export const HISTORY_URL = `http://${HOST}:19888`;
export const S3_URL = `http://${HOST}:8333`;
export const CONTROL_URL = `http://${HOST}:7070`;

export const S3_ACCESS_KEY = "howdah-test";
export const S3_SECRET_KEY = "howdah-test-secret";

export type NodeManagerName = "nodemanager1" | "nodemanager2";
export type DaemonName = "namenode" | "datanode" | "resourcemanager" | NodeManagerName | "history" | "s3";

/** Containers are managed on this port, and it is part of the node's id. The next three are the node's too. */
export const NODE_MANAGER_PORTS: Record<NodeManagerName, number> = { nodemanager1: 8140, nodemanager2: 8240 };
