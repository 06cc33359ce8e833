// What a job file gets from "howdah".
export { type InputChain, type OutputChain, chain } from "./chain.ts";
export type { CombineContext, Context, MapContext, Output, OutputContext, ReduceContext } from "./context.ts";
export { type Dataset, type Flow, type FlowContext, flow } from "./flow.ts";
export { type Fold, count, distinctCount, fold, max, mean, min, sum, topK } from "./fold.ts";
export type { Field, InputFormat, OutputFormat } from "./formats/format.ts";
export * from "./formats/index.ts";
export { type Job, job, outputOf } from "./job.ts";
export { type JoinKind, join } from "./join.ts";
export { t } from "./types/t.ts";
export type { Infer, Type } from "./types/type.ts";
