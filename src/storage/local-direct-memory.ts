import { readSync, openSync, closeSync } from "node:fs";
import { MIB } from "../base/units.ts";

const HUGE_PAGE_BYTES = 2 * MIB;

/**
 * Makes glibc 2.35 and later ask for huge pages, in a process that starts with it. The disk then gets a buffer
 * as two pieces and not a thousand, which saves a fifth of the time that writing and flushing take.
 */
export const HUGE_PAGES_TUNABLE = "glibc.malloc.hugetlb=1";

/**
 * Memory that starts where a huge page would, or undefined where that cannot be told. It comes from malloc:
 * WebAssembly's memory is aligned too, but nothing can ask for huge pages for it.
 */
export function alignedMemory(bytes: number): Buffer | undefined {
  const memory = Buffer.allocUnsafeSlow(bytes + HUGE_PAGE_BYTES);
  const address = addressOf(memory);
  if (!address) return undefined;
  const skipped = Number(BigInt.asUintN(Math.log2(HUGE_PAGE_BYTES), -address));
  return memory.subarray(skipped, skipped + bytes);
}

/**
 * Node tells no addresses. But this file lists the system call that reads it: its number, the descriptor, and
 * then the buffer. See proc_pid_syscall(5).
 */
function addressOf(memory: Buffer): bigint | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync("/proc/thread-self/syscall", "r");
    const length = readSync(descriptor, memory, 0, 256, null);
    return BigInt(memory.toString("latin1", 0, length).split(" ")[2]!);
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
