// Names, aliases and types.
import { wordSet } from '../syntax/keywords';
import type { ColumnList, Identifier, Name, TypeName, VariableName } from '../tree';
import { endsClause, passToken, wordStartsClause, wordStartsStatement } from './boundaries';
import { type Cursor, NONE } from './cursor';
import {
  CLAUSE_WORDS,
  close,
  correct,
  expected,
  isMeantAsName,
  open,
  reservedAsName,
  takeComma,
  unexpected,
} from './slips';

/** Reserved words that may follow a dot. */
const PSEUDO_COLUMNS = wordSet('identitycol rowguidcol');
const STANDARD_TYPES = new Map([
  ['double precision', 'float'],
  ['char varying', 'varchar'],
  ['character varying', 'varchar'],
  ['nchar varying', 'nvarchar'],
  ['ncharacter varying', 'nvarchar'],
  ['binary varying', 'varbinary'],
  ['national char', 'nchar'],
  ['national character', 'nchar'],
  ['national char varying', 'nvarchar'],
  ['national character varying', 'nvarchar'],
  ['national text', 'ntext'],
]);

/** The current token, whatever it is. */
export function takeIdentifier(p: Cursor): Identifier {
  const { start, lexeme } = p;
  p.next();
  p.spend(3);
  return { start, end: p.lastEnd, text: lexeme.name, key: lexeme.lower };
}

export function identifier(p: Cursor, what: string): Identifier {
  if (p.isName()) return takeIdentifier(p);
  if (isMeantAsName(p)) {
    reservedAsName(p);
    return takeIdentifier(p);
  }
  expected(p, what);
  return emptyAt(p, p.missing().start);
}

function emptyAt(p: Cursor, offset: number): Identifier {
  p.spend(2);
  return { start: offset, end: offset, text: '', key: '' };
}

export function variable(p: Cursor): VariableName {
  const { start, lexeme } = p;
  if (p.kind !== 'variable' && !lexeme.hasUnknown) {
    expected(p, 'a variable, which starts with @');
    p.missing();
    return { kind: 'variable', start, end: start, text: '', key: '' };
  }
  p.next();
  return { kind: 'variable', start, end: p.lastEnd, text: lexeme.name, key: lexeme.lower };
}

export function name(p: Cursor, what: string): Name {
  const { start } = p;
  const parts = nameParts(p, what);
  return { start, end: p.lastEnd, parts };
}

/** It leaves the `*` of `t.*`, after an empty part. */
export function nameParts(p: Cursor, what: string): Identifier[] {
  const first = p.key === '.' ? emptyAt(p, p.start) : identifier(p, what);
  if (!p.take('.')) return [first];
  const parts = [first, partAfterDot(p)];
  while (p.take('.')) parts.push(partAfterDot(p));
  return parts;
}

export function partAfterDot(p: Cursor): Identifier {
  if (p.isName() || PSEUDO_COLUMNS.has(p.lexeme.lower)) {
    if (p.lexeme.isReserved && !PSEUDO_COLUMNS.has(p.lexeme.lower)) reservedAsName(p);
    return takeIdentifier(p);
  }
  if (isRowLocator(p)) {
    const { start } = p;
    const key = `%%${p.peek(2).toLowerCase()}%%`;
    p.skip(5);
    return { start, end: p.lastEnd, text: key, key };
  }
  if (p.key !== '.' && p.key !== '*') p.fail('Expected a name after this dot.', p.at - 1);
  return emptyAt(p, p.lastEnd);
}

/** `%%physloc%%` and its like, which every table has. It is five tokens. */
export function isRowLocator(p: Cursor): boolean {
  return p.key === '%' && p.peekKind(2) === 'word' && [1, 3, 4].every((ahead) => p.peek(ahead) === '%');
}

/** The name of what a statement reads or changes, which may be a table variable. */
export function tableName(p: Cursor): Name {
  if (p.kind !== 'variable') return name(p, 'a table');
  const parts = [takeIdentifier(p)];
  while (p.take('.')) parts.push(partAfterDot(p));
  return nameOf(parts);
}

export function nameOf(parts: Identifier[]): Name {
  return { start: (parts[0] as Identifier).start, end: (parts.at(-1) as Identifier).end, parts };
}

/** Gives a name of one part the schema that its place implies. That part has an empty span. */
export function qualify({ start, parts }: Name, schema: string): void {
  if (parts.length === 1) parts.unshift({ start, end: start, text: schema, key: schema.toLowerCase() });
}

/** Reads a name that was passed over, and comes back. */
export function nameAt(p: Cursor, index: number): Name | undefined {
  const { at, lastEnd, broken, fault } = p;
  if (p.script.unread) return undefined;
  p.moveTo(index);
  const found = p.kind === 'string' ? nameOf([stringAsName(p)]) : p.isName() ? name(p, 'a name') : undefined;
  p.moveTo(at);
  p.lastEnd = lastEnd;
  p.broken = broken;
  p.fault = fault;
  return found;
}

