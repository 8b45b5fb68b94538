// What a FROM clause holds: tables, functions, derived tables, joins and pivots.
import { BUILT_IN_ROWSETS, wordSet } from '../syntax/keywords';
import type {
  DerivedSource,
  Expression,
  FunctionSource,
  Identifier,
  Join,
  Name,
  Pivot,
  Row,
  Source,
  TableSource,
  Values,
} from '../tree';
import { endsClause, opensCtes, opensQuery, passToken } from './boundaries';
import { type Cursor, NONE } from './cursor';
import {
  argumentsOf,
  clauseCondition,
  opensLaterQuery,
  searchArgument,
  value,
  valuesInParentheses,
  withStrays,
} from './expressions';
import { alias, columnList, identifier, name, nameOf, qualify, tableName, takeIdentifier, typeName } from './names';
import {
  CLAUSE_WORDS,
  checkUnordered,
  close,
  correct,
  expect,
  expected,
  isMeantAsName,
  open,
  takeComma,
  unexpected,
} from './slips';
import { storageSince } from './storage';

/** They may stand in parentheses with no WITH. */
const TABLE_HINTS = wordSet(`
  NOLOCK READUNCOMMITTED UPDLOCK REPEATABLEREAD SERIALIZABLE READCOMMITTED READCOMMITTEDLOCK TABLOCK TABLOCKX PAGLOCK
  ROWLOCK NOWAIT READPAST XLOCK SNAPSHOT NOEXPAND HOLDLOCK INDEX FASTFIRSTROW FORCESEEK FORCESCAN`);
const JOIN_HINTS = wordSet('LOOP HASH MERGE REMOTE LOCAL REDUCE REPLICATE REDISTRIBUTE BROADCAST');
const CHANGES = wordSet('INSERT UPDATE DELETE MERGE');
const JOIN_WORDS = wordSet('JOIN INNER LEFT RIGHT FULL CROSS OUTER');

/** Adds what follows FROM to a list. */
export function sourceList(p: Cursor, sources: Source[]): Source[] {
  do sources.push(joinedSource(p));
  while (takeComma(p));
  return sources;
}

export function startsJoin(p: Cursor): boolean {
  return p.kind === 'reserved' && (p.key === 'JOIN' || (JOIN_WORDS.has(p.key) && p.peek(1) !== '('));
}

/** One source with all that is joined to it. If it starts at JOIN, the first is missing. */
export function joinedSource(p: Cursor): Source {
  const { start, deepest } = p;
  p.deepest = p.depth;
  p.descend();
  let first = source(p);
  let joins: Join[] = NONE;
  while (p.key !== ',') {
    if (p.key === 'PIVOT' || p.key === 'UNPIVOT') {
      first = pivot(p, start, joined(p, start, first, joins));
      joins = NONE;
      continue;
    }
    const next = startsJoin(p) ? join(p) : strayText(p);
    if (next === undefined) {
      if (startsJoin(p)) continue;
      break;
    }
    if (joins === NONE) joins = [next];
    else joins.push(next);
  }
  p.depth--;
  if (deepest > p.deepest) p.deepest = deepest;
  return joined(p, start, first, joins);
}

function joined(p: Cursor, start: number, first: Source, joins: Join[]): Source {
  return joins === NONE ? first : { kind: 'joins', start, end: p.lastEnd, first, joins };
}

/** It is kept as a join to what isn't known, since it may be one, and its subqueries name tables. */
function strayText(p: Cursor): Join | undefined {
  if (endsClause(p) || opensLaterQuery(p) || (correct(p, CLAUSE_WORDS) && endsClause(p))) return undefined;
  const { start } = p;
  const gap = { kind: 'unknown', start, end: p.spanOf(p.at).end } as const;
  const on = withStrays(p, start, { kind: 'missing', start, end: start });
  if (p.hasUnknown && p.take('ON'))
    return { start, type: 'inner', source: gap, on: clauseCondition(p), end: p.lastEnd };
  return { start, type: 'inner', source: gap, on, end: p.lastEnd };
}

