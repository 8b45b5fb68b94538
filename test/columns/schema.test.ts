import { expect, test } from 'vitest';
import { checkPipeline, prepareRun } from '../../server/src/analysis';
import { planRun } from '../../server/src/run/plan/plan';
import { edited, pipelineOf, RUN } from '../support/fixture';
import { sqlProblems, TABLES, table } from './diagnostics';

const T = 'CREATE TABLE t (a int, b int)';

table('within a script', [
  ['SELECT x FROM dw.A\nGO\nALTER TABLE dw.A ADD x int\nGO\nSELECT x FROM dw.A', 'unknown-column x'],
  ['ALTER TABLE dw.A DROP COLUMN Name\nGO\nSELECT Name FROM dw.A', 'unknown-column Name'],
  ["EXEC sp_rename 'dw.A.Name', 'Title', 'COLUMN'\nGO\nSELECT Title, Name FROM dw.A", 'unknown-column Name'],
  ["EXEC sp_rename 'dw.A', 'Old'\nGO\nSELECT Nope FROM dw.Old SELECT Other FROM dw.A", 'unknown-column Nope'],
  ["IF COL_LENGTH('dw.A', 'x') IS NULL ALTER TABLE dw.A ADD x int\nGO\nSELECT x, y FROM dw.A", 'unknown-column y'],
  ['IF 1 = 1 CREATE TABLE t (a int) ELSE CREATE TABLE t (b int) SELECT a, b, c FROM t INSERT t VALUES (1)'],
  ['IF 1 = 1 BEGIN SELECT 1 a INTO #t SELECT b FROM #t END', 'unknown-column! b'],
  ['CREATE TABLE #t (a int) BEGIN TRAN ALTER TABLE #t DROP COLUMN a ROLLBACK SELECT a FROM #t', 'unknown-column a'],
  ['CREATE TABLE #t (a int) GOTO on_we_go ALTER TABLE #t DROP COLUMN a on_we_go: SELECT a FROM #t', 'unknown-column a'],
  ['BEGIN TRY CREATE TABLE t (a int) END TRY BEGIN CATCH END CATCH SELECT b FROM t', 'unknown-column b'],
  ['SET NOEXEC ON CREATE TABLE t (a int) SET NOEXEC OFF SELECT b FROM t', 'unknown-column b'],
  ['CREATE TABLE #t (Anne\u0301e int) SELECT Ann\u00e9e FROM #t a, #t b', 'ambiguous-column! Ann\u00e9e'],
  ['CREATE TABLE #t (a int) EXEC far.P SELECT b FROM #t', 'unknown-column b'],
  [
    "CREATE TABLE #t (a int) EXEC ('ALTER TABLE #t ADD b int') SELECT b FROM #t SELECT Nope FROM dw.A",
    'unknown-column Nope',
  ],
  ["DECLARE @s varchar(99) = 'ALTER TABLE dw.A ADD ' + USER + ' int' EXEC (@s) SELECT x FROM dw.A"],
  ["DECLARE @s varchar(99) = 'ALTER TABLE ' + USER + ' ADD x int' EXEC (@s) SELECT x FROM dw.A"],
  [
    "DECLARE @s varchar(99) = 'ALTER TABLE ' + USER + ' NOCHECK CONSTRAINT ALL' EXEC (@s) SELECT x FROM dw.A",
    'unknown-column x',
  ],
  ['DECLARE @s varchar(99) = (SELECT Ddl FROM far.Steps) EXEC (@s) SELECT x FROM dw.A'],
  ['CREATE SYNONYM s FOR dw.A SELECT s.Nope FROM s', 'unknown-column Nope'],
  ['CREATE TYPE dw.L AS TABLE (a int)\nGO\nDECLARE @l dw.L SELECT b FROM @l', 'unknown-column! b'],
  ['CREATE PROC dw.Q AS SELECT Nope FROM A', 'unknown-column Nope'],
  ['CREATE TABLE #t (a int)\nGO\nCREATE PROC dw.Q AS SELECT b FROM #t'],
]);

const after = (sql: string, use = 'SELECT c FROM t') => ({ '1_a.sql': T, '2_b.sql': sql, '3_c.sql': use });
const STAR_VIEW = 'CREATE VIEW v AS SELECT * FROM t\nGO\nALTER TABLE t ADD c int';

