// The tables of cases in the tests of column lineage, and the statements that their SQL is made of.
import { expect, test } from 'vitest';
import { sourcesIn } from './lineage';

type Case = [name: string, sql: string, expected: string, ...definitions: string[]];
export const check = (cases: Case[]) =>
  test.each(cases)('%s', (_name, sql, expected, ...definitions) =>
    expect(sourcesIn(sql, ...definitions)).toBe(expected),
  );

export const of = (column: string) => `(SELECT MAX(${column}) FROM s.${'ef'.includes(column) ? 'U' : 'T'})`;
export const set = (column: string, variable = '@v') => `SET ${variable} = ${of(column)};`;
export const V = `DECLARE @v int = ${of('a')};`;
export const LOG = 'INSERT w.Log VALUES (@v);';
export const TEMP = 'CREATE TABLE #t (p int, q int); INSERT #t SELECT a, b FROM s.T;';
export const COPY = 'INSERT w.X (x, y) SELECT p, q FROM #t;';
export const MAYBE = 'IF RAND() > 0.5';
