import { allowSize, joinTexts, lazily, spend } from '../budget';
import { fail, unfaithful } from '../problem';
import { Dict, isReversible, PyIterator } from '../values/collections';
import { getItem } from '../values/lookup';
import { likeText } from '../values/markup';
import type { Definitions } from '../values/members';
import { binary, slice } from '../values/operators';
import {
  compare,
  equals,
  hashKey,
  isTrue,
  iterate,
  size,
  sorted,
  str,
  toIndex,
  toList,
  tryIterate,
  wrongType,
} from '../values/protocols';
import { type Arguments, asText, aType, defined, PyObject, Tuple, Undefined, type Value } from '../values/value';

/** Applies the filter or the test of this name. */
type Apply = (kind: 'filter' | 'test', name: string, input: Value, args: Arguments) => Value;
type Getter = (item: Value) => Value;

export const COLLECTION_FILTERS: Definitions<Value> = {
  'length()': ['The number of items or characters.', (value) => BigInt(size(value))],
  'count()': ['The same as length.', (value) => BigInt(size(value))],
  'list()': ['The items as a list.', toList],
  'first()': ['The first item.', (value) => firstOf(iterate(value), 'first')],
  'last()': ['The last item.', last],
  'reverse()': ['The items or characters, backwards.', reverse],
  "join(d='', attribute=None)": [
    'The items as text, with d between them.',
    (value, separator, attribute) => joinTexts(lazily(lazily(iterate(value), getter(attribute)), str), str(separator)),
  ],
  'sort(reverse=False, case_sensitive=False, attribute=None)': [
    'The items in order, by one or several attributes if given.',
    (value, reverse, caseSensitive, attribute) => {
      const getters = (asText(attribute)?.split(',') ?? [attribute]).map((path) => keyGetter(path, caseSensitive));
      return sorted(toList(value), (item) => getters.map((get) => get(item)), toIndex(reverse, "'reverse'") !== 0);
    },
  ],
  "dictsort(case_sensitive=False, by='key', reverse=False)": ["A dict's pairs, in order of key or of value.", dictsort],
  'unique(case_sensitive=False, attribute=None)': [
    'The items without repeats.',
    (value, caseSensitive, attribute) => new PyIterator(unique(value, keyGetter(attribute, caseSensitive))),
  ],
  'min(case_sensitive=False, attribute=None)': ['The smallest item.', extreme(-1)],
  'max(case_sensitive=False, attribute=None)': ['The largest item.', extreme(1)],
  'sum(attribute=None, start=0)': ['The sum of the items.', sum],
  'groupby(attribute, default=None, case_sensitive=False)': ['Pairs of a value and the items that have it.', groupBy],
  'batch(linecount, fill_with=None)': [
    'The items in lists of that length.',
    (value, length, filler) => new PyIterator(batches(value, length, filler)),
  ],
  'slice(slices, fill_with=None)': [
    'The items in that many lists.',
    (value, count, filler) => new PyIterator(slices(value, count, filler)),
  ],
  'items()': ["A dict's pairs; nothing for an undefined value.", (value) => new PyIterator(pairs(value))],
  'random()': ["A random item. It can't be previewed.", () => unfaithful("The filter 'random'")],
};

/** Those that call another filter, or a test, by its name. */
export function higherOrderFilters(apply: Apply): Definitions<Value> {
  return {
    'map(*args, **kwargs)': [
      "Each item through a filter, as map('upper'), or one attribute of each, as map(attribute='name').",
      (value, args: Value[], kwargs: Dict) => new PyIterator(mapped(apply, value, args, kwargs)),
    ],
    'select(*args, **kwargs)': [
      "The items that pass a test, as select('gt', 0), or that are true.",
      selector(apply, true, false),
    ],
    'reject(*args, **kwargs)': ['The items that fail a test, or that are false.', selector(apply, false, false)],
    'selectattr(*args, **kwargs)': [
      "The items whose attribute passes a test, as selectattr('db', 'eq', 'Shop'), or is true.",
      selector(apply, true, true),
    ],
    'rejectattr(*args, **kwargs)': [
      'The items whose attribute fails a test, or is false.',
      selector(apply, false, true),
    ],
  };
}

