import { once } from "node:events";
import { createWriteStream } from "node:fs";
import { basename, extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { setImmediate, setTimeout } from "node:timers/promises";
import { HowdahError, refusing, usageError } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";
import { definitionOf } from "../../job/definition.ts";
import { isFlow } from "../../job/flow.ts";
import { bundleJob } from "../../job/load/bundle.ts";
import { evaluate } from "../../job/load/evaluate.ts";
import type { JobResult, Runner, Workspace } from "../../plan/events.ts";
import { nameInputs } from "../../plan/named-inputs.ts";
import { namedSources } from "../../plan/named-paths.ts";
import { marksSuccess, scratchRootOf, settingsOf } from "../../plan/settings.ts";
import { originsOf, planShipping } from "../../plan/shipping.ts";
import { findInputs, stdinCopy, typedReducers } from "../../plan/typed-plan.ts";
import { localLocation, resolveLocation } from "../../storage/location.ts";
import type { Location, OutputRequest } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import { INTERRUPTED } from "../local/run-stage.ts";
import { flowSources, runFlow } from "./run-flow.ts";
import { runTypedJob } from "./run-typed-job.ts";
import { type Session, guarded } from "./session.ts";

const LAST_BUILD_MS = 200;

export interface FileRequest {
  readonly file: string;
  readonly conf: Configuration;
  /** Each a list of paths and globs, or `-` for stdin, with `NAME=` before it for a named input. */
  readonly inputs: readonly string[];
  readonly output: string;
  readonly overwrite: boolean;
  /** Side files, each `PATH` or `PATH#NAME`. */
  readonly files: readonly string[];
  readonly args: readonly string[];
  readonly skipBad: number;
}

export interface FileResult extends JobResult {
  readonly isFlow?: boolean;
}

/** Runs the job, join or flow that a file exports. */
export async function runFile(
  request: FileRequest,
  runner: Runner,
  caller: Omit<Session, "newStepFolder">,
): Promise<FileResult> {
  const workspace = await runner.openWorkspace({
    output: resolveLocation(request.output),
    scratchRoot: scratchRootOf(request.conf),
  });
  let succeeded = false;
  try {
    const result = await runIn(workspace, request, {
      ...caller,
      loadsJava: runner.loadsJava,
      newStepFolder: (name) => workspace.newStepFolder(name),
    });
    succeeded = true;
    return result;
  } finally {
    await workspace.close(succeeded);
  }
}

async function runIn(workspace: Workspace, request: FileRequest, session: Session): Promise<FileResult> {
  const { file, conf, args, skipBad } = request;
  const bundling = bundleJob(file, workspace.localFolder, { withPackages: workspace.bundlesPackages });
  const { bundle, modules } = await unlessInterrupted(bundling, session.signal);
  const { exported, defined } = await guarded(session, "file", () => evaluate(bundle, process.cwd()));
  if (session.signal.aborted) throw new HowdahError(INTERRUPTED);
  const definition = definitionOf(exported);
  if (!definition && !isFlow(exported)) {
    throw usageError(
      `${file} has no job, join or flow as its default export.`,
      "Write: export default job({ ... })",
    );
  }
  const shipped = await refusing(planShipping({ files: request.files }));
  const paths = await nameInputs(request.inputs, () => saveStdin(stdinCopy(bundle), session.signal));
  const checkOutput = async (inputs: readonly Location[]): Promise<OutputRequest> => {
    const sources = [
      ...inputs,
      ...originsOf(shipped),
      ...[bundle.entry, ...modules].map(localLocation),
      ...namedSources({ args }, settingsOf(conf)).map(localLocation),
    ];
    const output = {
      location: resolveLocation(request.output),
      overwrite: request.overwrite,
      marksSuccess: marksSuccess(conf),
      sources,
    };
    await refusing(storageOf(output.location).checkOutput(output));
    return output;
  };

  if (!definition) {
    const given = await refusing(flowSources({ paths, conf }));
    const output = await checkOutput(given);
    return {
      ...(await runFlow(session, {
        ...request,
        flow: exported as never,
        bundle,
        defined,
        paths,
        given,
        output,
      })),
      isFlow: true,
    };
  }
  const files = await refusing(findInputs(definition, paths, conf));
  const output = await checkOutput([...files.values()].flat().map(({ location }) => location));
  const reducers = typedReducers(definition, conf);
  const name = conf.get("mapreduce.job.name") ?? definition.name ?? basename(file, extname(file));
  return runTypedJob(
    session,
    { name, definition, bundle, conf, files, output, shipped, reducers, args, skipBad },
    session,
  );
}

/** Ctrl-C also kills esbuild's process. The build then fails, perhaps before the signal is heard, or never ends. */
async function unlessInterrupted<Result>(bundling: Promise<Result>, signal: AbortSignal): Promise<Result> {
  await Promise.race([bundling, signal.aborted || once(signal, "abort")]).catch(() => undefined);
  // Two turns have a poll for signals between them. One still unheard would be lost while the file loads.
  await setImmediate();
  await setImmediate();
  if (!signal.aborted) return bundling;
  // A build that lives on would write to a folder that is about to be removed.
  await Promise.race([bundling, setTimeout(LAST_BUILD_MS)]).catch(() => undefined);
  throw new HowdahError(INTERRUPTED);
}

async function saveStdin(path: string, signal: AbortSignal): Promise<string> {
  await pipeline(process.stdin, createWriteStream(path), { signal }).catch((error: unknown) => {
    throw signal.aborted ? new HowdahError(INTERRUPTED) : error;
  });
  return path;
}
