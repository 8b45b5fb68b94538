// Text that was meant as T-SQL, or for another tool to fill in, and that the server would refuse or take literally.

import type { Span } from '../../base';
import { firstFindings } from '../limits';
import { batchesOf, shifted } from './batches';
import { RESERVED, STARTERS, wordSet } from './keywords';
import { eachRegion, replaced } from './regions';
import { Tokens } from './tokens';
import { UNKNOWN } from './unknown';

export type NearMiss = { span: Span } & (
  | {
      /** A GO that ends no batch. */
      kind: 'go';
      /** What in the place of `span` would, where that is sure. */
      mended?: string;
    }
  | {
      /** `bind`: a driver's, for one value. `text`: a migration tool's or a script's, for any text. */
      kind: 'bind' | 'text';
      name?: string;
      inString: boolean;
    }
  /** A Jinja tag with blanks inside its braces. */
  | { kind: 'tag'; mended: string; inString: boolean }
  /** A run of one character that only looks like T-SQL's, or that can't be seen. */
  | { kind: 'character'; name: string; mended: string }
);

/** SQL Server takes U+3000 for a space, and U+200C and U+200D belong to the names of some languages. */
const LOOKALIKES: [characters: string, name: string, meant: string][] = [
  ['\u00a0\u2007\u202f', 'a no-break space', ' '],
  ['\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u205f', "a typesetter's space", ' '],
  ['\u00ad\u200b\u200e\u200f\u2060', 'an invisible character', ''],
  ['\ufeff', 'a byte order mark', ''],
  ['\u2018\u2019', 'a curly quote', "'"],
  ['\u201c\u201d', 'a curly quote', '"'],
  ['\u2013\u2212', 'a dash', '-'],
];
const LOOKALIKE = `[${LOOKALIKES.map(([characters]) => characters).join('')}]`;

