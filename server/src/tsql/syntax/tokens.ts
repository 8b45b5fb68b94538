import type { Span } from '../../base';
import { SCAN_LIMITS } from '../limits';
import { BLANK, codesOf, DIGIT, LETTER, PLAIN_MARK, TYPES } from './characters';
import { RESERVED } from './keywords';
import { type Lexeme, lexemeOf, type TokenKind } from './lexemes';
import { hashWith, lexemeAt } from './recent-names';
import { regionAt } from './regions';

const NUMBER = /0x[\da-f]*|\d+(?:\.\d*)?(?:e[+-]?\d+|e\b)?/iy;
const MONEY = /\p{Sc} *[+-]?(?:\d+\.?\d*|\.\d+)/uy;
export const SQLCMD_VARIABLE = /\$\([^\s()'"$]+\)/y;
const SQLCMD_COMMAND =
  /(?::?!!|:(?:r|setvar|connect|on[ \t]+error|out|error|perftrace|exit|quit|reset|ed|list|listvar|serverlist|help|xml)(?![\w,):]))[^\r\n]*/iy;

const END_OF_TEXT = lexemeOf('end');
const STRING = lexemeOf('string');
const NUMERAL = lexemeOf('number');
const UNCLOSED = lexemeOf('unclosed');
const SCOPE_MARK = lexemeOf('mark', '::');
/** By character code. */
const MARKS = Array.from({ length: 128 }, (_, code) => lexemeOf('mark', String.fromCharCode(code)));
const DOT = MARKS[46];

// A script can have millions of tokens, so the place of each is a row of numbers.
const START = 0;
const END = 1;
const CLOSER = 2;
const ROW = 3;

/** The tokens from `first` up to `end`, which is left out. */
export interface TokenRange {
  first: number;
  end: number;
}

/** The tokens of one batch, by index. Comments and sqlcmd commands are left out. Past either end, the kind is `end`. */
export class Tokens {
  readonly commands: Span[] = [];
  length = 0;
  /** A limit ended the tokens before the end of the text. */
  readonly isCut: boolean;
  /** Text that isn't known stands outside its strings. */
  hasUnknown = false;
  /** Where a comment starts that never ends. */
  openComment: number | undefined = undefined;
  private readonly lexemes: Lexeme[];
  private rows: Int32Array;
  private readonly open: number[] = [];

  /** They take over the memory of `spent`, which must not be read again. */
  constructor(
    readonly sql: string,
    spent?: Tokens,
  ) {
    const likelyLength = 4 + Math.min(sql.length >> 2, SCAN_LIMITS.tokens);
    this.lexemes = spent?.lexemes ?? new Array(likelyLength);
    this.rows = spent?.rows ?? new Int32Array(ROW * likelyLength);
    this.isCut = !this.readAll(codesOf(sql));
  }

  kind(index: number): TokenKind {
    return this.lexeme(index).kind;
  }

  /** A mark, or a word in upper case. It is '' for any other token, and for a part of a dotted name. */
  key(index: number): string {
    return this.lexeme(index).key;
  }

  text(index: number): string {
    return this.sql.slice(this.start(index), this.end(index));
  }

  start(index: number): number {
    return this.cell(index, START, this.sql.length);
  }

  end(index: number): number {
    return this.cell(index, END, this.sql.length);
  }

  /** From the token `first` up to the token `end`, which is left out. */
  span(first: number, end: number): Span {
    return { start: this.start(first), end: this.end(Math.max(first, end - 1)) };
  }

  /** The next token, or the one after the `)` that closes this one. */
  after(index: number): number {
    return this.cell(index, CLOSER, index) + 1;
  }

  isName(index: number): boolean {
    const kind = this.kind(index);
    return kind === 'word' || kind === 'quoted';
  }

  /** Whether the token is nothing but text that isn't known, and so may be any amount of SQL. */
  isUnknown(index: number): boolean {
    return this.lexeme(index).isUnknown;
  }

  startsLine(index: number): boolean {
    return index === 0 || this.sql.slice(this.end(index - 1), this.start(index)).includes('\n');
  }

  /** Takes a misspelt word for the keyword that was meant. */
  correct(index: number, keyword: string): void {
    this.lexemes[index] = lexemeOf(RESERVED.has(keyword) ? 'reserved' : 'word', keyword, keyword);
  }

  lexeme(index: number): Lexeme {
    return index >= 0 && index < this.length ? (this.lexemes[index] as Lexeme) : END_OF_TEXT;
  }

  private cell(index: number, column: number, outside: number): number {
    return index >= 0 && index < this.length ? (this.rows[index * ROW + column] as number) : outside;
  }

  /** Whether it got to the end before a limit. */
  private readAll(codes: Uint16Array): boolean {
    const { length } = this.sql;
    const types = TYPES;
    let startsLine = true;
    for (let at = 0; at < length; ) {
      const code = codes[at] as number;
      const type = types[code];
      if (type === BLANK) {
        startsLine ||= code === 10;
        at++;
        continue;
      }
      if (this.length + this.commands.length >= SCAN_LIMITS.tokens || this.open.length > SCAN_LIMITS.depth)
        return false;
      if (type === LETTER) at = this.readWord(codes, at);
      else if (type === PLAIN_MARK) at = this.add(MARKS[code] as Lexeme, at, at + 1);
      else if (type === DIGIT) at = this.readNumber(codes, at);
      else at = this.readSpecialMark(codes, at, startsLine);
      startsLine = false;
    }
    return true;
  }

  /** Like each `read` method below, it returns where the next token may start. */
  private readWord(codes: Uint16Array, start: number): number {
    const { sql } = this;
    const types = TYPES;
    const first = codes[start] as number;
    let end = start;
    let hash = 0;
    let code = first;
    do {
      hash = hashWith(hash, code);
      code = codes[++end] as number;
    } while ((types[code] as number) >= DIGIT);
    // $(
    if (code === 40 && codes[end - 1] === 36) {
      end = endOfSqlcmdWord(sql, codes, end - 1);
      code = codes[end] as number;
    }
    // N'text'
    if (code === 39 && end === start + 1 && (first === 78 || first === 110)) return this.readString(start, end);
    if (first === 64) return this.addName(lexemeAt('variable', sql, codes, start, end, hash), start, end);
    const money = (first === 36 || first > 127) && endOf(MONEY, sql, start);
    if (money && money >= end) return this.add(NUMERAL, start, money);
    const followsDot = this.lexeme(this.length - 1) === DOT && this.end(this.length - 1) === start;
    const isPart = followsDot || (code === 46 && types[codes[end + 1] as number] !== DIGIT);
    return this.addName(lexemeAt(isPart ? 'word' : 'keyword', sql, codes, start, end, hash), start, end);
  }

  private readNumber(codes: Uint16Array, start: number): number {
    const { sql } = this;
    let end = start + 1;
    let code = codes[end] as number;
    while (code >= 48 && code <= 57) code = codes[++end] as number;
    const isWhole = code !== 46 && TYPES[code] !== LETTER;
    return this.add(NUMERAL, start, isWhole ? end : (endOf(NUMBER, sql, start) ?? end));
  }

  private readSpecialMark(codes: Uint16Array, start: number, startsLine: boolean): number {
    const { sql } = this;
    const mark = MARKS[codes[start] as number] as Lexeme;
    switch (mark.key) {
      case '(':
        this.open.push(this.length);
        break;
      case ')':
        if (this.open.length > 0) this.rows[(this.open.pop() as number) * ROW + CLOSER] = this.length;
        break;
      case ';':
        // Only OPENROWSET's parentheses hold a semicolon, so one that was left open doesn't swallow later statements.
        if (this.open.length > 0 && this.key((this.open.at(-1) as number) - 1) !== 'OPENROWSET') this.open.length = 0;
        break;
      case "'":
        return this.readString(start, start);
      case '[':
      case '"':
        return this.readQuoted(codes, start);
      case '-':
      case '/':
        if (sql.startsWith('--', start) || sql.startsWith('/*', start)) return this.readComment(start);
        break;
      case ':':
      case '!': {
        const end = startsLine && this.readCommand(start);
        if (end) return end;
        if (sql.startsWith('::', start)) return this.add(SCOPE_MARK, start, start + 2);
      }
    }
    return this.add(mark, start, start + 1);
  }

  private readCommand(start: number): number | undefined {
    const end = endOf(SQLCMD_COMMAND, this.sql, start);
    if (end) this.commands.push({ start, end });
    return end;
  }

  private readComment(start: number): number {
    const { end, closed } = regionAt(this.sql, start);
    if (!closed) this.openComment = start;
    return end;
  }

  private readString(start: number, opener: number): number {
    const { end, closed } = regionAt(this.sql, opener);
    return this.add(closed ? STRING : UNCLOSED, start, end);
  }

  private readQuoted(codes: Uint16Array, start: number): number {
    const { sql } = this;
    const { end, closed } = regionAt(sql, start);
    if (!closed) return this.add(UNCLOSED, start, end);
    let hash = 0;
    for (let at = start; at < end; at++) hash = hashWith(hash, codes[at] as number);
    return this.addName(lexemeAt('quoted', sql, codes, start, end, hash), start, end);
  }

  private addName(lexeme: Lexeme, start: number, end: number): number {
    if (lexeme.hasUnknown) this.hasUnknown = true;
    return this.add(lexeme, start, end);
  }

  private add(lexeme: Lexeme, start: number, end: number): number {
    const row = this.length * ROW;
    if (row === this.rows.length) this.grow();
    this.lexemes[this.length] = lexeme;
    this.rows[row + START] = start;
    this.rows[row + END] = end;
    this.rows[row + CLOSER] = this.length++;
    return end;
  }

  private grow(): void {
    const rows = new Int32Array(this.rows.length * 2);
    rows.set(this.rows);
    this.rows = rows;
  }
}

/** Where a match that starts at `start` ends. */
export function endOf(sticky: RegExp, sql: string, start: number): number | undefined {
  sticky.lastIndex = start;
  return sticky.test(sql) ? sticky.lastIndex : undefined;
}

/** A word goes on through the variables of sqlcmd. */
function endOfSqlcmdWord(sql: string, codes: Uint16Array, from: number): number {
  let end = from;
  while ((TYPES[codes[end] as number] as number) >= DIGIT)
    end = (codes[end] === 36 && endOf(SQLCMD_VARIABLE, sql, end)) || end + 1;
  return end;
}
