// The columns and constraints of a table, wherever one is defined.
import { wordSet } from '../syntax/keywords';
import type { ColumnDefinition, Constraint, ForeignKeyTarget, Identifier, TableBody } from '../tree';
import { endsClause, endsStatement, opensCtes, opensQuery, passToken } from './boundaries';
import { type Cursor, NONE } from './cursor';
import { condition, value, valuesInParentheses } from './expressions';
import { columnList, identifier, name, nameOf, takeIdentifier, typeName } from './names';
import { appending, close, correct, expect, expected, open, reservedAsName, unexpected } from './slips';
import { passGroup } from './sources';

const CONSTRAINT_WORDS = wordSet('CONSTRAINT PRIMARY UNIQUE FOREIGN CHECK DEFAULT INDEX REFERENCES');
const INDEX_KINDS = wordSet('UNIQUE CLUSTERED NONCLUSTERED HASH COLUMNSTORE');
const PLAIN_OPTIONS = wordSet('PERSISTED ROWGUIDCOL FILESTREAM MASKED ENCRYPTED ENFORCED');
const OPTION_WORDS = wordSet('NULL NOT IDENTITY PRIMARY UNIQUE DEFAULT REFERENCES CONSTRAINT CHECK FOREIGN COLLATE');

/** `(columns and constraints)`. Those of CREATE TABLE AS SELECT are `untyped`. */
export function tableBody(p: Cursor, untyped = false): TableBody {
  const body: TableBody = { columns: [], constraints: [] };
  const opener = open(p);
  if (opener < 0) return body;
  // The server takes a comma before the `)`.
  do tableElement(p, body, untyped);
  while (p.take(',') ? p.key !== ')' : resumes(p));
  close(p, opener);
  return body;
}

/** After an element with no comma, finds the next one. */
function resumes(p: Cursor): boolean {
  if (p.key === ')' || endsStatement(p)) return false;
  if (startsConstraint(p)) return true;
  if (p.isName() && p.tokens.isName(p.at + 1)) {
    p.fail(
      'Columns need commas between them. Add one before this name.',
      p.at,
      appending(p, p.at - 1, 'Add a comma', ','),
    );
    return true;
  }
  unexpected(p);
  while (!p.is(',') && !p.is(')') && !p.is('REFERENCES') && !endsStatement(p)) passToken(p);
  return p.is('REFERENCES') || (p.take(',') && !p.is(')'));
}

/** After an error, passes over the rest of the statement, and keeps the tables that its foreign keys name. */
export function strayReferences(p: Cursor, body: TableBody): void {
  while (!endsStatement(p) && p.key !== 'AS') {
    if (p.key === 'REFERENCES') constraint(p, body, undefined);
    else p.next();
  }
}

function startsConstraint(p: Cursor): boolean {
  if (p.kind === 'reserved') return CONSTRAINT_WORDS.has(p.key);
  return (p.key === 'PERIOD' && p.peek(1) === 'FOR') || (p.key === 'CONNECTION' && p.peek(1) === '(');
}

export function tableElement(p: Cursor, body: TableBody, untyped = false): void {
  if (p.kind === 'word' && p.peek(1) === 'KEY') correct(p, ['PRIMARY', 'FOREIGN']);
  if (startsConstraint(p)) constraint(p, body, undefined);
  else body.columns.push(columnDefinition(p, body, untyped));
}

export function columnDefinition(p: Cursor, body: TableBody, untyped: boolean): ColumnDefinition {
  const { start } = p;
  const isReserved = p.kind === 'reserved' && p.peekKind(1) === 'word' && (!p.lexeme.isStarter || p.peek(2) !== '.');
  if (isReserved) reservedAsName(p);
  const named = isReserved ? takeIdentifier(p) : identifier(p, 'a column');
  const column: ColumnDefinition = {
    start,
    end: start,
    name: named,
    type: undefined,
    nullable: undefined,
    filled: undefined,
    hidden: false,
    value: undefined,
  };
  p.spend(5);
  if (p.take('AS')) {
    column.filled = 'computed';
    column.value = value(p);
  } else if (p.isName() || p.key === 'DOUBLE' || p.key === 'NATIONAL') column.type = typeName(p);
  else if (named.key === 'timestamp') column.type = { start, name: nameOf([named]), sizes: NONE, end: named.end };
  else if (!untyped) expected(p, "the column's type");
  while (p.key !== ',' && columnOption(p, column, body));
  column.end = p.lastEnd;
  return column;
}

function columnOption(p: Cursor, column: ColumnDefinition, body: TableBody): boolean {
  if (p.take('NULL')) column.nullable = true;
  else if (p.takeBoth('NOT', 'NULL')) column.nullable = false;
  else if (p.kind === 'reserved' && startsConstraint(p)) constraint(p, body, column.name);
  else if (p.take('IDENTITY')) {
    column.filled = 'identity';
    if (p.key === '(') valuesInParentheses(p, []);
  } else if (p.take('COLLATE')) identifier(p, 'a collation');
  else if (p.take('HIDDEN') || p.take('SPARSE')) column.hidden = true;
  else if (p.takeBoth('GENERATED', 'ALWAYS')) {
    column.filled = 'generated';
    expect(p, 'AS');
    identifier(p, 'ROW');
    if (!p.take('START') && !p.take('END')) expected(p, 'START or END');
  } else if (p.takeBoth('COLUMN_SET', 'FOR')) expect(p, 'ALL_SPARSE_COLUMNS');
  else if (PLAIN_OPTIONS.has(p.key) || p.lexeme.isUnknown) p.next();
  else if (p.key === 'NOT' && p.peek(1) !== 'FOR' && p.peek(1) !== 'ENFORCED') {
    p.next();
    if (expect(p, 'NULL')) column.nullable = false;
  } else
    return (
      storageOption(p) ||
      (p.kind === 'word' && !p.tokens.isName(p.at + 1) && !endsClause(p) && correct(p, OPTION_WORDS))
    );
  return true;
}

