import { expect, test } from 'vitest';
import { parse, soleSelect } from '../../server/src/tsql';
import { textAt } from './cases';

test.each([
  'SELECT 1 AS a',
  'WITH c (a) AS (SELECT 1), d AS (SELECT TOP 1 a FROM c ORDER BY a) SELECT a FROM d UNION ALL SELECT 2',
  '(SELECT 1 a) EXCEPT (SELECT 2)',
  'WITH c AS (SELECT 1 a) (SELECT a FROM c)',
  'SELECT DISTINCT TOP (5) a FROM t ORDER BY a',
  'SELECT a FROM t ORDER BY a OFFSET 1 ROWS FETCH NEXT 2 ROWS ONLY',
  "SELECT RANK() OVER (ORDER BY a) r, STRING_AGG(a, ',') WITHIN GROUP (ORDER BY a) s FROM t WITH (NOLOCK)",
  "SELECT (SELECT a FROM t ORDER BY a FOR XML PATH('')) x",
  "SELECT @@SERVERNAME [#name], '@a INTO #t' [@b] FROM t",
  'SELECT \ufffc a FROM \ufffc ORDER BY a',
  'SELECT (a), 1 + \ufffc FROM t',
  '\ufffc SELECT a FROM c',
  '\ufffc',
])('takes %j', (select) => {
  for (const sql of [select, `-- why\r\n;${select}; -- done\r\nGO\r\n/* end */`]) {
    const { span, problem } = soleSelect(parse(sql));
    expect([problem, textAt(sql, span)]).toEqual([undefined, select]);
  }
});

test.each([
  ['-- nothing', '', 'has none'],
  ['WITH c AS (SELECT 1 a) INSERT t SELECT a FROM c', 'INSERT', 'has none'],
  ['WITH c AS (SELECT 1 a)', 'WITH', 'has none'],
  ['SELECT 1 SELECT 2', 'SELECT 2', 'nothing else'],
  ['SET NOCOUNT ON; SELECT 1', 'SET NOCOUNT ON', 'nothing else'],
  ['SELECT 1\nGO\nDELETE t', 'DELETE t', 'nothing else'],
  ['IF (@a = 1) SELECT 1 a', 'IF (@a = 1)', 'nothing else'],
  ['SELECT SUM(a) OVER w FROM t WINDOW w AS (ORDER BY a)', 'SUM(a) OVER w', 'needs a name'],
  ['SELECT a INTO t FROM u', 'INTO', 'Remove INTO'],
  ['SELECT a FROM t ORDER BY a', 'ORDER BY', 'TOP or OFFSET'],
  ['SELECT a FROM t ORDER BY offset', 'ORDER BY', 'TOP or OFFSET'],
  ['(SELECT a FROM (SELECT TOP 1 a FROM t) x ORDER BY a)', 'ORDER BY', 'TOP or OFFSET'],
  ['(SELECT TOP 1 a FROM t) UNION (SELECT 2) ORDER BY a', 'ORDER BY', 'TOP or OFFSET'],
  ['SELECT a FROM t OPTION (MAXRECURSION 0)', 'OPTION', 'OPTION'],
  ['SELECT a FROM t WHERE a > @since', '@since', 'variable @since'],
  ['SELECT a FROM t JOIN [#u] ON 1 = 1', '[#u]', 'temporary table #u'],
])('refuses %j', (sql, place, words) => {
  const { span, problem } = soleSelect(parse(sql));
  expect(problem).toContain(words);
  expect(textAt(sql, span)).toBe(place);
});
