// Which name the cursor renames: an alias, a CTE, a variable, a parameter, or a column of anything.
import { expect, test } from 'vitest';
import { prepareRename } from '../../server/src/ide';
import { fixture } from '../support/fixture';
import { check, renamed, snapshot, type Texts } from './renaming-sql';

const table = 'CREATE TABLE t (Id int, Amount money);';

test.each<[string, string | Texts, string?]>([
  ['an alias', 'UPDATE «o» SET «o».a = 1 FROM t «$0o» WHERE EXISTS (SELECT o.* FROM u o); SELECT o.a FROM t o'],
  ['a CTE', 'WITH «c» AS (SELECT 1 a UNION ALL SELECT a FROM «c») SELECT «c$0».a FROM «c», «c» x; SELECT 1 FROM c'],
  [
    'a variable',
    "DECLARE «@n» int; EXEC p @n = «@$0n»; BACKUP LOG d TO DISK = «@n»; PRINT '@n'\nGO\nDECLARE @n int",
    '@Total',
  ],
  ['a table variable', 'DECLARE «@t$0» TABLE (a int); SELECT «[@t]→[@Total]».a FROM «@t»', '@Total'],
  [
    'a temporary table',
    "IF OBJECT_ID('tempdb..«#t»') > 0 DROP TABLE «#t»; SELECT 1 a INTO «#$0t»\nGO\nUPDATE STATISTICS «#t»; SELECT «#t».a FROM «#t»",
    '#Total',
  ],
  [
    'a temporary column',
    'CREATE TABLE #t («a» int); CREATE INDEX i ON #t («a»); SELECT «$0a→Total AS a» FROM #t\nGO\nCREATE PROC p AS SELECT 1 a INTO #t',
  ],
  [
    "a table variable's column",
    'DECLARE @t TABLE («a$0» int); INSERT @t («a») VALUES (1)\nGO\nDECLARE @t TABLE (a int)',
  ],
  ["a select list's alias", "SELECT 1 AS «'a'→'Total'», «b→b» = 2 ORDER BY «$0a»"],
  [
    "a CTE's column, and not its table's",
    `${table} WITH c AS (SELECT «Amount→Amount AS Total» FROM t) SELECT SUM(«$0Amount») s FROM c`,
  ],
  [
    "a view's column",
    {
      't.sql': table,
      'v.sql': 'CREATE VIEW v AS SELECT «Amount→Amount AS Total» FROM t',
      'a.sql': 'DELETE v WHERE «$0Amount» = 0',
    },
  ],
  [
    "the column behind a view's *",
    {
      't.sql': 'CREATE TABLE t («a» int)',
      'v.sql': 'CREATE VIEW v AS SELECT * FROM t',
      'a.sql': 'DELETE v WHERE «$0a» = 0',
    },
  ],
  [
    "a model's column",
    { 'm.sql': '/* sqldag materialize: view */ SELECT 1 AS «$0a»', 'a.sql': 'SELECT SUM(«a») s FROM {{ m }}' },
  ],
  [
    'a column of a table that nothing defines',
    { 'a.sql': 'DELETE erp.t WHERE «$0a» = 0', 'b.sql': 'SELECT SUM(x.«a» + y.a) s FROM erp.t x, erp.u y' },
  ],
  ['such a column in a subquery', 'UPDATE x SET «a» = (SELECT MAX(«$0a») FROM erp.t) FROM erp.t x'],
  [
    'a parameter',
    { 'p.sql': 'CREATE PROC p «@n» int AS PRINT «@n»', 'a.sql': 'DECLARE @n int; EXEC p «@$0n» = @n; EXEC q @n = 1' },
    '@Total',
  ],
  [
    'a macro',
    {
      '_m.sql': '{% macro m() %}«o$0».a{% endmacro %}',
      'a.sql': "{% import '_m.sql' as m %}SELECT {{ m.m() }} FROM t «o»",
      'b.sql': "{% import '_m.sql' as m %}SELECT {{ m.m() }} FROM u «o»",
    },
  ],
])(
  '%s is renamed',
  (_, files, spelling = 'Total') =>
    void check(typeof files === 'string' ? { 'a.sql': files } : files, 'Total', spelling),
);

