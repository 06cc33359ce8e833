import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Snapshot } from "./api.ts";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#4f5bd5"/><path d="M6 8h7M9 12h9M6 16h9" stroke="#fff" stroke-width="2.4" stroke-linecap="round"/></svg>`;

/** The whole page, which may load nothing and run no script but its own. With a snapshot it needs no server. */
export function monitorDocument(snapshot?: Snapshot): string {
  const [script, style] = ["monitor.js", "monitor.css"].map((name) =>
    readFileSync(join(import.meta.dirname, name), "utf8"),
  ) as [string, string];
  const hash = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${hash(script)}`,
    `style-src ${hash(style)}`,
    "img-src data:",
    `connect-src ${snapshot ? "'none'" : "'self'"}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<title>Howdah</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${style}</style>
<div id="app"></div>
<noscript>The monitor needs JavaScript. howdah jobs shows the same jobs in a terminal.</noscript>
<script type="application/json" id="snapshot">${JSON.stringify(snapshot ?? null).replaceAll("<", String.raw`\u003c`)}</script>
<script>${script}</script>
</html>
`;
}
