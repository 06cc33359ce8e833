// Double.toString and Float.toString of Java 8 to 18, which Hadoop runs on. They sometimes print more
// digits than are needed: 123456792f is 1.23456792E8.

interface Decimal {
  readonly digits: string;
  /** The power of ten of the first digit. */
  readonly exponent: number;
}

interface Precision {
  readonly bits: number;
  /** The power of two of the smallest positive value. */
  readonly minPower: number;
}

const FLOAT: Precision = { bits: 24, minPower: -149 };
const DOUBLE: Precision = { bits: 53, minPower: -1074 };

export function javaDouble(value: number): string {
  const size = Math.abs(value);
  // In this range the two languages agree.
  if (size >= 1e-3 && size < 1e7) return Number.isInteger(value) ? `${value}.0` : String(value);
  return format(value, DOUBLE);
}

export function javaFloat(value: number): string {
  return format(Math.fround(value), FLOAT);
}

function format(value: number, precision: Precision): string {
  if (!Number.isFinite(value)) return String(value);
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  if (value === 0) return `${sign}0.0`;
  const { digits, exponent } = toDecimal(Math.abs(value), precision);
  const pointed = (text: string, at: number): string =>
    `${sign}${text.slice(0, at).padEnd(at, "0")}.${text.slice(at).replace(/0+$/, "") || "0"}`;
  if (exponent < -3 || exponent >= 7) return `${pointed(digits, 1)}E${exponent}`;
  return exponent < 0 ? pointed("0".repeat(-exponent) + digits, 1) : pointed(digits, exponent + 1);
}

function toDecimal(value: number, { bits, minPower }: Precision): Decimal {
  let topPower = Math.floor(Math.log2(value));
  if (2 ** topPower > value) topPower--;
  // The value is a whole multiple of 2^power.
  const power = Math.max(topPower - bits + 1, minPower);
  if (!Number.isInteger(value) || topPower > 62) return fewestDigits(value, power, 2 ** topPower === value);
  // A whole number that fits a long is rounded only in the digits below a quarter of its spacing.
  const unit = 10n ** BigInt(Math.max(Math.floor((power - 2) * Math.log10(2)), 0));
  const digits = String(((BigInt(value) + unit / 2n) / unit) * unit);
  return { digits, exponent: digits.length - 1 };
}

/** Steele and White's method: take digits until what is left is within half the spacing of the values. */
function fewestDigits(value: number, power: number, isPowerOfTwo: boolean): Decimal {
  let exponent = Number(value.toExponential(20).split("e")[1]);
  const up = 10n ** BigInt(Math.max(-exponent, 0)) * 2n ** BigInt(Math.max(power, 0));
  const one = 4n * 10n ** BigInt(Math.max(exponent, 0)) * 2n ** BigInt(Math.max(-power, 0));
  let rest = 4n * BigInt(value / 2 ** power) * up;
  let margin = isPowerOfTwo ? up : 2n * up;
  const minDigits = exponent < -3 || exponent >= 8 ? 2 : 1;
  let taken = 0n;
  for (let count = 1; ; count++) {
    taken = 10n * taken + rest / one;
    rest %= one;
    const mayRoundDown = rest < margin;
    const mayRoundUp = rest + margin > one;
    if (count >= minDigits && (mayRoundDown || mayRoundUp)) {
      const isUpNearer = 2n * rest > one || (2n * rest === one && taken % 2n === 1n);
      const digits = String(mayRoundUp && (!mayRoundDown || isUpNearer) ? taken + 1n : taken);
      exponent += digits.length - count;
      return { digits, exponent };
    }
    rest *= 10n;
    margin *= 10n;
  }
}
