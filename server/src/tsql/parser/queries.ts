// SELECT, with its CTEs, set operators and closing clauses.
import { wordSet } from '../syntax/keywords';
import type { Cte, Expression, Query, Select, SelectItem, SelectValue, Source, Star } from '../tree';
import { cteQueryAt, endsClause, opensQuery, passToken } from './boundaries';
import { type Cursor, NONE } from './cursor';
import {
  clauseCondition,
  isStar,
  listedValue,
  literal,
  opensLaterQuery,
  operation,
  sortedBy,
  unknownGap,
  value,
  window,
  withStrays,
} from './expressions';
import {
  alias,
  columnList,
  identifier,
  nameOf,
  nameParts,
  stringAsName,
  tableName,
  takeIdentifier,
  variable,
} from './names';
import {
  appending,
  CLAUSE_WORDS,
  checkUnordered,
  close,
  correct,
  expect,
  expected,
  open,
  replacing,
  takeComma,
  unexpected,
} from './slips';
import { passGroup, passOptions, sourceList, startsJoin } from './sources';

const COMPOUND = wordSet('+ - * / % & | ^');
/** The clauses of a SELECT, in their order. */
const CLAUSES = ['INTO', 'FROM', 'WHERE', 'GROUP', 'HAVING', 'WINDOW'];
/** The most values that a query's named windows lend to its calls. Each is walked again at every use. */
const MOST_LENT = 1000;

export function query(p: Cursor): Query {
  const { start } = p;
  return queryAfter(p, start, p.take('WITH') ? cteList(p) : NONE);
}

/** The query after the `(` at `opener`, and its `)`. After an error, all that they hold is kept as further arms. */
export function enclosedQuery(p: Cursor, opener: number): Query {
  const found = query(p);
  const closer = opener < 0 ? -1 : p.tokens.after(opener) - 1;
  while (p.at < closer && p.kind !== 'end') {
    unexpected(p);
    if (p.key !== 'SELECT' && p.key !== 'FROM' && p.key !== 'JOIN') p.next();
    else {
      if (found.operators === NONE) found.operators = [];
      found.operators.push('UNION ALL');
      found.arms.push(query(p));
      found.end = p.lastEnd;
    }
  }
  close(p, opener);
  return found;
}

/** What follows WITH. */
export function cteList(p: Cursor): Cte[] {
  const ctes: Cte[] = [];
  if (p.key === 'RECURSIVE' && cteQueryAt(p, p.at + 1) !== undefined) {
    p.fail(
      'T-SQL has no RECURSIVE: any CTE may refer to itself. Remove the word.',
      p.at,
      replacing(p, p.at, 'Remove RECURSIVE', ''),
    );
    p.next();
  }
  do {
    if (p.peek(1) === '(' && (p.key === 'XMLNAMESPACES' || p.key === 'CHANGE_TRACKING_CONTEXT')) {
      p.next();
      passGroup(p);
    } else ctes.push(cte(p));
  } while (takeComma(p) || lacksComma(p));
  return ctes;
}

function lacksComma(p: Cursor): boolean {
  if (p.lexeme.isUnknown)
    return p.peek(1) === ',' || p.tokens.lexeme(p.at + 1).isStarter || cteQueryAt(p, p.at + 1) !== undefined;
  if (cteQueryAt(p, p.at) === undefined) return false;
  p.fail('CTEs need commas between them. Add one before this name.', p.at, appending(p, p.at - 1, 'Add a comma', ','));
  return true;
}

function cte(p: Cursor): Cte {
  const { start } = p;
  const isUnknown = p.lexeme.isUnknown && cteQueryAt(p, p.at) === undefined;
  const name = identifier(p, 'the name of a CTE');
  if (isUnknown || name.text === '') return { start, end: p.lastEnd, name, columns: undefined, query: undefined };
  const columns = p.key === '(' && !opensQuery(p) ? columnList(p).names : undefined;
  expect(p, 'AS');
  const opener = open(p);
  p.descend();
  const found = opener >= 0 || p.key === 'SELECT' ? enclosedQuery(p, opener) : undefined;
  if (found) checkUnordered(p, found);
  p.depth--;
  return { start, end: p.lastEnd, name, columns, query: found };
}

export function queryOf(p: Cursor, start: number, ctes: Cte[], arms: Query['arms']): Query {
  return {
    kind: 'query',
    start,
    end: p.lastEnd,
    ctes,
    arms,
    operators: NONE,
    orderBy: undefined,
    limits: NONE,
    format: undefined,
    hints: undefined,
  };
}

