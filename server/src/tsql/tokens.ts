import { regionAt } from './regions';
import type { Span } from './script';
import { RESERVED } from './words';

/** A `word` is a name or a keyword that isn't reserved. `unclosed` is a string or quoted name that the text cuts short. */
export type TokenKind = 'word' | 'reserved' | 'quoted' | 'variable' | 'string' | 'number' | 'mark' | 'unclosed' | 'end';

const NUMBER = /0x[\da-f]*|\d+(?:\.\d*)?(?:e[+-]?\d+)?/iy;
export const SQLCMD_VARIABLE = /\$\([^\s()'"$]+\)/y;
const SQLCMD_COMMAND =
  /(?::?!!|:(?:r|setvar|connect|on[ \t]+error|out|error|perftrace|exit|quit|reset|ed|list|listvar|serverlist|help|xml)(?![\w,):]))[^\r\n]*/iy;

interface Entry {
  kind: TokenKind;
  key: string;
}

const [ENTRY, START, END, CLOSER, ROW] = [0, 1, 2, 3, 4];
const UNKEYED_KINDS = ['end', 'word', 'quoted', 'variable', 'string', 'number', 'unclosed'] as const;
const UNKEYED: Entry[] = UNKEYED_KINDS.map((kind) => ({ kind, key: '' }));

/** The tokens of one batch, by index. Comments and sqlcmd commands are left out. Past either end, the kind is `end`. */
export class Tokens {
  readonly commands: Span[] = [];
  length = 0;
  // A script can have millions of tokens, so each is a row of numbers, and equal words share one entry.
  private rows = new Int32Array(ROW * 64);
  private readonly entries: Entry[] = [...UNKEYED];
  private readonly entryIds = new Map<string, number>();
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

  kind(index: number): TokenKind {
    return this.entries[this.cell(index, ENTRY, 0)]?.kind ?? 'end';
  }

  /** A mark, or a word in upper case. It is '' for any other token, and for a part of a dotted name. */
  key(index: number): string {
    return this.entries[this.cell(index, ENTRY, 0)]?.key ?? '';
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

  startsLine(index: number): boolean {
    return index === 0 || this.sql.slice(this.end(index - 1), this.start(index)).includes('\n');
  }

  private cell(index: number, column: number, outside: number): number {
    return index >= 0 && index < this.length ? (this.rows[index * ROW + column] ?? outside) : outside;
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
    if (isDigit(code)) return this.add('number', start, endOf(NUMBER, sql, start) ?? start + 1);
    if (next === "'" && (character === 'N' || character === 'n')) return this.readDelimited('string', start, start + 1);
    if (isLetter(code)) return this.readWord(start);
    if (character === "'") return this.readDelimited('string', start, start);
    if (character === '[' || character === '"') return this.readDelimited('quoted', start, start);
    if ((character === '-' && next === '-') || (character === '/' && next === '*')) return regionAt(sql, start).end;
    if (character === ':' && next === ':') return this.addKeyed('::', start);
    this.pair(character);
    return this.addKeyed(character, start);
  }

  private readDelimited(kind: 'string' | 'quoted', start: number, opener: number): number {
    const { end, closed } = regionAt(this.sql, opener);
    return this.add(closed ? kind : 'unclosed', start, end);
  }

  private readWord(start: number): number {
    const { sql } = this;
    let end = start;
    while (end < sql.length) {
      const code = sql.charCodeAt(end);
      if (!isLetter(code) && !isDigit(code)) break;
      end = (code === 36 && endOf(SQLCMD_VARIABLE, sql, end)) || end + 1;
    }
    if (sql[start] === '@') return this.add('variable', start, end);
    const followsDot = this.key(this.length - 1) === '.' && this.end(this.length - 1) === start;
    if (followsDot || (sql[end] === '.' && !isDigit(sql.charCodeAt(end + 1)))) return this.add('word', start, end);
    return this.addKeyed(sql.slice(start, end), start);
  }

  private pair(mark: string): void {
    if (mark === '(') this.open.push(this.length);
    // No parentheses hold a semicolon, so one that was left open doesn't swallow later statements.
    else if (mark === ';') this.open.length = 0;
    else if (mark === ')') {
      const opener = this.open.pop();
      if (opener !== undefined) this.rows[opener * ROW + CLOSER] = this.length;
    }
  }

  private add(kind: (typeof UNKEYED_KINDS)[number], start: number, end: number): number {
    return this.addRow(UNKEYED_KINDS.indexOf(kind), start, end);
  }

  private addKeyed(text: string, start: number): number {
    let id = this.entryIds.get(text);
    if (id === undefined) {
      const key = text.toUpperCase();
      const kind = isLetter(text.charCodeAt(0)) ? 'word' : 'mark';
      id = this.entries.push({ kind: RESERVED.has(key) ? 'reserved' : kind, key }) - 1;
      this.entryIds.set(text, id);
    }
    return this.addRow(id, start, start + text.length);
  }

  private addRow(entryId: number, start: number, end: number): number {
    const row = this.length * ROW;
    if (row === this.rows.length) {
      const rows = new Int32Array(row * 2);
      rows.set(this.rows);
      this.rows = rows;
    }
    this.rows[row + ENTRY] = entryId;
    this.rows[row + START] = start;
    this.rows[row + END] = end;
    this.rows[row + CLOSER] = this.length++;
    return end;
  }
}

function endOf(sticky: RegExp, sql: string, start: number): number | undefined {
  sticky.lastIndex = start;
  return sticky.test(sql) ? sticky.lastIndex : undefined;
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

function isBlank(code: number): boolean {
  return code <= 32 || (code > 127 && /[\s\u0085\u200b]/.test(String.fromCharCode(code)));
}

/** Whether a word can start with it: a letter of any alphabet, `_`, `@`, `#` or `$`. */
function isLetter(code: number): boolean {
  if (code > 127) return !isBlank(code);
  return (code >= 97 && code <= 122) || (code >= 64 && code <= 90) || code === 95 || code === 35 || code === 36;
}
