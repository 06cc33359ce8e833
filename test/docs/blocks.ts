// Runs a page's shell blocks as a reader would: in order, in one folder, with `howdah` on PATH.
import { readFileSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "vitest";
import { shellQuote } from "../../src/base/shell-quote.ts";
import { CLI, ROOT, sandbox } from "../support/sandbox.ts";

export const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

export interface Setting {
  readonly files?: Record<string, string | Uint8Array>;
  /** Commands for what the page takes as already done. */
  readonly before?: string;
  /** Text that cannot run as it stands. Without `as`, nothing runs in its place. */
  readonly listed?: readonly { text: string | RegExp; as?: string; reason: string }[];
  /** What files must hold afterwards. */
  readonly leaves?: Record<string, string>;
  /** What the blocks must have printed, on either stream. */
  readonly prints?: readonly string[];
}

function blocksOf(page: string) {
  const blocks = readFileSync(join(ROOT, page), "utf8").matchAll(/^( *)```(\w*)\n(.*?)^\1```/gms);
  return [...blocks].map(([, , language, code]) => ({ language, code }));
}

/** The ts blocks whose first line names a file. */
export function namedFiles(page: string): Record<string, string> {
  return Object.fromEntries(
    blocksOf(page).flatMap(({ code }) => {
      const name = /^\/\/ ([\w.-]+\.ts)\n/.exec(code)?.[1];
      return name ? [[name, code]] : [];
    }),
  );
}

/** Of a console block, only the lines after a prompt are commands. */
export function scriptsOf(page: string, { listed = [] }: Setting): string[] {
  let scripts = blocksOf(page).flatMap(({ language, code }) => {
    if (language === "console") return [code.match(/(?<=^\$ ).*/gm).join("\n")];
    return ["sh", "bash", "shell"].includes(language) ? [code] : [];
  });
  for (const { text, as = ":", reason } of listed) {
    const edited = scripts.map((script) => script.replace(text, as));
    expect(edited, `${page} no longer has ${text}, listed because: ${reason}`).not.toEqual(scripts);
    scripts = edited;
  }
  return scripts;
}

export async function runPage(page: string, setting: Setting, variables: NodeJS.ProcessEnv = {}) {
  const scripts = scriptsOf(page, setting);
  const box = sandbox();
  for (const [name, content] of Object.entries({ ...setting.files, ...namedFiles(page) }))
    box.write(name, content, name.endsWith(".sh") ? 0o755 : 0o644);
  box.write(
    "../bin/howdah",
    `#!/bin/sh\nexec ${[process.execPath, CLI].map(shellQuote).join(" ")} "$@"\n`,
    0o755,
  );
  box.write("../exports", "");
  const env = {
    PATH: [box.path("../bin"), process.env.PATH].join(delimiter),
    HOME: box.folder,
    EXPORTS: box.path("../exports"),
    ...variables,
  };
  let printed = "";
  for (const script of [setting.before ?? "", ...scripts]) {
    // A block's exports hold for the next, as in the reader's shell.
    const whole = `. "$EXPORTS"\n${script}\nstatus=$?; export -p > "$EXPORTS"; exit $status`;
    const { status, stdout, stderr } = await box.start("bash", ["-e", "-c", whole], { env }).done;
    expect(status, `${script}\n${stdout}${stderr}`).toBe(0);
    printed += stdout + stderr;
  }
  for (const [name, text] of Object.entries(setting.leaves ?? {})) expect(box.read(name), name).toBe(text);
  for (const text of setting.prints ?? []) expect(printed).toContain(text);
}
