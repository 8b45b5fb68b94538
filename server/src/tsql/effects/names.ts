// Comparing the names of objects.
import type { Span } from '../../base';
import { COMPATIBILITY_VIEWS } from '../syntax/keywords';
import { detached } from '../syntax/lexemes';
import { UNKNOWN } from '../syntax/unknown';
import type { Identifier, Name } from '../tree';

/** A name that the tree doesn't have, such as one in a string. An effect is kept for much longer than its script. */
export function nameOf(parts: string[], { start, end }: Span): Name {
  return { start, end, parts: parts.map((text) => ({ start, end, text: detached(text), key: text.toLowerCase() })) };
}

/** The part that is `fromEnd` before the last, in lower case: 0 is the object and 1 its schema. */
export function partOf({ parts }: Name, fromEnd = 0): string {
  return fromEnd < parts.length ? (parts[parts.length - 1 - fromEnd] as Identifier).key : '';
}

/** Whether two names agree in each part that both have. */
export function mayBeSame(one: Name, other: Name): boolean {
  for (let fromEnd = 0; fromEnd < 4; fromEnd++) {
    const mine = partOf(one, fromEnd);
    const theirs = partOf(other, fromEnd);
    if (mine && theirs && mine !== theirs) return false;
  }
  return true;
}

/** Whether two names agree once a missing schema is taken for `dbo`. */
export function isSame(one: Name, other: Name): boolean {
  return mayBeSame(one, other) && (partOf(one, 1) || 'dbo') === (partOf(other, 1) || 'dbo');
}

/** The same, with no part that only one has or that is unknown. */
export function isSurelySame(one: Name, other: Name): boolean {
  if (partOf(one) !== partOf(other) || partOf(one, 2) !== partOf(other, 2) || partOf(one, 3) !== partOf(other, 3))
    return false;
  return isSame(one, other) && !one.parts.some(({ key }) => key.includes(UNKNOWN));
}

export function isSystem(name: Name): boolean {
  const schema = partOf(name, 1);
  if (schema === 'sys' || schema === 'information_schema') return true;
  const last = partOf(name);
  return (schema === '' || schema === 'dbo') && last.startsWith('sys') && COMPATIBILITY_VIEWS.has(last.toUpperCase());
}