/** Follows a path such as 'address.0.city'. */
function getter(attribute: Value, fallback: Value = null): Getter {
  const parts = asText(attribute)?.split('.');
  const path =
    parts?.map((part) => (/^\d+$/.test(part) ? BigInt(part) : part)) ?? (attribute === null ? [] : [attribute]);
  return (item) =>
    path.reduce<Value>((object, key) => {
      const value = getItem(object, key);
      return fallback !== null && value instanceof Undefined ? fallback : value;
    }, item);
}

function keyGetter(attribute: Value, caseSensitive: Value, fallback: Value = null): Getter {
  const get = getter(attribute, fallback);
  if (isTrue(caseSensitive)) return get;
  return (item) => {
    const key = get(item);
    return asText(key)?.toLowerCase() ?? key;
  };
}

function firstOf(items: Iterable<Value>, which: string): Value {
  for (const item of items) return item;
  return new Undefined(`There is no ${which} item, because there are none.`);
}

function last(value: Value): Value {
  if (asText(value) === undefined && !isReversible(value) && !(value instanceof Undefined)) {
    const advice = value instanceof PyIterator ? " Add '| list' first." : '';
    fail('type', `There is no last item of ${aType(value)}.${advice}`);
  }
  const item = firstOf(toList(value).reverse(), 'last');
  return typeof item === 'string' ? likeText(value, item) : item;
}

function reverse(value: Value): Value {
  if (asText(value) !== undefined) return slice(value, null, null, -1n);
  if (!tryIterate(value)) fail('runtime', `Python can't reverse ${aType(value)}.`);
  const items = toList(value).reverse();
  const isSequence = value instanceof PyObject && value.item !== undefined && value.size !== undefined;
  return isReversible(value) || isSequence || value instanceof Undefined ? new PyIterator(items, 'reversed') : items;
}

function dictsort(value: Value, caseSensitive: Value, by: Value, reverse: Value): Value {
  if (by !== 'key' && by !== 'value') fail('runtime', "dictsort sorts by 'key' or by 'value'.");
  if (!(defined(value) instanceof Dict)) fail('runtime', `dictsort needs a dict, not ${aType(value)}.`);
  const items = [...pairs(value)];
  return sorted(items, keyGetter(by === 'key' ? 0n : 1n, caseSensitive), toIndex(reverse, "'reverse'") !== 0);
}

function* pairs(value: Value): Iterable<Value> {
  if (value instanceof Undefined) return;
  if (!(value instanceof Dict)) wrongType(value, "the input of 'items'", 'a dict');
  for (const pair of value.entries()) yield new Tuple(pair);
}

function* unique(value: Value, keyOf: Getter): Iterable<Value> {
  const seen = new Set<string>();
  for (const item of iterate(value)) {
    if (seen.size < seen.add(hashKey(keyOf(item))).size) yield item;
  }
}

function extreme(direction: number) {
  return (value: Value, caseSensitive: Value, attribute: Value): Value => {
    const keyOf = keyGetter(attribute, caseSensitive);
    let best: { item: Value; key: Value } | undefined;
    for (const item of iterate(value)) {
      const key = keyOf(item);
      if (!best || compare(key, best.key) * direction > 0) best = { item, key };
    }
    return firstOf(best ? [best.item] : [], direction > 0 ? 'largest' : 'smallest');
  };
}

