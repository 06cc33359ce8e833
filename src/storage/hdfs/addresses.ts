import { usageError } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";

const RPC_ADDRESS = "dfs.namenode.rpc-address";
const DEFAULT_PORTS = { rpc: 8020, http: 9870, https: 9871 };

/** A `howdah.hdfs.` setting. One that names the cluster, as in `howdah.hdfs.nn:8020.user`, comes first. */
export function clusterSetting(root: string, settings: Configuration, name: string): string | undefined {
  return settings.get(`howdah.hdfs.${root.split("//")[1]}.${name}`) ?? settings.get(`howdah.hdfs.${name}`);
}

/** The web addresses of the NameNodes behind a root such as `hdfs://nn:8020`, from the site files. */
export function nameNodeUrls(root: string, settings: Configuration): URL[] {
  const [scheme, authority = ""] = root.split("://");
  const isTls =
    scheme === "swebhdfs" || (scheme === "hdfs" && settings.get("dfs.http.policy") === "HTTPS_ONLY");
  const protocol = isTls ? "https" : "http";
  const webKey = `dfs.namenode.${protocol}-address`;
  const urlOf = (address: string): URL => parseUrl(`${protocol}://${withPort(address, protocol)}`, root);

  /** A NameNode that listens on every interface is reached at the host of its RPC address. */
  function webAddress(suffix: string, rpc = settings.get(RPC_ADDRESS + suffix)): URL {
    const host = hostOf(rpc ?? authority);
    return urlOf(settings.get(webKey + suffix)?.replace(/^0\.0\.0\.0/, host) ?? host);
  }

  const given = clusterSetting(root, settings, "urls");
  if (given) return given.split(",").map((url) => parseUrl(url.trim(), root));
  const ids = settings.get(`dfs.ha.namenodes.${authority}`);
  if (ids) return ids.split(",").map((id) => webAddress(`.${authority}.${id.trim()}`));
  if (settings.get(`${RPC_ADDRESS}.${authority}`)) return [webAddress(`.${authority}`)];
  if (scheme !== "hdfs") return [urlOf(authority)];

  const isThis = (address = ""): boolean => withPort(address, "rpc") === withPort(authority, "rpc");
  const rpcKey = settings.names().find((name) => name.startsWith(RPC_ADDRESS) && isThis(settings.get(name)));
  if (rpcKey) return [webAddress(rpcKey.slice(RPC_ADDRESS.length))];
  // The plain web address is that of the site's own cluster, and must not stand for another.
  const own = /^hdfs:\/\/([^/]+)/.exec(settings.get("fs.defaultFS") ?? "")?.[1];
  const isOwn = own
    ? isThis(own)
    : ["0.0.0.0", hostOf(authority)].includes(hostOf(settings.get(webKey) ?? ""));
  return [isOwn ? webAddress("", authority) : urlOf(hostOf(authority))];
}

function hostOf(address: string): string {
  return address.replace(/:\d+$/, "");
}

function withPort(address: string, kind: keyof typeof DEFAULT_PORTS): string {
  return hostOf(address) === address ? `${address}:${DEFAULT_PORTS[kind]}` : address;
}

function parseUrl(text: string, root: string): URL {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text);
  throw usageError(
    `The web address of ${root} is not valid.`,
    "Give it as -D howdah.hdfs.urls=http://HOST:PORT, with commas between several NameNodes.",
  );
}
