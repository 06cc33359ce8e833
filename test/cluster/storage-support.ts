import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { S3 } from "@aws-sdk/client-s3";
import { onTestFinished } from "vitest";
import { S3_ACCESS_KEY, S3_SECRET_KEY, S3_URL, WEBHDFS_URL } from "../../scripts/cluster/addresses.ts";
import { hdfsFolder } from "./support.ts";

type Files = Record<string, string | Uint8Array>;

process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

const s3 = new S3({
  endpoint: S3_URL,
  region: "us-east-1",
  forcePathStyle: true,
  requestChecksumCalculation: "WHEN_REQUIRED",
  credentials: { accessKeyId: S3_ACCESS_KEY, secretAccessKey: S3_SECRET_KEY },
});

/** All tests share it, since the server has room for only a few. */
export const BUCKET = "storage-tests";
let made: Promise<unknown> | undefined;

/** As `hdfsFolder`, for a prefix on S3. */
export async function s3Folder(files: Files = {}) {
  const Bucket = BUCKET;
  await (made ??= s3.headBucket({ Bucket }).catch(() => s3.createBucket({ Bucket })));
  const folder = randomUUID();
  const write = (name: string, content: string | Uint8Array) =>
    s3.putObject({ Bucket, Key: `${folder}/${name}`, Body: Buffer.from(content) });
  const read = async (name: string) =>
    Buffer.from(
      await (await s3.getObject({ Bucket, Key: `${folder}/${name}` })).Body!.transformToByteArray(),
    );

  async function readTree(name: string): Promise<Record<string, Buffer>> {
    const Prefix = `${folder}/${name}/`;
    const { Contents = [] } = await s3.listObjectsV2({ Bucket, Prefix });
    const tree: Record<string, Buffer> = {};
    for (const inner of Contents.map(({ Key }) => Key!.slice(Prefix.length)))
      if (!/(^|\/)$/.test(inner)) tree[inner] = await read(`${name}/${inner}`);
    return tree;
  }

  async function openUploads(): Promise<string[]> {
    const { Uploads = [] } = await s3.listMultipartUploads({ Bucket });
    return Uploads.map(({ Key }) => Key!).filter((key) => key.includes(folder));
  }

  for (const [name, content] of Object.entries(files)) await write(name, content);
  return {
    folder,
    uri: (name: string) => `s3a://${Bucket}/${folder}/${name}`,
    write,
    read,
    readTree,
    openUploads,
  };
}

export const STORES = [
  { service: "hdfs", remoteFolder: hdfsFolder, server: WEBHDFS_URL, setting: "howdah.hdfs.urls" },
  { service: "s3", remoteFolder: s3Folder, server: S3_URL, setting: "fs.s3a.endpoint" },
] as const;

export const asText = (tree: Record<string, Buffer>) =>
  Object.fromEntries(Object.entries(tree).map(([name, bytes]) => [name, bytes.toString()]));

export const numberedLines = (count: number) =>
  Buffer.from(Array.from({ length: count }, (_, at) => `${String(at).padStart(99, "0")}\n`).join(""));

export type Fault =
  /** Breaks the connection after this many bytes of the request's body. */
  | { cutRequestAt: number }
  /** The same for the response. With `cleanly`, it ends as if it were whole. */
  | { cutResponseAt: number; cleanly?: boolean }
  /** Sends this much of the response, and then nothing more. */
  | { stallsAt: number }
  /** Lets the server do the work, and drops its answer. */
  | { losesAnswer: true }
  | { status: number; body: string };

/** Stands before a server, and before the DataNodes that it redirects to. `choose` is not asked about the redirects. */
export async function faultyProxy(
  server: string,
  choose: (request: IncomingMessage) => Fault | undefined | Promise<Fault | undefined>,
) {
  const faults: Fault[] = [];
  const proxy = createServer((incoming, outgoing) => {
    const [, port = new URL(server).port, path] = /^(?:\/datanode-(\d+))?(\/.*)$/.exec(incoming.url!)!;
    const isRedirect = incoming.url === path && /op=(OPEN|CREATE|APPEND)/.test(path!);
    void Promise.resolve(isRedirect ? undefined : choose(incoming)).then((fault) => {
      const strike = () => {
        faults.push(fault!);
        forwarded.destroy();
        outgoing.destroy();
      };
      if (fault && "status" in fault) {
        faults.push(fault);
        return outgoing.writeHead(fault.status).end(fault.body);
      }
      const { method, headers } = incoming;
      const forwarded = request({ host: "127.0.0.1", port, path, method, headers, agent: false });
      forwarded.on("error", () => outgoing.destroy());
      outgoing.on("close", () => forwarded.destroy());
      forwarded.on("continue", () => undefined);
      let [sent, received] = [0, 0];
      incoming.on("end", () => forwarded.end());
      incoming.on("data", (chunk: Buffer) => {
        sent += chunk.length;
        if (!fault || !("cutRequestAt" in fault) || sent <= fault.cutRequestAt) {
          if (!forwarded.write(chunk)) incoming.pause();
        } else if (!outgoing.destroyed) strike();
      });
      // Like a network, it holds only so much of an upload.
      forwarded.on("drain", () => incoming.resume()).on("close", () => incoming.resume());
      return forwarded.on("response", (answer) => {
        if (fault && "losesAnswer" in fault) return strike();
        const cut = fault && "cutResponseAt" in fault ? fault : undefined;
        if (cut?.cleanly) delete answer.headers["content-length"];
        answer.headers.location &&= answer.headers.location.replace(/^http:\/\/[^:]+:/, `${url}/datanode-`);
        outgoing.writeHead(answer.statusCode!, answer.headers);
        answer.on("error", () => undefined).on("end", () => outgoing.end());
        answer.on("data", (chunk: Buffer) => {
          if (fault && "stallsAt" in fault && (received += chunk.length) > fault.stallsAt) {
            faults.push(fault);
            return void answer.pause();
          }
          if (!cut || (received += chunk.length) <= cut.cutResponseAt) return void outgoing.write(chunk);
          answer.destroy();
          if (cut.cleanly) outgoing.end(() => faults.push(cut));
          else outgoing.write(chunk.subarray(0, 1), strike);
        });
      });
    });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const close = () => {
    proxy.close();
    proxy.closeAllConnections();
  };
  onTestFinished(close);
  return { url, faults, close };
}

export const isDataRead = ({ url, headers }: IncomingMessage) =>
  /op=OPEN.*length=[1-9]/.test(url!) || "range" in headers;
export const isDataWrite = ({ method, url }: IncomingMessage) =>
  method === "PUT" && /op=CREATE|x-id=(UploadPart|PutObject)/.test(url!);
