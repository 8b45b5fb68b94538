// What kind of token a word or a mark is, and its key. Scripts repeat their words, so recent ones are remembered.

import { BEFORE_OBJECTS, RESERVED } from './keywords';
import { UNKNOWN } from './unknown';

/** A `word` is a name or a keyword that isn't reserved. `unclosed` is a string or quoted name that the text cuts short. */
export type TokenKind = 'word' | 'reserved' | 'quoted' | 'variable' | 'string' | 'number' | 'mark' | 'unclosed' | 'end';

/** What equal tokens share. */
export interface Lexeme {
  kind: TokenKind;
  key: string;
  /** It is nothing but text that isn't known. */
  isUnknown: boolean;
  precedesObject: boolean;
}

const ONLY_UNKNOWN = new RegExp(`^(?:${UNKNOWN}+|\\$\\([^)]*\\))$`);
/** The longest name that SQL Server takes. */
const LONGEST_REMEMBERED = 128;
const SLOTS = 16_384;
/** By the hash of a word, the last one that had it. */
const recent = new Array<Lexeme | undefined>(SLOTS).fill(undefined);

export function lexemeOf(kind: TokenKind, key = ''): Lexeme {
  return {
    kind,
    key: interned(key),
    isUnknown: kind === 'word' && ONLY_UNKNOWN.test(key),
    precedesObject: BEFORE_OBJECTS.has(key),
  };
}

/** The hash of a word with one more character. It ignores the case of ASCII letters. */
export function hashWith(hash: number, code: number): number {
  return (hash * 167 + (code & ~32)) & (SLOTS - 1);
}

/** The word that stands from `start` to `end`, and has this hash. */
export function wordAt(sql: string, start: number, end: number, hash: number): Lexeme {
  const known = recent[hash];
  return known && spells(known.key, sql, start, end) ? known : learn(sql.slice(start, end).toUpperCase(), hash);
}

function learn(key: string, hash: number): Lexeme {
  const lexeme = lexemeOf(RESERVED.has(key) ? 'reserved' : 'word', key);
  if (key.length <= LONGEST_REMEMBERED) recent[hash] = lexeme;
  return lexeme;
}

function spells(key: string, sql: string, start: number, end: number): boolean {
  if (key.length !== end - start) return false;
  for (let at = start; at < end; at++) {
    const code = sql.charCodeAt(at);
    if (key.charCodeAt(at - start) !== (code >= 97 && code <= 122 ? code - 32 : code)) return false;
  }
  return true;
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
