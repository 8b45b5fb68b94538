// Where the values of one statement come from.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { lineageIn, SCHEMA } from './lineage';
import { check } from './lineage-tables';

const CASES = fs
  .readFileSync(new URL('../cases/columns/cases.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))
  .filter(({ kind }) => kind === 'lineage');

test.each(CASES)('$id', ({ files, expect: expected }) => {
  const { columns, unknown } = lineageIn(files);
  expect({ columns, unknown }).toEqual({ columns: expected, unknown: [] });
});

describe('queries', () =>
  check([
    ['EXCEPT takes only from the left', 'INSERT w.Log SELECT a FROM s.T EXCEPT SELECT e FROM s.U', 'v: a'],
    [
      'a write through a view ends there',
      'INSERT w.V SELECT a FROM s.T',
      'w.v.n: a',
      'CREATE VIEW w.V AS SELECT x AS n FROM w.X',
    ],
    ['each argument of a series', 'INSERT w.Log SELECT value FROM s.T CROSS APPLY GENERATE_SERIES(a, b)', 'v: a b'],
    ['a table that is renamed', "EXEC sp_rename 's.U', 'Old'", 's.old.e: e; s.old.f: f'],
    [
      'tables that no file defines',
      'INSERT dw.A (n, m) SELECT i.Total, 1 FROM erp.Invoices i JOIN erp.Lines l ON 1 = 1',
      'dw.a.m:; dw.a.n: erp.invoices.total',
    ],
    [
      'a chain of 3,000 CTEs',
      `WITH k0 AS (SELECT a FROM s.T)${Array.from({ length: 3000 }, (_, at) => `, k${at + 1} AS (SELECT a + a AS a FROM k${at})`).join('')} INSERT w.Log SELECT a FROM k3000`,
      'v: a',
    ],
    [
      'INTERSECT comes before EXCEPT',
      'INSERT w.Log SELECT a FROM s.T EXCEPT SELECT e FROM s.U INTERSECT SELECT f FROM s.U UNION SELECT b FROM s.T',
      'v: a b',
    ],
    ['CONTAINS', "INSERT w.Log SELECT IIF(CONTAINS((a, b), 'k'), 1, 0) FROM s.T", 'v: a b'],
  ]));

test('a model writes its columns', () => {
  const model = '/* sqldag\nmaterialize: table\nschema: mart\n*/\nSELECT a + b AS Total FROM s.T';
  expect(lineageIn({ 'schema.sql': SCHEMA, 'task.sql': model }).columns).toEqual({
    'mart.task.total': ['s.t.a', 's.t.b'],
  });
});
