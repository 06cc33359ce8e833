// Measures the memory that user code holds during one attempt.
import { ProcessTable } from "../../base/process-tree.ts";
import { MIB } from "../../base/units.ts";

const POLL_MS = process.platform === "linux" ? 8 : 40;
/** What a typed job's process takes before it holds anything. */
const NODE_BYTES = 80 * MIB;

export interface Gauge extends Disposable {
  readonly peakBytes: number;
  /** Takes a reading now. */
  read(): void;
  watch(pid: number): void;
}

/** For scripts: the resident memory of their processes. */
export function processGauge(): Gauge {
  const groups: number[] = [];
  const table = new ProcessTable();
  const gauge = {
    peakBytes: 0,
    read() {
      gauge.peakBytes = Math.max(gauge.peakBytes, table.refresh().residentBytes(table.treesOf(groups)));
    },
    watch: (pid: number) => void groups.push(pid),
    [Symbol.dispose]: () => clearInterval(timer),
  };
  const timer = setInterval(() => gauge.read(), POLL_MS);
  return gauge;
}

/** For a typed job, which runs in this process: what stays reachable. Needs `--expose-gc`. */
export function heapGauge(): Gauge {
  const reachable = (): number => {
    globalThis.gc?.();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
  };
  const before = reachable();
  const gauge = {
    peakBytes: NODE_BYTES,
    read: () => void (gauge.peakBytes = Math.max(gauge.peakBytes, NODE_BYTES + reachable() - before)),
    watch: () => undefined,
    [Symbol.dispose]: () => undefined,
  };
  return gauge;
}
