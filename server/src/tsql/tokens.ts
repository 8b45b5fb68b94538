import { regionAt } from './regions';
import type { Span } from './script';
import { RESERVED } from './words';

/** A `word` is a name or a keyword that isn't reserved. `unclosed` is a string or quoted name that the text cuts short. */
export type TokenKind = 'word' | 'reserved' | 'quoted' | 'variable' | 'string' | 'number' | 'mark' | 'unclosed' | 'end';

const NUMBER = /0x[\da-f]*|\d+(?:\.\d*)?(?:e[+-]?\d+)?/iy;
export const SQLCMD_VARIABLE = /\$\([^\s()'"$]+\)/y;
const SQLCMD_COMMAND =
  /(?::?!!|:(?:r|setvar|connect|on[ \t]+error|out|error|perftrace|exit|quit|reset|ed|list|listvar|serverlist|help|xml)(?![\w,):]))[^\r\n]*/iy;

/** The tokens of one batch, by index. Comments and sqlcmd commands are left out. Past either end, the kind is `end`. */
export class Tokens {
  readonly commands: Span[] = [];
  private readonly kinds: TokenKind[] = [];
  private readonly keys: string[] = [];
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];
  private readonly closers: number[] = [];
  private readonly open: number[] = [];

  constructor(readonly sql: string) {
    let startsLine = true;
    for (let at = 0; at < sql.length; ) {
      const code = sql.charCodeAt(at);
      if (isBlank(code)) {
        startsLine ||= code === 10;
        at++;
        continue;
      }
      at = (startsLine && (code === 58 || code === 33) && this.readCommand(at)) || this.read(at, code);
      startsLine = false;
    }
  }

  get length(): number {
    return this.kinds.length;
  }

  kind(index: number): TokenKind {
    return (index >= 0 && this.kinds[index]) || 'end';
  }

  /** A mark, or a word in upper case. It is '' for any other token, and for a part of a dotted name. */
  key(index: number): string {
    return (index >= 0 && this.keys[index]) || '';
  }

  text(index: number): string {
    return this.sql.slice(this.start(index), this.end(index));
  }

  start(index: number): number {
    return this.starts[index] ?? this.sql.length;
  }

  end(index: number): number {
    return this.ends[index] ?? this.sql.length;
  }

  /** From the token `first` up to the token `end`, which is left out. */
  span(first: number, end: number): Span {
    return { start: this.start(first), end: this.end(Math.max(first, end - 1)) };
  }

  /** The next token, or the one after the `)` that closes this one. */
  after(index: number): number {
    return (this.closers[index] ?? index) + 1;
  }

  isName(index: number): boolean {
    const kind = this.kind(index);
    return kind === 'word' || kind === 'quoted';
  }

  startsLine(index: number): boolean {
    return index === 0 || this.sql.slice(this.end(index - 1), this.start(index)).includes('\n');
  }

  private readCommand(start: number): number | undefined {
    const end = endOf(SQLCMD_COMMAND, this.sql, start);
    if (end) this.commands.push({ start, end });
    return end;
  }

  private read(start: number, code: number): number {
    const { sql } = this;
    const character = sql.charAt(start);
    const next = sql.charAt(start + 1);
    if (code >= 48 && code <= 57) return this.add('number', '', start, endOf(NUMBER, sql, start) ?? start + 1);
    if (next === "'" && (character === 'N' || character === 'n')) return this.readDelimited('string', start, start + 1);
    if (isLetter(code)) return this.readWord(start);
    if (character === "'") return this.readDelimited('string', start, start);
    if (character === '[' || character === '"') return this.readDelimited('quoted', start, start);
    if ((character === '-' && next === '-') || (character === '/' && next === '*')) return regionAt(sql, start).end;
    if (character === ':' && next === ':') return this.add('mark', '::', start, start + 2);
    this.pair(character);
    return this.add('mark', character, start, start + 1);
  }

  private readDelimited(kind: TokenKind, start: number, opener: number): number {
    const { end, closed } = regionAt(this.sql, opener);
    return this.add(closed ? kind : 'unclosed', '', start, end);
  }

  private readWord(start: number): number {
    const { sql } = this;
    let end = start;
    while (end < sql.length) {
      const code = sql.charCodeAt(end);
      if (!isLetter(code) && (code < 48 || code > 57)) break;
      end = (code === 36 && endOf(SQLCMD_VARIABLE, sql, end)) || end + 1;
    }
    if (sql[start] === '@') return this.add('variable', '', start, end);
    const followsDot = this.key(this.length - 1) === '.' && this.end(this.length - 1) === start;
    if (followsDot || (sql[end] === '.' && !/\d/.test(sql.charAt(end + 1)))) return this.add('word', '', start, end);
    const key = sql.slice(start, end).toUpperCase();
    return this.add(RESERVED.has(key) ? 'reserved' : 'word', key, start, end);
  }

  private pair(mark: string): void {
    if (mark === '(') this.open.push(this.length);
    // No parentheses hold a semicolon, so one that was left open doesn't swallow later statements.
    else if (mark === ';') this.open.length = 0;
    else if (mark === ')') {
      const opener = this.open.pop();
      if (opener !== undefined) this.closers[opener] = this.length;
    }
  }

  private add(kind: TokenKind, key: string, start: number, end: number): number {
    this.closers.push(this.length);
    this.kinds.push(kind);
    this.keys.push(key);
    this.starts.push(start);
    this.ends.push(end);
    return end;
  }
}

function endOf(sticky: RegExp, sql: string, start: number): number | undefined {
  sticky.lastIndex = start;
  return sticky.test(sql) ? sticky.lastIndex : undefined;
}

function isBlank(code: number): boolean {
  return code <= 32 || (code > 127 && /[\s\u0085\u200b]/.test(String.fromCharCode(code)));
}

/** Whether a word can start with it: a letter of any alphabet, `_`, `@`, `#` or `$`. */
function isLetter(code: number): boolean {
  if (code > 127) return !isBlank(code);
  return (code >= 97 && code <= 122) || (code >= 64 && code <= 90) || code === 95 || code === 35 || code === 36;
}
