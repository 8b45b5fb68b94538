import { unfaithful } from '../problem';
import type { CompareOperator } from '../tree';
import { Dict } from '../values/collections';
import { Markup } from '../values/markup';
import type { Definitions } from '../values/members';
import { binary, comparison } from '../values/operators';
import { contains, equals, str, tryIterate, trySize } from '../values/protocols';
import { isLower, isUpper } from '../values/string-methods';
import {
  asNumber,
  asSequence,
  asText,
  IntObject,
  LazyProxy,
  LenientUndefined,
  PyObject,
  Tuple,
  typeName,
  Undefined,
  unwrap,
  type Value,
} from '../values/value';

const COMPARISONS: [CompareOperator, string, string[]][] = [
  ['==', 'equal to', ['eq', 'equalto']],
  ['!=', 'not equal to', ['ne']],
  ['<', 'less than', ['lt', 'lessthan']],
  ['<=', 'at most', ['le']],
  ['>', 'greater than', ['gt', 'greaterthan']],
  ['>=', 'at least', ['ge']],
];

export const VALUE_TESTS: Definitions<Value> = {
  'defined()': ['Whether the name, attribute or key exists.', (value) => !(value instanceof Undefined)],
  'undefined()': ["Whether the name, attribute or key doesn't exist.", (value) => value instanceof Undefined],
  'none()': ['Whether it is None.', (value) => value === null],
  'true()': ['Whether it is True itself.', (value) => value === true],
  'false()': ['Whether it is False itself.', (value) => value === false],
  'boolean()': ['Whether it is a bool.', (value) => typeof value === 'boolean'],
  'integer()': ['Whether it is an int.', (value) => typeof value === 'bigint' || value instanceof IntObject],
  'float()': ['Whether it is a float.', (value) => typeof value === 'number'],
  'number()': ['Whether it is an int, a float or a bool.', (value) => asNumber(value) !== undefined],
  'string()': ['Whether it is a str.', (value) => asText(value) !== undefined],
  'mapping()': ['Whether it is a dict.', (value) => value instanceof Dict],
  'sequence()': ['Whether it has a length and items: a str, list, tuple or dict.', isSequence],
  'iterable()': ['Whether it can be looped over.', (value) => tryIterate(value) !== undefined],
  'callable()': [
    'Whether it can be called.',
    (value) =>
      value instanceof LazyProxy ? unfaithful("'callable' on a proxy") : value instanceof PyObject && !!value.call,
  ],
  'escaped()': ['Whether it is marked as safe HTML.', (value) => value instanceof Markup],
  'lower()': ['Whether it is in lower case.', (value) => isLower(str(value))],
  'upper()': ['Whether it is in upper case.', (value) => isUpper(str(value))],
  'odd()': ['Whether it is odd.', (value) => equals(binary('%', value, 2n), 1n)],
  'even()': ['Whether it is even.', (value) => equals(binary('%', value, 2n), 0n)],
  'divisibleby(num)': ['Whether the number divides it.', (value, num) => equals(binary('%', value, num), 0n)],
  'in(seq)': ['Whether it is in the collection.', (value, collection) => contains(collection, value)],
  'sameas(other)': ['Whether it is the very same object.', isSameObject],
};

export function comparisonTests(): Definitions<Value> {
  const tests: Definitions<Value> = {};
  for (const [operator, words, names] of COMPARISONS) {
    for (const name of [...names, operator]) {
      tests[`${name}(other, /)`] = [`Whether it is ${words} the other.`, (a, b) => comparison(operator, a, b)];
    }
  }
  return tests;
}

function isSequence(value: Value): boolean {
  if (value instanceof Undefined) return value instanceof LenientUndefined;
  const hasItems = (asText(value) ?? asSequence(value)) !== undefined || (value instanceof PyObject && !!value.item);
  return hasItems && trySize(value) !== undefined;
}

/** Whether Python makes one object or two of equal strings, numbers and dates is its own affair. */
function isSameObject(value: Value, other: Value): boolean {
  const isSingleton = (it: Value) =>
    it === null || typeof it === 'boolean' || (typeof it === 'bigint' && it >= -5n && it <= 256n);
  const isMutable = (it: Value) => Array.isArray(it) || it instanceof Dict || it instanceof Undefined;
  if ([value, other].some((it) => isSingleton(it) || isMutable(it))) return value === other;
  if (value === other && value instanceof PyObject && !(value instanceof Tuple)) return true;
  const isSameType = typeName(unwrap(value)) === typeName(unwrap(other));
  return isSameType && equals(value, other) && unfaithful("'sameas' on equal values");
}
