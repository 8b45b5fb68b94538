import { fail } from '../problem';
import { floatRepr } from './float';
import { scaleAndRound } from './numbers';

const MOST_DIGITS = 2000;

/**
 * A float without its sign, in one of Python's presentation types: e, f, g or %, in either case, or '' for `format`'s
 * default. `alternate` is the `#` flag.
 */
export function floatDigits(value: number, type: string, precision: number | undefined, alternate: boolean): string {
  if (type === '%') return `${floatDigits(value * 100, 'f', precision, alternate)}%`;
  if (type !== type.toLowerCase()) return floatDigits(value, type.toLowerCase(), precision, alternate).toUpperCase();
  const size = Math.abs(value);
  if (!Number.isFinite(size)) return floatRepr(size);
  if ((precision ?? 0) > MOST_DIGITS) fail('limit', `This precision is over the limit of ${MOST_DIGITS} digits.`);
  let text: string;
  if (type === 'f') text = fixed(size, precision ?? 6);
  else if (type === 'e') text = scientific(size, precision ?? 6);
  else if (type === '' && precision === undefined) text = floatRepr(size);
  else text = general(size, Math.max(1, precision ?? 6), alternate, type === '');
  return alternate && !text.includes('.') ? text.replace(/e|$/, '.$&') : text;
}

export function isNegative(value: bigint | number): boolean {
  return value < 0 || Object.is(value, -0);
}

function fixed(size: number, decimals: number): string {
  const digits = String(scaleAndRound(size, decimals)).padStart(decimals + 1, '0');
  return decimals === 0 ? digits : `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}

function scientific(size: number, decimals: number): string {
  const exponent = exponentOf(size, decimals);
  const digits = String(scaleAndRound(size, decimals - exponent)).padEnd(decimals + 1, '0');
  const mantissa = decimals === 0 ? digits : `${digits[0]}.${digits.slice(1)}`;
  return `${mantissa}e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
}

function general(size: number, significant: number, keepZeros: boolean, needsPoint: boolean): string {
  const exponent = exponentOf(size, significant - 1);
  const isFixed = exponent >= -4 && exponent < significant - (needsPoint ? 1 : 0);
  const text = isFixed ? fixed(size, significant - 1 - exponent) : scientific(size, significant - 1);
  const trimmed = keepZeros || !text.includes('.') ? text : text.replace(/\.?0*(?=e|$)/, '');
  return needsPoint && /^\d+$/.test(trimmed) ? `${trimmed}.0` : trimmed;
}

/** The power of ten of the first digit, once the number is rounded to `decimals` more. */
function exponentOf(size: number, decimals: number): number {
  if (size === 0) return 0;
  const below = Number(size.toExponential().split('e')[1]) - 1;
  const isLonger = (exponent: number) => String(scaleAndRound(size, decimals - exponent)).length > decimals + 1;
  let exponent = below;
  while (isLonger(exponent)) exponent++;
  return exponent;
}
