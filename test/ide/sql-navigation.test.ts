import { expect, test } from 'vitest';
import { definition, references } from '../../server/src/ide';
import { type Files, fixture, places } from '../support/fixture';

const SNAPSHOT = `{ "version": 1, "databases": [{ "connection": "mssql_default", "complete": false, "objects": {
  "erp.s": { "kind": "table", "columns": [{ "name": "a", "type": "int" }] },
  "erp.t": { "kind": "table", "columns": [{ "name": "b", "type": "int" }, { "name": "[|a|]", "type": "int" }] } } }] }`;

const filesOf = (marked: string | Files) => (typeof marked === 'string' ? { 'a.sql': marked } : marked);

test.each<[string, string | Files]>([
  ['a column', { 't.sql': 'CREATE TABLE t ([|a|] int); CREATE TABLE u (a int)', 'a.sql': 'SELECT $0A FROM t' }],
  [
    'an added column',
    {
      '1_t.sql': 'CREATE TABLE t (a int)',
      '2_t.sql': 'ALTER TABLE t ADD [|b|] int',
      '3_a.sql': 'UPDATE t SET b$0 = 1',
    },
  ],
  ["a view's column", { 'v.sql': 'CREATE VIEW v AS SELECT t.[|a|] FROM t', 'a.sql': 'SELECT $0a FROM v' }],
  [
    "a model's column",
    { 'm.sql': '/* sqldag materialize: table */ SELECT 1 AS [|a|]', 'a.sql': 'SELECT $0a FROM {{ m }}' },
  ],
  [
    'a column through *',
    {
      't.sql': 'CREATE TABLE t ([|a|] int); SELECT * INTO u FROM t',
      'a.sql': 'SELECT * INTO #t FROM u; SELECT $0a FROM #t',
    },
  ],
  [
    'a column in each branch',
    'CREATE TABLE t ([|a|] int); CREATE TABLE u ([|a|] int); SELECT $0a FROM {% if ds %}t{% else %}u{% endif %}',
  ],
  [
    'a column in a macro',
    {
      '_m.sql': '{% macro m() %}CREATE TABLE t ([|a|] int){% endmacro %}',
      't.sql': "{% import '_m.sql' as m %}{{ m.m() }}",
      'a.sql': 'SELECT $0a FROM t',
    },
  ],
  [
    'a column from the manifest',
    { 't.sql': 'CREATE TABLE t ([|a|] int)', 'sqldag.yml': 'tasks: {x: {sql: SELECT a$0 FROM t}}' },
  ],
  ['a column of the snapshot', { 'sqldag.catalog.json': SNAPSHOT, 'a.sql': 'SELECT $0a FROM erp.t' }],
  ["a CTE's column", 'WITH c AS (SELECT [|a|] FROM t UNION SELECT b FROM t) SELECT $0a FROM c'],
  ['a column in ORDER BY', 'CREATE TABLE t ([|a|] int); SELECT a FROM t ORDER BY $0a'],
  ['an alias', 'SELECT $0o.a FROM t [|o|] WHERE EXISTS (SELECT 1 FROM u o)'],
  ['a table that stands for itself', 'SELECT $0t.a FROM dbo.[|t|]'],
  ['a CTE', 'WITH [|c|] AS (SELECT 1 a) SELECT $0c.a FROM c'],
  ['a variable', 'DECLARE @n int\nGO\nDECLARE [|@n|] int; PRINT @$0n'],
  ['a temporary table', 'SELECT 1 a INTO [|#t|]\nGO\nDROP TABLE #$0t'],
  ['a parameter', { 'p.sql': 'CREATE PROC p [|@n|] int AS PRINT @n', 'a.sql': 'DECLARE @n int; EXEC p @$0n = @n' }],
  ['nothing for a column that nothing defines', 'SELECT $0a FROM t'],
])('goes to the definition of %s', (_, marked) => {
  const { pipeline, cursor, spans } = fixture(filesOf(marked));
  expect(places(definition(pipeline, cursor)?.targets ?? [])).toEqual(places(spans));
});

test.each<[string, string | Files]>([
  [
    'a column',
    {
      't.sql': 'CREATE TABLE t ([|$0a|] int, CHECK ([|a|] > 0)); CREATE TABLE u (a int)',
      'p.sql': "CREATE PROC p AS INSERT t ([|a|]) SELECT a FROM u WHERE COL_LENGTH('t', '[|a|]') > 0",
      '_m.sql': '{% macro m() %}[|a|] = 1{% endmacro %}',
      '_w.sql': 'WHERE [|a|] = 1',
      'a.sql':
        "{% import '_m.sql' as m %}DELETE t {% if ds %}WHERE {{ m.m() }}{% else %}{% include '_w.sql' %}{% endif %}",
    },
  ],
  [
    'a column, as far as a view names it',
    { 't.sql': 'CREATE VIEW v AS WITH c AS (SELECT [|$0a|] FROM t) SELECT [|a|] FROM c', 'a.sql': 'SELECT a FROM v' },
  ],
  ['a column that a tag prints', "DELETE t WHERE [|$0a|] = [|{{ 'a' }}|]"],
  ['an alias', 'SELECT [|o|].a, [|o|].* FROM t [|$0o|]; SELECT o.a FROM t o'],
  ['a temporary table', "SELECT 1 a INTO [|#$0t|]; IF OBJECT_ID('tempdb..[|#t|]') > 0 DROP TABLE [|#t|]"],
  [
    'a parameter',
    { 'p.sql': 'CREATE PROC p [|@$0n|] int AS PRINT [|@n|]', 'a.sql': 'DECLARE @n int; EXEC p [|@n|] = @n' },
  ],
])('finds the references of %s', (_, marked) => {
  const { pipeline, cursor, spans } = fixture(filesOf(marked));
  expect(places(references(pipeline, cursor, true))).toEqual(places(spans));
});

test('leaves out the declaration on request', () => {
  const { pipeline, cursor, spans } = fixture({ 'a.sql': 'DECLARE @$0n int; PRINT [|@n|]' });
  expect(places(references(pipeline, cursor, false))).toEqual(places(spans));
});