/** Passes over one of the options that a column, a key or an index can end in. */
export function storageOption(p: Cursor): boolean {
  if (p.takeBoth('NOT', 'ENFORCED') || p.takeBoth('WITH', 'VALUES')) return true;
  if (p.takeBoth('NOT', 'FOR')) expect(p, 'REPLICATION');
  else if (p.key === 'WITH' && !opensCtes(p)) {
    p.next();
    if (p.is('(')) passGroup(p);
    else oldOptions(p);
  } else if (p.key === 'ON' || p.key === 'FILESTREAM_ON' || p.key === 'TEXTIMAGE_ON') {
    p.next();
    if (p.kind === 'string' || p.is('DEFAULT') || p.is('PRIMARY')) p.next();
    else identifier(p, 'a filegroup');
    if (p.is('(') && !opensQuery(p)) passGroup(p);
  } else return false;
  return true;
}

/** `WITH FILLFACTOR = 80, PAD_INDEX`, with no parentheses. */
function oldOptions(p: Cursor): void {
  const isOption = (key: string) =>
    /^(FILLFACTOR|PAD_INDEX|IGNORE_DUP_KEY|DROP_EXISTING|SORT\w+|STATISTICS_\w+)$/.test(key);
  do {
    if (!endsClause(p)) p.next();
    if (p.take('=')) p.next();
  } while (isOption(p.key) || (isOption(p.peek(1)) && p.take(',')));
}

/** `column` is the one that it is written on. */
function constraint(p: Cursor, body: TableBody, column: Identifier | undefined): void {
  const { start } = p;
  if (p.take('CONSTRAINT')) {
    identifier(p, "the constraint's name");
    if (column && (p.key === 'NULL' || p.key === 'NOT')) return;
    if (p.kind === 'word' && p.key !== 'CONNECTION') correct(p, CONSTRAINT_WORDS);
  }
  const found: Constraint = {
    kind: 'check',
    start,
    end: start,
    columns: column ? [column] : NONE,
    value: undefined,
    references: undefined,
  };
  p.spend(5);
  if (!constraintProper(p, found)) return;
  while (storageOption(p));
  found.end = p.lastEnd;
  body.constraints.push(found);
}

function constraintProper(p: Cursor, found: Constraint): boolean {
  const { key } = p;
  if (!startsConstraint(p) || key === 'CONSTRAINT') {
    expected(p, 'PRIMARY KEY, UNIQUE, FOREIGN KEY, CHECK or DEFAULT');
    return false;
  }
  if (key !== 'REFERENCES') p.next();
  switch (key) {
    case 'PRIMARY':
    case 'UNIQUE':
    case 'INDEX':
      found.kind = key === 'PRIMARY' ? 'primary key' : key === 'UNIQUE' ? 'unique' : 'index';
      if (key === 'PRIMARY') expect(p, 'KEY');
      if (key === 'INDEX') identifier(p, "the index's name");
      while (INDEX_KINDS.has(p.key)) p.next();
      indexColumns(p, found);
      return true;
    case 'CHECK': {
      if (p.takeBoth('NOT', 'FOR')) expect(p, 'REPLICATION');
      const opener = open(p);
      found.value = condition(p);
      close(p, opener);
      return true;
    }
    case 'DEFAULT':
      found.kind = 'default';
      found.value = value(p);
      if (p.take('FOR')) found.columns = [identifier(p, 'a column')];
      return true;
    case 'PERIOD':
      found.kind = 'period';
      p.skip(2);
      found.columns = columnList(p).names;
      return true;
    case 'CONNECTION':
      passGroup(p);
      actions(p);
      return false;
    default:
      found.kind = 'foreign key';
      if (key === 'FOREIGN') expect(p, 'KEY');
      if (p.key === '(') found.columns = columnList(p).names;
      if (expect(p, 'REFERENCES')) found.references = foreignKeyTarget(p);
      return true;
  }
}

/** The keys of an index, its INCLUDE and ORDER columns, and its filter. */
export function indexColumns(p: Cursor, found: Pick<Constraint, 'columns' | 'value'>): void {
  if (p.key === '(' && !opensQuery(p)) found.columns = columnList(p, true).names;
  if (p.key === 'ORDER' && p.peek(1) === '(') {
    p.next();
    const order = columnList(p, true).names;
    if (found.columns.length === 0) found.columns = order;
  }
  if (p.take('INCLUDE')) found.columns = [...found.columns, ...columnList(p).names];
  if (p.take('WHERE')) found.value = condition(p);
}

function foreignKeyTarget(p: Cursor): ForeignKeyTarget {
  const table = name(p, 'a table');
  const columns = p.key === '(' && !opensQuery(p) ? columnList(p).names : NONE;
  return { table, columns, ...actions(p) };
}

function actions(p: Cursor): Pick<ForeignKeyTarget, 'onDelete' | 'onUpdate'> {
  const found: ReturnType<typeof actions> = { onDelete: undefined, onUpdate: undefined };
  while (p.key === 'ON' && (p.peek(1) === 'DELETE' || p.peek(1) === 'UPDATE')) {
    const event = p.peek(1) === 'DELETE' ? 'onDelete' : 'onUpdate';
    p.skip(2);
    if (p.take('CASCADE')) found[event] = 'cascade';
    else if (p.takeBoth('SET', 'NULL') || p.takeBoth('SET', 'DEFAULT')) found[event] = 'set';
    else if (!p.takeBoth('NO', 'ACTION')) expected(p, 'CASCADE, SET NULL, SET DEFAULT or NO ACTION');
  }
  return found;
}
