// Looking for a name in text that hasn't been parsed: strings, templates, and SQL that the parser passed over.
import type { Span } from '../../base';
import { UNKNOWN } from '../../tsql';

export const COMPUTED = new RegExp(String.raw`${UNKNOWN}+|\$\([^)]*\)`);
const LETTER = String.raw`[\p{L}\p{N}_@#$]`;

/** Tells where a text has the name as a whole word, in any case and however it is quoted. */
export function wordFinder(name: string) {
  const spelling = escaped(name).replace(/\\\]|['"]/g, '$&+');
  const pattern = new RegExp(`(?<!${LETTER})${spelling}(?!${LETTER})`, 'giu');
  return {
    isIn: (text: string): boolean => text.search(pattern) >= 0,
    spansIn: (text: string): Span[] =>
      Array.from(text.matchAll(pattern), ({ 0: word, index }) => ({ start: index, end: index + word.length })),
  };
}

export type Word = ReturnType<typeof wordFinder>;

/** Whether a name that holds a value of the run, or a variable of sqlcmd, can turn out to be this one. */
export function mayBe(written: string, name: string): boolean {
  const [first = '', ...parts] = written.toLowerCase().split(COMPUTED);
  const [key, last] = [name.toLowerCase(), parts.pop()];
  if (last === undefined) return first === key;
  let at = key.startsWith(first) ? first.length : Infinity;
  for (const part of parts)
    at = at <= key.length && key.includes(part, at) ? key.indexOf(part, at) + part.length : Infinity;
  return key.endsWith(last) && at <= key.length - last.length;
}

export function holds(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}
