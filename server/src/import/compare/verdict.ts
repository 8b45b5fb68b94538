// Whether a value of the pipeline is the written DAG's.
import { listed } from '../../base';
import { instantOf, parseStatedTime } from '../../config';
import { type Arguments, type Code, isTagged, type Tagged, type Value } from '../written';
import { lastName, listOf, referenceName, shown } from './values';

/** With `why`, it can't be told. That follows "In the DAG it". */
export type Verdict = boolean | { why: string };

type Of<Type extends Tagged['type']> = Tagged & { type: Type };

export interface Leeway {
  /** A tuple is as good as a list. */
  isData?: boolean;
  /** Judges two texts in place of `===`. Either may have references. */
  texts?(ours: Value, theirs: Value): Verdict;
}

export function judge(ours: Value | undefined, theirs: Value | undefined, leeway: Leeway = {}): Verdict {
  const why = whyUnknown(theirs);
  if (why) return isTagged(theirs) && theirs.type === 'local' && !mayBeMoved(ours) ? false : { why };
  if (ours === undefined || theirs === undefined) {
    // The manifest has no way to write it.
    const inner = ours === undefined && theirs !== undefined && !isTagged(theirs) ? listOf(theirs) : [];
    const whys = inner.map(whyUnknown);
    return whys[0] && whys.every(Boolean) ? { why: whys[0] } : ours === theirs;
  }
  if (leeway.texts && isText(ours) && isText(theirs)) return leeway.texts(ours, theirs);
  const inner = (a: Value | undefined, b: Value | undefined) => judge(a, b, leeway);
  const [a, b] = [ours, theirs].map((it) => (leeway.isData && isSequence(it) ? listOf(it) : it)) as [Value, Value];
  if (Array.isArray(a) && Array.isArray(b)) return inOrder(a, b, inner);
  return isTagged(a) && isTagged(b) ? judgeTagged(a, b, inner) : a === b;
}

/** One difference decides, whatever else is unknown. */
export function all(verdicts: Verdict[]): Verdict {
  return !verdicts.includes(false) && (verdicts.find((it) => it !== true) ?? true);
}

export function inAnyOrder(ours: Value[], theirs: Value[], inner: Judge = judge): Verdict {
  const left = [...ours];
  const unmatched = theirs.filter((value) => {
    const at = left.findIndex((it) => inner(it, value) === true);
    return at < 0 || !left.splice(at, 1);
  });
  return left.length <= unmatched.length && all(unmatched.map((value, at) => inner(left[at], value)));
}

export function whyUnknown(value: Value | undefined): string | undefined {
  if (!isTagged(value)) return undefined;
  switch (value.type) {
    case 'local':
      return `is ${shown(value)}, which no manifest can import`;
    case 'opaque':
      return `is an object of the class ${value.class}, which the export doesn't describe`;
    case 'datetime':
      return value.moving && 'comes from the clock';
    case 'reference':
      return whyUnknown(value.default) && `is ${value.name}, with a default that the export withholds`;
    case 'text':
      return value.parts.map(whyUnknown).find(Boolean);
    case 'withheld':
      return {
        secret: 'looks like a secret, so the export withholds it',
        untraced: `is computed from ${listed(value.from) || 'something read'}, so the export withholds it`,
        moving: 'is another each time the DAG is parsed',
      }[value.why];
    default:
      return undefined;
  }
}

type Judge = (ours: Value | undefined, theirs: Value | undefined) => Verdict;

const isText = (value: Value) =>
  typeof value === 'string' || (isTagged(value) && /^(text|reference)$/.test(value.type));
const isSequence = (value: Value) => isTagged(value) && value.type === 'tuple';

/** A function has no equal but a function. */
function mayBeMoved(ours: Value | undefined): boolean {
  return ours == null || (isTagged(ours) && (ours.type === 'import' || ours.type === 'object'));
}

function inOrder(ours: Value[], theirs: Value[], inner: Judge): Verdict {
  return ours.length === theirs.length && all(ours.map((value, at) => inner(value, theirs[at])));
}

function byName(ours: Arguments, theirs: Arguments, inner: Judge): Verdict {
  const [a, b] = [new Map(Object.entries(ours)), new Map(Object.entries(theirs))];
  return all([...new Set([...a.keys(), ...b.keys()])].map((name) => inner(a.get(name), b.get(name))));
}

