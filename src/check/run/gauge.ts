// Measures the memory that user code holds during one attempt.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { KIB, MIB } from "../../base/units.ts";

const POLL_MS = process.platform === "linux" ? 4 : 40;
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
  const gauge = {
    peakBytes: 0,
    read() {
      for (const pid of groups) gauge.peakBytes = Math.max(gauge.peakBytes, residentBytes(pid));
    },
    watch: (pid: number) => void groups.push(pid),
    [Symbol.dispose]: () => clearInterval(timer),
  };
  const timer = setInterval(() => gauge.read(), POLL_MS);
  return gauge;
}

function residentBytes(pid: number): number {
  try {
    if (process.platform !== "linux") {
      const sizes = execFileSync("ps", ["-o", "rss=", "-g", String(pid)], { encoding: "utf8" }).split("\n");
      return KIB * sizes.reduce((sum, size) => sum + Number(size), 0);
    }
    const own = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1] ?? 0;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "latin1").match(/\d+/g) ?? [];
    return children.reduce((sum, child) => sum + residentBytes(Number(child)), KIB * Number(own));
  } catch {
    return 0; // The process has ended.
  }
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