function join(p: Cursor): Join {
  const { start, at } = p;
  const type = joinType(p);
  const needsOn = !type.startsWith('cross') && type !== 'outer apply';
  const right = needsOn ? joinedSource(p) : source(p);
  let on: Expression | undefined;
  if (needsOn) {
    if (p.take('ON')) on = clauseCondition(p);
    else if (p.key === 'USING' && p.peek(1) === '(') unexpected(p);
    else p.fail('This join has no ON. Add its condition, or use CROSS JOIN.', at);
  }
  return { start, type, source: right, on, end: p.lastEnd };
}

function joinType(p: Cursor): Join['type'] {
  const { key } = p;
  if (p.take('JOIN')) return 'inner';
  p.next();
  if (key === 'CROSS' || key === 'OUTER') {
    if (p.kind === 'word' && p.key !== 'APPLY') correct(p, ['APPLY', 'JOIN']);
    if (p.take('APPLY')) return key === 'CROSS' ? 'cross apply' : 'outer apply';
    if (key === 'OUTER') p.fail('OUTER JOIN needs a side. Put LEFT, RIGHT or FULL before it.', p.at - 1);
  } else if (key !== 'INNER') {
    if (p.kind === 'word' && p.peek(1) === 'JOIN' && !JOIN_HINTS.has(p.key)) correct(p, ['OUTER']);
    p.take('OUTER');
  }
  while (JOIN_HINTS.has(p.key) || p.lexeme.isUnknown) p.next();
  expect(p, 'JOIN');
  if (key === 'CROSS') return 'cross';
  return key === 'INNER' ? 'inner' : key === 'LEFT' ? 'left' : key === 'RIGHT' ? 'right' : 'full';
}

function source(p: Cursor): Source {
  p.spend(5);
  if (p.key === '(') return parenthesized(p);
  if (p.takeBoth('{', 'OJ')) {
    const inner = joinedSource(p);
    expect(p, '}');
    return inner;
  }
  const { start } = p;
  const isSystem = p.take('::');
  if (p.peek(1) === '(' && BUILT_IN_ROWSETS.has(p.key)) return builtIn(p);
  if (!p.isName() && p.kind !== 'variable' && p.key !== '.' && !isMeantAsName(p)) {
    expected(p, 'a table');
    return p.missing();
  }
  const named = tableName(p);
  if (isSystem) qualify(named, 'sys');
  if (!p.is('(') || opensHints(p) || (p.peek(1) === 'SELECT' && p.startsLine())) return table(p, start, named);
  const called = functionSource(start, named, argumentsOf(p, '').args);
  return aliased(p, called);
}

function opensHints(p: Cursor): boolean {
  return p.key === '(' && TABLE_HINTS.has(p.peek(1));
}

export function tableSource(p: Cursor, named: Name, aliasName: Identifier | undefined): TableSource {
  const { start } = named;
  return { kind: 'table', start, end: p.lastEnd, name: named, alias: aliasName, columns: undefined, args: NONE };
}

function table(p: Cursor, start: number, named: Name): TableSource {
  let args: Expression[] = NONE;
  if (p.takeBoth('FOR', 'SYSTEM_TIME')) args = period(p);
  p.takeBoth('FOR', 'PATH');
  if (opensHints(p)) passToken(p);
  const found = tableSource(p, named, alias(p, false));
  if (p.take('TABLESAMPLE')) args = [...args, ...sample(p)];
  p.take('HOLDLOCK');
  // An index's number is the oldest form of hint.
  if (opensHints(p) || (p.key === '(' && p.peekKind(1) === 'number')) passToken(p);
  tableHints(p);
  found.start = start;
  found.end = p.lastEnd;
  found.args = args;
  return found;
}

export function tableHints(p: Cursor): void {
  if (p.key !== 'WITH' || opensCtes(p)) return;
  if (p.peek(1) === '(') passOptions(p);
  else if (TABLE_HINTS.has(p.peek(1))) {
    p.next();
    p.fail(`A table hint needs parentheses. Write WITH (${p.key}).`);
    p.next();
  }
}

/** Passes over options in parentheses, which have to be here. */
export function passGroup(p: Cursor): void {
  if (p.key === '(' && p.tokens.after(p.at) > p.at + 1) passToken(p);
  else {
    const opener = open(p);
    while (opener >= 0 && !endsClause(p)) passToken(p);
    close(p, opener);
  }
}

