/**
 * Serialised keys and values, which the caller may keep. Key `i` lies in `keys` from `bounds[4 * i]` to
 * `bounds[4 * i + 1]`, and its value in `values` between the next two bounds.
 */
export class RawBatch {
  readonly keys: Buffer;
  readonly values: Buffer;
  readonly bounds: readonly number[];

  constructor(keys: Buffer, values: Buffer, bounds: readonly number[]) {
    this.keys = keys;
    this.values = values;
    this.bounds = bounds;
  }

  get count(): number {
    return this.bounds.length / 4;
  }

  key(index: number): Buffer {
    return this.keys.subarray(this.bounds[4 * index], this.bounds[4 * index + 1]);
  }

  value(index: number): Buffer {
    return this.values.subarray(this.bounds[4 * index + 2], this.bounds[4 * index + 3]);
  }
}
