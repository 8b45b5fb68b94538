import { expect, test } from 'vitest';
import { lineageIn, ON_SERVER, SCHEMA, sourcesIn } from './lineage';
import { COPY, LOG, TEMP, V } from './lineage-tables';

test.each<[sql: string, expected: string, why: string]>([
  ['INSERT w.Log EXEC (@sql)', 'v: ?', 'its SQL is put together at run time'],
  ["DECLARE @s nvarchar(99) = 'DELETE ' + DB_NAME(); EXEC (@s)", '', 'its SQL is put together at run time'],
  ["DECLARE @p sysname = 'p.A'; EXEC @p", '', "the procedure's name is in a variable"],
  ["INSERT w.Log EXEC ('SELECT 1') AT erp", 'v: ?', 'it runs on a linked server'],
  ['UPDATE w.X SET {{ run_id }} = a FROM s.T', 'w.x.*: ? a', "it isn't known which columns of w.X get these values"],
  ['UPDATE w.X SET lost = a FROM s.T', 'w.x.*: ? a', "it isn't known which columns of w.X get these values"],
  [
    'WITH k AS (SELECT * FROM erp.Lines) INSERT k SELECT a FROM s.T',
    'erp.lines.*: ? a',
    "it isn't known which columns of erp.Lines get these values",
  ],
  [
    'WITH k AS (SELECT x, y FROM w.X) INSERT k SELECT * FROM erp.Lines',
    'w.x.*: ?',
    "it isn't known which columns of w.X get these values",
  ],
  [
    'WITH k AS (SELECT n FROM erp.Invoices, erp.Lines) UPDATE k SET n = 1',
    '',
    "it isn't known which table gets the values that go into k",
  ],
  [
    "INSERT OPENQUERY(erp, 'SELECT n FROM t') SELECT a FROM s.T",
    '',
    "it isn't known which table gets the values that go into OPENQUERY",
  ],
  [
    "SELECT * INTO w.New FROM erp.Lines; EXEC sp_rename 'w.New', 'Live'",
    'w.live.*: ?; w.new.*: ?',
    "the columns of w.New aren't known",
  ],
  ["EXEC sp_rename 'w.New', 'Live'", 'w.live.*: ?', 'no file defines the table that takes its place'],
  ['ALTER SCHEMA live TRANSFER erp.Lines', 'live.lines.*: ?', 'no file defines the table that takes its place'],
  ['DROP TABLE IF EXISTS ##g; EXEC etl.Fill; INSERT w.Log SELECT n FROM ##g', 'v: ?', 'no file defines etl.Fill'],
  [
    'CREATE PROC p.A AS EXEC etl.Fill; INSERT w.Log SELECT n FROM ##g\nGO\nDROP TABLE IF EXISTS ##g; EXEC p.A',
    'v: ?',
    'no file defines etl.Fill',
  ],
  ["INSERT w.Log EXEC ('DBCC USEROPTIONS')", 'v: ?', 'no query there gives this column'],
  [`DECLARE @v int; RECEIVE TOP (1) @v = priority FROM w.Queue; ${LOG}`, 'v: ?', 'it comes from a queue'],
  [
    'DECLARE @t TABLE (p int); WAITFOR (RECEIVE priority FROM w.Queue INTO @t); INSERT w.Log SELECT p FROM @t',
    'v: ?',
    'it comes from a queue',
  ],
  ['INSERT w.Log SELECT $IDENTITY FROM s.T', 'v: ?', "$IDENTITY doesn't name its column"],
  [
    'CREATE TYPE s.Rows AS TABLE (p int, q AS p * 2)\nGO\nDECLARE @t s.Rows; INSERT w.Log SELECT q FROM @t',
    'v: ?',
    "the formula of @t.q is in its table's type",
  ],
  [
    'DECLARE @t TABLE (p int, q AS p * 2); INSERT @t OUTPUT inserted.q INTO w.Log SELECT a FROM s.T',
    'v: ?',
    'q is computed from the new row',
  ],
  ['EXEC sp_LoadAll', '', 'no file defines dbo.sp_LoadAll'],
  [`${TEMP} EXEC etl.Fill; ${COPY}`, 'x: ? a; y: ? b', 'no file defines etl.Fill'],
  [`${V} EXEC etl.Get @v OUTPUT; ${LOG}`, 'v: ? a', 'no file defines etl.Get'],
  ['INSERT w.Log SELECT etl.Rate(a) FROM s.T', 'v: ? a', 'no file defines etl.Rate'],
  ['SELECT * INTO w.Copy FROM erp.Invoices', 'w.copy.*: ?', "some of the query's columns aren't known"],
  [
    `SELECT a AS p, i.* INTO #t FROM s.T, erp.Invoices i; ${COPY}`,
    'x: a; y: ?',
    "some of the query's columns aren't known",
  ],
  ['INSERT w.Log SELECT Total FROM erp.Invoices, erp.Lines', 'v: ?', "it isn't known which table has Total"],
  ['INSERT dw.Other SELECT a FROM s.T', 'dw.other.*: ? a', "it isn't known which columns of dw.Other get these values"],
  ['INSERT w.Log SELECT a FROM s.T_{{ ds_nodash }}', 'v: ?', 'the name s.T_… depends on the run'],
  ['INSERT w.Log SELECT a + FROM s.T', 'v: ? a', "the statement can't be read whole"],
  ["INSERT w.Log SELECT CAST(SESSION_CONTEXT(N'k') AS int)", 'v: ?', 'the session holds it'],
  [
    `INSERT w.Log SELECT CAST(a AS xml).value('sql:column("b")', 'int') FROM s.T`,
    'v: ? a',
    'its XQuery reads a column or a variable',
  ],
  [
    `DECLARE @x xml; SET @x.modify('insert <a>{sql:variable("@v")}</a> into /'); INSERT w.Log SELECT @x.value('.', 'int')`,
    'v: ?',
    'its XQuery reads a column or a variable',
  ],
  ['INSERT w.Log SELECT BINARY_CHECKSUM(*) FROM erp.Lines', 'v: ?', "some of the columns of its * aren't known"],
  ['INSERT w.Log SELECT n FROM ##shared', 'v: ?', '##shared is filled outside this task'],
  [`CREATE TABLE #t (p int, q int); BULK INSERT #t FROM 'a.csv'; ${COPY}`, 'x: ?; y: ?', 'it is loaded from a file'],
  ['/* sqldag\nwrites: [w.X]\n*/\nPRINT 1', 'w.x.*: ?', "the task's 'writes' names no columns"],
])('%s', (sql, expected, why) => {
  expect(sourcesIn(sql)).toBe(expected);
  expect(lineageIn({ 'schema.sql': SCHEMA, 'task.sql': sql }).unknown.map(({ text }) => text)).toContain(why);
});