/** Passes over `WITH (…)`, if it is here. */
export function passOptions(p: Cursor): void {
  if (p.key !== 'WITH' || p.peek(1) !== '(') return;
  p.next();
  passGroup(p);
}

function period(p: Cursor): Expression[] {
  if (p.take('ALL')) return NONE;
  if (p.takeBoth('AS', 'OF')) return [value(p)];
  if (p.takeBoth('CONTAINED', 'IN')) return valuesInParentheses(p, []);
  const between = p.key === 'FROM' ? 'TO' : 'AND';
  if (!p.take('FROM') && !expect(p, 'BETWEEN')) return NONE;
  const from = value(p);
  return expect(p, between) ? [from, value(p)] : [from];
}

function sample(p: Cursor): Expression[] {
  p.take('SYSTEM');
  const opener = open(p);
  const args = [value(p)];
  if (!p.take('PERCENT')) p.take('ROWS');
  close(p, opener);
  return p.take('REPEATABLE') ? valuesInParentheses(p, args) : args;
}

function aliased<Found extends FunctionSource | DerivedSource>(p: Cursor, found: Found): Found {
  p.takeBoth('FOR', 'PATH');
  found.alias = alias(p, false);
  if (opensHints(p)) passToken(p);
  else if (found.alias && p.key === '(' && !opensQuery(p)) found.columns = columnList(p).names;
  if (found.kind === 'function') tableHints(p);
  found.end = p.lastEnd;
  return found;
}

function parenthesized(p: Cursor): Source {
  const { start } = p;
  const next = p.peek(1);
  // Unknown text is a query if an alias follows.
  const after = p.tokens.after(p.at);
  const hasAlias = p.tokens.isName(after) || p.tokens.key(after) === 'AS';
  const isQuery = (hasAlias && p.tokens.lexeme(p.at + 1).hasUnknown) || opensQuery(p);
  const opener = open(p);
  if (!isQuery && next !== 'VALUES' && !CHANGES.has(next)) {
    // Joins in parentheses have no alias.
    if (!(hasAlias && correct(p, ['SELECT']))) {
      const inner = joinedSource(p);
      close(p, opener);
      return inner;
    }
  }
  p.descend();
  const rows = next === 'VALUES' ? values(p) : CHANGES.has(next) ? p.rules.change(p) : p.rules.enclosedQuery(p, opener);
  p.depth--;
  if (rows.kind === 'query') checkUnordered(p, rows);
  else close(p, opener);
  const closer = p.at - 1;
  const found = aliased<DerivedSource>(p, {
    kind: 'derived',
    start,
    end: 0,
    rows,
    alias: undefined,
    columns: undefined,
  });
  if (!found.alias) p.fail("A derived table needs an alias. Add one after this ')', as in AS t.", closer);
  return found;
}

export function values(p: Cursor): Values {
  const { start } = p;
  p.next();
  const rows = [row(p)];
  while (takeComma(p) || lacksComma(p)) rows.push(row(p));
  return { kind: 'values', start, end: p.lastEnd, rows };
}

function lacksComma(p: Cursor): boolean {
  if (p.key !== '(' || opensQuery(p)) return false;
  p.fail('Rows need commas between them. Add one before this row.');
  return true;
}

export function row(p: Cursor): Row {
  const { start } = p;
  p.spend(2);
  const found = p.lexeme.isUnknown ? [value(p)] : valuesInParentheses(p, []);
  if (found.length === 0) found.push(p.missing());
  // A copy has no room to spare, and a dump has millions.
  return { start, end: p.lastEnd, values: found.slice() };
}

function pivot(p: Cursor, start: number, input: Source): Pivot {
  const kind = p.key === 'PIVOT' ? 'pivot' : 'unpivot';
  p.next();
  const opener = open(p);
  const pivoted = value(p);
  expect(p, 'FOR');
  const by = value(p);
  const names = expect(p, 'IN') ? columnList(p).names : NONE;
  close(p, opener);
  const named = alias(p, false);
  if (!named) p.fail(`${kind.toUpperCase()} needs an alias. Add one after this ')', as in AS p.`, p.at - 1);
  p.wrap();
  return { kind, start, end: p.lastEnd, input, value: pivoted, by, names, alias: named };
}

