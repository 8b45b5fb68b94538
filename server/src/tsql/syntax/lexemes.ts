// What kind of token a word or a mark is, and its key. Scripts repeat their words, so recent ones are remembered.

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
/** The longest name that SQL Server takes, with its quotes. */
const LONGEST_REMEMBERED = 130;
const SLOTS = 32_768;
/** By the hash of a word, the last one that had it. Those that may be keywords have the even slots. */
const recent = new Array<Lexeme | undefined>(2 * SLOTS).fill(undefined);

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

/** The hash of a word with one more character. */
export function hashWith(hash: number, code: number): number {
  return (hash * 167 + code) & (SLOTS - 1);
}

/** The word that stands from `start` to `end`, and has this hash. */
export function wordAt(sql: string, start: number, end: number, hash: number): Lexeme {
  const known = recent[2 * hash];
  if (known !== undefined && spells(known.spelling, sql, start, end)) return known;
  const spelling = detached(sql.slice(start, end));
  const key = spelling.toUpperCase();
  return remember(lexemeOf(RESERVED.has(key) ? 'reserved' : 'word', key, spelling), 2 * hash);
}

/** The same for what can be no keyword: a part of a dotted name, a quoted name or a variable. */
export function plainNameAt(kind: TokenKind, sql: string, start: number, end: number, hash: number): Lexeme {
  const known = recent[2 * hash + 1];
  if (known !== undefined && spells(known.spelling, sql, start, end)) return known;
  return remember(lexemeOf(kind, '', detached(sql.slice(start, end))), 2 * hash + 1);
}

function remember(lexeme: Lexeme, slot: number): Lexeme {
  if (lexeme.spelling.length <= LONGEST_REMEMBERED) recent[slot] = lexeme;
  return lexeme;
}

function spells(spelling: string, sql: string, start: number, end: number): boolean {
  if (spelling.length !== end - start) return false;
  for (let at = start; at < end; at++) if (spelling.charCodeAt(at - start) !== sql.charCodeAt(at)) return false;
  return true;
}

function withoutQuotes(text: string): string {
  const inside = text.slice(1, -1);
  const closer = text.slice(-1);
  return inside.includes(closer) ? inside.replaceAll(closer + closer, closer) : inside;
}

/** A slice that doesn't keep the whole script in memory. V8 copies the short ones anyway. */
export function detached(slice: string): string {
  return slice.length < 13 ? slice : interned(slice);
}

/** V8 keeps one copy of each property name. It compares by address, and unlike a slice it holds on to no script. */
function interned(text: string): string {
  const holder = Object.create(null);
  holder[text] = true;
  return Object.keys(holder)[0] ?? text;
}