test.each<[string | Texts, string, string]>([
  ['SELECT 1 FROM t $0a, u b', 'b', "has 'b' already"],
  ['SELECT (SELECT b.x FROM t $0a) FROM u b', 'b', "would mean something else by 'b'"],
  ['WITH $0c AS (SELECT 1 a) SELECT 1 FROM c, t x', 't', "would mean something else by 't'"],
  ['WITH $0c AS (SELECT 1 a), d AS (SELECT 1 a) SELECT 1', 'd', "has 'd' already"],
  ['DECLARE @$0a int, @b int', 'b', "has '@b' already"],
  ['DECLARE @$0a int', 'a b', 'use letters, digits and _'],
  [
    { 'a.sql': 'DELETE t WHERE $0a = 0', 'b.sql': "INSERT m VALUES ('a')", 'c.sql': 'EXEC (@s)' },
    'b',
    'b.sql:1 stores it as a string',
  ],
  [
    {
      'a.sql': '',
      'b.sql': '',
      'r1.sql': ':r a.sql\n:r b.sql\nDELETE $0x FROM t x',
      'r2.sql': ':r a.sql\n:r b.sql\nDELETE x FROM t x',
    },
    'y',
    'would change which tasks',
  ],
  [`DECLARE @$0a int, @x xml; SELECT @x.query('sql:variable("@a")') q`, 'b', 'in XQuery'],
  ['SELECT $0t.a FROM t', 'u', 'not a table'],
  ['SELECT a.x FROM t $0a FOR XML AUTO', 'b', 'a part of XML or JSON'],
  ['SELECT 1 AS $0a FOR JSON PATH', 'b', 'a part of XML or JSON'],
  ['SELECT p.[$0x] FROM (SELECT 1 a, 2 b) d PIVOT (SUM(a) FOR b IN ([x])) p', 'y', 'has it in PIVOT'],
  ["SELECT $0a FROM OPENJSON('{}') WITH (a int)", 'b', 'finds its value by this name'],
  ["SELECT $0value FROM STRING_SPLIT('', ',')", 'b', "doesn't declare it"],
  ['SELECT $0name FROM sys.tables', 'b', "the server's own"],
  ['CREATE TYPE k AS TABLE ($0a int)', 'b', 'belongs to the type'],
  ['SELECT $0a FROM {{ var.value.s }}.t', 'b', 'depends on the run'],
  [
    { 'a.sql': 'DELETE erp.t WHERE $0a = 0', 'v.sql': 'CREATE VIEW v AS SELECT * FROM erp.t' },
    'b',
    'v.sql:1 passes it on with *',
  ],
  [
    { 'a.sql': 'CREATE TABLE #t ($0a int); EXEC p', 'p.sql': 'CREATE PROC p AS INSERT #t (a) VALUES (1)' },
    'b',
    'p.sql:1 may use it through #t',
  ],
  [
    { 'a.sql': 'CREATE TABLE #$0t (a int); EXEC p', 'p.sql': 'CREATE PROC p AS DELETE #t' },
    'u',
    "p.sql:1 uses a table of this name that it doesn't make",
  ],
  ["CREATE TABLE #t ($0a int); EXEC ('SELECT a FROM #t')", 'b', 'dynamic SQL'],
  [{ 'p.sql': 'CREATE PROC p @$0n int AS PRINT 1', 'a.sql': "EXEC ('EXEC p @n = 1')" }, 'm', 'a.sql:1 has dynamic SQL'],
])('%j to %s is refused: %s', (files, name, why) => {
  expect(renamed(typeof files === 'string' ? { 'a.sql': files } : files, name).problem).toContain(why);
});

test('a name in one file needs no preview', () => {
  expect(check({ 'a.sql': 'SELECT «o».a FROM t «$0o»' })).toBeUndefined();
});

test('a column that only the snapshot has is renamed in the folder alone', () => {
  const objects = { 'erp.t': { kind: 'table', columns: [{ name: 'a', type: 'int' }] } };
  const { notes } = check({ 'sqldag.catalog.json': snapshot(objects), 'a.sql': 'DELETE erp.t WHERE «$0a» = 0' });
  expect(notes[0].statement).toBe("EXEC sp_rename N'erp.t.a', N'Total', 'COLUMN';");
});

test('the name is offered without its brackets, and a keyword is not', () => {
  const { pipeline, cursor, spans } = fixture({ 'a.sql': 'SELECT [|[Net $0Amount]|] FROM t' });
  expect(prepareRename(pipeline, cursor)).toEqual({ ...spans[0], name: 'Net Amount' });
  expect(prepareRename(pipeline, { ...cursor, offset: 2 })).toBeUndefined();
});
