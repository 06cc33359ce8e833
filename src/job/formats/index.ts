export type { TextOptions } from "./encoding.ts";
export { lines } from "./lines.ts";
export { tsv } from "./tsv.ts";
