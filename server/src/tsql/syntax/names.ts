import { COMPATIBILITY_VIEWS } from './keywords';
import type { TokenRange, Tokens } from './tokens';
import { UNKNOWN } from './unknown';

/** A name of one or more parts. A half-typed one ends in ''. */
export interface ObjectName extends TokenRange {
  parts: string[];
}

export function nameAt(tokens: Tokens, first: number): ObjectName | undefined {
  const isNamed = tokens.isName(first);
  if (!isNamed && tokens.key(first) !== '.') return undefined;
  const parts = [isNamed ? unquoted(tokens, first) : ''];
  let end = isNamed ? first + 1 : first;
  while (tokens.key(end) === '.') {
    end++;
    parts.push(tokens.isName(end) ? unquoted(tokens, end++) : '');
  }
  return { parts, first, end };
}

/** The name of what a statement reads or changes, which may be a table variable. */
export function tableAt(tokens: Tokens, first: number): ObjectName | undefined {
  if (tokens.kind(first) === 'variable') return { parts: [tokens.text(first)], first, end: first + 1 };
  return nameAt(tokens, first);
}

export function unquoted(tokens: Tokens, index: number): string {
  const text = tokens.text(index);
  if (tokens.kind(index) !== 'quoted') return text;
  const [inside, closer] = [text.slice(1, -1), text.slice(-1)];
  return inside.includes(closer) ? inside.replaceAll(closer + closer, closer) : inside;
}

/** The part that is `fromEnd` before the last, in lower case: 0 is the object and 1 its schema. */
export function partOf({ parts }: ObjectName, fromEnd = 0): string {
  return parts.at(-1 - fromEnd)?.toLowerCase() ?? '';
}

/** Whether two names agree in each part that both have. */
export function mayBeSame(one: ObjectName, other: ObjectName): boolean {
  return [0, 1, 2, 3].every((fromEnd) => {
    const [a, b] = [partOf(one, fromEnd), partOf(other, fromEnd)];
    return a === b || !a || !b;
  });
}

/** Whether two names agree once a missing schema is taken for `dbo`. */
export function isSame(one: ObjectName, other: ObjectName): boolean {
  return mayBeSame(one, other) && (partOf(one, 1) || 'dbo') === (partOf(other, 1) || 'dbo');
}

/** The same, with no part that only one has or that is unknown. */
export function isSurelySame(one: ObjectName, other: ObjectName): boolean {
  if ([0, 2, 3].some((fromEnd) => partOf(one, fromEnd) !== partOf(other, fromEnd))) return false;
  return isSame(one, other) && !one.parts.some((part) => part.includes(UNKNOWN));
}

export function isSystem(name: ObjectName): boolean {
  const schema = partOf(name, 1);
  if (schema === 'sys' || schema === 'information_schema') return true;
  return (schema === '' || schema === 'dbo') && COMPATIBILITY_VIEWS.has(partOf(name).toUpperCase());
}

/** With no schema, or in a system database, a name such as `sp_rename` is taken for the server's own. */
export function isSystemProcedure(parts: string[]): boolean {
  return /^[sx]p_/i.test(parts.at(-1) ?? '') && (parts.length === 1 || /^(master|msdb)$/i.test(parts.at(-3) ?? ''));
}
