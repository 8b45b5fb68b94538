// From the exporter's values to the manifest's.
import { listed } from '../../base';
import type { Data } from '../../jinja';
import { jsonOrNull } from '../../render';
import {
  type Arguments,
  type Code,
  isTagged,
  type Reference,
  type Tagged,
  type Value,
  type Withheld,
} from '../written';
import type { Subject } from './findings';
import { type Keys, keysOf, unlessEmpty } from './keys';
import { UNSETTLED_MODULE } from './stand-ins';

/** Where a value stands, such as `op_kwargs.hook`, and whom to tell if it can't be written. */
export interface Place {
  name: string;
  subject: Subject;
}

/** Undefined once `place` has been told why not. Inside a list or a mapping, that leaves a null. */
export function dataOf(value: Value, place: Place): Data | undefined {
  if (Array.isArray(value)) return itemsOf(value, place);
  if (isTagged(value)) return taggedData(value, place);
  return typeof value === 'number' && Number.isInteger(value) ? BigInt(value) : value;
}

export function argumentsOf(args: Arguments, subject: Subject): Keys {
  return keysOf(Object.entries(args).map(([name, value]) => [name, dataOf(value, { name, subject })]));
}

export function pathOf(code: Code, { name, subject }: Place): string {
  if (code.type === 'import') return code.path;
  const last = code.name.split('.').at(-1) ?? '';
  const isNamed = /^[A-Za-z_]\w*$/.test(last);
  const path = `${UNSETTLED_MODULE}.${isNamed ? last : 'your_function'}`;
  const where = code.line === undefined ? code.file : `${code.file}:${code.line}`;
  subject.leave(
    `${name} is ${isNamed ? last : 'a lambda'}, from ${where}, which no other DAG can import. ` +
      `Define it at the top of a module that has no DAG, and put its path in place of ${path}.`,
  );
  return path;
}

/** Such as `1h30m`. */
export function durationOf(seconds: number): string {
  let rest = Math.round(Math.abs(seconds) * 1e6);
  const units = Object.entries({ d: 864e8, h: 36e8, m: 6e7, s: 1e6, ms: 1e3, us: 1 }).map(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count ? `${count}${unit}` : '';
  });
  return `${seconds < 0 ? '-' : ''}${units.join('') || '0s'}`;
}

/** For a key that takes a duration as plain text. */
export function durationOrData(value: Value, place: Place): Data | undefined {
  return isTagged(value) && value.type === 'timedelta' ? durationOf(value.seconds) : dataOf(value, place);
}

/** The items of a list, a tuple or a set. */
export function itemsIn(value: Value | undefined): Value[] | undefined {
  if (Array.isArray(value)) return value;
  return isTagged(value) && (value.type === 'tuple' || value.type === 'set') ? value.items : undefined;
}

/** The entries of a dict whose keys are all text. */
export function entriesIn(value: Value | undefined): [string, Value][] | undefined {
  if (!isTagged(value) || value.type !== 'dict') return undefined;
  const entries = value.items.filter((item): item is [string, Value] => typeof item[0] === 'string');
  return entries.length === value.items.length ? entries : undefined;
}

/** An asset as `schedule`, `outlets` and `inlets` take it. */
export function assetOf(value: Value, place: Place): Data | undefined {
  if (isTagged(value) && value.type === 'assets')
    return keysOf({ [value.needs]: value.items.flatMap((item) => assetOf(item, place) ?? []) });
  if (!isTagged(value) || value.type !== 'asset') return dataOf(value, place);
  const uri = dataOf(value.uri, place);
  const more = argumentsOf(value.args, place.subject);
  if (uri === undefined) return undefined;
  if (more.get('name') === uri) more.delete('name');
  return typeof uri === 'string' && uri.includes('/') && !more.size ? uri : new Map([['uri', uri], ...more]);
}

export function referenceOf({ source, name, json, path, cast, default: fallback }: Reference, place: Place): Keys {
  const [field, ...inner] = path;
  const steps = (source === 'connection' ? inner : path).map((step) =>
    typeof step === 'number' ? BigInt(step) : step,
  );
  return keysOf({
    [{ variable: '$var', env: '$env', connection: '$conn' }[source]]: name,
    field: source === 'connection' ? field : undefined,
    default:
      json && typeof fallback === 'string'
        ? jsonOrNull(fallback)
        : fallback === undefined
          ? undefined
          : dataOf(fallback, inside(place, 'default')),
    json,
    path: unlessEmpty(steps),
    as: cast,
  });
}

