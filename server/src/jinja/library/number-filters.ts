import { fail, unfaithful } from '../problem';
import { floatDigits } from '../values/format-number';
import type { Definitions } from '../values/members';
import {
  arithmetic,
  type PyNumber,
  parseFloatText,
  parseIntegerText,
  round,
  toFloat,
  truncate,
} from '../values/numbers';
import { signed } from '../values/operators';
import { isTrue, toIndex } from '../values/protocols';
import { asInteger, asNumber, asText, aType, Decimal, defined, Undefined, unwrap, type Value } from '../values/value';

export const NUMBER_FILTERS: Definitions<Value> = {
  'abs()': [
    'The number without its sign.',
    (value) => (value instanceof Undefined ? value.failAs('type') : signed('abs', value)),
  ],
  'int(default=0, base=10)': ['The value as an int, or the default if it is no number.', toInt],
  'float(default=0.0)': [
    'The value as a float, or the default if it is no number.',
    (value, fallback) => tryFloat(value) ?? fallback,
  ],
  "round(precision=0, method='common')": ["Rounded to that many decimals: 'common', 'ceil' or 'floor'.", rounded],
  'filesizeformat(binary=False)': ["A number of bytes as text, such as '13.0 kB'.", fileSize],
};

function toInt(wrapped: Value, fallback: Value, base: Value): Value {
  const value = defined(wrapped);
  const text = asText(value);
  const radix = asInteger(base);
  const exact = text !== undefined && radix !== undefined ? parseIntegerText(text, Number(radix)) : undefined;
  const number = exact ?? converted(value) ?? tryFloat(value);
  if (number === undefined || Number.isNaN(number)) return fallback;
  if (text !== undefined && typeof number === 'number' && !Number.isFinite(number)) {
    unfaithful("'int' of an infinite number", "it depends on Jinja's version");
  }
  return truncate(number);
}

function tryFloat(wrapped: Value): number | undefined {
  const value = defined(wrapped);
  const text = asText(value);
  const number = text === undefined ? converted(value) : parseFloatText(text);
  return number === undefined ? undefined : toFloat(number);
}

function converted(value: Value): PyNumber | undefined {
  return value instanceof Decimal ? value.value : asNumber(value);
}

function rounded(value: Value, precision: Value, method: Value): PyNumber {
  if (method !== 'common' && method !== 'ceil' && method !== 'floor') {
    fail('runtime', "The method of 'round' is 'common', 'ceil' or 'floor'.");
  }
  if (value instanceof Undefined && method === 'common') value.failAs('type');
  const advice = asText(value) === undefined ? '' : " Add '| float' first.";
  const number = asNumber(defined(value)) ?? fail('type', `Python can't round ${aType(unwrap(value))}.${advice}`);
  if (method === 'common') {
    return precision === null ? truncate(round(number, 0)) : round(number, toIndex(precision, 'the precision'));
  }
  const scale = arithmetic('**', 10n, asNumber(precision) ?? BigInt(toIndex(precision, 'the precision')));
  const scaled = arithmetic('*', number, scale);
  return arithmetic('/', truncate(typeof scaled === 'number' ? Math[method](scaled) : scaled), scale);
}

function fileSize(value: Value, binary: Value): string {
  const kind = asText(value) === undefined ? 'type' : 'value';
  const bytes = tryFloat(value) ?? fail(kind, `The filter 'filesizeformat' needs a number, not ${aType(value)}.`);
  const base = isTrue(binary) ? 1024n : 1000n;
  if (bytes < base) return bytes === 1 ? '1 Byte' : `${truncate(bytes)} Bytes`;
  const letters = [...(base === 1024n ? 'KMGTPEZY' : 'kMGTPEZY')];
  const unitAbove = (at: number) => base ** BigInt(at + 2);
  const at = letters.findIndex((letter, at) => bytes < unitAbove(at) || letter === 'Y');
  const size = (Number(base) * bytes) / Number(unitAbove(at));
  return `${floatDigits(size, 'f', 1, false)} ${letters[at]}${base === 1024n ? 'iB' : 'B'}`;
}
