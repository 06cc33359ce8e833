// The WebHDFS protocol. A request's URL holds the user's token, so no message ever shows one.
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { errorCode, unfailing } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";
import { hadoopUser } from "../../config/home.ts";
import { pathOf } from "../location.ts";
import { type Patience, StoreError, isPassing, patienceOf, retrying } from "../remote/retry.ts";
import type { Location } from "../storage.ts";
import { clusterSetting, nameNodeUrls } from "./addresses.ts";

type Method = "GET" | "PUT" | "POST" | "DELETE";
export type Query = { readonly op: string } & Readonly<Record<string, string | number | boolean | undefined>>;

const POSIX_NAMES = new Map([
  ["FileNotFoundException", "ENOENT"],
  ["FileAlreadyExistsException", "EEXIST"],
  ["ParentNotDirectoryException", "ENOTDIR"],
  ["PathIsNotEmptyDirectoryException", "ENOTEMPTY"],
  ["AccessControlException", "EACCES"],
  ["IllegalArgumentException", "EINVAL"],
]);
/** By these, an answer is told from the JSON of another service at that address. */
const ANSWER_MEMBERS: Readonly<Record<string, string>> = {
  GETFILESTATUS: "FileStatus",
  LISTSTATUS: "FileStatuses",
  LISTSTATUS_BATCH: "DirectoryListing",
  GETSTATUS: "FsStatus",
};
/** A DataNode, or a check of a token, names the NameNode's exception only in its message. */
const PASSING = /StandbyException|RetriableException|is not supported in state (standby|observer)/;
/** Another writer has yet to close the file. */
const LEASE_HELD = /AlreadyBeingCreatedException|RecoveryInProgressException|Failed to APPEND_FILE .* lease/;
const SECURED =
  "For Kerberos, run kinit and add -D howdah.hdfs.client=command, or set howdah.hdfs.token to a delegation token.";
const UNREACHABLE =
  "Check that it is up, and that this machine can reach it. -D howdah.hdfs.urls=http://HOST:PORT names the NameNodes' web addresses.";

export interface Exchange {
  readonly request: ClientRequest;
  /** Rejects unless the status is below 400. */
  readonly response: Promise<IncomingMessage>;
}

export class WebHdfsClient {
  readonly patience: Patience;
  readonly #nameNodes: readonly URL[];
  readonly #identity: Readonly<Record<string, string>>;
  readonly #csrfHeader: string;
  #active = 0;
  #hasAnswered = false;

  constructor(root: string, settings: Configuration) {
    const delegation = clusterSetting(root, settings, "token");
    this.patience = patienceOf(settings);
    this.#nameNodes = nameNodeUrls(root, settings);
    this.#identity = delegation
      ? { delegation }
      : { "user.name": clusterSetting(root, settings, "user") ?? hadoopUser() };
    this.#csrfHeader = settings.get("dfs.webhdfs.rest-csrf.custom-header") ?? "X-XSRF-HEADER";
  }

  /** A request that is safe to repeat. */
  call<Answer>(method: Method, location: Location, query: Query): Promise<Answer> {
    return retrying(this.patience, () => this.callOnce<Answer>(method, location, query));
  }

  /** An empty body counts as `{}`. */
  async callOnce<Answer>(method: Method, location: Location, query: Query): Promise<Answer> {
    const response = await (method === "GET"
      ? this.get(location, query)
      : this.#ask(method, location, query));
    const body = await text(response).catch(() => undefined);
    const answer = parsed(body === "" && method !== "GET" ? "{}" : body);
    const member = ANSWER_MEMBERS[query.op];
    if (answer && (!member || answer[member])) return answer as Answer;
    throw new StoreError(`The answer about ${location} was cut short, or is not WebHDFS's.`, {
      isPassing: !answer && !response.headers["content-type"]?.includes("html"),
      hint: UNREACHABLE,
    });
  }

  /** Follows the redirect to a DataNode. */
  async get(location: Location, query: Query): Promise<IncomingMessage> {
    const response = await this.#ask("GET", location, query);
    if (response.statusCode === 200) return response;
    const exchange = this.#send("GET", this.#redirect(response, location), location);
    exchange.request.end();
    return expecting([200], await exchange.response, location);
  }

  /** Asks where the data goes, and opens the request that the caller writes it to. */
  async upload(method: Method, location: Location, query: Query): Promise<Exchange> {
    const url = this.#redirect(await this.#ask(method, location, query), location);
    const { request, response } = this.#send(method, url, location);
    const stored = response.then((answer) => expecting([200, 201], answer, location).resume());
    stored.catch(() => undefined);
    return { request, response: stored };
  }

  #redirect(response: IncomingMessage, location: Location): URL {
    const target = expecting([307], response, location).resume().headers.location ?? "";
    const allowed = this.#nameNodes[this.#active]!.protocol === "https:" ? /^https:/ : /^https?:/;
    if (allowed.test(target) && URL.canParse(target)) return new URL(target);
    throw new StoreError(`The NameNode sent ${location} to an address that is not valid, or not encrypted.`, {
      hint: "Check dfs.http.policy on the cluster.",
    });
  }