/** A query whose CTEs have been read. */
export function queryAfter(p: Cursor, start: number, ctes: Cte[]): Query {
  p.descend();
  const outerUses = p.windowUses;
  p.windowUses = NONE;
  const windows: NamedWindow[] = [];
  const found = queryOf(p, start, ctes, [arm(p, windows)]);
  for (;;) {
    if (p.kind === 'reserved') closingClauses(p, found, windows);
    if (p.key !== 'UNION' && p.key !== 'EXCEPT' && p.key !== 'INTERSECT') break;
    if (found.orderBy) sortLastArm(p, found);
    if (found.operators === NONE) found.operators = [];
    const operator = p.key;
    p.next();
    found.operators.push(p.take('ALL') && operator === 'UNION' ? 'UNION ALL' : operator);
    found.arms.push(arm(p, windows));
  }
  if (windows.length > 0) lendWindows(p, windows);
  p.windowUses = outerUses;
  p.depth--;
  found.end = p.lastEnd;
  return found;
}

/** In a subquery, each arm may have its own TOP and ORDER BY. */
function sortLastArm(p: Cursor, found: Query): void {
  const last = found.arms.pop() as Select | Query;
  if (p.openParentheses === 0 && !(last.kind === 'select' && last.top))
    p.fail(`${p.key} can't follow ORDER BY. Move the ORDER BY after the last SELECT.`);
  const sorted = queryOf(p, last.start, NONE, [last]);
  sorted.orderBy = found.orderBy;
  sorted.limits = found.limits;
  found.arms.push(sorted);
  found.orderBy = undefined;
  found.limits = NONE;
}

function arm(p: Cursor, windows: NamedWindow[]): Select | Query {
  if (p.key !== '(') return select(p, windows);
  const { start } = p;
  const opener = open(p);
  const inner = enclosedQuery(p, opener);
  inner.start = start;
  inner.end = p.lastEnd;
  return inner;
}

function closingClauses(p: Cursor, found: Query, windows: NamedWindow[]): void {
  for (;;) {
    const { start } = p;
    const last = found.arms.at(-1) as Select | Query;
    if (p.key === 'ORDER') {
      if (found.orderBy) unexpected(p);
      p.next();
      const items = sortedBy(p, found.orderBy?.items ?? []);
      found.orderBy = { start: found.orderBy?.start ?? start, end: p.lastEnd, items };
      if (p.take('OFFSET')) found.limits = [rowCount(p)];
    } else if (p.key === 'FETCH' && startsFetch(p)) {
      if (found.limits === NONE && p.peek(1) !== 'APPROX' && p.peek(1) !== 'APPROXIMATE')
        p.fail('FETCH needs ORDER BY and OFFSET before it. Add OFFSET 0 ROWS, or use TOP.');
      p.next();
      if (!p.take('APPROX')) p.take('APPROXIMATE');
      p.next();
      found.limits = [...found.limits.slice(0, 1), rowCount(p)];
      expect(p, 'ONLY');
    } else if (p.take('FOR')) forClause(p, found);
    else if (p.take('OPTION')) {
      passGroup(p);
      found.hints = { start, end: p.lastEnd };
    } else if (p.take('COMPUTE')) {
      while (!endsClause(p)) passToken(p);
    } else if (last.kind === 'select' && (CLAUSES.includes(p.key) || startsJoin(p))) {
      p.fail(`${p.key} is out of order. Move it before ${found.orderBy ? 'ORDER BY' : 'the clause that it follows'}.`);
      clauses(p, last, windows);
    } else return;
  }
}

/** Not the FETCH of a cursor. */
function startsFetch(p: Cursor): boolean {
  const next = p.peek(1);
  return next === 'APPROX' || next === 'APPROXIMATE' || ((next === 'NEXT' || next === 'FIRST') && p.peek(2) !== 'FROM');
}

function rowCount(p: Cursor): Expression {
  const count = value(p);
  if (!p.take('ROW')) expect(p, 'ROWS');
  return count;
}

function forClause(p: Cursor, found: Query): void {
  if (p.take('BROWSE') || p.takeBoth('READ', 'ONLY')) return;
  if (p.take('UPDATE')) {
    if (p.take('OF')) {
      do nameParts(p, 'a column');
      while (takeComma(p));
    }
    return;
  }
  if (p.key === 'XML' || p.key === 'JSON') found.format = p.key === 'XML' ? 'xml' : 'json';
  else expected(p, 'XML or JSON');
  while (!endsClause(p) && !(p.startsLine() && opensQuery(p))) passToken(p);
}

interface NamedWindow {
  name: string;
  over: Expression[];
}

