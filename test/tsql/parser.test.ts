// The trees of whole, half-typed and arbitrary text.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Span } from '../../server/src/base';
import { allStatements, eachChild, PARSE_LIMITS, parse, UNKNOWN } from '../../server/src/tsql';
import { mutated, RUNS, SLOW } from '../limits/fuzz';
import { textAt } from './cases';
import { validScripts } from './grammar';

const statementsOf = (sql: string) => parse(sql).batches.flatMap(({ statements }) => statements);

function childrenOf(node) {
  const children = [];
  eachChild(node, (child) => void children.push(child));
  return children;
}

/** A node is its kind or operators and then its children, a name is its parts, and a gap is `_`. */
function sketch(sql: string, node): string {
  if (node.kind === 'missing') return '_';
  if (node.kind === 'column' || node.kind === 'table')
    return (node.name ?? node).parts.map(({ text }) => text).join('.');
  const children = childrenOf(node).map((child) => sketch(sql, child));
  if (node.kind === 'value' || (node.kind === 'query' && children.length === 1)) return children.join(' ');
  return children.length ? `(${node.operators?.join(' ') || node.kind} ${children.join(' ')})` : textAt(sql, node);
}

function checkTree(sql: string, expected: string) {
  expect(
    statementsOf(sql)
      .map((statement) => sketch(sql, statement))
      .join('; '),
  ).toBe(expected);
}

test.each([
  ['SELECT a + b * -c - d', '(select (+ - a (* b (- c)) d))'],
  ['IF NOT a = 1 OR b IN (1, 2) AND c IS NULL BREAK', '(if (OR (NOT (= a 1)) (AND (IN b 1 2) (IS NULL c))) BREAK)'],
  ['SELECT a SELECT b UNION ALL SELECT c', '(select a); (UNION ALL (select b) (select c))'],
  ['IF a = 1 IF b = 2 BREAK ELSE CONTINUE RETURN', '(if (= a 1) (if (= b 2) BREAK CONTINUE)); RETURN'],
])('the tree of %j', checkTree);

test.each([
  ['SELECT o. FROM t o', '(select o. t)'],
  ['SELECT  FROM t', '(select _ t)'],
  ['SELECT a, FROM t WHERE x = ', '(select a _ t (= x _))'],
  ['SELECT a FROM stg.\nWHERE b = 1', '(select a stg. (= b 1))'],
  ['SELECT a FROM t JOIN u ON \nWHERE b = 1', '(select a (joins t u _) (= b 1))'],
  ['SELECT SUM(a FROM t PRINT 1', '(select (call a) t); (command 1)'],
  ['SELEC a FORM t', '(select a t)'],
  ['INSERT t (a, ', '(insert t _)'],
  ['DELETE d x y FROM t d', '(delete d t)'],
  ['WITH c AS (x SELECT a FROM t) DELETE c', '(delete (UNION ALL (select x) (select a t)) c)'],
])('half-typed or wrong, %j keeps its clauses', checkTree);

test('the tables and views that CREATE SCHEMA holds are in it', () => {
  const made = statementsOf('CREATE SCHEMA s CREATE TABLE a (x int); CREATE TABLE b (x int)').slice(1);
  expect(made.map(({ name }) => name.parts.map(({ text }) => text))).toEqual([['s', 'a'], ['b']]);
});

/** The nodes that lie outside what holds them. A call borrows the values of a named window. */
function misplaced(node, { start, end }: Span): unknown[] {
  if (!(start <= node.start && node.start <= node.end && node.end <= end)) return [node];
  return childrenOf(node).flatMap((child) => (node.over?.includes(child) ? [] : misplaced(child, node)));
}

function expectSound(sql: string) {
  const { batches, errors, unread } = parse(sql);
  const outside = [
    ...batches.flatMap((batch) => batch.statements.flatMap((statement) => misplaced(statement, batch))),
    ...errors.filter(({ start, end }) => !(start >= 0 && start < end && end <= sql.length)),
  ];
  if (outside.length > 0 || unread) expect({ sql, outside, unread }).toEqual({ sql, outside: [] });
}

const PIECES = [
  ..."(),.;='*",
  UNKNOWN,
  '\nGO\n',
  ...' SELECT, FROM, JOIN, CASE, END, BEGIN, WITH, AS, ON, x, @v'.split(','),
];
const scripts = validScripts.map(({ sql }) => sql);

describe('of generated scripts', SLOW, () => {
  test('a valid one has no error and no broken statement', () => {
    const holds = (sql: string) => {
      expect(parse(sql).errors).toEqual([]);
      expect([...allStatements(statementsOf(sql))].filter(({ broken }) => broken)).toEqual([]);
    };
    fc.assert(fc.property(scripts, holds), RUNS);
  });

  test('every prefix, and any garbling, gives spans that nest', () => {
    const prefixes = (sql: string) => {
      for (let end = 0; end <= Math.min(sql.length, 200); end++) expectSound(sql.slice(0, end));
    };
    fc.assert(fc.property(scripts, prefixes), RUNS);
    fc.assert(fc.property(mutated(scripts, PIECES), expectSound), RUNS);
  });
});

const depthOf = (node): number => 1 + childrenOf(node).reduce((most, child) => Math.max(most, depthOf(child)), 0);

test.each([
  ['SELECT ', '('],
  ['SELECT ', '- '],
  ['SELECT ', 'f('],
  ['SELECT ', '(SELECT '],
  ['SELECT @a', '.b()'],
  ['SELECT a', ' AT TIME ZONE b'],
  ['SELECT * FROM a', ' JOIN b'],
  ['SELECT * FROM a', ' PIVOT (f(a) FOR b IN (c)) d'],
  ['SELECT 1 GROUP BY ', 'CUBE('],
  ['', 'WITH c AS ('],
  ['', 'IF 1 = 1 '],
  ['', 'BEGIN '],
])('%s%s… stops at the limit on depth', (head, unit) => {
  const { batches, errors, unread } = parse(`PRINT 1; ${head}${unit.repeat(20_000)}`);
  expect([unread !== undefined, errors, batches[0].statements[0].verb]).toEqual([true, [], 'PRINT']);
  expect(depthOf(batches[0].statements[1])).toBeLessThan(3 * PARSE_LIMITS.depth);
});

test('a long chain is a list, and so has no limit', () => {
  const chains = [' + 1', ' UNION SELECT 1', ', 1'];
  for (const unit of chains) expect(parse(`SELECT 1${unit.repeat(5000)}`).unread).toBeUndefined();
  expect(parse(`IF 1 = 1 BREAK${' ELSE IF 1 = 1 BREAK'.repeat(5000)}`).unread).toBeUndefined();
});
