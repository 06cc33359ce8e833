// A driver script that calls Hadoop by a fixed path goes past the stand-in, perhaps to production.
import { basename, dirname, isAbsolute, join } from "node:path";
import { HowdahError } from "../base/errors.ts";
import { canRun, findOnPath, isFile, readHead } from "../base/files.ts";
import { KIB } from "../base/units.ts";
import { TOOLS, hadoopVariables } from "./hadoop-home.ts";
import { STAND_IN, stepsOf } from "./shell-steps.ts";

const SCANNED_BYTES = 256 * KIB;
const TOOL = String.raw`(?:${TOOLS.join("|")})(?![\w./=-])`;
/** Not the rest of `"$(pwd)"/bin/hadoop`. */
const WORD_START = String.raw`(?<=(?:^|[\s(\`;|&[,=])(?:[fr]?["'])?)`;
const IN_PATH = String.raw`[^\s"'\`;|&()<>[\]{}$=:,]`;
const TOOL_PATH = new RegExp(`${WORD_START}${IN_PATH}*/${TOOL}`, "g");
/** It may as well be a command with its arguments, so it counts only if it is there. */
const PATH_WITH_BLANKS = new RegExp(String.raw`(?<=["'])/[^"'$]* [^"'$]*?/${TOOL}`, "g");
const BARE_TOOL = new RegExp(WORD_START + TOOL, "g");
const FIXED_HOME = /\bHADOOP_HOME=(?:(["'])(\/[^"'$`]*)\1|(\/[^\s"'$`;|&)]*)(?![^\s"';|&)]))/;
/** A command from `howdah hadoop-home`, or a wrapper of the user's. */
const CALLS_HOWDAH = /(howdah|cli\.cjs)["']? hadoop\b/;
const NEXT_STEP = "Call plain hadoop, or write the folder as ${HADOOP_HOME:-FOLDER}.";
const PATH_STEP = "The script puts that folder ahead of the stand-in. Put it last: PATH=$PATH:FOLDER";

/** Refuses a command whose script names a real Hadoop. One that is not installed only gets a note. */
export function checkFixedPaths(command: readonly string[], warn: (text: string) => void): void {
  if (TOOLS.includes(command[0]!)) return;
  const given = { ...process.env, ...hadoopVariables(STAND_IN), PWD: process.cwd() };
  const variables = new Map<string, string>(Object.entries(given));
  let note: string | undefined;
  for (const { file, text } of [{ file: undefined, text: command.join("\n") }, ...scriptsOf(command)]) {
    for (const step of stepsOf(text, variables)) {
      const place = file === undefined ? "The command line" : `${file}, line ${step.line}`;
      const named = namedPaths(step.text, variables.get("PWD")!);
      const onPath = foundOnPath(step.text, variables.get("PATH")!);
      const real = [...named, ...onPath].find(isRealHadoop);
      if (real) {
        throw new HowdahError({
          kind: "usage",
          message: `The script would run the real Hadoop, ${real}, and a trial run must not reach a cluster.`,
          place,
          hints: [
            named.includes(real) ? NEXT_STEP : PATH_STEP,
            "To let it reach the cluster, add --cluster.",
          ],
        });
      }
      const missing = named.find((path) => /\/bin\/(hadoop|hdfs|mapred)$/.test(path) && !isFile(path));
      if (missing) note ??= `${place} leads to ${missing}, which is not installed. ${NEXT_STEP}`;
    }
  }
  if (note) warn(note);
}

/** The first text file that the command names, after any `nohup` or `bash -eu`, and later ones that are not data. */
function scriptsOf(command: readonly string[]): { file: string; text: string }[] {
  const scripts: { file: string; text: string }[] = [];
  // The text after `sh -c` names scripts too.
  const words = command.flatMap((word) => (isFile(word) ? word : word.split(/[\s;&|()"']+/)));
  for (const word of new Set(words)) {
    if (TOOLS.includes(word)) break;
    const isLookedUp = scripts.length === 0 && /^[^/\0]+$/.test(word);
    const file = isFile(word) ? word : isLookedUp ? findOnPath(word, process.env.PATH ?? "") : undefined;
    const text = file && readHead(file, SCANNED_BYTES);
    if (!file || !text || text.includes("\0")) continue;
    const isFirst = scripts.every((script) => !words.includes(script.file));
    if (isFirst || canRun(file) || text.startsWith("#!") || /\.(\w*sh|py|env)$/.test(file))
      scripts.push({ file, text });
  }
  return scripts;
}

function namedPaths(step: string, folder: string): string[] {
  // Makes one word of "/opt/hadoop"/bin/hadoop.
  const text = step.replace(/(["'])(\/[^"']*)\1(?=\/)/g, "$1$2");
  const paths = text.match(TOOL_PATH) ?? [];
  const [, , quotedHome, home = quotedHome] = FIXED_HOME.exec(step) ?? [];
  const relative = paths.filter((path) => !isAbsolute(path)).map((path) => join(folder, path));
  return [
    ...paths.filter((path) => isAbsolute(path)),
    ...(home === undefined ? [] : [join(home, "bin/hadoop")]),
    ...[...(isAbsolute(folder) ? relative : []), ...(text.match(PATH_WITH_BLANKS) ?? [])].filter(isFile),
  ];
}

/** What the step's plain `hadoop` would be, in the folders that come before the stand-in's. */
function foundOnPath(step: string, searchPath: string): string[] {
  const ahead = searchPath.split(STAND_IN)[0]!.split(":").filter(isAbsolute).join(":");
  return ahead ? (step.match(BARE_TOOL) ?? []).flatMap((tool) => findOnPath(tool, ahead) ?? []) : [];
}

function isRealHadoop(path: string): boolean {
  if (!isFile(path) || !canRun(path) || CALLS_HOWDAH.test(readHead(path, KIB) ?? "")) return false;
  // A yarn with no hadoop beside it is JavaScript's.
  return basename(path) !== "yarn" || isFile(join(dirname(path), "hadoop"));
}
