// One bucket's client: its settings, its retries and the wording of its errors.
import type { IncomingMessage } from "node:http";
import type { PutObjectRequest, S3, S3ClientConfig } from "@aws-sdk/client-s3";
import { HowdahError, errorCode, usageError } from "../../base/errors.ts";
import type { Configuration } from "../../config/configuration.ts";
import { pathOf } from "../location.ts";
import { type Patience, StoreError, isPassing, patienceOf, retrying } from "../remote/retry.ts";
import type { Location } from "../storage.ts";

const FALLBACK_REGION = "us-east-1";
const POSIX_NAMES = new Map([
  [403, "EACCES"],
  [404, "ENOENT"],
  [412, "EEXIST"],
]);
/** A time-out, a race between conditional writes, and a request to slow down. */
const PASSING_STATUSES = new Set([408, 409, 429]);
const PASSING_NAMES = new Set([
  "TimeoutError",
  "RequestTimeout",
  "BadDigest",
  "IncompleteBody",
  "InternalError",
]);
const KEYS_HINT =
  "Keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AWS_PROFILE, the machine's role, or fs.s3a.access.key and fs.s3a.secret.key.";
export const ENDPOINT_HINT =
  "Check the network, and the server named by AWS_ENDPOINT_URL or fs.s3a.endpoint.";

type Encryption = Pick<PutObjectRequest, "ServerSideEncryption" | "SSEKMSKeyId">;
type Setting = (name: string) => string | undefined;

export interface Bucket {
  readonly name: string;
  readonly patience: Patience;
  readonly encryption: Encryption;
  /** Sends a request, again if need be. */
  call<Answer>(location: Location, request: Request<Answer>): Promise<Answer>;
  callOnce<Answer>(location: Location, request: Request<Answer>): Promise<Answer>;
}

type Request<Answer> = (s3: S3, object: { Bucket: string; Key: string }) => Promise<Answer>;

export function keyOf(location: Location): string {
  return pathOf(location).slice(1);
}

export async function openBucket(root: string, settings: Configuration): Promise<Bucket> {
  const name = root.split("//")[1]!;
  if (!name) throw usageError(`${root}/ names no bucket.`, "Write s3a://BUCKET/PATH.");
  const setting: Setting = (key) =>
    settings.get(`fs.s3a.bucket.${name}.${key}`) ?? settings.get(`fs.s3a.${key}`);
  const patience = patienceOf(settings);
  const identity = identityOf(setting);
  // The SDK's version is pinned, so its notice about later ones does not concern the user.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
  const sdk = await import("@aws-sdk/client-s3");
  const s3 = new sdk.S3({
    ...identity,
    ...endpointOf(setting),
    region:
      setting("endpoint.region") ??
      (await new sdk.S3Client({ profile: identity.profile }).config.region().catch(() => FALLBACK_REGION)),
    followRegionRedirects: true,
    maxAttempts: 1,
    // Many compatible servers refuse the SDK's newer checksums. Uploads carry Content-MD5.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: { connectionTimeout: patience.timeoutMs, socketTimeout: patience.timeoutMs },
  });
  watchBodies(s3, patience);
  const callOnce: Bucket["callOnce"] = (location, request) =>
    request(s3, { Bucket: name, Key: keyOf(location) }).catch((error: Error) => {
      throw error instanceof HowdahError ? error : worded(error, location, name);
    });
  return {
    name,
    patience,
    encryption: encryptionOf(setting),
    callOnce,
    call: (location, request) => retrying(patience, () => callOnce(location, request)),
  };
}

/** The SDK's own time-out can end with a response's headers, and a body that stalls would be awaited for ever. */
function watchBodies(s3: S3, { timeoutMs }: Patience): void {
  s3.middlewareStack.add(
    (next) => async (request) => {
      const result = await next(request);
      const { body } = result.response as { body: IncomingMessage };
      const stalled = (): unknown =>
        body.destroy(Object.assign(new Error("no answer"), { code: "ETIMEDOUT" }));
      if (!body.complete) body.setTimeout(timeoutMs, stalled);
      return result;
    },
    { step: "deserialize", priority: "low" },
  );
}

