// These packages come without types. This is the part of them that we use.

declare module "snappyjs" {
  const snappyjs: { compress(plain: Uint8Array): Uint8Array };
  export default snappyjs;
}

declare module "libbzip2-wasm" {
  export interface Libbzip2 {
    /** `output` is a view of memory that the caller must free, as it must delete the result. */
    compressBZ2(
      plain: Uint8Array,
      level: number,
      workFactor: number,
    ): { error: number; output: Uint8Array; delete(): void };
    _free(address: number): void;
  }
  export default function start(options: { onRuntimeInitialized(): void }): Libbzip2;
}
