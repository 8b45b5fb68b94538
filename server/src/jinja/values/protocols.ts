import { allowSize, deeper, joinTexts, lazily, spend, spendOnText } from '../budget';
import { fail, unfaithful } from '../problem';
import { floatRepr } from './float';
import { codePoints, compareTexts, textLength, textRepr } from './text';
import {
  asInteger,
  asNumber,
  asSequence,
  asText,
  aType,
  Decimal,
  Deferred,
  defined,
  PyObject,
  Tuple,
  Undefined,
  unwrap,
  type Value,
} from './value';

const beingPrinted = new Set<Value>();

/** What `{{ }}` prints. */
export function str(wrapped: Value): string {
  if (typeof wrapped === 'string') return wrapped;
  const value = unwrap(wrapped);
  return value instanceof PyObject && !(value instanceof Tuple && value.typeName === 'tuple')
    ? value.str()
    : repr(value);
}

export function repr(value: Value): string {
  if (value === null) return 'None';
  if (typeof value === 'string') return textRepr(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'number') return floatRepr(value);
  if (typeof value === 'bigint') return integerRepr(value);
  if (Array.isArray(value)) return `[${reprOfItems(value, lazily(value, repr))}]`;
  if (!(value instanceof Tuple) || value.typeName !== 'tuple') return value.repr();
  return `(${reprOfItems(value, lazily(value.items, repr))}${value.items.length === 1 ? ',' : ''})`;
}

/** The inside of a container's repr, which is `...` where it holds itself. */
export function reprOfItems(container: Value, items: Iterable<string>): string {
  if (beingPrinted.has(container)) return '...';
  beingPrinted.add(container);
  try {
    return deeper(() => joinTexts(items, ', '));
  } finally {
    beingPrinted.delete(container);
  }
}

export function isTrue(wrapped: Value): boolean {
  const value = unwrap(wrapped);
  if (typeof value !== 'object') return value !== false && value !== '' && value !== 0 && value !== 0n;
  if (value === null) return false;
  const sized = asText(value) ?? asSequence(value);
  return sized === undefined ? (value as PyObject).isTrue() : sized.length > 0;
}

export function equals(wrappedLeft: Value, wrappedRight: Value): boolean {
  const left = unwrap(wrappedLeft);
  const right = unwrap(wrappedRight);
  spend();
  if (left instanceof Undefined) return left.equals(right) || (right instanceof Undefined && right.equals(left));
  if (right instanceof Undefined || right instanceof Deferred) return right.equals(left);
  const number = comparable(left, right);
  if (number !== undefined) return compareNumbers(number, comparable(right, left) ?? Number.NaN) === 0;
  const text = asText(left);
  if (text !== undefined) {
    spendOnText(text);
    return text === asText(right);
  }
  const items = asSequence(left);
  if (!items) return left instanceof PyObject ? left.equals(right) : left === right;
  const others = Array.isArray(left) === Array.isArray(right) ? asSequence(right) : undefined;
  return items.length === others?.length && deeper(() => firstDifference(items, others) === -1);
}

/** The float that is nearest to a Decimal orders it as Python does, against any number but that very float. */
function comparable(value: Value, other: Value): bigint | number | undefined {
  const isTie = value instanceof Decimal && other === value.value && typeof other === 'number' && other % 1 !== 0;
  return value instanceof Decimal && !isTie ? value.value : asNumber(value);
}

/** How containers compare their items: an object is always equal to itself. */
export function isSameOrEqual(left: Value, right: Value): boolean {
  if (Number.isNaN(left) && Number.isNaN(right)) unfaithful('Comparing NaN inside a collection');
  return (typeof left === 'object' && left === right) || equals(left, right);
}

/** Negative, zero or positive; NaN when one is NaN. */
export function compare(wrappedLeft: Value, wrappedRight: Value): number {
  const left = defined(wrappedLeft);
  const right = defined(wrappedRight);
  spend();
  const [number, otherNumber] = [comparable(left, right), comparable(right, left)];
  if (number !== undefined && otherNumber !== undefined) return compareNumbers(number, otherNumber);
  const [text, otherText] = [asText(left), asText(right)];
  if (text !== undefined && otherText !== undefined) return compareTexts(text, otherText);
  const [items, others] = [asSequence(left), asSequence(right)];
  if (items && others && Array.isArray(left) === Array.isArray(right)) {
    const at = firstDifference(items, others);
    return at === -1 ? items.length - others.length : deeper(() => compare(items[at] ?? null, others[at] ?? null));
  }
  const order = left instanceof PyObject ? left.compare?.(right) : undefined;
  return order ?? fail('type', `Python can't tell which is greater of ${aType(left)} and ${aType(right)}.`);
}

