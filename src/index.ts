/// <reference types="node" preserve="true" />
export * from "./job/api.ts";
export { type Failure, HowdahError } from "./base/errors.ts";
export { type RunEvent, type RunOptions, type RunResult, run } from "./library/run.ts";
