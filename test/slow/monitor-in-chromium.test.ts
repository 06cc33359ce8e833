import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { type Browser, type Page, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { FLOW, historyBox, until } from "../monitor/support.ts";
import { ROOT } from "../support/sandbox.ts";

const MARKUP = "</script><img src=x onerror=alert(1)>";

let browser: Browser;
beforeAll(async () => {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
});
afterAll(() => browser.close());

/** `faults` collects script errors, policy violations and requests to anywhere but the page's own origin. */
async function open(url: string) {
  const page = await browser.newPage({ colorScheme: "light" });
  onTestFinished(() => page.close());
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on(
    "request",
    (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
  );
  await page.goto(url);
  return { page, faults };
}

const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const shows = (where: { innerText(): Promise<string> }, text: string | RegExp) =>
  until(async () => expect(await where.innerText()).toMatch(text));

test("the page's own types are sound", () => {
  expect(execFileSync("npx", ["tsc", "-b", "src/monitor/page"], { cwd: ROOT }).toString()).toBe("");
});

test("a skewed job is followed from the list to its output, by keyboard too", async () => {
  const others = Array.from({ length: 40 }, (_, key) => `key${key}\n`).join("");
  const box = historyBox({ "in/a": `${MARKUP}\n`.repeat(960), "in/b": others });
  box.write(
    "m.sh",
    `echo reporter:status:warming up >&2; echo one >&2; ${box.gate("go")}; echo two >&2; cat`,
  );
  box.write("r.sh", "uniq -c > counts; if grep -q img counts; then sleep 4; fi; cat counts");
  const { page, faults } = await open(await box.monitor());
  await shows(page.getByRole("main"), "No job has run yet");

  const settings = [
    "-D",
    `mapreduce.job.name=${MARKUP}`,
    "-D",
    "mapreduce.reduce.memory.mb=512",
    "--workers",
    "2",
  ];
  const job = box.launch(
    box.streaming("out", ...settings, "-mapper", "sh m.sh", "-reducer", "sh r.sh", "-numReduceTasks", "4"),
  );
  await page.getByRole("link", { name: MARKUP }).click();
  await shows(card(page, "Map"), "2 running");
  await shows(card(page, "Status messages"), "warming up");
  await page.locator("canvas").focus();
  for (const key of ["ArrowRight", "Enter"]) await page.keyboard.press(key);
  const panel = page.getByRole("dialog");
  await shows(panel, /in\/a bytes 0 to [^]*one/);
  box.write("go", "");
  await shows(panel.locator(".log"), /^one\ntwo$/);
  await page.keyboard.press("Escape");

  expect((await job.done).status).toBe(0);
  await shows(page.locator(".heading"), "Succeeded");
  await shows(card(page, "Records"), /Map input\s+1,000[^]*Keys\s+41/);
  await shows(card(page, "Reducers"), /× the median/);
  await shows(card(page, "Hot keys"), /onerror=alert\(1\)>\s+reduce \d\s+960\s+96.0%/);
  await shows(card(page, "Timeline"), "Straggler");
  await shows(card(page, "Peak memory"), "of 537 MB");
  await shows(card(page, "Settings"), /mapreduce.reduce.memory.mb = 512\s+-D/);
  await shows(card(page, "Output"), /1 key\d/);
  expect(await page.locator("img").count()).toBe(0);

  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  expect(await background()).toBe(light);
  expect(faults).toEqual([]);
});

test("a failed job says why, through --ui and in a saved page whose links can be shared", async () => {
  const box = historyBox({ "in/a": "x\n" });
  box.write("m.sh", `${box.gate("go")}; echo '${MARKUP}' >&2; exit 3`);
  const job = box.launch(
    box.streaming("out", "-D", "mapreduce.map.maxattempts=2", "-mapper", "sh m.sh", "--ui"),
  );
  const live = await open(await until(() => /http:\S+(?=\n)/.exec(job.output.stderr)![0]));
  await shows(card(live.page, "Map"), "1 running");
  box.write("go", "");
  expect((await job.done).status).toBe(1);
  await shows(card(live.page, "Failure"), /exited with status 3[^]*howdah replay attempt_\w+_m_000000_1/);

  box.write("job.html", (await box.succeed(["jobs", "last", "--html"])).stdout);
  const saved = await open(pathToFileURL(box.path("job.html")).href);
  await shows(card(saved.page, "Map"), "2 failed attempts");
  await saved.page.getByRole("link", { name: "with its whole log" }).click();
  const shared = await open(saved.page.url());
  await shows(shared.page.getByRole("dialog").locator(".log"), MARKUP);
  expect([...live.faults, ...saved.faults, ...shared.faults]).toEqual([]);
});

test("a flow is a graph of its steps, with their state", async () => {
  const box = historyBox({ "in/a": "b a b\n", "flow.ts": FLOW });
  box.write("last.sh", `${box.gate("go")}; cat`);
  const flow = box.launch(["run", "flow.ts", "-i", "in", "-o", "out"]);
  const { page, faults } = await open(`${await box.monitor()}#/last`);
  await shows(card(page, "Steps"), /count\s+Succeeded[^]*words\s+Succeeded[^]*last\s+Running/);
  expect(await page.locator(".graph path").count()).toBe(3);
  box.write("go", "");
  expect((await flow.done).status).toBe(0);
  await shows(card(page, "Output"), /1\s+a\s+2\s+b/);
  await page.getByRole("link", { name: /^count/ }).click();
  await shows(card(page, "Records"), /Reduce output\s+2/);
  expect(faults).toEqual([]);
});

test("a job of 15,000 tasks is a small page that can be zoomed and searched", async () => {
  const box = historyBox({ "in/a": "123456789\n".repeat(15_000) });
  const job = box.launch(box.streaming("out", "-D", "fs.local.block.size=10", "-mapper", "cat", "--quiet"));
  const { page, faults } = await open(`${await box.monitor()}#/last`);
  expect((await job.done).status).toBe(0);
  await shows(card(page, "Map"), "15,000 / 15,000");
  expect(await page.locator("main *").count()).toBeLessThan(1000);
  const { x, y } = (await page.locator("canvas").boundingBox())!;
  await page.mouse.move(x + 300, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 320, y + 10);
  await page.mouse.up();
  await page.getByRole("button", { name: "Show all" }).click();
  await page.keyboard.press("/");
  await page.keyboard.type("map 14999");
  await card(page, "Attempts").getByRole("link", { name: "map 14999" }).press("Enter");
  await shows(page.getByRole("dialog"), "m_014999_0");
  expect(faults).toEqual([]);
});
