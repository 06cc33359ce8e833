import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Failure, toFailure, usageError } from "../../base/errors.ts";
import { makeFolders } from "../../base/files.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import { isDecisive } from "../../history/setup.ts";
import type { AttemptView } from "../../history/view.ts";
import type { Plan, ProgramSpec } from "../../plan/plan.ts";
import type { Script, StreamingSpec } from "../../streaming/spec.ts";
import { taskVariables } from "../../streaming/variables.ts";
import type { Solo, SoloTask } from "./solo.ts";

export interface TaskScript {
  readonly spec: StreamingSpec;
  readonly script: Script;
}

const blamesCombiner = (failure?: Failure): boolean => failure?.message.startsWith("The combiner ") === true;

/** The attempt's script, or the combiner if that failed it. The plan has been cut down to the task's own split. */
export function scriptOf({ program, map }: Plan, { stage, failure }: AttemptView): TaskScript {
  if (program.kind === "streaming") {
    const { mapper } = program.sources[map.splits[0]?.source ?? 0] ?? {};
    const step = stage === "reduce" ? program.reducer : blamesCombiner(failure) ? program.combiner : mapper;
    if (step?.kind === "script") return { spec: program, script: step };
  }
  throw usageError(
    `This task runs ${program.kind === "typed" ? "a typed job's code" : "no script"}, so it has no stdin to save.`,
    program.kind === "typed" ? "To step through it, use --inspect." : "Replay it without --save.",
  );
}

export function makeSaveFolder(folder: string): void {
  makeFolders(folder, 0o700);
  if (readdirSync(folder).length > 0)
    throw usageError(`${folder} is not empty.`, "Name a new folder for --save.");
}

/** The program with a copier of stdin in the script's place, so that the bytes are the real ones in any framing. */
function copyingTo(file: string, { spec, script }: TaskScript): ProgramSpec {
  const copy = '(umask 077; /bin/cat > "$0")';
  if (script.role === "combiner") {
    // It is started for each partition of each spill, and only running it shows which of them fails.
    const argv = ["/bin/sh", "-c", `${copy} && exec "$@" < "$0"`, file, ...script.argv] as const;
    return { ...spec, combiner: { ...script, argv, copiesInput: false } };
  }
  const copier: Script = { ...script, argv: ["/bin/sh", "-c", copy, file], copiesInput: false };
  return {
    ...spec,
    sources: spec.sources.map((source) => ({ ...source, mapper: copier })),
    reducer: copier,
    combiner: undefined,
  };
}

/** Writes into the task's folder what its script would be given. Returns a note, if it had two to choose from. */
export async function saveTask(solo: Solo, chosen: TaskScript, task: SoloTask): Promise<string | undefined> {
  const { folder, input } = task;
  const { spec, script } = chosen;
  const stdin = join(folder, "stdin");
  const program = copyingTo(stdin, chosen);
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => isDecisive(name)));
  let variables: Record<string, string | undefined> = {};
  const failed = await solo
    .run({
      ...task,
      program,
      onStart(context) {
        variables = {
          ...inherited,
          ...taskVariables(spec, context, input.stage === "map" ? input.split : undefined),
        };
      },
    })
    .then(
      () => false,
      (error: unknown) => {
        if (blamesCombiner(toFailure(error))) return true;
        throw error;
      },
    );
  if (!existsSync(stdin))
    throw usageError(
      `The ${script.role} gets no records now, so it has no stdin to save.`,
      "Run the job again.",
    );
  solo.keepArchives(folder);

  // A shell cannot export a name such as `a.b`, but env can pass it on.
  const pairs = Object.entries(variables).filter((pair): pair is [string, string] => pair[1] !== undefined);
  const unset = Object.keys(variables).flatMap((name) =>
    variables[name] === undefined ? `unset ${name}\n` : [],
  );
  const isPlain = ([name]: [string, string]): boolean => /^[A-Za-z_]\w*$/.test(name);
  const exports = pairs.filter(isPlain).map(([name, value]) => `export ${name}=${shellQuote(value)}\n`);
  const odd = pairs.filter((pair) => !isPlain(pair)).map(([name, value]) => `${name}=${value}`);
  const command = [...(odd.length > 0 ? ["env", "--", ...odd] : []), ...script.argv]
    .map(shellQuote)
    .join(" ");
  const run = ["#!/bin/sh", 'cd "$(dirname "$0")/work" || exit', ". ../env.sh", `exec ${command} < ../stdin`];
  writeFileSync(join(folder, "env.sh"), [...exports, ...unset].join(""), { mode: 0o600 });
  writeFileSync(join(folder, "run.sh"), `${run.join("\n")}\n`, { mode: 0o700 });
  if (script.role === "combiner")
    return failed
      ? "The script saved is the combiner, with the batch that it fails on."
      : "The script saved is the combiner. It no longer fails, so stdin is the last batch that it got.";
  return script.role === "mapper" && spec.combiner
    ? "The script saved is the mapper, not the combiner."
    : undefined;
}
