import { loginName, userHome } from "./home.ts";

/** What `${...}` would find among the system properties of Hadoop's JVM. */
export function systemProperty(name: string): string | undefined {
  const words = [process.env.HADOOP_OPTS, process.env.HADOOP_CLIENT_OPTS].join(" ").split(/\s+/);
  const given = words.findLast((word) => word.startsWith(`-D${name}=`));
  return given === undefined ? BUILT_IN.get(name)?.() : given.slice(`-D${name}=`.length);
}

const BUILT_IN = new Map<string, () => string>([
  ["user.name", loginName],
  ["user.home", userHome],
  ["user.dir", () => process.cwd()],
  ["java.io.tmpdir", () => "/tmp"],
  ["file.separator", () => "/"],
  ["path.separator", () => ":"],
  ["line.separator", () => "\n"],
]);
