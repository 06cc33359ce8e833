import { submissionError } from "../base/errors.ts";
import type { Configuration } from "../config/configuration.ts";
import { storeSettings } from "../config/store-settings.ts";
import { localStorage } from "./local-storage.ts";
import { EMBEDDED, isEmbedded, isLocal, storeName } from "./location.ts";
import { isSealed } from "./mode.ts";
import type { JobStorage, Location, Storage } from "./storage.ts";

type Connect = (root: string, settings: Configuration) => Promise<Storage>;

const hdfs: Connect = async (root, settings) => (await import("./hdfs/connect.ts")).hdfsStore(root, settings);
const s3: Connect = async (root, settings) => (await import("./s3/s3-store.ts")).s3Store(root, settings);

/** By scheme. Each is given its root, such as `s3a://bucket`, and imports its code on first use. */
const REMOTE_STORES = new Map<string, Connect>([
  ["hdfs", hdfs],
  ["webhdfs", hdfs],
  ["swebhdfs", hdfs],
  ["viewfs", hdfs],
  ["s3a", s3],
]);

/** A program that runs several jobs may give each its own settings. */
const loaded = new WeakMap<Configuration, Map<string, Promise<Storage>>>();

/** The whole store that holds a location, in the current mode. */
export function loadStorage(location: Location, settings = storeSettings()): Promise<Storage> {
  const name = storeName(location);
  if (!loaded.has(settings)) loaded.set(settings, new Map());
  const stores = loaded.get(settings)!;
  if (!stores.has(name)) stores.set(name, load(name, settings));
  return stores.get(name)!;
}

async function load(root: string, settings: Configuration): Promise<Storage> {
  if (isLocal(root)) return (await import("./disk-store.ts")).diskStore;
  if (root === EMBEDDED) return (await import("./embedded-store.ts")).embeddedStore;
  const connect = REMOTE_STORES.get(root.slice(0, root.indexOf(":")));
  if (!connect) {
    throw submissionError(
      `${root} is not a store that Howdah can reach.`,
      "The schemes are file, hdfs, webhdfs, swebhdfs, viewfs, s3 and s3a.",
    );
  }
  const storage = await connect(root, settings);
  return isSealed() ? (await import("./read-only.ts")).readOnly(storage) : storage;
}

/** The part of a store that jobs use, at hand at once. */
export function storageOf(location: Location): JobStorage {
  return isLocal(location) || isEmbedded(location) ? localStorage : remoteStorage;
}

/** Loads each store when it is first asked for something. */
const remoteStorage: JobStorage = {
  stat: async (location) => (await loadStorage(location)).stat(location),
  list: async (folder) => (await loadStorage(folder)).list(folder),
  checkReadable: async (file) => (await loadStorage(file)).checkReadable(file),
  checkOutput: async (request) => (await loadStorage(request.location)).checkOutput(request),
  startOutput: async (request) => (await loadStorage(request.location)).startOutput(request),

  open(file, start, end, listed) {
    const source = onFirstUse(file, (storage) => storage.open(file, start, end, listed));
    return { read: async (space) => (await source.get()).read(space), [Symbol.asyncDispose]: source.dispose };
  },

  create(file, range) {
    const sink = onFirstUse(file, (storage) => storage.create(file, range));
    return {
      async write(bytes) {
        // The bytes are only lent until the first await.
        const copy = Buffer.from(bytes);
        await (await sink.get()).write(copy);
      },
      finish: async () => (await sink.get()).finish(),
      [Symbol.asyncDispose]: sink.dispose,
    };
  },
};

function onFirstUse<T extends AsyncDisposable>(
  location: Location,
  make: (storage: Storage) => T,
): { get: () => Promise<T>; dispose: () => Promise<void> } {
  let made: Promise<T> | undefined;
  return {
    get: () => (made ??= loadStorage(location).then(make)),
    dispose: async () => (await made?.catch(() => undefined))?.[Symbol.asyncDispose](),
  };
}