export function leaveWithheld({ why, from }: Withheld, { name, subject }: Place): undefined {
  const causes = {
    secret: 'looks like a secret, so it is not written. Keep it in an Airflow variable, and refer to that',
    untraced: `is computed from ${listed(from) || 'a value that the DAG reads'}, so it is not written. Write it as a reference or a template`,
    moving: 'is another each time the DAG is parsed, so it is not written. Write a fixed value, or a template',
  };
  subject.leave(`${name} ${causes[why]}.`);
}

function taggedData(value: Tagged, place: Place): Data | undefined {
  switch (value.type) {
    case 'dict':
      return dictOf(withoutEnvironment(value, place), place);
    case 'tuple':
    case 'set':
      return keysOf({ [`$${value.type}`]: itemsOf(value.items, place) });
    case 'number':
      if (value.kind === 'decimal') return keysOf({ $object: 'decimal.Decimal', $args: [value.text] });
      return value.kind === 'int' ? BigInt(value.text) : Number(value.text.replace('inf', 'Infinity'));
    case 'timedelta':
      return keysOf({ $duration: durationOf(value.seconds) });
    case 'datetime':
      if (value.moving) return leaveWithheld({ type: 'withheld', why: 'moving', from: [] }, place);
      return keysOf({ $datetime: localPartOf(value.iso), timezone: value.zone ?? offsetOf(value.iso) });
    case 'date':
    case 'time':
      return keysOf({ [`$${value.type}`]: value.iso });
    case 'enum': {
      const inner = dataOf(value.value, place) ?? null;
      // Airflow takes the text for each of its own.
      return value.class.startsWith('airflow.') ? inner : keysOf({ $object: value.class, $args: [inner] });
    }
    case 'import':
    case 'local':
      return keysOf({ $import: pathOf(value, place) });
    case 'object':
      return keysOf([
        ['$object', pathOf(value.class, { ...place, name: `the class of ${place.name}` })],
        ['$args', unlessEmpty(itemsOf(value.positional, place))],
        ...membersOf(Object.entries(value.args), place),
      ]);
    case 'output':
      return keysOf({ $output: value.task, key: value.key === 'return_value' ? undefined : value.key });
    case 'reference':
      return referenceOf(value, place);
    case 'text':
      return keysOf({ $text: itemsOf(value.parts, place) });
    case 'withheld':
      return leaveWithheld(value, place);
    case 'asset':
    case 'assets':
    case 'opaque': {
      const what = value.type === 'opaque' ? `an object of the class ${value.class}` : 'an asset';
      place.subject.leave(
        `${place.name} is ${what}, which can't be written down. Make it with $object, or in a module for $import.`,
      );
      return undefined;
    }
  }
}

type Dict = Tagged & { type: 'dict' };

/** More than anyone passes on one by one, along with PATH. */
const WHOLE_ENVIRONMENT = 10;

/** A copy of `os.environ` names this machine's variables, and a DAG that read each of them would load nowhere else. */
function withoutEnvironment(dict: Dict, { name, subject }: Place): Dict {
  const isCopied = ([key, item]: [Value, Value]): boolean =>
    isTagged(item) && item.type === 'reference' && item.source === 'env' && item.name === key && !('default' in item);
  const hasPath = dict.items.some(([key]) => key === 'PATH');
  if (!hasPath || dict.items.filter(isCopied).length < WHOLE_ENVIRONMENT) return dict;
  subject.leave(
    `${name} has a copy of the whole environment, which is left out. Name what the task needs with $env, or give a BashOperator 'append_env: true'.`,
  );
  return { ...dict, items: dict.items.filter((item) => !isCopied(item)) };
}

function dictOf(dict: Dict, place: Place): Data {
  const entries = entriesIn(dict);
  if (entries?.every(([key]) => !key.startsWith('$') && key !== '<<')) return keysOf(membersOf(entries, place));
  return keysOf({ $dict: dict.items.map((pair) => itemsOf(pair, place)) });
}

function membersOf(entries: [string, Value][], place: Place): [string, Data][] {
  return entries.map(([key, item]) => [key, dataOf(item, inside(place, key)) ?? null]);
}

function itemsOf(items: Value[], { name, subject }: Place): Data[] {
  return items.map((item, index) => dataOf(item, { name: `${name}[${index}]`, subject }) ?? null);
}

export function inside({ name, subject }: Place, key: string): Place {
  return { name: `${name}.${key}`, subject };
}

const OFFSET = /(Z|[-+]\d\d:\d\d)$/;
export const localPartOf = (iso: string): string => iso.replace(OFFSET, '');
const offsetOf = (iso: string): string | undefined => OFFSET.exec(iso)?.[0].replace(/Z|\+00:00/, 'UTC');