table('changes that are only hinted at', [
  [after("DECLARE @old sysname = 't.a' EXEC sp_rename @old, 'c'")],
  [after("DECLARE @type sysname = 'COLUMN' EXEC sp_rename 'dbo.t.a', 'c', @type")],
  [after("EXEC ('EXEC sp_rename ''t.a'', ''c''')")],
  [after("EXEC ('EXEC sp_rename ''t.i'', ''c'', ''INDEX''')"), 'unknown-column c'],
  [after("DECLARE @s varchar(99) = FORMATMESSAGE('ALTER TABLE %s ADD c int', 't') EXEC (@s)")],
  [after("DECLARE @s varchar(99) = REPLACE('ALTER TABLE <T> ADD c int', '<T>', 't') EXEC (@s)")],
  [after("EXEC far.Run 'ALTER TABLE t ADD c int'")],
  [after("EXEC far.Log 'Loaded into t'"), 'unknown-column c'],
  ["EXEC far.Run 'ALTER TABLE dw.A ADD c int' SELECT c FROM dw.A"],
  ["CREATE TABLE #t (a int) EXEC far.Widen '#t' SELECT b FROM #t"],
  [after(STAR_VIEW, 'SELECT c FROM v'), 'unknown-column c'],
  [after(`${STAR_VIEW} EXEC sp_refreshview 'v'`, 'SELECT c FROM v')],
  [after(`${STAR_VIEW} EXEC sp_refreshview 'v'\nGO\nSELECT c FROM v`)],
]);

table('across tasks', [
  [
    {
      '1_a.sql': T,
      '2_b.sql': 'SELECT c FROM t',
      '3_c.sql': 'ALTER TABLE t ADD c int',
      '4_d.sql': 'SELECT c FROM t',
      'sqldag.yml': 'data_edges: false',
    },
    'unknown-column c',
  ],
  [{ '1_a.sql': T, '2_b.sql': 'SELECT b FROM t', '3_c.sql': 'ALTER TABLE t DROP COLUMN b' }],
  [{ '1_a.sql': T, '2_b.sql': 'ALTER TABLE t DROP COLUMN b', '3_c.sql': 'SELECT b FROM t' }, 'unknown-column b'],
  [
    {
      'a.sql': T,
      'b.sql': 'ALTER TABLE t ADD c int',
      'c.sql': 'ALTER TABLE t ADD d int',
      'd.sql': 'SELECT a, c, d FROM t',
    },
  ],
  [
    {
      'a.sql': T,
      'b.sql': 'CREATE TABLE t (c int)',
      'c.sql': 'SELECT a, c, d FROM t',
      'sqldag.yml': 'data_edges: false',
    },
  ],
  [{ 'a.sql': 'ALTER TABLE t ADD c int', 'b.sql': 'SELECT a FROM t INSERT t VALUES (1, 2)' }],
  [
    { 'a.sql': T, 'b.sql': 'CREATE PROC p AS ALTER TABLE t ADD c int', 'c.sql': 'SELECT c, d FROM t' },
    'unknown-column d',
  ],
  [
    {
      'a.sql': 'CREATE PROC p AS ALTER TABLE #t ADD b int',
      'b.sql': 'CREATE TABLE #t (a int) EXEC p SELECT b FROM #t',
    },
  ],
  [
    { '1_a.sql': 'CREATE PROC p AS SELECT c, d FROM t', '2_b.sql': T, '3_c.sql': 'ALTER TABLE t ADD c int' },
    'unknown-column d',
  ],
  [{ 'a.sql': T, 'b.sql': "EXEC ('ALTER TABLE t ADD c int')", 'c.sql': 'SELECT c FROM t' }],
  [{ 'a.sql': T, 'b.sql': 'ALTER TABLE {{ var.value.db }}.dbo.t ADD c int', 'c.sql': 'SELECT c FROM t' }],
  [
    { 'a.sql': "EXEC ('CREATE PROC p AS RETURN')\nGO\nALTER PROC p @a int AS RETURN", 'b.sql': 'EXEC p' },
    'wrong-arguments p',
  ],
  [
    { 'a.sql': `${T}\nGO\nCREATE VIEW v AS SELECT *, 1 AS c FROM t`, 'b.sql': 'SELECT a, c, d FROM v' },
    'unknown-column d',
  ],
  [
    {
      'a.sql': 'CREATE VIEW v AS SELECT * FROM w',
      'b.sql': 'CREATE VIEW w AS SELECT * FROM v',
      'c.sql': 'SELECT x FROM v',
    },
  ],
  [
    {
      'a.sql': 'CREATE TABLE t (a int{% if params.x %}, b int{% endif %})',
      'b.sql': 'SELECT b, c FROM t',
      'sqldag.yml': 'params: { x: false }',
    },
    'unknown-column c',
  ],
  [{ 'a.sql': T, 'b.sql': '/* sqldag\nconn_id: other\n*/\nSELECT c FROM t' }],
  [{ 'a.sql': 'CREATE DATABASE D', 'b.sql': `USE D ${T}`, 'c.sql': 'SELECT c FROM D.dbo.t' }, 'unknown-column c'],
  [
    { 'sqldag.yml': 'defaults: { materialize: table }', 'a.sql': 'SELECT 1 AS x', 'b.sql': 'SELECT x, y FROM {{ a }}' },
    'unknown-column! y',
  ],
  [
    {
      'sqldag.catalog.json': JSON.stringify({
        version: 1,
        databases: [
          {
            connection: 'mssql_default',
            complete: true,
            objects: { 'dbo.t': { kind: 'table', columns: [{ name: 'old', type: 'int' }] } },
          },
        ],
      }),
      'a.sql': 'ALTER TABLE t ADD c int',
      'b.sql': 'SELECT old, c, d FROM t',
    },
    'unknown-column d',
  ],
]);

