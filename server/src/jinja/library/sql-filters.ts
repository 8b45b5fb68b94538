// airflow/runtime/filters.py has the same two filters for Airflow. test/cases/filters.json holds both to one result.
import { deeper, joinTexts, lazily } from '../budget';
import { fail } from '../problem';
import { tryAttribute } from '../values/lookup';
import type { Definitions } from '../values/members';
import { repr, str } from '../values/protocols';
import { replace } from '../values/string-methods';
import { substitute } from '../values/text';
import { asSequence, asText, aType, Decimal, defined, PyObject, typeName, type Value } from '../values/value';

export const SQL_FILTERS: Definitions<Value> = {
  'sql()': ['The value as a T-SQL literal; a list as literals between commas.', sqlLiteral],
  'ident()': ['The text as a name in brackets.', identifier],
};

function sqlLiteral(wrapped: Value): string {
  const value = defined(wrapped);
  if (value === null) return 'NULL';
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (typeof value === 'number' && !Number.isFinite(value)) fail('value', `T-SQL has no literal for ${repr(value)}.`);
  // After a minus, a bare negative number would start a comment.
  if (typeof value === 'bigint' || typeof value === 'number') return repr(value).replace(/^-.*/, '($&)');
  if (value instanceof Decimal) return withoutExponent(value.str()).replace(/^-.*/, '($&)');
  const text = asText(value);
  if (text !== undefined) return stringLiteral(text);
  if (/^(?:date|time|datetime)$/i.test(typeName(value))) return dateLiteral(value);
  const items = asSequence(value) ?? fail('type', `The filter 'sql' has no literal for ${aType(value)}.`);
  return deeper(() => joinTexts(lazily(items, sqlLiteral), ', ')) || 'NULL';
}

/** With one, T-SQL would read a float. */
function withoutExponent(decimal: string): string {
  return decimal.replace(
    /(\d)\.?(\d*)E-(\d+)/,
    (_, first, rest, places) => `0.${'0'.repeat(places - 1)}${first}${rest}`,
  );
}

/** T-SQL drops a backslash together with the line break after it, so one such pair is put in for it to drop. */
function stringLiteral(text: string): string {
  return `N'${substitute(replace(text, "'", "''", -1), /\\(\r?\n)/g, (whole, lineBreak) => `\\${whole}${lineBreak}`)}'`;
}

/** Forms that no language setting reads differently. DATETIME takes three decimals, and no offset but Z. */
function dateLiteral(value: Value): string {
  const method = tryAttribute(value, 'isoformat');
  const iso = str((method instanceof PyObject && method.call?.({ positional: [], keywords: new Map() })) || '');
  if (!iso.includes(':')) return `'${iso.replaceAll('-', '')}'`;
  return `'${iso.replace(/(\.\d{3})000/, '$1').replace(/\+00:00$/, 'Z')}'`;
}

function identifier(value: Value): string {
  const name = asText(defined(value)) ?? fail('type', `The filter 'ident' needs text, not ${aType(value)}.`);
  if (name === '') fail('value', "The filter 'ident' got an empty name.");
  return `[${replace(name, ']', ']]', -1)}]`;
}
