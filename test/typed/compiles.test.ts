import { cpSync, mkdirSync, readFileSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";

const IMPORTS = `import { chain, csv, flow, fold, job, join, lines, records, sum, t } from "howdah";
const counted = job({ map() {}, output: records(t.int) });
const plain = { key: t.string, value: t.int } as const;`;

/** Each must fail, with a message that holds the text beside it. */
const MISTAKES = [
  [
    `job({ ...plain, map: (line, { emit }) => emit(line, "1") })`,
    "'string' is not assignable to parameter of type 'number'",
  ],
  [
    `job({ ...plain, map: (line, { emit }) => emit(1, 1) })`,
    "'number' is not assignable to parameter of type 'string'",
  ],
  [`job({ map: (line, { emit }) => emit(line, 1) })`, "To emit, declare the job's key and value"],
  [
    `job({ output: records(t.int), map: (line, { write }) => write(line) })`,
    "'string' is not assignable to parameter of type 'number'",
  ],
  [
    `job({ output: csv({ columns: { n: t.int } }), map: (line, { write }) => write({ n: line }) })`,
    "'[{ n: string; }]' is not assignable",
  ],
  [
    `job({ outputs: { odd: records(t.int) }, map: (line, { outputs }) => outputs.even })`,
    "Property 'even' does not exist",
  ],
  [
    `job({ key: t.string, value: t.string, map() {}, reduce: sum })`,
    "'string' is not assignable to type 'number | bigint'",
  ],
  [
    `job({ key: t.string, value: t.struct({ n: t.int }), map() {}, reduce: sum.of("m") })`,
    "Property 'm' is missing",
  ],
  [`job({ ...plain, map() {}, reducer: sum })`, "'reducer' does not exist"],
  [
    `job({ input: chain(lines()).map(Number), map: (n) => n.length })`,
    "'length' does not exist on type 'number'",
  ],
  [
    `fold({ state: t.int, start: (n: number) => "", merge: (a, b) => a + b })`,
    "'string' is not assignable to type 'number'",
  ],
  [
    `join({ kind: "full", key: t.int, left: { value: t.string, map() {} }, right: { value: t.int, map() {} }, match: (key, name) => name.length })`,
    "'name' is possibly 'undefined'",
  ],
  [
    `flow(async ({ input, run }) => run(counted, { input: await run(counted, { input }) }))`,
    "'Dataset<number>' is not assignable",
  ],
  [`flow(async ({ input, run }) => run(counted, { left: input }))`, "'left' does not exist"],
];

/** Every ts block is a whole file, named by a first line such as `// job.ts` if another block imports it. */
function docBlocks() {
  const pages = ["", "docs"].flatMap((folder) =>
    readdirSync(join(ROOT, folder))
      .filter((name) => name.endsWith(".md"))
      .map((name) => join(folder, name)),
  );
  return pages.flatMap((page) =>
    [...readFileSync(join(ROOT, page), "utf8").matchAll(/^```(?:ts|typescript)\n(.*?)^```/gms)].map(
      ([, code], index) => [
        `${page}/${code.match(/^\/\/ ([\w.-]+\.ts)\n/)?.[1] ?? `block-${index + 1}.ts`}`,
        code,
      ],
    ),
  );
}

test("inference, the examples and the docs compile, and mistakes do not", async () => {
  const compilerOptions = {
    strict: true,
    target: "es2023",
    module: "nodenext",
    noEmit: true,
    allowImportingTsExtensions: true,
  };
  const blocks = docBlocks();
  expect(blocks.length).toBeGreaterThan(0);
  const box = sandbox({
    "package.json": `{ "type": "module" }`,
    "tsconfig.json": JSON.stringify({ compilerOptions: { ...compilerOptions, types: ["node"] } }),
    ...Object.fromEntries(blocks),
    "docs/testing.md/word-count.ts": Object.fromEntries(blocks)["docs/guide.md/word-count.ts"],
    ...Object.fromEntries(MISTAKES.map(([code], index) => [`mistake-${index}.ts`, `${IMPORTS}\n${code};`])),
  });
  cpSync(join(ROOT, "examples"), box.path("examples"), { recursive: true });
  cpSync(new URL("./project/inference.ts", import.meta.url), box.path("inference.ts"));
  mkdirSync(box.path("node_modules"));
  symlinkSync(ROOT, box.path("node_modules/howdah"));
  for (const name of ["@types", "zod", "vitest"])
    symlinkSync(join(ROOT, "node_modules", name), box.path(`node_modules/${name}`));

  const { stdout, stderr } = await box.start(join(ROOT, "node_modules/.bin/tsc"), ["--pretty", "false"]).done;
  const errors = stdout.trim().split(/\n(?! )/);
  expect.soft([stderr, ...errors.filter((error) => !error.startsWith("mistake-"))].join("\n")).toBe("");
  MISTAKES.forEach(([code, message], index) => {
    expect
      .soft(errors.filter((error) => error.startsWith(`mistake-${index}.ts(4,`)).join("\n"), code)
      .toContain(message);
  });
});