test('a long chain of views passes its columns on', () => {
  const views = Array.from({ length: 600 }, (_, n) => `CREATE VIEW v${n + 1} AS SELECT * FROM v${n}\nGO\n`);
  expect(
    sqlProblems({ 'a.sql': 'SELECT a, b FROM v600', 'b.sql': `CREATE TABLE v0 (a int)\nGO\n${views.join('')}` }),
  ).toBe('unknown-column b');
});

test('stars that double at each step come to an end', () => {
  const ctes = Array.from({ length: 60 }, (_, n) => `, c${n + 1} AS (SELECT *, * FROM c${n})`);
  expect(sqlProblems({ 'a.sql': `WITH c0 AS (SELECT 1 a)${ctes.join('')} SELECT a, @b FROM c60` })).toMatch(
    /^(duplicate-name! \*; )+undeclared-variable! @b$/,
  );
});

test('a misspelt name has the nearest as its fix, unless a tag writes it', () => {
  const files = {
    'tables.sql': `${TABLES}\nGO\nCREATE TABLE t ([Order Date] date)`,
    'a.sql': "SELECT OrderDate FROM t SELECT {{ 'Nmae' }} FROM dw.A",
  };
  const [written, printed] = checkPipeline(pipelineOf(files)).filter(({ code }) => code === 'unknown-column');
  expect(written.message).toBe("dbo.t has no column 'OrderDate'. Did you mean 'Order Date'?");
  expect(edited(files, written.fixes[0].edits)['a.sql']).toContain('SELECT [Order Date] FROM t');
  expect(printed.fixes).toBeUndefined();
});

test('they can be allowed, and leave a single run to the server', () => {
  const sql = 'SELECT nothing PRINT @a SELEC 1';
  expect(sqlProblems({ 'a.sql': `/* sqldag\nallow: [unknown-column]\n*/\nSELECT nothing` })).toBe('');
  const pipeline = pipelineOf({ 'a.sql': sql });
  expect(prepareRun(pipeline, pipeline.tasks.get('a'), RUN)).toMatchObject({ rendering: { sql } });
});

test('past the limit on steps, what was found stays, and a note says where the rest begins', () => {
  const columns = Array.from({ length: 1000 }, (_, n) => `c${n} int`);
  const copies = Array.from({ length: 1000 }, (_, n) => `SELECT * INTO #t${n} FROM t`);
  expect(sqlProblems({ 'a.sql': `PRINT @first CREATE TABLE t (${columns}) ${copies.join(' ')} PRINT @last` })).toBe(
    'undeclared-variable! @first; unchecked-sql ',
  );
});

test('an edit of a definition reaches the tasks that rest on it, through a view', () => {
  const files = { 'a.sql': T, 'b.sql': 'CREATE VIEW v AS SELECT * FROM t', 'c.sql': 'SELECT c FROM v' };
  const pipeline = pipelineOf(files);
  const codesAfter = (sql: string) => {
    files['a.sql'] = sql;
    pipeline.files.changed('a.sql');
    return checkPipeline(pipeline).map(({ code }) => code);
  };
  expect([T, 'CREATE TABLE t (a int, c int)', T].map(codesAfter)).toEqual([['unknown-column'], [], ['unknown-column']]);
});

test('an error stops only a run that has its task among others', () => {
  const files = { 'a.sql': 'SELECT nothing', 'b.sql': 'PRINT 1', 'c.sql': 'PRINT 2' };
  const stopping = (given, selection) => planRun(pipelineOf(given), selection).plan.errors.map(({ file }) => file);
  expect(stopping(files, { kind: 'all' })).toEqual(['a.sql']);
  expect(stopping(files, { kind: 'tasks', tasks: ['b', 'c'] })).toEqual([]);
  expect(stopping({ 'a.sql': files['a.sql'] }, { kind: 'all' })).toEqual([]);
});

test('a default that another task binds fills its column', () => {
  const files = (column: string) => ({
    '1_a.sql': 'CREATE TABLE t (a int NOT NULL, b int)',
    '2_b.sql': `EXEC sp_bindefault 'zero', 't.${column}'`,
    '3_c.sql': 'INSERT t (b) VALUES (1)',
  });
  const codes = (column: string) => checkPipeline(pipelineOf(files(column))).map(({ code }) => code);
  expect([codes('a'), codes('b')]).toEqual([[], ['missing-value']]);
});
