import { spend } from '../budget';
import { LIMITS } from '../limits';
import { fail, overLimit, unfaithful } from '../problem';
import type { BinaryOperator } from '../tree';
import { strip } from '../whitespace';

export type PyNumber = bigint | number;

const TOO_LARGE = 10n ** BigInt(LIMITS.integerDigits);
const EXACT = 2n ** 53n;
const FLOAT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const PREFIXES = new Map(Object.entries({ '0x': 16, '0o': 8, '0b': 2 }));

export function arithmetic(operator: BinaryOperator, left: PyNumber, right: PyNumber): PyNumber {
  if ((operator === '/' || operator === '//' || operator === '%') && Number(right) === 0) divisionByZero();
  if (typeof left === 'number' || typeof right === 'number')
    return floatArithmetic(operator, toFloat(left), toFloat(right));
  switch (operator) {
    case '+':
      return capped(left + right);
    case '-':
      return capped(left - right);
    case '*':
      return capped(left * right);
    case '/':
      return finite(divide(left, right));
    case '//':
      return floorDivide(left, right);
    case '%':
      return modulo(left, right);
    case '**':
      if (right < 0n) return power(toFloat(left), toFloat(right));
      if (abs(left) <= 1n) return left ** (right > 2n ? 2n - (right % 2n) : right);
      return Number(right) * (bitLength(left) - 1) > 4 * LIMITS.integerDigits
        ? capped(TOO_LARGE)
        : capped(left ** right);
  }
}

export function divisionByZero(): never {
  fail('zero_division', 'This divides by zero.');
}

export function capped(value: bigint): bigint {
  if (value < EXACT && value > -EXACT) return value;
  spend(bitLength(value) >> 5);
  return abs(value) < TOO_LARGE ? value : overLimit('This number', LIMITS.integerDigits, 'digits');
}

export function abs(value: bigint): bigint {
  return value < 0n ? -value : value;
}

export function bitLength(value: bigint): number {
  return value === 0n ? 0 : abs(value).toString(2).length;
}

export function modulo(left: bigint, right: bigint): bigint {
  const rest = left % right;
  return rest !== 0n && rest < 0n !== right < 0n ? rest + right : rest;
}

export function floorDivide(left: bigint, right: bigint): bigint {
  return (left - modulo(left, right)) / right;
}

/** To the nearest integer, and a tie to the even one. */
export function roundDivide(left: bigint, right: bigint): bigint {
  if (right < 0n) return roundDivide(-left, -right);
  const floor = floorDivide(left, right);
  const twiceRest = 2n * (left - floor * right);
  return twiceRest > right || (twiceRest === right && floor % 2n !== 0n) ? floor + 1n : floor;
}

/** The float nearest to the exact quotient. */
export function divide(left: bigint, right: bigint): number {
  if (abs(left) <= EXACT && abs(right) <= EXACT) return Number(left) / Number(right);
  const [top, bottom] = [abs(left), abs(right)];
  const scaled = (shift: number): [bigint, bigint] =>
    shift < 0 ? [top, bottom << BigInt(-shift)] : [top << BigInt(shift), bottom];
  let shift = 53 - bitLength(top) + bitLength(bottom);
  if (floorDivide(...scaled(shift)) >= EXACT) shift--;
  shift = Math.min(shift, 1074);
  const half = Math.trunc(shift / 2);
  const size = Number(roundDivide(...scaled(shift))) * 2 ** -half * 2 ** (half - shift);
  return left < 0n !== right < 0n ? -size : size;
}

/** The exact value of a finite number, in lowest terms. */
export function ratio(value: PyNumber): [bigint, bigint] {
  if (typeof value === 'bigint') return [value, 1n];
  let doublings = 0n;
  let scaled = value;
  for (truncate(value); !Number.isInteger(scaled); scaled *= 2) doublings++;
  return [BigInt(scaled), 1n << doublings];
}

/** `value` times ten to the `digits`, rounded as Python does: by its exact value, and a tie to even. */
export function scaleAndRound(value: PyNumber, digits: number): bigint {
  const [top, bottom] = ratio(value);
  const scale = 10n ** BigInt(Math.abs(digits));
  spend(Math.abs(digits) >> 2);
  return digits < 0 ? roundDivide(top, bottom * scale) : roundDivide(top * scale, bottom);
}

