import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout } from "node:timers/promises";
import { errorCode, toFailure, usageError } from "../base/errors.ts";
import { findJob } from "../history/registry.ts";
import { jobUpdate, logUpdate } from "./answers.ts";
import { type JobList, PATHS } from "./api.ts";
import { monitorDocument } from "./document.ts";
import { previewOf } from "./preview.ts";

const LOOPBACK = "127.0.0.1";
/** Any port is let through, since `ssh -L` may forward from another. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;
const JOB_PATH = /^\/api\/jobs\/(\w+)(?:\/(preview)|\/logs\/([\w.]+))?$/;
/** Longer than the page takes to ask again. */
const CATCH_UP_MS = 1500;

export interface Monitor {
  /** With the token. */
  readonly url: string;
  /** If a page is open, waits until it has had time to see how things ended. */
  letViewersCatchUp(): Promise<void>;
  close(): void;
}

interface Reply {
  readonly status: number;
  readonly type: string;
  readonly body: string;
}

const refusal = (status: number, body: string): Reply => ({ status, type: "text/plain", body: `${body}\n` });
const json = (data: unknown): Reply => ({
  status: 200,
  type: "application/json",
  body: JSON.stringify(data),
});

/** Serves the jobs that `jobIds` gives, oldest first, to whoever has the token. It changes nothing. */
export async function startMonitor(port: number, jobIds: () => readonly string[]): Promise<Monitor> {
  const token = randomBytes(24).toString("base64url");
  const page = monitorDocument();
  let askedMs = 0;

  async function answer(request: IncomingMessage): Promise<Reply> {
    const { host = "", origin } = request.headers;
    if (!OWN_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`))
      return refusal(403, "The monitor answers only its own page, on this machine.");
    const url = URL.parse(request.url ?? "", `http://${LOOPBACK}`);
    const given = Buffer.from(url?.searchParams.get("token") ?? "");
    if (!url || given.length !== token.length || !timingSafeEqual(given, Buffer.from(token)))
      return refusal(403, "Open the whole URL that howdah printed. Its token changes with every start.");
    if (request.method !== "GET" && request.method !== "HEAD") return refusal(405, "The monitor only reads.");
    askedMs = Date.now();
    return url.pathname === "/" ? { status: 200, type: "text/html", body: page } : query(url, jobIds());
  }

  const server = createServer((request, response) => {
    void answer(request)
      .catch((error: unknown) => refusal(500, toFailure(error).message))
      .then(({ status, type, body }) =>
        response
          .writeHead(status, {
            "Content-Type": `${type}; charset=utf-8`,
            "Cache-Control": "no-store",
            "Content-Security-Policy": "frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
          })
          .end(body),
      );
  });
  await once(server.listen(port, LOOPBACK), "listening").catch((error: unknown) => {
    const cause = errorCode(error) === "EADDRINUSE" ? "it is in use" : toFailure(error).message;
    throw usageError(
      `The monitor cannot listen on port ${port}: ${cause}.`,
      "Choose another, or 0 for a free one.",
    );
  });
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/?token=${token}`,
    letViewersCatchUp: async () =>
      Date.now() - askedMs < 2 * CATCH_UP_MS ? setTimeout(CATCH_UP_MS) : undefined,
    close: () => server.close().closeAllConnections(),
  };
}

async function query({ pathname, searchParams }: URL, jobIds: readonly string[]): Promise<Reply> {
  if (pathname === `/${PATHS.list}`) {
    const jobs = jobIds.flatMap((jobId) => findJob(jobId) ?? []).filter(({ flowId }) => flowId === undefined);
    return json({ jobs: jobs.toReversed() } satisfies JobList);
  }
  const [, jobId = "", preview, attempt] = JOB_PATH.exec(pathname) ?? [];
  const job = jobIds.includes(jobId) ? findJob(jobId) : undefined;
  if (!job) return refusal(404, "There is no such job. It may have been forgotten, as old jobs are.");
  const from = Number(searchParams.get("from") ?? 0);
  if (!Number.isSafeInteger(from) || from < 0) return refusal(400, "from must be a count of bytes.");
  if (preview) return json(await previewOf(job));
  return json(attempt ? logUpdate(jobId, attempt, from) : jobUpdate(job, from));
}