const SPLIT_TAG = /\{\s{1,200}([{%#])\s{0,200}([^{}]{0,2000}?)([}%#])\s{0,200}\}/g;
const PLACEHOLDER_IN_TEXT = /\$\{([A-Za-z_][\w.:-]{0,200})\}|(?<=')%\((\w{1,200})\)s(?=')/g;
const PLACEHOLDER =
  /%\((?<named>\w+)\)[sd]\b|(?<bare>\?|%s\b|:(?<colon>[A-Za-z_]\w*))|[$#]?\{(?<braced>[\w.:-]*)\}|(?<![\w@#$])\$(?<dollars>[A-Za-z_]\w*)\$(?![\w$])/g;
const CHARACTER = new RegExp(`(${LOOKALIKE})\\1{0,999}`, 'g');

const GO_IN_COMPANY = /\bgo\d*\b(?:(?<!(?:^|\n)[ \t]{0,99}go)|(?![ \t]{0,99}(?:\r?\n|$)))/i;
const OTHER_SIGN = new RegExp(
  String.raw`\?|%(?:s\b|\(\w)|\{(?:\s{1,200}[{%#]|[\w.:-]{0,200}\})|\$\w{1,200}\$|:(?<![\w:].)[A-Za-z_]|${LOOKALIKE}`,
);

/** After these, `go` is the name of a column, table, label or procedure. */
const BEFORE_A_NAME = wordSet(`
  , ( = + - * / % & | ^ ~ . < > AND AS BY COLUMN DATABASE DISTINCT ELSE EXEC EXECUTE EXISTS FROM GOTO INTO JOIN NOT OR
  SCHEMA SELECT SET TABLE THEN TO UPDATE USE VIEW WHEN WHERE`);
const FIRST_IN_BATCH = /^(CREATE|ALTER) (OR|VIEW|PROC|PROCEDURE|FUNCTION|TRIGGER)$/;
/** Reserved words that end a value, so that a `%` or `:` after them is T-SQL's own. */
const VALUE_ENDS = /^(END|NULL|DEFAULT|USER|\w+_USER|CURRENT_\w+)$/;

/** A quick test, which holds for a template too if it holds for what is written in it. */
export function mayHoldNearMiss(text: string): boolean {
  return OTHER_SIGN.test(text) || GO_IN_COMPANY.test(text);
}

/** In the order of the text, and no more than SCAN_LIMITS allows. */
export function nearMisses(sql: string): NearMiss[] {
  return firstFindings(everyNearMiss(sql));
}

function* everyNearMiss(sql: string): Generator<NearMiss> {
  for (const { text, start } of GO_IN_COMPANY.test(sql) ? batchesOf(sql) : []) {
    if (!/\bgo\d*\b/i.test(text)) continue;
    const tokens = new Tokens(text);
    for (let at = 0; at < tokens.length; at++) {
      const miss = /^GO\d*$/.test(tokens.key(at)) && strayGo(tokens, at);
      if (miss) yield { ...miss, span: shifted(miss.span, start) };
    }
  }
  if (OTHER_SIGN.test(sql)) yield* strayMarks(sql);
}

function strayGo(tokens: Tokens, at: number): NearMiss | undefined {
  const { sql } = tokens;
  const isOnLine = (index: number): boolean => index < tokens.length && !tokens.startsLine(index);
  let next = at + 1;
  if (isOnLine(next) && tokens.key(next) === '-') next++;
  if (isOnLine(next) && tokens.kind(next) === 'number') next++;
  const count = sql.slice(tokens.start(at) + 2, tokens.end(next - 1)).trim();
  // A template or sqlcmd gives the count, and the line may be whole then.
  if (isOnLine(next) && (tokens.text(next).includes(UNKNOWN) || tokens.text(next).startsWith('$('))) return undefined;
  if (!isMeantAsGo(tokens, at, next)) return undefined;
  while (isOnLine(next) && tokens.key(next) === ';') next++;

  const span = { start: tokens.start(at), end: tokens.end(next - 1) };
  if (!/^(0*[1-9]\d*)?$/.test(count) || /--|\/\*/.test(sql.slice(span.start, span.end))) return { kind: 'go', span };
  const before = /(?:^|\n)[ \t]*$/.test(sql.slice(Math.max(0, span.start - 200), span.start)) ? '' : '\n';
  const after = /^[ \t\r]*(?:\n|--|$)/.test(sql.slice(span.end, span.end + 200)) ? '' : '\n';
  return { kind: 'go', span, mended: `${before}${tokens.text(at).slice(0, 2)}${count && ` ${count}`}${after}` };
}

/** GO is no reserved word: `FROM GoodsOut go` gives an alias. `next` is the token after it and its count. */
function isMeantAsGo(tokens: Tokens, at: number, next: number): boolean {
  const [before, after] = [tokens.key(at - 1), tokens.key(next)];
  const endsHere = next >= tokens.length || after === ';';
  if (after === ':' || tokens.isUnknown(at - 1)) return false;
  if (before === ';') return true;
  // The first word of a batch may be a procedure that is called.
  if (at === 0) return endsHere || STARTERS.has(after);
  if (BEFORE_A_NAME.has(before)) return false;
  if (tokens.key(at - 2) === 'USE' || FIRST_IN_BATCH.test(`${after} ${tokens.key(next + 1)}`)) return true;
  if (tokens.key(at) !== 'GO') return false;
  if (before === 'END' && tokens.startsLine(at - 1) && next >= tokens.length) return true;
  return tokens.startsLine(at) && (endsHere || (STARTERS.has(after) && !/^(WITH|END|ELSE)$/.test(after)));
}

function* strayMarks(sql: string): Generator<NearMiss> {
  // Blanks stand for comments, and quotes for all of each string and delimited name.
  const code = replaced(sql, eachRegion(sql), ({ kind, start, end }) =>
    (kind.endsWith('Comment') ? ' ' : "'").repeat(end - start),
  );
  const tags = firstFindings(splitTags(sql, code, 0, false));
  yield* tags;
  const tagSpans = tags.map(({ span }) => span);
  yield* placeholders(replaced(code, tagSpans, ({ start, end }) => "'".repeat(end - start)));
  for (const { 0: run, 1: character = '', index } of code.matchAll(CHARACTER)) {
    const [, name = '', meant = ''] = LOOKALIKES.find(([characters]) => characters.includes(character)) ?? [];
    yield { kind: 'character', name, mended: meant.repeat(run.length), span: spanAt(index, run) };
  }
  for (const { kind, start, end } of eachRegion(sql)) {
    const [text, inString] = [sql.slice(start, end), kind === 'string'];
    if (kind.endsWith('Comment') || !/[{%]/.test(text)) continue;
    yield* splitTags(text, text, start, inString);
    for (const { 0: written, 1: braced, 2: bound, index } of text.matchAll(PLACEHOLDER_IN_TEXT)) {
      if (bound && written.length + 2 < text.length) continue;
      yield { kind: bound ? 'bind' : 'text', name: bound ?? braced, inString, span: spanAt(start + index, written) };
    }
  }
}

/** They are looked for in `searched`, which has the offsets of `text`. */
function* splitTags(text: string, searched: string, offset: number, inString: boolean): Generator<NearMiss> {
  for (const { 0: match, 1: opener = '', 3: closer, index } of searched.matchAll(SPLIT_TAG)) {
    if (closer !== (opener === '{' ? '}' : opener)) continue;
    const written = text.slice(index, index + match.length);
    const body = written.slice(match.indexOf(opener, 1) + 1, match.lastIndexOf(closer, match.length - 2)).trim();
    const [, left = '', inside = body, right = ''] = (opener !== '{' && /^(-?)(.*?)(-?)$/s.exec(body)) || [];
    const mended = `{${opener}${left} ${inside.trim()} ${right}${closer}}`;
    yield { kind: 'tag', mended, inString, span: spanAt(offset + index, written) };
  }
}

function* placeholders(code: string): Generator<NearMiss> {
  for (const { 0: written, index, groups = {} } of code.matchAll(PLACEHOLDER)) {
    const { named, bare, colon, braced, dollars } = groups;
    if (bare && bare !== '?' && !awaitsValue(code, index)) continue;
    const name = named ?? colon ?? braced ?? dollars;
    yield { kind: named || bare ? 'bind' : 'text', name, inString: false, span: spanAt(index, written) };
  }
}

/** Otherwise `%s` takes a remainder, and `:name` follows a label or a JSON key, or is a command of sqlcmd. */
function awaitsValue(code: string, offset: number): boolean {
  const before = code.slice(Math.max(0, offset - 200), offset);
  if (code[offset] === ':' && /(^|\n)\s*$/.test(before)) return false;
  const last = /(?:(?<![\w@#$.])[A-Za-z_]+|\S)$/.exec(before.trimEnd())?.[0].toUpperCase() ?? '';
  return /^[-+=<>(,]$/.test(last) || (RESERVED.has(last) && !VALUE_ENDS.test(last));
}

function spanAt(start: number, text: string): Span {
  return { start, end: start + text.length };
}

/** Such as a no-break space, which we read as a plain one, as SQL Server does. */
export function isOddSpace(miss: NearMiss): boolean {
  return miss.kind === 'character' && miss.mended[0] === ' ';
}