/** Adds the values of each named window to the calls that name it. */
function lendWindows(p: Cursor, windows: NamedWindow[]): void {
  const byName = new Map(windows.map(({ name, over }) => [name, over]));
  let left = MOST_LENT;
  // The definitions come first, since a window may build on another.
  const isDefinition = new Set(byName.values());
  const uses = [
    ...p.windowUses.filter(({ over }) => isDefinition.has(over)),
    ...p.windowUses.filter(({ over }) => !isDefinition.has(over)),
  ];
  const lent = new Set<Expression>();
  for (const { name, over } of uses) {
    for (const item of byName.get(name)?.slice(0, Math.max(0, left)) ?? NONE) {
      left--;
      p.spend(1);
      // What may hold a subquery goes to one call only, or nested windows would make a walk exponential.
      if (!lent.has(item) || item.kind === 'column') over.push(item);
      if (!isDefinition.has(over)) lent.add(item);
    }
  }
}

export function selectOf(start: number, items: SelectItem[], from: Source[]): Select {
  return {
    kind: 'select',
    start,
    end: start,
    distinct: false,
    top: undefined,
    items,
    into: undefined,
    from,
    where: undefined,
    groupBy: undefined,
    having: undefined,
  };
}

/** Unknown text, or a slip, may stand in the place of its first words. */
function select(p: Cursor, windows: NamedWindow[]): Select {
  const found = selectOf(p.start, NONE, NONE);
  p.spend(10);
  if (p.lexeme.hasUnknown || expect(p, 'SELECT')) {
    found.distinct = p.take('DISTINCT');
    if (!found.distinct) p.take('ALL');
    found.top = top(p);
  }
  found.items = selectItems(p);
  clauses(p, found, windows);
  return found;
}

export function top(p: Cursor): Expression | undefined {
  if (!p.take('TOP')) return undefined;
  let count: Expression;
  if (p.key === '(') {
    const holdsQuery = opensQuery(p);
    const opener = open(p);
    const { start } = p;
    count = holdsQuery ? { kind: 'subquery', start, query: query(p), end: p.lastEnd } : listedValue(p);
    close(p, opener);
  } else if (p.kind === 'number') count = literal(p, 'number');
  else if (p.lexeme.hasUnknown) count = unknownGap(p);
  else {
    expected(p, 'a number, or a value in parentheses');
    count = p.kind === 'variable' ? variable(p) : p.missing();
  }
  p.take('PERCENT');
  if (p.key === 'WITH' && /^(TIES|APPROX(IMATE)?)$/.test(p.peek(1))) p.skip(2);
  return count;
}

function clauses(p: Cursor, found: Select, windows: NamedWindow[]): void {
  let reached = -1;
  for (;;) {
    const { key } = p;
    const place = key === 'WINDOW' && cteQueryAt(p, p.at + 1) === undefined ? -1 : CLAUSES.indexOf(key);
    if (place >= 0) {
      if (place <= reached) outOfOrder(p, CLAUSES[reached] as string);
      reached = place;
      p.next();
      clause(p, key, found, windows);
    } else if (startsJoin(p)) {
      p.fail('A join belongs in the FROM clause. Move it there.');
      found.from = sourceList(p, found.from === NONE ? [] : found.from);
    } else if (isStray(p)) {
      unexpected(p);
      p.next();
      if (!endsClause(p)) found.where = both(p, found.where, clauseCondition(p));
    } else break;
  }
  found.end = p.lastEnd;
}

/** It would end a clause elsewhere, but nothing here takes it. */
function isStray(p: Cursor): boolean {
  return p.key === ',' || p.key === 'ON' || (p.key === ')' && p.openParentheses === 0);
}

function outOfOrder(p: Cursor, last: string): void {
  if (p.key !== last) p.fail(`${p.key} is out of order. Move it before ${last === 'GROUP' ? 'GROUP BY' : last}.`);
  else p.fail(`This query already has ${last}. ${last === 'WHERE' ? 'Join the conditions with AND.' : 'Remove one.'}`);
}

function clause(p: Cursor, key: string, found: Select, windows: NamedWindow[]): void {
  switch (key) {
    case 'FROM':
      found.from = sourceList(p, found.from === NONE ? [] : found.from);
      break;
    case 'WHERE':
      found.where = both(p, found.where, clauseCondition(p));
      break;
    case 'INTO':
      if (p.kind === 'variable')
        p.fail("SELECT INTO makes a table, and can't fill a variable. Use SELECT @a = …, or INSERT INTO.");
      found.into = tableName(p);
      if (p.take('ON')) identifier(p, 'a filegroup');
      if (p.lexeme.isUnknown) p.next();
      else if (p.kind === 'word' && !endsClause(p)) correct(p, CLAUSE_WORDS);
      break;
    case 'GROUP':
      found.groupBy = groupBy(p, found.groupBy ?? []);
      break;
    case 'HAVING':
      found.having = both(p, found.having, clauseCondition(p));
      break;
    default:
      do {
        const name = identifier(p, 'the name of a window').key;
        expect(p, 'AS');
        windows.push({ name, over: window(p) });
      } while (takeComma(p));
  }
}

