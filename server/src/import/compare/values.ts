// The manifest's values in the exporter's terms, and both as Python would write them.
import { DURATION_PART, formOf } from '../../config';
import { type Data, dataToJson, textRepr } from '../../jinja';
import { jsonOrNull } from '../../render';
import { type Arguments, type Code, isTagged, type Reference, type Tagged, type Value } from '../written';

const UNIT_SECONDS: Record<string, number> = { d: 86_400, h: 3600, m: 60, s: 1, ms: 1e-3, us: 1e-6 };
const SOURCES = { $var: 'variable', $variable: 'variable', $env: 'env', $conn: 'connection' } as const;

export function asValue(data: Data): Value {
  if (Array.isArray(data)) return data.map(asValue);
  if (typeof data === 'bigint')
    return Number.isSafeInteger(Number(data)) ? Number(data) : { type: 'number', kind: 'int', text: String(data) };
  if (typeof data === 'number' && (Number.isInteger(data) || !Number.isFinite(data)))
    return { type: 'number', kind: 'float', text: dataToJson(data).replace('Infinity', 'inf').toLowerCase() };
  return data instanceof Map ? taggedOf(data) : data;
}

export function argumentsOf(entries: Iterable<[string, Data]> = []): Arguments {
  return Object.fromEntries([...entries].map(([name, data]) => [name, asValue(data)]));
}

export const timedelta = (seconds: number): Value => ({ type: 'timedelta', seconds });

/** The items of a list, a tuple or a set; of None, none; and else the value alone. */
export function listOf(value: Value | undefined): Value[] {
  if (isTagged(value) && (value.type === 'tuple' || value.type === 'set')) return value.items;
  return Array.isArray(value) ? value : value == null ? [] : [value];
}

export function entryOf(value: Value | undefined, key: string): Value | undefined {
  return isTagged(value) && value.type === 'dict' ? value.items.find(([name]) => name === key)?.[1] : undefined;
}

export const lastName = (code: Code): string => (code.type === 'local' ? code.name : code.path).replace(/.*\./, '');

export function shown(value: Value): string {
  if (typeof value === 'string') return textRepr(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (Array.isArray(value)) return `[${value.map(shown).join(', ')}]`;
  if (!isTagged(value)) return String(value ?? 'None');
  switch (value.type) {
    case 'dict':
      return `{${value.items.map((pair) => pair.map(shown).join(': ')).join(', ')}}`;
    case 'tuple':
      return `(${value.items.map(shown).join(', ')}${value.items.length === 1 ? ',' : ''})`;
    case 'set':
      return `{${value.items.map(shown).join(', ')}}`;
    case 'number':
      return value.text;
    case 'timedelta':
      return duration(value.seconds);
    case 'datetime':
    case 'date':
    case 'time':
      return value.iso;
    case 'enum':
      return `${value.class}.${value.name}`;
    case 'import':
      return value.path;
    case 'local':
      return `${value.name} of ${value.file}${value.line ? `:${value.line}` : ''}`;
    case 'object':
      return call(lastName(value.class), value.positional, value.args);
    case 'output':
      return `${value.task}.output${value.key === 'return_value' ? '' : `[${textRepr(value.key)}]`}`;
    case 'asset':
      return call('Asset', [value.uri], value.args);
    case 'assets':
      return call(value.needs, value.items, {});
    case 'reference':
      return referenceName(value);
    case 'text':
      return value.parts.map(shown).join(' + ');
    case 'withheld':
      return '***';
    case 'opaque':
      return `<${value.class}>`;
  }
}

/** Two references have the same name only if they give the same value. */
export function referenceName({ source, name, json, path, cast, default: given }: Reference): string {
  // `json.loads(Variable.get(name, text))` is `deserialize_json` with that text read.
  const read = json && typeof given === 'string' ? jsonOrNull(given) : null;
  const fallback = read === null ? given : asValue(read);
  const callee = { variable: 'Variable', connection: 'Connection', env: 'environ' }[source];
  const whole = call(callee, [name], fallback === undefined ? {} : { default: fallback });
  const part = (json ? `json(${whole})` : whole) + path.map((step) => `[${shown(step)}]`).join('');
  return cast ? `${cast}(${part})` : part;
}

function call(name: string, positional: Value[], args: Arguments): string {
  const keywords = Object.entries(args).map(([key, value]) => `${key}=${shown(value)}`);
  return `${name}(${[...positional.map(shown), ...keywords].join(', ')})`;
}

function duration(seconds: number): string {
  const [unit = 's', size = 1] =
    Object.entries(UNIT_SECONDS).find(([, size]) => size >= 1 && seconds % size === 0) ?? [];
  return seconds ? `${seconds / size}${unit}` : '0s';
}

function taggedOf(data: Map<string, Data>): Value {
  const form = formOf(data) ?? '';
  const marked = data.get(form) ?? null;
  const [text, items] = [String(marked), listOf(asValue(marked))];
  switch (form) {
    case '$duration': {
      const parts = [...text.matchAll(DURATION_PART)].map(
        ([, count, unit = '']) => Number(count) * (UNIT_SECONDS[unit] ?? 0),
      );
      return timedelta(parts.reduce((sum, part) => sum + part, 0) * (text.startsWith('-') ? -1 : 1));
    }
    case '$datetime':
      return { type: 'datetime', iso: text, zone: data.has('timezone') ? String(data.get('timezone')) : undefined };
    case '$date':
    case '$time':
      return { type: form === '$date' ? 'date' : 'time', iso: text };
    case '$set':
    case '$tuple':
      return { type: form === '$set' ? 'set' : 'tuple', items };
    case '$dict':
      return { type: 'dict', items: items.map(listOf).map(([key = null, item = null]) => [key, item]) };
    case '$import':
      return { type: 'import', path: text };
    case '$object':
      return objectOf(text, data);
    case '$output':
      return { type: 'output', task: text, key: String(data.get('key') ?? 'return_value') };
    case '$text':
      return { type: 'text', parts: items.map((it) => (isTagged(it) && it.type === 'reference' ? it : String(it))) };
    case '$var':
    case '$variable':
    case '$env':
    case '$conn':
      return {
        type: 'reference',
        source: SOURCES[form],
        name: text,
        json: data.get('json') ? true : undefined,
        path: [data.get('field') ?? [], data.get('path') ?? []]
          .flat()
          .map((it) => (typeof it === 'bigint' ? Number(it) : String(it))),
        default: data.has('default') ? asValue(data.get('default') ?? null) : undefined,
        cast: data.get('as') as Reference['cast'],
      };
    default:
      return { type: 'dict', items: [...data].map(([key, item]) => [key, asValue(item)]) };
  }
}

/** The exporter knows these classes, and gives them a type of their own. */
function objectOf(path: string, data: Map<string, Data>): Tagged {
  const positional = listOf(asValue(data.get('$args') ?? []));
  const args = argumentsOf([...data].filter(([key]) => !key.startsWith('$')));
  if (path === 'decimal.Decimal') return { type: 'number', kind: 'decimal', text: String(positional[0]) };
  if (/^airflow\..*\b(Asset|Dataset)$/.test(path)) {
    const { uri = positional[0] ?? args.name ?? null, ...others } = args;
    return { type: 'asset', uri, args: others };
  }
  return { type: 'object', class: { type: 'import', path }, positional, args };
}
