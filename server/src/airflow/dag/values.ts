// The manifest's values as Python, with the `$` forms in them.

import { DATE_TIME, DURATION_PART, formOf, UTC_OFFSET } from '../../config';
import type { Data } from '../../jinja';
import type { Imports } from './imports';
import { call, type Entries, flat, list, literal, optionalDict, type PythonCode, prefixed, string } from './python';

type Mapping = Map<string, Data>;

const MICROSECONDS: Record<string, bigint> = {
  d: 86_400_000_000n,
  h: 3_600_000_000n,
  m: 60_000_000n,
  s: 1_000_000n,
  ms: 1000n,
  us: 1n,
};
const UNIT_NAMES = ['days', 'hours', 'minutes', 'seconds', 'milliseconds', 'microseconds'];
const READERS: Record<string, string> = { $var: 'read_variable', $env: 'read_environment', $conn: 'read_connection' };

/** `taskNamed` gives the Python variable of the task that an `$output` names. */
export function valueCode(value: Data, imports: Imports, taskNamed?: (name: string) => string): PythonCode {
  const inner = (item: Data): PythonCode => valueCode(item, imports, taskNamed);
  if (Array.isArray(value)) return list(value.map(inner));
  if (!(value instanceof Map)) return literal(value);
  const form = formOf(value);
  const keywords = [...value].filter(([key]) => key !== form && key !== '$args');
  const entries = (): Entries => keywords.map(([key, item]) => [key, inner(item)]);
  if (form === undefined) return optionalDict(entries()) ?? '{}';
  const marked = value.get(form) ?? null;
  const [text, items] = [String(marked), Array.isArray(marked) ? marked : []];
  switch (form) {
    case '$duration':
      return duration(microsecondsOf(text));
    case '$datetime':
      return dateTime(text, value.get('timezone'), imports);
    case '$date':
      return call(imports.nameOf('datetime.date'), numbersOf(text));
    case '$time':
      return call(imports.nameOf('datetime.time'), numbersOf(`2000-01-01 ${text}`, 5).slice(3));
    case '$set':
      return items.length ? { open: '{', items: items.map(inner), close: '}' } : 'set()';
    case '$tuple':
      return tuple(items.map(inner));
    case '$dict':
      return dict(items.map((pair) => [pair].flat().map(inner)));
    case '$import':
      return imports.nameOf(text);
    case '$object':
      return call(imports.nameOf(text), [value.get('$args') ?? []].flat().map(inner), entries());
    case '$output': {
      const key = value.has('key') ? `[${string(String(value.get('key')))}]` : '';
      return `${taskNamed?.(text)}.output${key}`;
    }
    case '$variable':
      return call('variable', [string(text)]);
    default:
      return referenceCode(value, inner);
  }
}

/** For data, such as a param's default: of the forms, it can hold only references. */
export function dataCode(value: Data): PythonCode {
  if (Array.isArray(value)) return list(value.map(dataCode));
  if (!(value instanceof Map)) return literal(value);
  if (value.has('$text') || Object.keys(READERS).some((form) => value.has(form))) return referenceCode(value, dataCode);
  return optionalDict([...value].map(([key, item]) => [key, dataCode(item)])) ?? '{}';
}

export function timedelta(seconds: number): PythonCode {
  return duration(BigInt(Math.round(seconds * 1e6)));
}

function referenceCode(reference: Mapping, inner: (item: Data) => PythonCode): PythonCode {
  const form = formOf(reference) ?? '';
  const marked = reference.get(form) ?? null;
  if (form === '$text') return call('joined', [marked].flat().map(inner));
  const option = (key: string, write = inner) => (reference.has(key) ? write(reference.get(key) ?? null) : undefined);
  return call(READERS[form] ?? '', [string(String(marked)), option('field') ?? []].flat(), [
    ['default', option('default')],
    ['is_json', reference.get('json') ? 'True' : undefined],
    ['path', option('path', (path) => literal([path].flat()))],
    ['as_type', option('as')],
  ]);
}

function microsecondsOf(text: string): bigint {
  const parts = [...text.matchAll(DURATION_PART)];
  const sum = parts.reduce(
    (total, [, count = '', unit = '']) => total + BigInt(count) * (MICROSECONDS[unit] ?? 0n),
    0n,
  );
  return text.startsWith('-') ? -sum : sum;
}

/** In the largest unit that it is a whole number of. */
function duration(microseconds: bigint): PythonCode {
  const sizes = Object.values(MICROSECONDS);
  const unit = microseconds ? sizes.findIndex((size) => microseconds % size === 0n) : UNIT_NAMES.indexOf('seconds');
  return call('timedelta', [], [[UNIT_NAMES[unit] ?? '', String(microseconds / (sizes[unit] ?? 1n))]]);
}

function dateTime(text: string, timezone: Data | undefined, imports: Imports): PythonCode {
  if (timezone === undefined) return call(`${imports.nameOf('datetime.datetime')}.fromisoformat`, [string(iso(text))]);
  const [, sign, hours, minutes] = UTC_OFFSET.exec(String(timezone)) ?? [];
  const seconds = (sign === '-' ? -60 : 60) * (Number(hours) * 60 + Number(minutes));
  const zone = sign ? `pendulum.tz.fixed_timezone(${seconds})` : string(String(timezone));
  return call('pendulum.datetime', numbersOf(text), [['tz', zone]]);
}

/** Before Python 3.11, a fraction must have three or six digits. */
function iso(text: string): string {
  return text.replace(/\.(\d+)$/, (_, fraction: string) => `.${fraction.padEnd(6, '0')}`);
}

/** From the year to the microsecond, without the zeros at the end, but at least `least`. */
function numbersOf(text: string, least = 3): string[] {
  const parts = (DATE_TIME.exec(iso(text)) ?? []).slice(1).map((part) => Number(part ?? 0));
  while (parts.length > least && parts.at(-1) === 0) parts.pop();
  return parts.map(String);
}

function tuple(items: PythonCode[]): PythonCode {
  return { open: '(', items, close: items.length === 1 ? ',)' : ')' };
}

function dict(pairs: PythonCode[][]): PythonCode {
  // A key that is a call may have to be broken over lines, and imported.
  if (pairs.some(([key]) => typeof key !== 'string'))
    return call('dict', [
      call(
        'zip',
        [0, 1].map((side) => list(pairs.map((pair) => pair[side] ?? ''))),
      ),
    ]);
  return { open: '{', items: pairs.map(([key = '', item = '']) => prefixed(`${flat(key)}: `, item)), close: '}' };
}
