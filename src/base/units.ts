export const KIB = 1024;
export const MIB = 1024 * KIB;
export const DAY_MS = 86_400_000;

/** Reads a size such as `400m`, `1.5G`, `2GiB` or `4096`. As in Hadoop and Java, units are powers of 1024. */
export function parseSize(text: string): number | undefined {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?$/i.exec(text.trim()) ?? [];
  if (amount === undefined) return undefined;
  return Math.floor(Number(amount) * KIB ** ["", "k", "m", "g", "t"].indexOf(unit.toLowerCase()));
}

export function formatBytes(bytes: number): string {
  // From 999.5 on, an amount rounds up to the next unit.
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1) / 0.9995) / 3), 4);
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(power > 0 && amount < 99.95 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 10) return `${(milliseconds / 1000).toFixed(milliseconds < 1000 ? 2 : 1)} s`;
  if (seconds < 100) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** Groups digits by hand, because the first use of Intl costs a small job a fifth of its time. */
export function formatCount(count: number | bigint): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(count: number | bigint, noun: string): string {
  return `${formatCount(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;
}

export function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}...` : text;
}

/** For limits on memory, which are set in such units. */
export function formatMib(bytes: number): string {
  return `${formatCount(Math.ceil(bytes / MIB))} MiB`;
}