/** Empty for the SDK's own chain. */
function identityOf(setting: Setting): S3ClientConfig {
  const [accessKeyId, secretAccessKey] = [setting("access.key"), setting("secret.key")];
  if (setting("aws.credentials.provider")?.endsWith(".AnonymousAWSCredentialsProvider"))
    return {
      credentials: { accessKeyId: "", secretAccessKey: "" },
      signer: { sign: async (request) => request },
    };
  if (accessKeyId && secretAccessKey)
    return { credentials: { accessKeyId, secretAccessKey, sessionToken: setting("session.token") } };
  if (accessKeyId ?? secretAccessKey)
    throw usageError("Only one of fs.s3a.access.key and fs.s3a.secret.key is set.", "Set both, or neither.");
  return { profile: setting("profile") };
}

function endpointOf(setting: Setting): S3ClientConfig {
  const given = setting("endpoint");
  const scheme = setting("connection.ssl.enabled") === "false" ? "http" : "https";
  const endpoint = given && (given.includes("://") ? given : `${scheme}://${given}`);
  if (endpoint && !URL.canParse(endpoint))
    throw usageError("fs.s3a.endpoint is not a valid address.", "Write it as https://HOST:PORT.");
  const server = endpoint ?? process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL;
  // Few private servers have a DNS name for each bucket.
  const pathStyle =
    setting("path.style.access") ?? String(Boolean(server) && !server!.includes(".amazonaws.com"));
  return { endpoint, forcePathStyle: pathStyle === "true" };
}

function encryptionOf(setting: Setting): Encryption {
  const algorithm = setting("encryption.algorithm") ?? setting("server-side-encryption-algorithm");
  const SSEKMSKeyId = setting("encryption.key") ?? setting("server-side-encryption.key");
  if (algorithm === undefined) return {};
  if (algorithm === "AES256") return { ServerSideEncryption: "AES256" };
  if (algorithm === "SSE-KMS") return { ServerSideEncryption: "aws:kms", SSEKMSKeyId };
  throw usageError(
    `fs.s3a.encryption.algorithm is ${algorithm}, which is not supported.`,
    "Use AES256 or SSE-KMS.",
  );
}

/** A server's own words about a refused identity may quote the key or the token, so they are left out. */
function worded(
  error: Error & { $metadata?: { httpStatusCode?: number } },
  location: Location,
  bucket: string,
): Error {
  const status = error.$metadata?.httpStatusCode ?? 0;
  if (error.name === "CredentialsProviderError")
    return new StoreError(`No credentials were found for ${location}.`, { hint: KEYS_HINT });
  if (error.name === "NoSuchBucket")
    return new StoreError(`The bucket ${bucket} does not exist.`, {
      hint: "Check the spelling, or create it.",
    });
  if (status === 401 || status === 403 || /Token|Authorization|Credential/.test(error.name)) {
    const reason = error.name.startsWith("Unknown") ? `HTTP status ${status}` : error.name;
    return new StoreError(`S3 refused access to ${location}: ${reason}.`, {
      code: "EACCES",
      hint: KEYS_HINT,
    });
  }
  const isAnswer = status >= 300;
  // Node's own words for a failed connection name the server.
  const cause = ("syscall" in error ? undefined : errorCode(error)) ?? error.message.split("\n")[0]!;
  return new StoreError(`${location}: ${cause}`, {
    code: POSIX_NAMES.get(status),
    isPassing:
      isPassing(error) ||
      // A success whose body cannot be parsed was cut short.
      status === 200 ||
      (status >= 500 && status !== 501) ||
      PASSING_STATUSES.has(status) ||
      PASSING_NAMES.has(error.name),
    hint: isAnswer ? undefined : ENDPOINT_HINT,
  });
}
