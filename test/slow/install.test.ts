// Installs the committed tree as a user would, outside the checkout.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";

const base = mkdtempSync(join(tmpdir(), "howdah-install-"));
const clone = join(base, "clone");
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle)_/.test(name)),
);
const npm = (cwd: string, ...args: string[]) =>
  execFileSync("npm", [...args, "--no-audit", "--no-fund", "--prefer-offline"], { cwd, env, stdio: "pipe" });
let tarball = "";

beforeAll(() => {
  execFileSync("git", ["clone", "--quiet", ROOT, clone], { stdio: "pipe" });
  // The git URL's test builds from nothing, so this one may borrow the packages and the compiled kernel.
  symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
  cpSync(join(ROOT, "build"), join(clone, "build"), { recursive: true });
  npm(clone, "pack", "--pack-destination", base);
  tarball = join(
    base,
    readdirSync(base).find((name) => name.endsWith(".tgz"))!,
  );
}, 600_000);

afterAll(() => rmSync(base, { recursive: true, force: true }));

async function tryEverything(
  box: ReturnType<typeof sandbox>,
  howdah: string,
  { needsEditorSettings = false } = {},
) {
  const run = async (...args: string[]) => {
    const { status, stdout, stderr } = await box.start(howdah, args).done;
    expect(status, stdout + stderr).toBe(0);
  };
  await run("init");
  await run("streaming", "-input", "input.txt", "-output", "lines", "-mapper", "wc -l");
  expect(box.read("lines/part-00000").trim()).toBe("3");
  await run("run", "job.ts", "-i", "input.txt", "-o", "words");
  expect(box.read("words/part-00000")).toContain("elephant\t3\n");
  await run("test");
  await run("check", "job.ts", "-i", "input.txt");

  const monitor = box.start(howdah, ["ui", "--port", "0"]);
  const url = await vi.waitFor(
    () => /http:\/\/\S+/.exec(monitor.output.stdout + monitor.output.stderr)![0],
    20_000,
  );
  expect(await (await fetch(url)).text()).toMatch(/<title>[^<]*Howdah/i);
  monitor.child.kill();

  const settings = JSON.parse(box.read("tsconfig.json"));
  if (!needsEditorSettings)
    settings.compilerOptions = {
      ...settings.compilerOptions,
      paths: undefined,
      typeRoots: undefined,
      types: [],
    };
  box.write("tsconfig.json", JSON.stringify(settings));
  box.write("wrong.ts", box.read("job.ts").replace("emit(word, 1)", 'emit(word, "1")'));
  const { stdout } = await box.start(join(ROOT, "node_modules/.bin/tsc"), ["-p", ".", "--pretty", "false"])
    .done;
  expect(stdout.trim().split("\n")).toEqual([
    expect.stringMatching(/^wrong\.ts.*'string' is not assignable to .*'number'/),
  ]);
}

test("a tarball installs globally", async () => {
  const prefix = join(base, "global");
  mkdirSync(prefix);
  npm(base, "install", "--global", "--prefix", prefix, tarball);
  await tryEverything(sandbox(), join(prefix, "bin/howdah"), { needsEditorSettings: true });
}, 600_000);

test.each([
  ["a tarball", () => tarball],
  ["a git URL", () => `git+file://${clone}`],
])(
  "%s installs into a project",
  async (_, spec) => {
    const box = sandbox({ "package.json": '{ "type": "module" }' });
    npm(box.folder, "install", spec());
    await tryEverything(box, box.path("node_modules/.bin/howdah"));
  },
  600_000,
);
