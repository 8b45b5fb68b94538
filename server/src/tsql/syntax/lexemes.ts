// What kind of token a word or a mark is, and its key.

import { RESERVED, STARTERS } from './keywords';
import { UNKNOWN } from './unknown';

/** A `word` is a name or a keyword that isn't reserved. `unclosed` is a string or quoted name that the text cuts short. */
export type TokenKind = 'word' | 'reserved' | 'quoted' | 'variable' | 'string' | 'number' | 'mark' | 'unclosed' | 'end';

/** What equal tokens share. */
export interface Lexeme {
  kind: TokenKind;
  key: string;
  /** A word, variable or quoted name as it is written. */
  spelling: string;
  /** The same without its quotes, and that in lower case. */
  name: string;
  lower: string;
  /** It is nothing but text that isn't known. */
  isUnknown: boolean;
  hasUnknown: boolean;
  /** It spells a reserved word, even if it is part of a dotted name. */
  isReserved: boolean;
  isStarter: boolean;
}

const ONLY_UNKNOWN = new RegExp(`^(?:${UNKNOWN}+|\\$\\([^)]*\\))$`);

export function lexemeOf(kind: TokenKind, key = '', spelling = ''): Lexeme {
  const name = kind === 'quoted' ? withoutQuotes(spelling) : spelling;
  const hasUnknown = name.includes(UNKNOWN) || name.includes('$(');
  return {
    kind,
    key: key && interned(key),
    spelling,
    name,
    lower: nameKey(name),
    isUnknown: hasUnknown && kind === 'word' && ONLY_UNKNOWN.test(key),
    hasUnknown,
    isReserved: kind === 'reserved' || (kind === 'word' && key === '' && RESERVED.has(name.toUpperCase())),
    isStarter: kind === 'reserved' && STARTERS.has(key),
  };
}

/** As the usual collations compare names. An editor may save an accent as a character of its own. */
export function nameKey(name: string): string {
  const key = (/^[ -~]*$/.test(name) ? name : name.normalize('NFC')).toLowerCase();
  // `[ ]` is a name, and an empty key stands for none.
  return key.trimEnd() || key.slice(0, 1);
}

function withoutQuotes(text: string): string {
  const inside = text.slice(1, -1);
  const closer = text.slice(-1);
  return inside.includes(closer) ? inside.replaceAll(closer + closer, closer) : inside;
}

/** A slice that doesn't keep the whole script in memory. V8 copies the short ones anyway. */
export function detached(slice: string): string {
  return slice.length < 13 ? slice : ` ${slice}`.slice(1);
}

/** V8 keeps one copy of each property name. It compares those by address. */
function interned(text: string): string {
  const holder = Object.create(null);
  holder[text] = true;
  return Object.keys(holder)[0] ?? text;
}