/** A clause that is written twice keeps both. */
export function both(p: Cursor, earlier: Expression | undefined, later: Expression): Expression {
  if (earlier === undefined) return later;
  if (earlier.kind !== 'operation' || earlier.operators[0] !== '')
    return operation(p, earlier.start, '', [earlier, later]);
  earlier.operands.push(later);
  earlier.end = p.lastEnd;
  return earlier;
}

function groupBy(p: Cursor, items: Expression[]): Expression[] {
  expect(p, 'BY');
  if (p.take('ALL') && endsClause(p)) return items;
  do {
    items.push(grouping(p, false));
    passOptions(p);
  } while (takeComma(p));
  if (p.key === 'WITH' && (p.peek(1) === 'ROLLUP' || p.peek(1) === 'CUBE')) p.skip(2);
  return items;
}

/** Only `inSet`, parentheses may hold a list; and `()` stands anywhere. */
function grouping(p: Cursor, inSet: boolean): Expression {
  const { start } = p;
  const isCall = (p.key === 'ROLLUP' || p.key === 'CUBE') && p.peek(1) === '(';
  const name = isCall ? nameOf([takeIdentifier(p)]) : undefined;
  const after = p.tokens.key(p.tokens.after(p.at));
  const isList = p.key === '(' && (p.peek(1) === ')' || (inSet && (after === ',' || after === ')') && !opensQuery(p)));
  if (!isCall && !isList && !p.takeBoth('GROUPING', 'SETS')) return listedValue(p);
  const args: Expression[] = [];
  p.descend();
  p.spend(5);
  const opener = open(p);
  if (opener >= 0 && !p.is(')')) {
    do args.push(grouping(p, true));
    while (takeComma(p));
  }
  close(p, opener);
  p.depth--;
  if (name) return { kind: 'call', start, end: p.lastEnd, name, args, within: undefined, over: undefined };
  return operation(p, start, ',', args);
}

export function selectItems(p: Cursor): SelectItem[] {
  const items = [selectItem(p)];
  for (;;) {
    if (takeComma(p)) items.push(selectItem(p));
    else if (endsClause(p) || opensLaterQuery(p) || (correct(p, CLAUSE_WORDS) && endsClause(p))) return items;
    else {
      const { start } = p;
      const stray = withStrays(p, start, { kind: 'missing', start, end: start });
      items.push({ kind: 'value', start, end: p.lastEnd, value: stray, alias: undefined, assigns: undefined });
    }
  }
}

function selectItem(p: Cursor): SelectItem {
  const { start } = p;
  p.spend(2);
  if (p.key === '*' || isStar(p)) return star(p);
  let named: SelectValue['alias'];
  let assigns: SelectValue['assigns'];
  if (p.kind === 'variable' && assignmentLength(p, 1) > 0)
    assigns = { variable: variable(p), compound: takeAssignment(p) };
  else if (p.peek(1) === '=' && (p.isName() || p.kind === 'string')) {
    named = p.kind === 'string' ? stringAsName(p) : takeIdentifier(p);
    p.next();
  }
  const found = value(p);
  if (!named && !assigns && p.key !== ',') named = alias(p, true);
  return { kind: 'value', start, end: p.lastEnd, value: found, alias: named, assigns };
}

function star(p: Cursor): Star {
  const { start } = p;
  const of = p.key === '*' ? undefined : nameOf(nameParts(p, 'a table').slice(0, -1));
  p.next();
  return { kind: 'star', start, end: p.lastEnd, of };
}

/** How many tokens the `=`, `+=` or the like takes that stands so far ahead; 0 if there is none. */
export function assignmentLength(p: Cursor, ahead: number): number {
  const key = p.peek(ahead);
  if (key === '=') return 1;
  if (p.peek(ahead + 1) === '=') return COMPOUND.has(key) ? 2 : 0;
  return key === '|' && p.peek(ahead + 1) === '|' && p.peek(ahead + 2) === '=' ? 3 : 0;
}

/** Takes the `=` that has to be here, and tells whether it is compound. */
export function takeAssignment(p: Cursor): boolean {
  const length = assignmentLength(p, 0);
  if (length === 0) expected(p, "'='");
  p.skip(length);
  return length > 1;
}
