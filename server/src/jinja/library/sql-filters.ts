import { deeper, joinTexts, lazily } from '../budget';
import { fail } from '../problem';
import type { Definitions } from '../values/members';
import { repr } from '../values/protocols';
import { replace } from '../values/string-methods';
import { asSequence, asText, aType, defined, type Value } from '../values/value';

export const SQL_FILTERS: Definitions<Value> = {
  'sql()': ['The value as a T-SQL literal; a list as literals between commas.', sqlLiteral],
  'ident()': ['The text as a name in brackets.', identifier],
};

function sqlLiteral(wrapped: Value): string {
  const value = defined(wrapped);
  if (value === null) return 'NULL';
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (typeof value === 'bigint' || typeof value === 'number') return repr(value).replace(/^-.*/, '($&)');
  const text = asText(value);
  if (text !== undefined) return `N'${replace(text, "'", "''", -1)}'`;
  const items = asSequence(value) ?? fail('type', `The filter 'sql' has no literal for ${aType(value)}.`);
  return deeper(() => joinTexts(lazily(items, sqlLiteral), ', ')) || 'NULL';
}

function identifier(value: Value): string {
  const name = asText(defined(value)) ?? fail('type', `The filter 'ident' needs text, not ${aType(value)}.`);
  return `[${replace(name, ']', ']]', -1)}]`;
}