  /** Tries each NameNode once, starting with the last that answered. */
  async #ask(method: Method, location: Location, query: Query): Promise<IncomingMessage> {
    const path = pathOf(location).split("/").map(encodeURIComponent).join("/");
    const search = Object.entries({ ...query, ...this.#identity })
      .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${encodeURIComponent(value)}`))
      .join("&");
    const first = this.#active;
    const failures: StoreError[] = [];
    for (const step of this.#nameNodes.keys()) {
      const at = (first + step) % this.#nameNodes.length;
      const base = this.#nameNodes[at]!.href.replace(/\/(webhdfs\/v1\/?)?$/, "");
      const { request, response } = this.#send(
        method,
        new URL(`${base}/webhdfs/v1${path}?${search}`),
        location,
      );
      request.end();
      try {
        const answer = await response;
        this.#active = at;
        return answer;
      } catch (error) {
        const failure = error as StoreError;
        if (!failure.isPassing && failure.code !== "EHOSTDOWN") throw failure;
        failures.push(failure);
      }
    }
    throw failures.find((failure) => failure.isPassing) ?? failures[0]!;
  }

  #send(method: Method, url: URL, location: Location): Exchange {
    const request = (url.protocol === "https:" ? https : http).request(url, {
      method,
      timeout: this.patience.timeoutMs,
      headers: { [this.#csrfHeader]: "howdah", "content-type": "application/octet-stream" },
    });
    request.on("timeout", () =>
      request.destroy(Object.assign(new Error("no answer"), { code: "ETIMEDOUT" })),
    );
    const response = new Promise<IncomingMessage>((resolve, reject) => {
      request.on("error", (error) => reject(this.#unreachable(url, location, error)));
      request.on("response", (answer) => {
        this.#hasAnswered = true;
        if (answer.statusCode! < 400) resolve(answer);
        else void this.#refusal(answer, location).then(reject);
      });
    });
    return { request, response };
  }

  #unreachable(url: URL, location: Location, error: Error): StoreError {
    // An address that has never worked is more likely wrong than restarting.
    const isWrong = errorCode(error) === "ECONNREFUSED" && !this.#hasAnswered;
    return new StoreError(`The connection to ${url.origin} failed for ${location}: ${errorCode(error)}.`, {
      code: "EHOSTDOWN",
      isPassing: isPassing(error) && !isWrong,
      hint: UNREACHABLE,
    });
  }

  async #refusal(response: IncomingMessage, location: Location): Promise<StoreError> {
    const status = response.statusCode!;
    const body = await text(response).catch(() => undefined);
    const { exception = "", message = `HTTP status ${status}` } = remoteException(body);
    const { delegation } = this.#identity;
    const cause = (delegation ? message.replaceAll(delegation, "<hidden>") : message).split("\n")[0]!;
    const code = POSIX_NAMES.get(exception);
    const hint =
      status === 401 || exception === "InvalidToken"
        ? SECURED
        : code === "EACCES"
          ? "HADOOP_USER_NAME, or -D howdah.hdfs.user, says who you are to HDFS."
          : exception
            ? undefined
            : UNREACHABLE;
    return new StoreError(`${location}: ${cause}`, {
      code,
      isPassing:
        body === undefined ||
        status >= 500 ||
        status === 429 ||
        [PASSING, LEASE_HELD].some((pattern) => pattern.test(`${exception} ${cause}`)),
      hint,
    });
  }
}

function parsed(body = ""): Record<string, unknown> | undefined {
  return unfailing(() => JSON.parse(body) as Record<string, unknown>);
}

/** Empty for a proxy's own error page. */
function remoteException(body: string | undefined): { exception?: string; message?: string } {
  const remote = parsed(body)?.RemoteException as Record<string, string | null> | undefined;
  return { exception: remote?.exception ?? undefined, message: remote?.message ?? undefined };
}

function expecting(
  statuses: readonly number[],
  response: IncomingMessage,
  location: Location,
): IncomingMessage {
  if (statuses.includes(response.statusCode!)) return response;
  response.destroy();
  throw new StoreError(
    `${location}: the server answered with HTTP status ${response.statusCode}, unlike WebHDFS.`,
    {
      hint: UNREACHABLE,
    },
  );
}