function sum(value: Value, attribute: Value, start: Value): Value {
  if (asText(start) !== undefined) fail('type', "Python can't sum strings. Use the filter 'join'.");
  let total = start;
  // From 3.12 on, Python adds back what the additions of floats rounded away.
  let lost = 0;
  for (const item of lazily(iterate(value), getter(attribute))) {
    const next = binary('+', total, item);
    if (typeof total === 'number' && typeof item === 'number' && typeof next === 'number') {
      lost += Math.abs(total) >= Math.abs(item) ? total - next + item : item - next + total;
    }
    total = next;
  }
  const isAmbiguous = typeof total === 'number' && Number.isFinite(lost) && total + lost !== total;
  return isAmbiguous ? unfaithful('This sum of floats', "its last digit depends on Python's version") : total;
}

function groupBy(value: Value, attribute: Value, fallback: Value, caseSensitive: Value): Value {
  const keyOf = keyGetter(attribute, caseSensitive, fallback);
  const groups: [Value, ...Value[]][] = [];
  for (const item of sorted(toList(value), keyOf, false)) {
    const group = groups.at(-1);
    if (group && equals(keyOf(group[0]), keyOf(item))) group.push(item);
    else groups.push([item]);
  }
  return groups.map((items) => new Tuple([getter(attribute, fallback)(items[0]), items], ['grouper', 'list']));
}

function* batches(value: Value, length: Value, filler: Value): Iterable<Value> {
  let batch: Value[] = [];
  for (const item of iterate(value)) {
    if (equals(BigInt(batch.length), length)) {
      yield batch;
      batch = [];
    }
    allowSize(batch.push(item));
  }
  if (batch.length === 0) return;
  const isShort = filler !== null && compare(BigInt(batch.length), length) < 0;
  yield isShort ? binary('+', batch, binary('*', [filler], binary('-', length, BigInt(batch.length)))) : batch;
}

function* slices(value: Value, count: Value, filler: Value): Iterable<Value> {
  const items = toList(value);
  const shortest = Number(binary('//', BigInt(items.length), count));
  const total = toIndex(count, 'the number of slices');
  const longer = items.length % total;
  for (let at = 0, start = 0; at < total; at++) {
    const part = items.slice(start, start + shortest + (at < longer ? 1 : 0));
    start += part.length;
    spend();
    yield filler !== null && at >= longer ? [...part, filler] : part;
  }
}

function* mapped(apply: Apply, value: Value, args: Value[], kwargs: Dict): Iterable<Value> {
  if (!isTrue(value)) return;
  const attribute = kwargs.get('attribute');
  if (args.length > 0 || attribute === undefined) {
    if (args.length === 0) fail('runtime', "map() needs the name of a filter, or attribute='name'.");
    yield* lazily(iterate(value), named(apply, 'filter', args, kwargs));
    return;
  }
  const unknown = kwargs.names().find((name) => name !== 'attribute' && name !== 'default');
  if (unknown) fail('runtime', `map() takes no keyword argument '${unknown}'.`);
  yield* lazily(iterate(value), getter(attribute, kwargs.get('default')));
}

function selector(apply: Apply, wanted: boolean, byAttribute: boolean) {
  function* select(value: Value, args: Value[], kwargs: Dict): Iterable<Value> {
    if (!isTrue(value)) return;
    if (byAttribute && args.length === 0) fail('runtime', 'This filter needs the name of an attribute.');
    const get = getter(byAttribute ? (args[0] ?? null) : null);
    const rest = args.slice(byAttribute ? 1 : 0);
    const test: Getter = rest.length > 0 ? named(apply, 'test', rest, kwargs) : (item) => item;
    for (const item of iterate(value)) if (isTrue(test(get(item))) === wanted) yield item;
  }
  return (value: Value, args: Value[], kwargs: Dict) => new PyIterator(select(value, args, kwargs));
}

/** The filter or test that the first argument names, with the other arguments. */
function named(apply: Apply, kind: 'filter' | 'test', [name = null, ...rest]: Value[], kwargs: Dict): Getter {
  const args: Arguments = { positional: rest, keywords: new Map() };
  for (const [key, value] of kwargs.entries()) args.keywords.set(str(key), value);
  return (item) => apply(kind, str(name), item, args);
}
