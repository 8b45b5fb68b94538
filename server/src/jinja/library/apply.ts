import { Problem } from '../problem';
import type { Span } from '../types';
import type { Members } from '../values/members';
import type { Arguments, Value } from '../values/value';
import { FILTER_TABLE } from './filters';
import { TEST_TABLE } from './tests';

export type Kind = 'filter' | 'test';

export function libraryOf(kind: Kind): Members<Value> {
  return kind === 'filter' ? FILTER_TABLE : TEST_TABLE;
}

/** `span` is that of the name, if it is written out. */
export function applyLibrary(kind: Kind, name: string, input: Value, args: Arguments, span?: Span): Value {
  const member = libraryOf(kind).find(name);
  if (member) return member.call(input, args);
  const { message, candidates } = unknownName(kind, name);
  throw new Problem('runtime', message, span, span && (() => candidates));
}

export function unknownName(kind: Kind, name: string): { message: string; candidates: string[] } {
  return { message: `Airflow has no ${kind} named '${name}'.`, candidates: libraryOf(kind).names() };
}