function judgeTagged(ours: Tagged, theirs: Tagged, inner: Judge): Verdict {
  if (theirs.type === 'enum') {
    if (ours.type === 'import') return ours.path === shown(theirs);
    return ours.type === 'object' && shown(ours.class) === theirs.class && inner(ours.positional[0], theirs.value);
  }
  // What a module holds may be any object.
  if (ours.type === 'import' && theirs.type === 'object')
    return { why: `is ${shown(theirs)}, which ${ours.path} may be` };
  if (ours.type !== theirs.type) return false;
  switch (theirs.type) {
    case 'dict': {
      const entries = ({ items }: Of<'dict'>) => Object.fromEntries(items.map(([key, item]) => [shown(key), item]));
      if (theirs.items.some(([key]) => whyUnknown(key)))
        return inOrder((ours as Of<'dict'>).items, theirs.items, inner);
      return byName(entries(ours as Of<'dict'>), entries(theirs), inner);
    }
    case 'tuple':
      return inOrder(listOf(ours), theirs.items, inner);
    case 'set':
      return inAnyOrder(listOf(ours), theirs.items, inner);
    case 'assets':
      return (ours as Of<'assets'>).needs === theirs.needs && inAnyOrder((ours as Of<'assets'>).items, theirs.items);
    case 'asset':
      return judgeAssets(ours as Of<'asset'>, theirs);
    case 'number': {
      const { kind, text } = ours as Of<'number'>;
      return kind === theirs.kind && text === theirs.text;
    }
    case 'timedelta':
      return Math.abs((ours as Of<'timedelta'>).seconds - theirs.seconds) < 5e-7;
    case 'datetime':
      return momentOf(ours as Of<'datetime'>) === momentOf(theirs);
    case 'time':
      return momentOf({ iso: `2000-01-01T${shown(ours)}` }) === momentOf({ iso: `2000-01-01T${theirs.iso}` });
    case 'import':
      return judgeCode(ours as Code, theirs);
    case 'object':
      return judgeObjects(ours as Of<'object'>, theirs, inner);
    case 'reference':
      return referenceName(ours as Of<'reference'>) === referenceName(theirs);
    default:
      return shown(ours) === shown(theirs);
  }
}

/** The export has the module that defines it, and people import it from wherever it is on offer. */
export function judgeCode(ours: Code, theirs: Code): Verdict {
  const why = whyUnknown(theirs);
  if (why) return { why };
  const [a, b] = [shown(ours), shown(theirs)];
  if (a === b) return true;
  if (lastName(ours) !== lastName(theirs)) return false;
  if (/^(airflow|jinja2|pendulum)\./.test(a) && a.split('.')[0] === b.split('.')[0]) return true;
  return b.startsWith(a.replace(/[^.]*$/, '')) && { why: `is ${b}, which ${a} may be` };
}

/** The export names every argument that has a name, in the order of the signature. */
function judgeObjects(ours: Of<'object'>, theirs: Of<'object'>, inner: Judge): Verdict {
  const count = theirs.positional.length;
  const names = Object.keys(theirs.args);
  const named = ours.positional.slice(count).map((value, at) => [names[at] ?? `${at}`, value]);
  return all([
    judgeCode(ours.class, theirs.class),
    inOrder(ours.positional.slice(0, count), theirs.positional, inner),
    byName({ ...Object.fromEntries(named), ...ours.args }, theirs.args, inner),
  ]);
}

function judgeAssets(ours: Of<'asset'>, theirs: Of<'asset'>): Verdict {
  const described = ({ uri, args: { name = uri, group = 'asset', ...others } }: Of<'asset'>): Arguments => ({
    uri: normalUri(uri),
    name: normalUri(name),
    group: group === 'dataset' ? 'asset' : group,
    ...others,
  });
  return byName(described(ours), described(theirs), judge);
}

/** As Airflow and its mssql provider keep it. */
function normalUri(uri: Value): Value {
  if (typeof uri !== 'string') return uri;
  return uri
    .replace(/^[a-z][\w+.-]*(?=:\/\/)/i, (scheme) => scheme.toLowerCase())
    .replace(/^(mssql:\/\/[^/]*):1433\b/, '$1')
    .replace(/(?<=[^/])\/$/, '');
}

function momentOf({ iso, zone }: { iso: string; zone?: string }): string {
  const { local = iso, offset } = parseStatedTime(iso) ?? {};
  if (!offset && !zone) return local;
  return `${instantOf(local + (offset ?? ''), zone ?? 'UTC')}${/\.\d+/.exec(local)?.[0] ?? ''}`;
}
