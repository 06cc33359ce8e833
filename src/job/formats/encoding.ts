import { TextDecoder } from "node:util";
import { type ByteSource, chunksOf, sourceOfChunks } from "../../base/bytes.ts";
import { type HowdahError, jobError, usageError } from "../../base/errors.ts";
import { signatureOf } from "../../formats/signatures.ts";

export interface TextOptions {
  /** How the input's bytes become text, such as `"windows-1252"` or `"utf-16le"`. UTF-8 by default. */
  readonly encoding?: string;
}

/** Decodes text, and never replaces bytes that it cannot decode. */
export class Encoding {
  readonly name: string;
  /** In these a byte that looks like a line end or a quote may be part of another character. */
  readonly hidesAscii: boolean;

  constructor(label = "utf-8") {
    try {
      this.name = new TextDecoder(label).encoding;
    } catch {
      throw usageError(
        `The encoding ${JSON.stringify(label)} is not known.`,
        'Use a name such as "utf-8", "windows-1252", "utf-16le" or "shift_jis".',
      );
    }
    this.hidesAscii = /^(utf-16|iso-2022)/.test(this.name);
  }

  #decoder: TextDecoder | undefined;

  decode(bytes: Uint8Array): string {
    const decoder = (this.#decoder ??= new TextDecoder(this.name, { fatal: true, ignoreBOM: true }));
    try {
      // Unless it streams, Node reads windows-1252 as ISO-8859-1, which has no € or curly quotes.
      return decoder.decode(bytes, { stream: true }) + decoder.decode();
    } catch {
      this.#decoder = undefined;
      throw this.#invalid();
    }
  }

  /** A file of another kind may well decode, to nonsense. And if it does not, its encoding is not to blame. */
  refuseOtherFormat(start: Buffer): void {
    const [found, expected] = [signatureOf(start), this.name.toUpperCase()];
    if (found && found.what !== expected)
      throw jobError(`The file holds ${found.what}, not ${expected} text.`, found.hint);
  }

  /** The same text in UTF-8. `source` stays the caller's to dispose of. */
  toUtf8(source: ByteSource): ByteSource {
    const decoder = new TextDecoder(this.name, { fatal: true });
    let isFirst = true;
    const convert = (bytes?: Buffer): Buffer => {
      if (isFirst && bytes) this.refuseOtherFormat(bytes);
      isFirst = false;
      try {
        return Buffer.from(decoder.decode(bytes, { stream: bytes !== undefined }));
      } catch {
        throw this.#invalid();
      }
    };
    async function* chunks(): AsyncGenerator<Buffer> {
      for await (const chunk of chunksOf(source)) yield convert(chunk);
      yield convert();
    }
    return sourceOfChunks(chunks());
  }

  #invalid(): HowdahError {
    return jobError(
      `The text is not valid ${this.name.toUpperCase()}.`,
      'Give the input format the file\'s encoding, such as { encoding: "windows-1252" } or { encoding: "utf-16le" }.',
    );
  }
}