export function round(value: PyNumber, digits: number): PyNumber {
  if (typeof value === 'bigint') {
    if (-digits > LIMITS.integerDigits) return 0n;
    return digits >= 0 ? value : scaleAndRound(value, digits) * 10n ** BigInt(-digits);
  }
  if (!Number.isFinite(value) || digits > 323 || value === 0) return value;
  const size = digits < -308 ? 0 : finite(Number(`${abs(scaleAndRound(value, digits))}e${-digits}`));
  return value < 0 ? -size : size;
}

export function toFloat(value: PyNumber): number {
  return typeof value === 'number' ? value : finite(Number(value));
}

export function truncate(value: PyNumber): bigint {
  if (typeof value === 'bigint') return value;
  if (Number.isFinite(value)) return BigInt(Math.trunc(value));
  return Number.isNaN(value) ? fail('value', 'NaN has no int value.') : fail('runtime', 'Infinity has no int value.');
}

/** Python's `float(text)`; undefined where that raises a ValueError. */
export function parseFloatText(text: string): number | undefined {
  const plain = asciiNumber(text).replace(/(?<=\d)_(?=\d)/g, '');
  if (/^[+-]?nan$/i.test(plain)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(plain)) return plain.startsWith('-') ? -Infinity : Infinity;
  return FLOAT.test(plain) ? Number(plain) : undefined;
}

/** Python's `int(text, base)`; undefined where that raises a ValueError. */
export function parseIntegerText(text: string, base: number): bigint | undefined {
  if (text.length > LIMITS.integerDigits && /^[\s\w+-]*$/.test(text)) capped(TOO_LARGE);
  const [, sign, unsigned = ''] = /^([+-]?)(.*)$/s.exec(asciiNumber(text).toLowerCase()) ?? [];
  const prefixed = PREFIXES.get(unsigned.slice(0, 2));
  const radix = base || (prefixed ?? 10);
  const digits = radix === prefixed ? unsigned.slice(2).replace(/^_/, '') : unsigned;
  if (radix < 2 || radix > 36 || !/^[\da-z]+(?:_[\da-z]+)*$/.test(digits)) return undefined;
  if (base === 0 && !prefixed && /^0.*[1-9]/.test(digits)) return undefined;
  let value = 0n;
  for (const character of digits.replaceAll('_', '')) {
    const digit = Number.parseInt(character, radix);
    if (Number.isNaN(digit)) return undefined;
    value = value * BigInt(radix) + BigInt(digit);
  }
  return capped(sign === '-' ? -value : value);
}

function asciiNumber(text: string): string {
  return /(?!\d)\p{Nd}/u.test(text) ? unfaithful('Reading a number with digits other than 0 to 9') : strip(text);
}

function floatArithmetic(operator: BinaryOperator, left: number, right: number): number {
  if (operator === '+') return left + right;
  if (operator === '-') return left - right;
  if (operator === '*') return left * right;
  if (operator === '/') return left / right;
  if (operator === '**') return power(left, right);
  const rest = left % right;
  const wraps = rest !== 0 && rest < 0 !== right < 0;
  if (operator === '%') return rest === 0 ? Math.sign(right) * 0 : rest + (wraps ? right : 0);
  const quotient = (left - rest) / right - (wraps ? 1 : 0);
  return quotient === 0 ? Math.sign(left / right) * 0 : Math.round(quotient);
}

/** JavaScript's `**` can differ from C's in the last digit, so only what can be computed exactly is. */
function power(base: number, exponent: number): number {
  if (base === 0 && exponent < 0) divisionByZero();
  if (base === 1 || exponent === 0) return 1;
  if (base === 0) return base ** exponent;
  if (exponent === 0.5 && base > 0) return Math.sqrt(base);
  if (!Number.isFinite(base) || !Number.isInteger(exponent) || Math.abs(exponent) > 1100) {
    unfaithful('A float to this power', 'its last digit depends on the platform');
  }
  const [top = 1n, bottom = 1n] = ratio(base).map((part) => part ** BigInt(Math.abs(exponent)));
  spend((bitLength(top) + bitLength(bottom)) >> 3);
  return finite(exponent < 0 ? divide(bottom, top) : divide(top, bottom));
}

function finite(value: number): number {
  return Number.isFinite(value) ? value : fail('runtime', 'This number is too large for a float.');
}
