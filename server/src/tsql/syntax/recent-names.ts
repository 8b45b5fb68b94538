// Scripts repeat their words, so the lexemes of recent ones are remembered.
import { RESERVED } from './keywords';
import { detached, type Lexeme, lexemeOf } from './lexemes';

/** A `keyword` is a word that may be one, and a `word` is a part of a dotted name. */
type NameKind = 'keyword' | 'word' | 'quoted' | 'variable';

/** The longest name that SQL Server takes, with its quotes. */
const LONGEST_REMEMBERED = 130;
const SLOTS = 0x10000;

/** By the hash of a name, the last one that had it. Those that may be keywords have the even slots. */
const lexemes = new Array<Lexeme | undefined>(SLOTS).fill(undefined);
/** Their spellings, each as its length and then its codes. The first is empty, and matches no name. */
const spellings = new Uint16Array(0x80000);
/** By slot, where its spelling is. */
const places = new Int32Array(SLOTS);
let nextPlace = 1;

/** The hash of a name with one more character. */
export function hashWith(hash: number, code: number): number {
  return (Math.imul(hash, 167) + code) | 0;
}

/** The name that stands from `start` to `end` in `sql`, which has these codes. */
export function lexemeAt(
  kind: NameKind,
  sql: string,
  codes: Uint16Array,
  start: number,
  end: number,
  hash: number,
): Lexeme {
  const slot = ((Math.imul(hash, 0x9e3779b1) >>> 17) << 1) | (kind === 'keyword' ? 0 : 1);
  const known = spellings;
  let place = places[slot] as number;
  if (known[place] === end - start) {
    let at = start;
    while (at < end && known[++place] === codes[at]) at++;
    if (at === end) return lexemes[slot] as Lexeme;
  }
  return remembered(newLexeme(kind, detached(sql.slice(start, end))), slot, codes.subarray(start, end));
}

function newLexeme(kind: NameKind, spelling: string): Lexeme {
  if (kind !== 'keyword') return lexemeOf(kind, '', spelling);
  const key = spelling.toUpperCase();
  return lexemeOf(RESERVED.has(key) ? 'reserved' : 'word', key, spelling);
}

function remembered(lexeme: Lexeme, slot: number, spelling: Uint16Array): Lexeme {
  if (spelling.length > LONGEST_REMEMBERED) return lexeme;
  if (nextPlace + spelling.length >= spellings.length) {
    places.fill(0);
    nextPlace = 1;
  }
  lexemes[slot] = lexeme;
  places[slot] = nextPlace;
  spellings[nextPlace] = spelling.length;
  spellings.set(spelling, nextPlace + 1);
  nextPlace += 1 + spelling.length;
  return lexeme;
}
