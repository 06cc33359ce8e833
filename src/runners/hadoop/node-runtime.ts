// The Node.js that runs a typed job's tasks: the nodes' own, or a copy that is shipped to them.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { submissionError } from "../../base/errors.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import { formatBytes } from "../../base/units.ts";
import { LocalFile } from "../../storage/local-file.ts";
import { childOf, isLocal, localLocation } from "../../storage/location.ts";
import type { FileInfo, Location } from "../../storage/storage.ts";
import { loadStorage, storageOf } from "../../storage/stores.ts";
import { copyInto } from "../../storage/whole-files.ts";
import { FAILURE_MARK } from "./node/wire.ts";
import { encodeLocation } from "./submission.ts";
import { CONTAINER } from "./task-folder.ts";

const LINK = ".howdah-node";
const ELF_MAGIC = Buffer.from("\x7fELF", "latin1");
/** In syntax that any version can read. */
const VERSION_TEST = `var v = process.versions.node.split("."); process.exit(v[0] * 1000 + +v[1] < 20019 ? 1 : 0)`;

export interface NodeRequest {
  /** The program: on the nodes or, if it is to be shipped, on this machine. */
  readonly path?: string;
  readonly ships: boolean;
}

export interface NodeRuntime {
  /** As the start script names it. */
  readonly command: string;
  /** A line for that script, which fails the task clearly unless the command works. */
  readonly check: string;
  /** URIs for -files. */
  readonly files: readonly string[];
  /** `ownFolder` is one that this command has made. */
  upload(ownFolder: Location): Promise<void>;
}

export async function nodeRuntime(
  { path, ships }: NodeRequest,
  stagingRoot: Location,
  say: (line: string) => void,
): Promise<NodeRuntime> {
  if (!ships) {
    const command = shellQuote(path ?? "node");
    const hint = "Say where it is on the nodes with --node PATH, or send a copy with --ship-node.";
    const check = checkLine(command, `A node has no Node.js 20.19 or later as ${command}.`, hint);
    return { command, check, files: [], upload: async () => undefined };
  }
  const source = resolve(path ?? process.execPath);
  const program = await linuxProgram(source);
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(source)) hash.update(chunk as Buffer);
  // Kept from job to job under a name that its content decides, so that nodes can cache it too.
  const kept = isLocal(stagingRoot)
    ? program.location
    : childOf(stagingRoot, `node-${hash.digest("hex").slice(0, 32)}`);
  const command = `${CONTAINER}/${LINK}`;
  const hint =
    "Ship Node.js 20.19 or later, built for the nodes' processor and C library: --ship-node --node FILE";
  let uploading: Promise<void> | undefined;
  return {
    command,
    check: checkLine(command, "The shipped Node.js does not run on a node, or is too old.", hint),
    files: [`${encodeLocation(kept)}#${LINK}`],
    upload: (ownFolder) => (uploading ??= uploadOnce(program, kept, ownFolder, say)),
  };
}

async function linuxProgram(path: string): Promise<FileInfo> {
  const info = await storageOf(localLocation(path)).stat(localLocation(path));
  const head = Buffer.alloc(ELF_MAGIC.length);
  if (info?.kind === "file" && info.bytes >= head.length) {
    using file = new LocalFile(path, "r");
    file.read(head, 0);
  }
  if (info && head.equals(ELF_MAGIC)) return info;
  throw submissionError(
    `${path} ${info ? "is not a Linux program" : "does not exist"}, so it cannot be shipped as Node.js.`,
    "Download Node.js for Linux, and name its bin/node: --ship-node --node FILE",
  );
}

async function uploadOnce(
  program: FileInfo,
  target: Location,
  ownFolder: Location,
  say: (line: string) => void,
): Promise<void> {
  const storage = await loadStorage(target);
  async function isOwnCopy(): Promise<boolean> {
    const present = await storage.stat(target);
    if (!present || present.owner === (await storage.stat(ownFolder))?.owner) return present !== undefined;
    throw submissionError(
      `${target} belongs to another user, so it will not be run.`,
      "Use a --staging folder of your own.",
    );
  }
  if (target === program.location || (await isOwnCopy())) return;
  say(`Uploading Node.js (${formatBytes(program.bytes)}) to ${target}, where later jobs will find it`);
  // Another job may be uploading the same bytes. Its tasks would fail if the file were replaced under them.
  await copyInto(await storage.createWhole(target, { overwrite: false }), program).catch(
    async (error: unknown) => {
      if (!(await isOwnCopy())) throw error;
    },
  );
}

function checkLine(command: string, message: string, hint: string): string {
  const failure = shellQuote(FAILURE_MARK + JSON.stringify({ kind: "job", message, hints: [hint] }));
  return `${command} -e ${shellQuote(VERSION_TEST)} </dev/null >&2 || { printf '%s\\n' ${failure} >&2; exit 1; }`;
}
