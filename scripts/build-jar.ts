// Builds java/howdah.jar, or the file given as argument. The jar is committed because users have no JDK.
// With JDK 17, the same source always gives the same bytes.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { findJava, hadoopJars } from "./cluster/install.ts";
import { runTool } from "./downloads.ts";

const SOURCES = join(import.meta.dirname, "../java");

const filesIn = (root: string) =>
  readdirSync(join(root, "howdah"))
    .toSorted()
    .map((name) => `howdah/${name}`);

const jar = resolve(process.argv[2] ?? join(SOURCES, "howdah.jar"));
const jdk = join(findJava().home, "bin");
const classes = mkdtempSync(join(tmpdir(), "howdah-jar-"));
try {
  // Many clusters still run Java 8.
  const compile = [
    "--release",
    "8",
    "-encoding",
    "UTF-8",
    "-proc:none",
    "-Xlint:deprecation,unchecked",
    "-Werror",
  ];
  runTool(
    join(jdk, "javac"),
    [...compile, "-cp", `${hadoopJars()}/*`, "-d", classes, ...filesIn(SOURCES)],
    SOURCES,
  );
  // A manifest would name the JDK's build, and compressed bytes depend on its zlib.
  const pack = ["--create", "--no-manifest", "--no-compress", "--date=2000-01-01T00:00:00Z"];
  runTool(join(jdk, "jar"), [...pack, "--file", jar, ...filesIn(classes)], classes);
} finally {
  rmSync(classes, { recursive: true, force: true });
}