test("has its place in another task's procedure, and the columns that it reaches", () => {
  const files = {
    'p.sql': 'CREATE PROC p.Rows @sql nvarchar(max) AS\n  EXEC (@sql)',
    'task.sql': "INSERT w.Log (v) EXEC p.Rows 'x'",
  };
  expect(lineageIn(files).unknown).toEqual([
    { text: 'its SQL is put together at run time', file: 'p.sql', line: 2, column: 3, columns: ['w.log.v'] },
  ]);
});

test.each([0, 150])('calls are followed only so deep, each in %i blocks', (blocks) => {
  const nested = (sql: string) => `${'BEGIN '.repeat(blocks)}${sql}${' END'.repeat(blocks)}`;
  const chain = Array.from({ length: 70 }, (_, at) => `CREATE PROC p.P${at} AS ${nested(`EXEC p.P${at + 1}`)}`);
  const { unknown } = lineageIn({ 'procs.sql': chain.join('\nGO\n'), 'task.sql': 'EXEC p.P0' });
  expect(unknown.map(({ text }) => text)).toEqual(['its calls are nested too deeply']);
});

test.each([
  ['EXEC etl.Load', { 'w.x.*': ['?'] }],
  ['UPDATE etl.Notes SET n = 1', { 'etl.notes.n': [], 'w.log.*': ['?'] }],
  ['SELECT * INTO w.Copy FROM etl.Recent', { 'w.copy.n': ['etl.recent.n'] }],
])('with a snapshot, %s', (sql, expected) => {
  expect(lineageIn({ ...ON_SERVER, 'schema.sql': SCHEMA, 'task.sql': sql }).columns).toEqual(expected);
});

test("the server's own procedures leave no doubt", () => {
  expect(sourcesIn(`${TEMP} EXEC sp_getapplock 'a', 'Exclusive'; EXEC msdb.dbo.sp_send_dbmail; ${COPY}`)).toBe(
    'x: a; y: b',
  );
});