function functionSource(start: number, named: Name, args: Expression[]): FunctionSource {
  return {
    kind: 'function',
    start,
    end: named.end,
    name: named,
    args,
    table: undefined,
    shape: undefined,
    storage: NONE,
    alias: undefined,
    columns: undefined,
  };
}

/** OPENQUERY or the like, as the target of a change. */
export function builtInTarget(p: Cursor): FunctionSource {
  return builtInCall(p, []);
}

function builtIn(p: Cursor): Source {
  const { start } = p;
  const inputs: TableSource[] = [];
  const found = builtInCall(p, inputs);
  if (p.key === 'WITH' && !opensCtes(p)) {
    p.next();
    if (p.is('(') && found.name.parts[0]?.key === 'vector_search') passGroup(p);
    else if (p.is('(')) found.shape = shape(p);
    else found.table = name(p, 'a table');
  }
  aliased(p, found);
  const [first] = inputs;
  if (!first) return found;
  // The table that PREDICT or VECTOR_SEARCH is given has an alias of its own in the query.
  const joins: Join[] = [{ start, type: 'cross apply', source: found, on: undefined, end: found.end }];
  return joined(p, start, first, joins);
}

function builtInCall(p: Cursor, inputs: TableSource[]): FunctionSource {
  const { start, key, at } = p;
  const found = functionSource(start, nameOf([takeIdentifier(p)]), []);
  if (key === 'OPENQUERY' || key === 'OPENROWSET' || key === 'OPENDATASOURCE') {
    passGroup(p);
    found.storage = storageSince(p, at);
    while (p.take('.')) if (p.isName() || p.isOf('string')) p.next();
  } else if (key === 'CHANGETABLE') changeTable(p, found);
  else if (key.endsWith('TEXTTABLE') || key === 'CONTAINSTABLE' || key.startsWith('SEMANTIC')) searchedTable(p, found);
  else if (p.peek(2) === '=') namedArguments(p, found, inputs);
  else found.args = argumentsOf(p, '').args;
  found.end = p.lastEnd;
  return found;
}

function changeTable(p: Cursor, found: FunctionSource): void {
  const opener = open(p);
  if (!p.take('VERSION')) expect(p, 'CHANGES');
  found.table = name(p, 'a table');
  if (p.key === ',' && p.peek(1) === '(' && p.peek(2) !== 'SELECT') {
    p.next();
    passGroup(p);
  }
  while (takeComma(p)) if (!p.take('FORCESEEK')) searchArgument(p, found.args);
  close(p, opener);
}

function searchedTable(p: Cursor, found: FunctionSource): void {
  const opener = open(p);
  found.table = name(p, 'a table');
  const all: Expression[] = [];
  while (takeComma(p)) searchArgument(p, all);
  // Its columns are those of the table, which the query around doesn't see.
  found.args = all.filter(({ kind }) => kind !== 'column' && kind !== 'call');
  close(p, opener);
}

function namedArguments(p: Cursor, found: FunctionSource, inputs: TableSource[]): void {
  const opener = open(p);
  do {
    const option = p.peek(1) === '=' ? p.key : '';
    if (option) p.skip(2);
    if ((option === 'DATA' || option === 'TABLE') && !p.is('('))
      inputs.push(tableSource(p, tableName(p), alias(p, false)));
    else if (p.isName() && /^(COLUMN|RUNTIME|CHUNK_TYPE)$/.test(option)) name(p, 'a name');
    else found.args.push(value(p));
    alias(p, false);
  } while (takeComma(p));
  close(p, opener);
}

function shape(p: Cursor): FunctionSource['shape'] {
  const columns: FunctionSource['shape'] = [];
  const opener = open(p);
  do {
    columns.push({ name: identifier(p, 'a column'), type: typeName(p) });
    // A path, a position, a collation, NOT NULL or AS JSON.
    while (p.key !== ',' && !endsClause(p)) passToken(p);
  } while (takeComma(p));
  close(p, opener);
  return columns;
}
