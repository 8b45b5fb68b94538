// The parser's place in a batch, and what it knows of the statement there.
import type { Span } from '../../base';
import { PARSE_LIMITS } from '../limits';
import type { Lexeme, TokenKind } from '../syntax/lexemes';
import type { Tokens } from '../syntax/tokens';
import type { Change, Expression, Gap, ParsedScript, Query, Statement, SyntaxFault } from '../tree';

/** Every empty list of the tree. */
export const NONE: never[] = [];

/** The rules that lower ones lead back to. They are handed down, so that no files import each other in a circle. */
export interface Rules {
  query(p: Cursor): Query;
  enclosedQuery(p: Cursor, opener: number): Query;
  change(p: Cursor): Change;
  routineBody(p: Cursor): Statement[];
}

/** An OVER that names a window, which the query defines later. */
export interface WindowUse {
  name: string;
  over: Expression[];
}

export class Cursor {
  /** The index of the current token, and what is known of it. Offsets are those of the script. */
  at = 0;
  lexeme: Lexeme;
  kind: TokenKind = 'end';
  key = '';
  start = 0;
  /** The end of what was read last. */
  lastEnd: number;

  // Of the statement being read.
  broken = false;
  hasUnknown = false;
  fault: SyntaxFault | undefined = undefined;
  /** It ends in text that was passed over, so it may go on where the next seems to start. */
  endsLoosely = false;
  openParentheses = 0;
  windowUses: WindowUse[] = NONE;

  // Of the batch.
  readonly errors: SyntaxFault[] = [];
  /** What seems to be the next statement may be the rest of the last. */
  inDoubt = false;
  /** An error, unknown text or a sqlcmd command may have opened or closed a block. */
  blocksInDoubt: boolean;
  /** No `(` before this index opens a query. It keeps looking ahead linear. */
  noQueryBefore = 0;
  /** How many levels hold the current token, and the most that hold anything in the current operand. */
  depth = 0;
  deepest = 0;

  constructor(
    readonly tokens: Tokens,
    readonly offset: number,
    readonly script: ParsedScript,
    readonly rules: Rules,
    /** What is left of the limit on the tree's size. */
    public room: number,
  ) {
    this.lexeme = tokens.lexeme(0);
    this.lastEnd = offset;
    this.blocksInDoubt = tokens.hasUnknown || tokens.commands.length > 0;
    this.moveTo(0);
  }

  next(): void {
    if (this.kind === 'end') return;
    if (this.lexeme.hasUnknown) this.hasUnknown = true;
    this.lastEnd = this.tokens.end(this.at) + this.offset;
    this.moveTo(this.at + 1);
  }

  skip(count: number): void {
    for (let left = count; left > 0; left--) this.next();
  }

  moveTo(index: number): void {
    const lexeme = this.tokens.lexeme(index);
    this.at = index;
    this.lexeme = lexeme;
    this.kind = lexeme.kind;
    this.key = lexeme.key;
    this.start = this.tokens.start(index) + this.offset;
  }

  is(key: string): boolean {
    return this.key === key;
  }

  isOf(kind: TokenKind): boolean {
    return this.kind === kind;
  }

  isName(): boolean {
    return this.kind === 'word' || this.kind === 'quoted';
  }

  take(key: string): boolean {
    if (this.key !== key) return false;
    this.next();
    return true;
  }

  takeBoth(first: string, second: string): boolean {
    if (this.key !== first || this.peek(1) !== second) return false;
    this.skip(2);
    return true;
  }

  /** The key of a later token, or of an earlier one. */
  peek(ahead: number): string {
    return this.tokens.key(this.at + ahead);
  }

  peekKind(ahead: number): TokenKind {
    return this.tokens.kind(this.at + ahead);
  }

  startsLine(): boolean {
    return this.tokens.startsLine(this.at);
  }

  spanOf(index: number): Span {
    return { start: this.tokens.start(index) + this.offset, end: this.tokens.end(index) + this.offset };
  }

  /** A gap where something is awaited. What holds it reaches up to the next token. */
  missing(): Gap {
    this.lastEnd = this.start;
    return { kind: 'missing', start: this.start, end: this.start };
  }

  /** Only a statement's first error is kept. `index` is the token that it underlines. */
  fail(message: string, index = this.at, fix?: SyntaxFault['fix']): void {
    if (this.broken) return;
    this.broken = true;
    // Unknown text that is yet to be read may be what is missing.
    if (this.lexeme.hasUnknown || this.tokens.lexeme(this.at + 1).hasUnknown) return;
    const { start, end } = this.spanOf(Math.min(index, this.tokens.length - 1));
    this.fault = fix ? { code: 'sql-syntax', start, end, message, fix } : { code: 'sql-syntax', start, end, message };
  }

  /** Goes a level down. The caller takes it off `depth` again. */
  descend(): void {
    if (++this.depth > this.deepest) this.deepest = this.depth;
    if (this.depth > PARSE_LIMITS.depth) this.stop();
  }

  /** Notes that a new node holds all of the current operand. */
  wrap(): void {
    this.spend(4);
    if (++this.deepest > PARSE_LIMITS.depth) this.stop();
  }

  /** Counts memory, roughly, in the size of a literal's node. */
  spend(size: number): void {
    this.room -= size;
    if (this.room < 0) this.stop();
  }

  /** Ends the script here, so that every rule returns with what it has. */
  stop(): void {
    if (this.script.unread) return;
    this.script.unread = this.spanOf(Math.min(this.at, this.tokens.length - 1));
    this.tokens.length = this.at;
    this.moveTo(this.at);
    this.start = this.lastEnd;
  }
}
