import { damaged } from "../errors.ts";
import type { BitReader } from "./bits.ts";

const MAX_CODE_BITS = 20;
const MAX_SYMBOLS = 258;
/** Codes this short are looked up in one step. */
const FAST_BITS = 10;

/** A canonical Huffman code. It is loaded again for each block. */
export class HuffmanCode {
  /** By the next bits: 32 times the symbol, plus the length of its code. 0 for a longer code. */
  readonly #fast = new Uint16Array(1 << FAST_BITS);
  readonly #lengths = new Uint8Array(MAX_SYMBOLS);
  /** In the order of their codes. */
  readonly #symbols = new Uint16Array(MAX_SYMBOLS);
  /** By length: the first code not in use, and what turns a code into an index of `#symbols`. */
  readonly #limits = new Int32Array(MAX_CODE_BITS + 1);
  readonly #offsets = new Int32Array(MAX_CODE_BITS + 1);

  /** Each symbol's length is stored as steps up or down from the one before. */
  load(bits: BitReader, symbolCount: number): void {
    for (let symbol = 0, length = bits.read(5); symbol < symbolCount;) {
      if (length < 1 || length > MAX_CODE_BITS) throw damaged("bzip2", "a code has an impossible length");
      if (bits.read(1)) length += bits.read(1) ? -1 : 1;
      else this.#lengths[symbol++] = length;
    }
    this.#fast.fill(0);
    for (let length = 1, code = 0, index = 0; length <= MAX_CODE_BITS; length++, code *= 2) {
      this.#offsets[length] = index - code;
      const spare = FAST_BITS - length;
      for (let symbol = 0; symbol < symbolCount; symbol++) {
        if (this.#lengths[symbol] !== length) continue;
        if (spare >= 0) this.#fast.fill(32 * symbol + length, code << spare, (code + 1) << spare);
        this.#symbols[index++] = symbol;
        code++;
      }
      this.#limits[length] = code;
    }
  }

  read(bits: BitReader): number {
    const next = bits.peek(MAX_CODE_BITS);
    const entry = this.#fast[next >> (MAX_CODE_BITS - FAST_BITS)]!;
    if (entry !== 0) {
      bits.at += entry & 31;
      return entry >> 5;
    }
    for (let length = FAST_BITS + 1; length <= MAX_CODE_BITS; length++) {
      const code = next >> (MAX_CODE_BITS - length);
      if (code < this.#limits[length]!) {
        bits.at += length;
        return this.#symbols[code + this.#offsets[length]!]!;
      }
    }
    throw damaged("bzip2", "a code stands for no symbol");
  }
}
