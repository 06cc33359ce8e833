declare module "*.wasm" {
  const base64: string;
  export default base64;
}

// TypeScript declares WebAssembly only with the DOM. This is the part that we use.
declare namespace WebAssembly {
  type Module = object;
  const Module: new (bytes: Uint8Array) => Module;
  class Instance {
    constructor(module: Module);
    readonly exports: unknown;
  }
  class Memory {
    readonly buffer: ArrayBuffer;
    grow(pages: number): number;
  }
}
