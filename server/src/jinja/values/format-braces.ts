import { allowLength, repeatText, spend, spendOnText } from '../budget';
import { fail, unfaithful } from '../problem';
import type { Dict } from './collections';
import { floatDigits, isNegative } from './format-number';
import { ascii } from './format-percent';
import { Markup } from './markup';
import { abs, toFloat } from './numbers';
import { repr, str } from './protocols';
import { characterOf, sliceText, textLength } from './text';
import { asNumber, aType, PyObject, TextObject, unwrap, type Value } from './value';

/** How a field such as `{0.name}` or `{0[key]}` reaches into its argument. */
export interface Sandbox {
  getAttribute(object: Value, name: string): Value;
  getItem(object: Value, key: Value): Value;
}

interface Spec {
  fill?: string;
  align?: string;
  sign?: string;
  noNegativeZero?: string;
  alternate?: string;
  zero?: string;
  width?: string;
  grouping?: string;
  precision?: string;
  type?: string;
}

const SPEC =
  /^(?:(?<fill>.)?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<noNegativeZero>z)?(?<alternate>#)?(?<zero>0)?(?<width>\d+)?(?<grouping>[,_])?(?:\.(?<precision>\d+))?(?<type>.)?$/su;
/** A brace with no partner takes the rest of the text, or each later one would search it again. */
const TOKEN = /\{\{|\}\}|\{((?:[^{}!:[]|\[[^\]]*\])*)(?:!([^{}]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}].*/gs;
const ACCESSOR = /\.([^.[]+)|\[([^\]]+)\]|./gs;
const CONVERSIONS = new Map(Object.entries({ s: str, r: repr, a: ascii }));
const RADIXES = new Map(Object.entries({ d: 10, n: 10, b: 2, o: 8, x: 16, X: 16 }));

/** Python's `template.format(...)`, with the lookups of Jinja's sandbox. */
export function braceFormat(template: string, args: Value[], kwargs: Dict, sandbox: Sandbox): string {
  let automatic = 0;
  let isManual = false;

  function field(path: string): Value {
    const [first = ''] = /^[^.[]*/.exec(path) ?? [];
    if (first === '' && path !== '') unfaithful(`The format field '{${path}}'`, "it depends on Python's version");
    isManual ||= /^\d+$/.test(path);
    const position = path === '' ? automatic++ : /^\d+$/.test(first) ? Number(first) : undefined;
    if (isManual && automatic > 0) fail('value', "A format can't mix '{}' with numbered fields.");
    let value = position === undefined ? kwargs.get(first) : args[position];
    if (value === undefined) fail('runtime', `format() has no argument for '{${first}}'.`);
    for (const [, name, key] of path.slice(first.length).matchAll(ACCESSOR)) {
      if (name !== undefined) value = sandbox.getAttribute(value, name);
      else if (key !== undefined) value = sandbox.getItem(value, /^\d+$/.test(key) ? BigInt(key) : key);
      else fail('value', `The format field '{${path}}' is malformed.`);
    }
    return value;
  }

  function expand(text: string): string {
    if (text.length > 100_000) unfaithful('str.format on a text this long');
    spendOnText(text);
    let length = text.length;
    return text.replace(TOKEN, (whole, path?: string, conversion?: string, spec?: string) => {
      if (whole === '{{' || whole === '}}') return whole.slice(1);
      if (path === undefined)
        fail('value', `A '${whole[0]}' in this format has no partner. Write it twice for a brace.`);
      const value = field(path);
      const convert =
        conversion && (CONVERSIONS.get(conversion) ?? fail('value', `'!${conversion}' is no conversion.`));
      const part = formatValue(convert ? convert(value) : value, spec ? expand(spec) : '');
      length += part.length;
      allowLength(length);
      return part;
    });
  }

  return expand(template);
}

/** Python's `format(value, spec)`. */
function formatValue(wrapped: Value, specText: string): string {
  const value = unwrap(wrapped);
  if (value instanceof PyObject && value.format) return value.format(specText);
  if (value instanceof TextObject && !(value instanceof Markup)) {
    unfaithful(`Formatting ${aType(value)}`, "it depends on Python's version");
  }
  if (specText === '') return str(value);
  const number = asNumber(value);
  if (number === undefined && typeof value !== 'string' && !(value instanceof Markup)) {
    fail('type', `Python can't format ${aType(value)} with '${specText}'.`);
  }
  const spec: Spec | undefined = SPEC.exec(specText)?.groups;
  if (spec?.noNegativeZero || spec?.type === 'n') unfaithful(`The format '${specText}'`);
  const text = spec && (number === undefined ? formatText(str(value), spec) : formatNumber(number, spec));
  return text ?? fail('value', `'${specText}' is no format for ${aType(value)}.`);
}

function formatText(text: string, spec: Spec): string | undefined {
  if ((spec.type ?? 's') !== 's' || spec.sign || spec.alternate || spec.grouping || spec.align === '=')
    return undefined;
  return aligned('', spec.precision ? sliceText(text, 0, Number(spec.precision)) : text, spec, '<');
}

function formatNumber(number: bigint | number, spec: Spec): string | undefined {
  const { type = typeof number === 'bigint' ? 'd' : '', precision, grouping, alternate } = spec;
  const radix = RADIXES.get(type);
  let sign = isNegative(number) ? '-' : (spec.sign ?? '').replace('-', '');
  let digits: string;
  if (radix || type === 'c') {
    if (typeof number !== 'bigint' || precision || (grouping === ',' && radix !== 10)) return undefined;
    if (!radix) return spec.sign || alternate || grouping ? undefined : aligned('', characterOf(number), spec, '>');
    digits = type === 'X' ? abs(number).toString(radix).toUpperCase() : abs(number).toString(radix);
    if (alternate && radix !== 10) sign += `0${type}`;
  } else if ('eEfFgG%'.includes(type)) {
    digits = floatDigits(toFloat(number), type, precision ? Number(precision) : undefined, !!alternate);
  } else return undefined;

  const defaultAlign = spec.zero ? '=' : '>';
  const whole = radix ? digits : (/^\d*/.exec(digits)?.[0] ?? '');
  if (!grouping || whole === '') return aligned(sign, digits, spec, defaultAlign);
  const rest = digits.slice(whole.length);
  const padsWithZeros = (spec.align ?? defaultAlign) === '=' && fillOf(spec) === '0';
  const width = padsWithZeros ? Number(spec.width ?? 0) - sign.length - rest.length : 0;
  return aligned(sign, grouped(whole, grouping, (radix ?? 10) === 10 ? 3 : 4, width) + rest, spec, defaultAlign);
}

/** Zeros that fill `width` are grouped too. */
function grouped(digits: string, separator: string, size: number, width: number): string {
  const padded = repeatText('0', width - Math.floor((width - 1) / (size + 1)) - digits.length) + digits;
  const groups: string[] = [];
  spend(padded.length);
  for (let end = padded.length; end > 0; end -= size) groups.push(padded.slice(Math.max(0, end - size), end));
  return groups.reverse().join(separator);
}

function aligned(sign: string, body: string, spec: Spec, defaultAlign: string): string {
  const missing = Math.max(0, Number(spec.width ?? 0) - sign.length - textLength(body));
  const pad = (count: number) => repeatText(fillOf(spec), count);
  const align = spec.align ?? defaultAlign;
  if (align === '=') return sign + pad(missing) + body;
  const left = align === '<' ? 0 : align === '>' ? missing : Math.floor(missing / 2);
  return pad(left) + sign + body + pad(missing - left);
}

function fillOf({ fill, zero }: Spec): string {
  return fill ?? zero ?? ' ';
}
