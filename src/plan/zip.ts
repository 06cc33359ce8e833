import type { Readable } from "node:stream";
import { promisify } from "node:util";
import type { Entry, Options, ZipFile } from "yauzl";

export interface ZipEntry {
  readonly entry: Entry;
  /** Valid until the next entry is asked for. */
  readonly open: () => Promise<Readable>;
}

/** A zip's or a jar's entries. A name that leads out of the archive is an error. */
export async function* zipEntries(path: string): AsyncGenerator<ZipEntry> {
  const { open } = await import("yauzl");
  const zip = await promisify<string, Options, ZipFile>(open)(path, { lazyEntries: true, autoClose: false });
  try {
    for (;;) {
      const entry = await new Promise<Entry | undefined>((resolve, reject) => {
        zip.removeAllListeners().on("entry", resolve).on("end", resolve).on("error", reject).readEntry();
      });
      if (!entry) return;
      yield { entry, open: () => promisify<Entry, Readable>(zip.openReadStream.bind(zip))(entry) };
    }
  } finally {
    zip.close();
  }
}