export function stringAsName(p: Cursor): Identifier {
  const { start } = p;
  const written = p.tokens.text(p.at);
  const text = written.slice(written.indexOf("'") + 1, -1).replaceAll("''", "'");
  p.next();
  p.spend(3);
  return { start, end: p.lastEnd, text, key: text.toLowerCase() };
}

/** `[AS] name`, if one is here. That of a column may be a string. */
export function alias(p: Cursor, ofColumn: boolean): Identifier | undefined {
  const hasAs = p.take('AS');
  if (ofColumn && p.kind === 'string') return stringAsName(p);
  if (hasAs) return identifier(p, 'an alias');
  if (p.kind === 'quoted' || isBareThrow(p)) return takeIdentifier(p);
  if (p.kind !== 'word' || p.lexeme.isUnknown || wordStartsClause(p) || wordStartsStatement(p)) return undefined;
  return !mayFollowAlias(p) && correct(p, CLAUSE_WORDS) ? undefined : takeIdentifier(p);
}

/** With no semicolon before it and no arguments, the server takes it for an alias, and throws nothing. */
function isBareThrow(p: Cursor): boolean {
  if (p.key !== 'THROW') return false;
  const { kind, hasUnknown } = p.tokens.lexeme(p.at + 1);
  return kind !== 'number' && kind !== 'variable' && !hasUnknown;
}

/** In `SELECT a FORM t`, what follows FORM shows that it is no alias. */
function mayFollowAlias(p: Cursor): boolean {
  const { kind, key } = p.tokens.lexeme(p.at + 1);
  if (kind === 'reserved') return key !== 'BY' && key !== 'TOP' && key !== 'DISTINCT' && key !== 'TABLE';
  if (kind === 'mark') return key !== '*';
  p.moveTo(p.at + 1);
  const ends = endsClause(p) || p.lexeme.hasUnknown;
  p.moveTo(p.at - 1);
  return ends;
}

/** `(a, b)`. Of `t.a`, only `a` is kept. Those of a key or an index may be `sorted`. */
export function columnList(p: Cursor, sorted = false): ColumnList {
  const { start } = p;
  const names: Identifier[] = [];
  const opener = open(p);
  if (opener >= 0) {
    do {
      names.push(
        p.key === '.' || p.peek(1) === '.'
          ? (nameParts(p, 'a column').at(-1) as Identifier)
          : identifier(p, 'a column'),
      );
      if (sorted && !p.take('ASC')) p.take('DESC');
    } while (takeComma(p) || resumesList(p));
    close(p, opener);
  }
  return { start, end: p.lastEnd, names };
}

/** After an item with no comma, finds the next one in the same parentheses. */
export function resumesList(p: Cursor): boolean {
  if (p.key === ')' || endsClause(p)) return false;
  unexpected(p);
  while (!p.isName() && p.key !== ',' && !endsClause(p)) passToken(p);
  return p.isName() || takeComma(p);
}

export function typeName(p: Cursor): TypeName {
  const { start } = p;
  const named = standardType(p) ?? namedType(p);
  return { start, name: named, sizes: p.key === '(' && p.peek(1) !== 'SELECT' ? sizes(p) : NONE, end: p.lastEnd };
}

function namedType(p: Cursor): Name {
  if (p.key === 'CURSOR') return nameOf([takeIdentifier(p)]);
  // As in `national sys.char varying`.
  p.take('NATIONAL');
  const found = name(p, 'a type');
  p.take('VARYING');
  return found;
}

function standardType(p: Cursor): Name | undefined {
  if (p.key !== 'DOUBLE' && p.key !== 'NATIONAL' && p.peek(1) !== 'VARYING') return undefined;
  const count = p.peek(2) === 'VARYING' ? 3 : 2;
  const words = Array.from({ length: count }, (_, ahead) => p.tokens.lexeme(p.at + ahead).lower);
  const text = STANDARD_TYPES.get(words.join(' '));
  if (text === undefined) return undefined;
  const { start } = p;
  p.skip(count);
  return nameOf([{ start, end: p.lastEnd, text, key: text }]);
}

function sizes(p: Cursor): number[] {
  const found: number[] = [];
  const opener = open(p);
  do {
    if (p.kind === 'number') {
      found.push(Number(p.tokens.text(p.at)));
      p.next();
    } else if (p.take('MAX')) found.push(Number.POSITIVE_INFINITY);
    else {
      // The schemas of xml, the elements of a vector, or unknown text.
      if (!p.take('CONTENT')) p.take('DOCUMENT');
      if (!p.is(')') || p.peek(-1) === '(') name(p, 'a size');
      found.push(Number.NaN);
    }
  } while (takeComma(p));
  close(p, opener);
  return found;
}
