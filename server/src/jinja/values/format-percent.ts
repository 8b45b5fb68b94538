import { repeatText } from '../budget';
import { fail, unfaithful } from '../problem';
import { Dict, Range } from './collections';
import { floatDigits, isNegative } from './format-number';
import { escaped, likeText, Markup } from './markup';
import { abs, toFloat, truncate } from './numbers';
import { repr, str, toIndex, wrongType } from './protocols';
import { characterOf, hexEscape, sliceText, substitute, textLength } from './text';
import { asInteger, asNumber, asText, PyObject, TextObject, Tuple, Undefined, type Value } from './value';

const CONVERSION = /%(?:\(([^()]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/gsu;
const RADIXES = new Map(Object.entries({ d: 10, i: 10, u: 10, o: 8, x: 16, X: 16 }));

/** Python's `template % values`. */
export function percentFormat(template: Value, values: Value): Value {
  const isMarkup = template instanceof Markup;
  let unused = values instanceof Tuple ? values.items.toReversed() : [values];
  const take = () => (unused.length > 0 ? (unused.pop() ?? null) : fail('type', 'There are more % signs than values.'));

  const text = substitute(asText(template) ?? '', CONVERSION, (whole, key, flags = '', width, precision, type = '') => {
    if (whole === '%%') return '%';
    if (type === '(') unfaithful(`The % conversion '${whole}'`);
    if (key !== undefined) unused = [valueOfKey(values, key)];
    const columns = width === '*' ? toIndex(take(), 'a width') : Number(width);
    const digits = precision === '*' ? Math.max(0, toIndex(take(), 'a precision')) : precision && Number(precision);
    if (type === '') fail('value', "The text ends in the middle of a % conversion. Write '%%' for a percent sign.");
    if (isMarkup && !'sdf'.includes(type)) unfaithful(`'%${type}' in Markup`);
    const value = isMarkup && type === 's' ? escaped(take()) : take();
    const [sign, body] = convert(value, type, flags, digits === '' ? 0 : digits);
    const missing = Math.abs(columns) - textLength(body) - sign.length;
    if (flags.includes('-') || columns < 0) return sign + body + repeatText(' ', missing);
    const isZeroPadded = flags.includes('0') && !'srac'.includes(type);
    return isZeroPadded ? sign + repeatText('0', missing) + body : repeatText(' ', missing) + sign + body;
  });
  if (unused.length > 0 && !isSubscriptable(values)) fail('type', 'There are more values than % signs.');
  return likeText(template, text);
}

export function ascii(value: Value): string {
  return substitute(repr(value), /\P{ASCII}/gu, hexEscape);
}

/** Python takes any such value for a mapping, which need not be used. */
function isSubscriptable(value: Value): boolean {
  if (value instanceof Tuple || value instanceof TextObject) return false;
  const isKnown = Array.isArray(value) || value instanceof Range || value instanceof Undefined;
  return isKnown || (value instanceof PyObject && !!value.item);
}

function valueOfKey(values: Value, key: string): Value {
  if (!(values instanceof Dict)) wrongType(values, `the values for '%(${key})'`, 'a dict');
  const value = values.get(key);
  return value === undefined ? fail('runtime', `There is no value for '%(${key})'.`) : value;
}

/** The sign with any prefix, and the rest. */
function convert(value: Value, type: string, flags: string, precision: number | undefined): [string, string] {
  if ('sra'.includes(type)) {
    const show = type === 's' ? str : type === 'r' ? repr : ascii;
    return ['', sliceText(show(value), 0, precision)];
  }
  const what = `the value for '%${type}'`;
  if (type === 'c') {
    const text = asText(value) ?? characterOf(asInteger(value) ?? wrongType(value, what, 'an int or one character'));
    return ['', textLength(text) === 1 ? text : wrongType(value, what, 'one character')];
  }
  const radix = RADIXES.get(type);
  if (!radix && !'eEfFgG'.includes(type)) fail('value', `'%${type}' is no conversion. Write '%%' for a percent sign.`);
  const number = asNumber(value) ?? wrongType(value, what, 'a number');
  const plus = flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
  if (!radix)
    return [isNegative(number) ? '-' : plus, floatDigits(toFloat(number), type, precision, flags.includes('#'))];
  const integer = radix === 10 ? truncate(number) : (asInteger(value) ?? wrongType(value, what, 'an int'));
  const digits = abs(integer).toString(radix);
  const prefix = flags.includes('#') && radix !== 10 ? `0${type}` : '';
  const zeros = repeatText('0', (precision ?? 0) - digits.length);
  return [(integer < 0n ? '-' : plus) + prefix, zeros + (type === 'X' ? digits.toUpperCase() : digits)];
}
