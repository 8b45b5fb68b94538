// Every filter and test, by name.

import type { Span } from '../../base';
import { DATE_FILTERS } from '../dates/filters';
import { Problem } from '../problem';
import { tryAttribute } from '../values/lookup';
import { Members } from '../values/members';
import { hashKey, isTrue } from '../values/protocols';
import { type Arguments, asText, aType, defined, Undefined, type Value } from '../values/value';
import { COLLECTION_FILTERS, higherOrderFilters } from './collection-filters';
import { NUMBER_FILTERS } from './number-filters';
import { SQL_FILTERS } from './sql-filters';
import { comparisonTests, VALUE_TESTS } from './tests';
import { TEXT_FILTERS } from './text-filters';
import { WEB_FILTERS } from './web-filters';

export type LibraryKind = 'filter' | 'test';

/** Finds a filter that only this pipeline has, or has otherwise. */
export type OwnFilter = (name: string) => ((input: Value, args: Arguments) => Value) | undefined;

/** What ours are named where the team has a `sql` or an `ident` of its own. */
export const RENAMED: ReadonlyMap<string, string> = new Map([
  ['sqldag_sql', 'sql'],
  ['sqldag_ident', 'ident'],
]);

// Filters such as `map` name other filters. A render is synchronous, so these needn't be passed to each.
let ownFilter: OwnFilter | undefined;

export const FILTER_TABLE = new Members<Value>({
  ...SQL_FILTERS,
  ...DATE_FILTERS,
  "default(default_value='', boolean=False)": [
    'The default if the value is undefined; with true, also if it is false.',
    orDefault,
  ],
  "d(default_value='', boolean=False)": ['The same as default.', orDefault],
  'attr(name: str)': ['The attribute of that name, and never a key.', attribute],
  ...TEXT_FILTERS,
  ...NUMBER_FILTERS,
  ...COLLECTION_FILTERS,
  ...higherOrderFilters(applyLibrary),
  ...WEB_FILTERS,
});

export const TEST_TABLE = new Members<Value>({
  ...VALUE_TESTS,
  'filter()': ['Whether a filter has this name.', (value) => isNameOf('filter', value)],
  'test()': ['Whether a test has this name.', (value) => isNameOf('test', value)],
  ...comparisonTests(),
});

export function libraryOf(kind: LibraryKind): Members<Value> {
  return kind === 'filter' ? FILTER_TABLE : TEST_TABLE;
}

export function withOwnFilters<T>(own: OwnFilter | undefined, run: () => T): T {
  const outer = ownFilter;
  ownFilter = own;
  try {
    return run();
  } finally {
    ownFilter = outer;
  }
}

/** `span` is that of the name, if it is written out. */
export function applyLibrary(kind: LibraryKind, name: string, input: Value, args: Arguments, span?: Span): Value {
  const own = kind === 'filter' ? ownFilter?.(name) : undefined;
  if (own) return own(input, args);
  const member = libraryOf(kind).find(name);
  if (member) return member.call(input, args);
  const { message, candidates } = unknownName(kind, name);
  throw new Problem('runtime', message, span, span && (() => candidates));
}

export function unknownName(kind: LibraryKind, name: string): { message: string; candidates: string[] } {
  return { message: `Airflow has no ${kind} named '${name}'.`, candidates: libraryOf(kind).names() };
}

function isNameOf(kind: LibraryKind, value: Value): boolean {
  hashKey(value);
  const name = asText(value) ?? '';
  return !!libraryOf(kind).find(name) || (kind === 'filter' && !!ownFilter?.(name));
}

function attribute(value: Value, name: string): Value {
  const found = tryAttribute(defined(value), name);
  return found === undefined ? new Undefined(`There is no attribute '${name}' of ${aType(value)}.`) : found;
}

function orDefault(value: Value, fallback: Value, alsoIfFalse: Value): Value {
  return value instanceof Undefined || (isTrue(alsoIfFalse) && !isTrue(value)) ? fallback : value;
}