export function sorted(items: readonly Value[], keyOf: (item: Value) => Value, reverse: boolean): Value[] {
  const keyed = items.map((item) => ({ item, key: keyOf(item) }));
  keyed.sort((a, b) => {
    const order = compare(a.key, b.key);
    if (Number.isNaN(order)) unfaithful('Sorting NaN');
    return reverse ? -order : order;
  });
  return keyed.map(({ item }) => item);
}

/** A string that is the same for values that are the same key of a dict; undefined if it can't be one. */
export function tryHashKey(wrapped: Value): string | undefined {
  const value = unwrap(wrapped);
  const text = asText(value);
  if (text !== undefined) {
    spendOnText(text);
    return `'${text}`;
  }
  if (Number.isNaN(value)) unfaithful('NaN as a key');
  const number = asNumber(value);
  if (number !== undefined) return String(Number.isInteger(number) ? BigInt(number) : number);
  if (value === null) return 'None';
  if (!(value instanceof Tuple)) return value instanceof PyObject ? value.hashKey() : undefined;
  const keys = deeper(() => value.items.map(tryHashKey));
  return keys.includes(undefined) ? undefined : `(${joinTexts(lazily(keys, (key) => `${key?.length}:${key}`))}`;
}

export function hashKey(value: Value): string {
  return tryHashKey(value) ?? fail('type', `Python can't use ${aType(value)} as a key, or look for one among keys.`);
}

export function tryIterate(wrapped: Value): Iterable<Value> | undefined {
  const value = unwrap(wrapped);
  return asText(value) ?? asSequence(value) ?? (value instanceof PyObject ? value.iterate?.() : undefined);
}

export function iterate(value: Value): Iterable<Value> {
  return counted(tryIterate(value) ?? fail('type', `Python can't loop over ${aType(unwrap(value))}.`));
}

export function toList(value: Value): Value[] {
  const items: Value[] = [];
  for (const item of iterate(value)) allowSize(items.push(item));
  return items;
}

export function trySize(wrapped: Value): number | undefined {
  const value = unwrap(wrapped);
  const text = asText(value);
  if (text !== undefined) return textLength(text);
  return asSequence(value)?.length ?? (value instanceof PyObject ? value.size?.() : undefined);
}

export function size(value: Value): number {
  const advice = tryIterate(value) ? " Add '| list' first." : '';
  return trySize(value) ?? fail('type', `There is no length for ${aType(unwrap(value))}.${advice}`);
}

export function contains(wrapped: Value, item: Value): boolean {
  const container = unwrap(wrapped);
  const text = asText(container);
  if (text !== undefined) {
    spendOnText(text);
    return text.includes(asText(item) ?? fail('type', `Only a str can be in a str, not ${aType(item)}.`));
  }
  if (container instanceof PyObject && container.contains) return container.contains(item);
  for (const candidate of iterate(container)) if (isSameOrEqual(candidate, item)) return true;
  return false;
}

/** `container[key]` as Python has it; undefined where it raises a TypeError or a LookupError. */
export function tryItem(container: Value, key: Value): Value | undefined {
  const text = asText(container);
  const items = text === undefined ? asSequence(container) : codePoints(text);
  if (items === undefined) return container instanceof PyObject ? container.item?.(key) : undefined;
  const index = asInteger(key);
  return index === undefined ? undefined : items.at(Number(index));
}

/** An int argument, as a number to count or index with. */
export function toIndex(value: Value, what: string): number {
  const integer = asInteger(value) ?? wrongType(value, what, 'an int');
  if (BigInt.asIntN(64, integer) !== integer) unfaithful(`An int this large as ${what}`);
  return Number(integer);
}

export function toText(value: Value, what: string): string {
  return asText(value) ?? wrongType(value, what, 'a str');
}

export function wrongType(value: Value, what: string, expected: string): never {
  if (value instanceof Undefined) value.fail();
  return fail('type', `Expected ${expected} as ${what}, but got ${aType(value)}.`);
}

function integerRepr(value: bigint): string {
  const digits = String(value);
  spendOnText(digits);
  return digits;
}

function compareNumbers(left: bigint | number, right: bigint | number): number {
  if (left < right) return -1;
  if (left > right) return 1;
  return left >= right ? 0 : Number.NaN;
}

function firstDifference(items: readonly Value[], others: readonly Value[]): number {
  return items.findIndex((item, at) => at < others.length && !isSameOrEqual(item, others[at] ?? null));
}

function* counted(items: Iterable<Value>): Iterable<Value> {
  for (const item of items) {
    spend();
    yield item;
  }
}
