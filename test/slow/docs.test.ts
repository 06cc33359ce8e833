import { expect, test } from "vitest";
import { PAGES, runPage, scriptsOf } from "../docs/blocks.ts";
import { SETTINGS } from "../docs/pages.ts";

/** What would leave the sandbox: a URI with a host, a cluster, or a package manager. */
const REACHES_OUT = /\w:\/\/[^/]|--runner hadoop|--cluster|\b(npm|npx|ssh|git|sudo) /;

test("every setting belongs to a page", () => {
  expect(PAGES).toEqual(expect.arrayContaining(Object.keys(SETTINGS)));
});

test.each(PAGES)("the commands of %s work", async (page) => {
  const setting = SETTINGS[page] ?? {};
  for (const script of scriptsOf(page, setting))
    expect(script, "List this in test/docs/pages.ts, with its reason").not.toMatch(REACHES_OUT);
  await runPage(page, setting, { HADOOP_CONF_DIR: undefined, HADOOP_HOME: undefined });
});
