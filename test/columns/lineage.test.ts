import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { columnLineageOf, columnsOfTable, traceColumn } from '../../server/src/columns';
import { lineageIn, ON_SERVER, SCHEMA, sourcesIn } from './lineage';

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

type Case = [name: string, sql: string, expected: string, ...definitions: string[]];
const check = (cases: Case[]) =>
  test.each(cases)('%s', (_name, sql, expected, ...definitions) =>
    expect(sourcesIn(sql, ...definitions)).toBe(expected),
  );

const of = (column: string) => `(SELECT MAX(${column}) FROM s.${'ef'.includes(column) ? 'U' : 'T'})`;
const set = (column: string, variable = '@v') => `SET ${variable} = ${of(column)};`;
const V = `DECLARE @v int = ${of('a')};`;
const LOG = 'INSERT w.Log VALUES (@v);';
const TEMP = 'CREATE TABLE #t (p int, q int); INSERT #t SELECT a, b FROM s.T;';
const COPY = 'INSERT w.X (x, y) SELECT p, q FROM #t;';
const MAYBE = 'IF RAND() > 0.5';

describe('variables', () =>
  check([
    ['a later SET replaces', `${V} ${set('b')} ${LOG}`, 'v: b'],
    ['a SET after the use is too late', `${V} ${LOG} ${set('b')}`, 'v: a'],
    ['a constant replaces', `${V} SET @v = 0; ${LOG}`, 'v:'],
    ['a compound SET keeps', `${V} SET @v += ${of('b')}; ${LOG}`, 'v: a b'],
    ['SELECT may find no row', `${V} SELECT @v = b FROM s.T WHERE c = 1; ${LOG}`, 'v: a b'],
    ['an aggregate always gives a row', `${V} SELECT @v = MAX(b) FROM s.T WHERE c = 1; ${LOG}`, 'v: b'],
    ['but not with GROUP BY', `${V} SELECT @v = MAX(b) FROM s.T GROUP BY c; ${LOG}`, 'v: a b'],
    ['SELECT with no FROM replaces', `${V} SELECT @v = 1; ${LOG}`, 'v:'],
    ['a compound SELECT keeps', `${V} SELECT @v += MAX(b) FROM s.T; ${LOG}`, 'v: a b'],
    ['one from another of its SELECT', `DECLARE @w int, @v int; SELECT @w = a, @v = @w FROM s.T; ${LOG}`, 'v: a'],
    ['UPDATE sets one', `DECLARE @v int; UPDATE w.X SET @v = x = y; ${LOG}`, 'v: y; x: y'],
    ['a name is new in each batch', `${V}\nGO\nDECLARE @v int; ${LOG}`, 'v:'],
    [
      'a swap',
      `${V} DECLARE @w int = ${of('b')}, @k int; SET @k = @v; SET @v = @w; SET @w = @k; INSERT w.X VALUES (@v, @w, @k)`,
      'x: b; y: a; z: a',
    ],
    [
      'in a VALUES of a MERGE',
      `${V} MERGE w.Log USING s.U ON v = e WHEN NOT MATCHED THEN INSERT VALUES (f + @v);`,
      'v: a f',
    ],
  ]));

describe('control flow', () =>
  check([
    ['an IF may not run', `${V} ${MAYBE} ${set('b')} ${LOG}`, 'v: a b'],
    [
      'one of IF and ELSE runs',
      `${V} ${MAYBE} ${set('b')} ELSE IF 1 > RAND() ${set('c')} ELSE ${set('d')} ${LOG}`,
      'v: b c d',
    ],
    ["ELSE doesn't see the other arm", `${V} ${MAYBE} ${set('b')} ELSE ${LOG}`, 'v: a'],
    ["an IF's condition is no source", `DECLARE @v int; IF ${of('a')} > 0 SET @v = 1; ${LOG}`, 'v:'],
    ['an arm that returns', `${V} ${MAYBE} BEGIN ${set('b')} RETURN; END ${LOG}`, 'v: a'],
    ['an arm that throws', `${V} ${MAYBE} BEGIN ${set('b')} THROW 50000, 'no', 1; END ${LOG}`, 'v: a'],
    ['RETURN ends only its batch', `${TEMP} ${MAYBE} RETURN; TRUNCATE TABLE #t;\nGO\n${COPY}`, 'x: a; y: b'],
    ['a loop may not run', `${V} WHILE RAND() > 0.5 ${set('b')} ${LOG}`, 'v: a b'],
    [
      'a value takes three rounds',
      `DECLARE @v int, @w int, @k int; WHILE RAND() > 0.5 BEGIN ${LOG} SET @v = @w; SET @w = @k; ${set('c', '@k')} END`,
      'v: c',
    ],
    ['one that is replaced in each round', `${V} WHILE RAND() > 0.5 BEGIN ${set('b')} ${LOG} ${set('c')} END`, 'v: b'],
    ['BREAK', `DECLARE @v int; WHILE RAND() > 0.5 BEGIN ${set('a')} ${MAYBE} BREAK; ${set('b')} END ${LOG}`, 'v: a b'],
    [
      'only BREAK leaves an endless loop',
      `${V} WHILE (1 = 1) BEGIN ${set('b')} ${MAYBE} BREAK; ${set('c')} END ${LOG}`,
      'v: b',
    ],
    [
      'CONTINUE',
      `DECLARE @v int; WHILE RAND() > 0.5 BEGIN ${LOG} ${set('a')} ${MAYBE} CONTINUE; SET @v = 0; END`,
      'v: a',
    ],
    ['a DECLARE in a loop empties nothing', `WHILE RAND() > 0.5 BEGIN DECLARE @v int; ${LOG} ${set('a')} END`, 'v: a'],
    ['GOTO back', `DECLARE @v int; Again: ${LOG} ${set('b')} ${MAYBE} GOTO again;`, 'v: b'],
    ['GOTO past a SET', `${V} GOTO done; ${set('b')} done: ${LOG}`, 'v: a'],
    [
      'CATCH sees each point of its TRY',
      `${V} BEGIN TRY ${set('b')} ${set('c')} ${set('d')} END TRY BEGIN CATCH ${LOG} END CATCH`,
      'v: a b c d',
    ],
    ['after a CATCH that throws', `${V} BEGIN TRY ${set('b')} END TRY BEGIN CATCH THROW; END CATCH ${LOG}`, 'v: b'],
    [
      'after a CATCH that goes on',
      `${V} BEGIN TRY ${set('b')} END TRY BEGIN CATCH PRINT 1; END CATCH ${LOG}`,
      'v: a b',
    ],
    [
      'an outer CATCH',
      `DECLARE @v int; BEGIN TRY BEGIN TRY ${set('a')} SET @v = 1; END TRY BEGIN CATCH THROW; END CATCH END TRY BEGIN CATCH ${LOG} END CATCH`,
      'v: a',
    ],
    [
      'all Jinja branches',
      "INSERT w.Log SELECT {% if ds > '2020' %}a{% elif run_id %}b{% else %}c{% endif %} FROM s.T",
      'v: a b c',
    ],
  ]));

describe('temporary tables', () =>
  check([
    ['inserts add up', `${TEMP} INSERT #t (p) SELECT e FROM s.U; ${COPY}`, 'x: a e; y: b'],
    ['TRUNCATE empties', `${TEMP} TRUNCATE TABLE #t; INSERT #t (p) SELECT e FROM s.U; ${COPY}`, 'x: e; y:'],
    ['so does a DELETE of all', `${TEMP} DELETE FROM #t; ${COPY}`, 'x:; y:'],
    ['but not one of some', `${TEMP} DELETE FROM #t WHERE p = 1; ${COPY}`, 'x: a; y: b'],
    ['DELETE with OUTPUT', `${TEMP} DELETE #t OUTPUT deleted.q INTO w.Log; ${COPY}`, 'v: b; x:; y:'],
    ['an UPDATE of all rows replaces', `${TEMP} UPDATE #t SET p = q, q = p; ${COPY}`, 'x: b; y: a'],
    ['one of some rows adds', `${TEMP} UPDATE #t SET p = q WHERE p IS NULL; ${COPY}`, 'x: a b; y: b'],
    ['as does one with a join', `${TEMP} UPDATE t SET p = f FROM #t t JOIN s.U ON e = q; ${COPY}`, 'x: a f; y: b'],
    ['MERGE', `${TEMP} MERGE #t USING s.U ON p = e WHEN MATCHED THEN UPDATE SET q = f; ${COPY}`, 'x: a; y: b f'],
    [
      'an added column',
      `SELECT a AS p INTO #t FROM s.T; ALTER TABLE #t ADD q int;\nGO\nUPDATE #t SET q = ${of('e')}; ${COPY}`,
      'x: a; y: e',
    ],
    ['a computed column', `CREATE TABLE #t (p int, q AS p * 2); INSERT #t SELECT c FROM s.T; ${COPY}`, 'x: c; y: c'],
    ['a guarded drop first', `IF OBJECT_ID('tempdb..#t') IS NOT NULL DROP TABLE #t; ${TEMP} ${COPY}`, 'x: a; y: b'],
    [
      'a guarded creation',
      `IF OBJECT_ID('tempdb..#t') IS NULL CREATE TABLE #t (p int, q int); INSERT #T SELECT e, f FROM s.U; ${COPY}`,
      'x: e; y: f',
    ],
    [
      'a copy of a shape',
      `SELECT TOP (0) e AS p, f AS q INTO #t FROM s.U; INSERT #t (p) SELECT a FROM s.T; ${COPY}`,
      'x: a; y:',
    ],
    ['or by WHERE', `SELECT e AS p, f AS q INTO #t FROM s.U WHERE 1 = 0; ${COPY}`, 'x:; y:'],
    ['but not by one that holds', `SELECT e AS p, f AS q INTO #t FROM s.U WHERE 1 = 1; ${COPY}`, 'x: e; y: f'],
    [
      'a value of the run among its values',
      `CREATE TABLE #t (p int, q int); INSERT #t SELECT a + {{ ds_nodash }}, b FROM s.T; ${COPY}`,
      'x: ? a; y: b',
    ],
    ['a ROLLBACK', `${TEMP} BEGIN TRAN; TRUNCATE TABLE #t; ROLLBACK; ${COPY}`, 'x: a; y: b'],
    ['a COMMIT', `${TEMP} BEGIN TRAN; TRUNCATE TABLE #t; COMMIT; ${COPY}`, 'x:; y:'],
    ['no variable in a ROLLBACK', `${V} BEGIN TRAN; ${set('b')} ROLLBACK; ${LOG}`, 'v: b'],
    [
      'a renamed column',
      `SELECT a AS p, b INTO #t FROM s.T; EXEC tempdb.sys.sp_rename '#t.b', 'q', 'COLUMN';\nGO\n${COPY}`,
      'x: a; y: b',
    ],
    ['a batch that runs twice', `${TEMP}\nGO\n${COPY} UPDATE #t SET p = q\nGO 2`, 'x: a b; y: b'],
    ['a checksum of its row', `${TEMP} INSERT w.X (x, y) SELECT CHECKSUM(*), COUNT(*) OVER () FROM #t`, 'x: a b; y:'],
    ['a global one', 'SELECT a INTO ##g FROM s.T; INSERT w.Log SELECT * FROM ##g', 'v: a'],
    [
      'OUTPUT of an INSERT',
      'CREATE TABLE #t (p int); INSERT #t OUTPUT inserted.p INTO w.Log SELECT c FROM s.T',
      'v: c',
    ],
    [
      'OUTPUT into a table variable',
      'DECLARE @o TABLE (n int); UPDATE w.X SET x = 1 OUTPUT deleted.y INTO @o; INSERT w.Log SELECT n FROM @o',
      'v: y; x:',
    ],
    [
      'a table variable is new in each batch',
      'DECLARE @o TABLE (n int); INSERT @o SELECT a FROM s.T\nGO\nDECLARE @o TABLE (n int); INSERT w.Log SELECT n FROM @o',
      'v:',
    ],
  ]));

describe('cursors', () => {
  const loop = (name: string) =>
    `OPEN ${name}; FETCH NEXT FROM ${name} INTO @v, @w; WHILE @@FETCH_STATUS = 0 BEGIN INSERT w.X (x, y) VALUES (@v, @w); FETCH NEXT FROM ${name} INTO @v, @w; END CLOSE ${name}; DEALLOCATE ${name};`;
  const VW = 'DECLARE @v int, @w int;';
  check([
    [
      'by position',
      `${VW} DECLARE k CURSOR LOCAL FAST_FORWARD FOR SELECT b, a + c FROM s.T ORDER BY d; ${loop('k')}`,
      'x: b; y: a c',
    ],
    ['in a variable', `${VW} DECLARE @k CURSOR; SET @k = CURSOR FOR SELECT * FROM s.U; ${loop('@k')}`, 'x: e; y: f'],
    [
      'of either branch',
      `${VW} ${MAYBE} DECLARE k CURSOR FOR SELECT a, b FROM s.T; ELSE DECLARE k CURSOR FOR SELECT e, f FROM s.U; ${loop('k')}`,
      'x: a e; y: b f',
    ],
    [
      'rows are read at OPEN',
      `${VW} CREATE TABLE #t (p int, q int); DECLARE k CURSOR FOR SELECT p, q FROM #t; INSERT #t SELECT e, f FROM s.U; ${loop('k')}`,
      'x: e; y: f',
    ],
    [
      'a name that is used again',
      `${VW} DECLARE k CURSOR FOR SELECT a, b FROM s.T; OPEN k; CLOSE k; DEALLOCATE k; DECLARE k CURSOR FOR SELECT e, f FROM s.U; ${loop('k')}`,
      'x: e; y: f',
    ],
    ['across GO', `DECLARE k CURSOR FOR SELECT a, b FROM s.T;\nGO\n${VW} ${loop('k')}`, 'x: a; y: b'],
  ]);
});

describe('procedures', () => {
  const PUT = 'CREATE PROC p.Put @x int, @y int = 0 AS INSERT w.X (x, y) VALUES (@x, @y)';
  const ECHO = 'CREATE PROC p.Echo @in int, @out int OUTPUT AS SET @out = @in';
  const W = `DECLARE @w int = ${of('b')};`;
  check([
    ['defining one writes nothing', PUT, ''],
    ['one that the task defines and calls', `${PUT}\nGO\n${V} EXEC p.Put @v`, 'x: a; y:'],
    ['named arguments', `${V} ${W} EXEC p.Put @y = @v, @x = @w`, 'x: b; y: a', PUT],
    ['DEFAULT', `${V} EXEC p.Put @v, DEFAULT`, 'x: a; y:', PUT],
    ['a call with no EXEC', 'p.Put 1, 2', 'x:; y:', PUT],
    [
      'each call has its own arguments',
      `${V} ${W} DECLARE @i int, @j int; EXEC p.Echo @v, @i OUT; EXEC p.Echo @w, @j OUT; INSERT w.X (x, y) VALUES (@i, @j)`,
      'x: a; y: b',
      ECHO,
    ],
    ['OUTPUT replaces', `${V} ${W} EXEC p.Echo @w, @v OUTPUT; ${LOG}`, 'v: b', ECHO],
    ['without OUTPUT nothing comes back', `${V} ${W} EXEC p.Echo @w, @v; ${LOG}`, 'v: a', ECHO],
    [
      'an OUTPUT parameter goes in too',
      `${V} EXEC p.Add1 @v OUTPUT; ${LOG}`,
      'v: a e',
      `CREATE PROC p.Add1 @n int OUTPUT AS SET @n += ${of('e')}`,
    ],
    [
      'an early RETURN',
      `${V} EXEC p.Get @v OUTPUT; ${LOG}`,
      'v: a e',
      `CREATE PROC p.Get @n int OUTPUT AS ${MAYBE} RETURN; ${set('e', '@n')}`,
    ],
    [
      'the return code',
      `${V} EXEC @v = p.Code; ${LOG}`,
      'v: e',
      `CREATE PROC p.Code AS DECLARE @n int = ${of('e')}; RETURN @n`,
    ],
    [
      'nested',
      `${V} EXEC p.Outer1 @v`,
      'x: e; y: a',
      PUT,
      `CREATE PROC p.Outer1 @n int AS DECLARE @m int = ${of('e')}; EXEC p.Put @m, @n`,
    ],
    ['in its own schema', 'EXEC s.Own', 'v: a', 'CREATE PROC s.Own AS INSERT w.Log SELECT a FROM T'],
    ['through a synonym', `${V} EXEC p.Alias @v`, 'x: a; y:', PUT, 'CREATE SYNONYM p.Alias FOR p.Put'],
    ['a temporary one', `CREATE PROC #p @n int AS INSERT w.Log VALUES (@n)\nGO\n${V} EXEC #p @v`, 'v: a'],
    [
      'the last definition counts',
      'EXEC p.Two',
      'v: b',
      'CREATE PROC p.Two AS INSERT w.Log SELECT a FROM s.T',
      'ALTER PROC p.Two AS INSERT w.Log SELECT b FROM s.T',
    ],
    [
      'one that is altered between two calls',
      'EXEC p.Via\nGO\nALTER PROC p.Two AS INSERT w.X (x) SELECT b FROM s.T\nGO\nEXEC p.Via',
      'v: a; x: b',
      'CREATE PROC p.Two AS INSERT w.Log SELECT a FROM s.T',
      'CREATE PROC p.Via AS EXEC p.Two',
    ],
    [
      'one that a literal defines',
      'EXEC p.Text',
      'v: a',
      "EXEC ('CREATE PROC p.Text AS INSERT w.Log SELECT a FROM s.T')",
    ],
    [
      "fills its caller's table by position",
      `CREATE TABLE #t (p int, q int); EXEC p.Fill; ${COPY}`,
      'x: e; y: f',
      'CREATE PROC p.Fill AS INSERT #t SELECT * FROM s.U',
    ],
    [
      "reads its caller's caller's table",
      `${TEMP} EXEC p.Via`,
      'x: a; y: b',
      'CREATE PROC p.Read1 AS INSERT w.X (x, y) SELECT * FROM #t',
      'CREATE PROC p.Via AS EXEC p.Read1',
    ],
    [
      "empties its caller's table",
      `${TEMP} EXEC p.Clear; ${COPY}`,
      'x: e; y:',
      'CREATE PROC p.Clear AS TRUNCATE TABLE #t; INSERT #t (p) SELECT e FROM s.U',
    ],
    ['or may', `${TEMP} EXEC p.Clear; ${COPY}`, 'x: a; y: b', `CREATE PROC p.Clear AS ${MAYBE} TRUNCATE TABLE #t`],
    [
      "its own table hides its caller's",
      `${TEMP} EXEC p.Own; ${COPY}`,
      'v: e; x: a; y: b',
      'CREATE PROC p.Own AS SELECT e AS p INTO #t FROM s.U; INSERT w.Log SELECT p FROM #t',
    ],
    [
      'two callers with tables of one name',
      `${TEMP} EXEC p.Fill; DROP TABLE #t;\nGO\nCREATE TABLE #t (q int, p int); EXEC p.Fill; ${COPY}`,
      'x: f; y: e',
      'CREATE PROC p.Fill AS INSERT #t SELECT e, f FROM s.U',
    ],
    [
      'INSERT … EXEC',
      `${V} INSERT w.X (y, x) EXEC p.Rows @v`,
      'x: a f; y: e',
      'CREATE PROC p.Rows @n int AS SELECT e, f + @n FROM s.U',
    ],
    [
      'of every result set, nested too',
      `CREATE TABLE #t (p int, q int); INSERT #t EXEC p.Both; ${COPY}`,
      'x: a e; y: b f',
      'CREATE PROC p.Rows AS SELECT * FROM s.U',
      'CREATE PROC p.Both AS SELECT a, b FROM s.T; EXEC p.Rows',
    ],
    [
      'but not of one that is itself inserted',
      'INSERT w.Log EXEC p.Both',
      'v: a',
      'CREATE PROC p.Rows AS SELECT e FROM s.U',
      'CREATE PROC p.Both AS DECLARE @t TABLE (n int); INSERT @t EXEC p.Rows; SELECT a FROM s.T',
    ],
    [
      'a table parameter, passed on',
      'DECLARE @l p.List; INSERT @l SELECT d FROM s.T; EXEC p.Via @rows = @l',
      'v: d',
      'CREATE TYPE p.List AS TABLE (n int)',
      'CREATE PROC p.Take @k p.List READONLY AS INSERT w.Log SELECT * FROM @k',
      'CREATE PROC p.Via @rows p.List READONLY AS EXEC p.Take @rows',
    ],
    [
      'recursion that turns its arguments round',
      `${V} ${W} DECLARE @k int = ${of('c')}; EXEC p.Turn @v, @w, @k`,
      'v: a b c',
      `CREATE PROC p.Turn @i int, @j int, @k int AS INSERT w.Log VALUES (@i); ${MAYBE} EXEC p.Turn @j, @k, @i`,
    ],
    [
      'two that call each other',
      `${V} EXEC p.Ping @v OUTPUT; ${LOG}`,
      'v: a e',
      `CREATE PROC p.Ping @n int OUTPUT AS ${MAYBE} EXEC p.Pong @n OUTPUT`,
      `CREATE PROC p.Pong @n int OUTPUT AS ${set('e', '@n')} EXEC p.Ping @n OUTPUT`,
    ],
    [
      '2^30 ways through the calls',
      `${V} EXEC p.L0 @v OUTPUT; ${LOG}`,
      'v: a e',
      ...Array.from(
        { length: 30 },
        (_, at) =>
          `CREATE PROC p.L${at} @n int OUTPUT AS ${MAYBE} BEGIN CREATE TABLE #a${at} (n int); EXEC p.L${at + 1} @n OUTPUT END EXEC p.L${at + 1} @n OUTPUT`,
      ),
      `CREATE PROC p.L30 @n int OUTPUT AS SET @n += ${of('e')}`,
    ],
  ]);
});

describe('functions and triggers', () => {
  const FIRST = 'CREATE FUNCTION p.First (@i int, @j int) RETURNS int AS BEGIN RETURN @i END';
  const AUDIT = 'CREATE TRIGGER w.Audit ON w.X AFTER UPDATE, DELETE AS INSERT w.Log SELECT y FROM deleted';
  check([
    [
      'every argument of a scalar one',
      'INSERT w.X (x, y) SELECT p.First(a, b), p.First(p.First(c, a), d) FROM s.T',
      'x: a b; y: a c d',
      FIRST,
    ],
    [
      'a lookup',
      'INSERT w.Log SELECT p.Find(a) FROM s.T',
      'v: a f',
      'CREATE FUNCTION p.Find (@k int) RETURNS int AS BEGIN DECLARE @r int; SELECT @r = f FROM s.U WHERE e = @k; RETURN @r END',
    ],
    [
      'each RETURN',
      'INSERT w.Log SELECT p.Pick(a, b, c) FROM s.T',
      'v: a b c',
      'CREATE FUNCTION p.Pick (@k int, @i int, @j int) RETURNS int AS BEGIN IF @k > 0 RETURN @i; RETURN @j END',
    ],
    [
      'a recursive one',
      'INSERT w.Log SELECT p.Gcd(a, b) FROM s.T',
      'v: a b',
      'CREATE FUNCTION p.Gcd (@i int, @j int) RETURNS int AS BEGIN IF @j = 0 RETURN @i; RETURN p.Gcd(@j, @i % @j) END',
    ],
    ['one that EXEC calls', `${V} DECLARE @r int; EXEC @r = p.First @v, 1; INSERT w.Log VALUES (@r)`, 'v: a', FIRST],
    [
      'an inline one on another',
      'INSERT w.X (x, y) SELECT m, n FROM s.T CROSS APPLY p.Two(a)',
      'x: a; y: e',
      'CREATE FUNCTION p.One (@i int) RETURNS TABLE AS RETURN SELECT @i AS m, e FROM s.U',
      'CREATE FUNCTION p.Two (@j int) RETURNS TABLE AS RETURN WITH k AS (SELECT * FROM p.One(@j)) SELECT m, e AS n FROM k',
    ],
    [
      'a multi-statement one',
      'INSERT w.X (x, y) SELECT r.* FROM s.T OUTER APPLY p.Many(c) r',
      'x: e; y: c f',
      'CREATE FUNCTION p.Many (@i int) RETURNS @r TABLE (m int, n int) AS BEGIN INSERT @r SELECT e, f FROM s.U; UPDATE @r SET n += @i; RETURN END',
    ],
    [
      'one that takes a table',
      'DECLARE @l p.List; INSERT @l SELECT d FROM s.T; INSERT w.Log SELECT p.Top1(@l)',
      'v: d',
      'CREATE TYPE p.List AS TABLE (n int)',
      'CREATE FUNCTION p.Top1 (@k p.List READONLY) RETURNS int AS BEGIN RETURN (SELECT MAX(n) FROM @k) END',
    ],
    ['an UPDATE fires a trigger', 'UPDATE w.X SET x = 1', 'v: y; x:', AUDIT],
    ['a DELETE through a CTE does', 'WITH k AS (SELECT x FROM w.X) DELETE k', 'v: y', AUDIT],
    ["an INSERT doesn't", 'INSERT w.X (x) VALUES (1)', 'x:', AUDIT],
    [
      'nor does a MERGE that only inserts',
      'MERGE w.X USING s.U ON x = e WHEN NOT MATCHED THEN INSERT (x) VALUES (e);',
      'x: e',
      AUDIT,
    ],
    [
      'a trigger that fires itself',
      'UPDATE w.X SET x = 1',
      'x:; z: x',
      'CREATE TRIGGER w.Self ON w.X AFTER UPDATE AS UPDATE w.X SET z = i.x FROM inserted i',
    ],
  ]);
});

describe('dynamic SQL', () =>
  check([
    ['a literal', "EXEC ('INSERT w.Log ' + N'SELECT a + LEN(''b'') FROM s.T')", 'v: a'],
    [
      'with parameters',
      `${V} DECLARE @r int; EXEC sp_executesql N'SELECT @o = MAX(e) + @i FROM s.U', N'@i int, @o int OUTPUT', @o = @r OUTPUT, @i = @v; INSERT w.Log VALUES (@r)`,
      'v: a e',
    ],
    [
      'with parameters by position',
      `${V} EXEC sys.sp_executesql N'INSERT w.X (x, y) VALUES (@i, @j)', N'@i int, @j int', 1, @v`,
      'x:; y: a',
    ],
    [
      'on a temporary table',
      `CREATE TABLE #t (p int, q int); EXEC ('INSERT #t SELECT * FROM s.U'); ${COPY}`,
      'x: e; y: f',
    ],
    ['its rows', "INSERT w.Log EXEC ('SELECT c FROM s.T')", 'v: c'],
    ['a view', "EXEC ('CREATE VIEW w.V AS SELECT a AS n FROM s.T')", 'w.v.n: a'],
    [
      'in a variable',
      "DECLARE @s nvarchar(max) = N'INSERT w.Log '; SET @s = @s + 'SELECT a '; SET @s += 'FROM s.T'; EXEC sp_executesql @s",
      'v: a',
    ],
    [
      'in a variable that a loop changes',
      "DECLARE @s nvarchar(max) = N'SELECT a FROM s.T'; WHILE RAND() > 0.5 BEGIN INSERT w.Log EXEC (@s); SET @s = 'SELECT b FROM s.T' END",
      'v: ?',
    ],
  ]));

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
  ]));

test('a model writes its columns', () => {
  const model = '/* sqldag\nmaterialize: table\nschema: mart\n*/\nSELECT a + b AS Total FROM s.T';
  expect(lineageIn({ 'schema.sql': SCHEMA, 'task.sql': model }).columns).toEqual({
    'mart.task.total': ['s.t.a', 's.t.b'],
  });
});

test('a later task that alters a procedure replaces it', () => {
  const version = (column: string) => `CREATE OR ALTER PROC p.Load AS INSERT w.Log SELECT ${column} FROM s.T`;
  const files = {
    '1_schema.sql': SCHEMA,
    '2_first.sql': version('a'),
    '3_second.sql': version('b'),
    'task.sql': '/* sqldag\ndepends_on: [3_second]\n*/\nEXEC p.Load',
  };
  expect(lineageIn(files).columns).toEqual({ 'w.log.v': ['s.t.b'] });
});

describe("what can't be followed", () => {
  test.each<[sql: string, expected: string, why: string]>([
    ['INSERT w.Log EXEC (@sql)', 'v: ?', 'its SQL is put together at run time'],
    ["DECLARE @s nvarchar(99) = 'DELETE ' + DB_NAME(); EXEC (@s)", '', 'its SQL is put together at run time'],
    ["DECLARE @p sysname = 'p.A'; EXEC @p", '', "the procedure's name is in a variable"],
    ["INSERT w.Log EXEC ('SELECT 1') AT erp", 'v: ?', 'it runs on a linked server'],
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
    [
      'INSERT dw.Other SELECT a FROM s.T',
      'dw.other.*: ? a',
      "it isn't known which columns of dw.Other get these values",
    ],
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
});

test('steps lead from the source to the target, through other files and literals', () => {
  const { pipeline, lineage } = lineageIn({
    'schema.sql': SCHEMA,
    'p.sql': "CREATE PROC p.Put @n int AS EXEC sp_executesql N'INSERT w.Log VALUES (LEN(''x'') + @i)', N'@i int', @n",
    'task.sql':
      'WITH k AS (SELECT a * 2 AS m FROM s.T) SELECT m + 1 AS p INTO #t FROM k;\nDECLARE @v int = (SELECT MAX(p) FROM #t); EXEC p.Put @v',
  });
  const steps = lineage.writes[0]?.edges[0]?.steps() ?? [];
  expect(
    steps.map(({ label, file, span }) => `${label} ${file}: ${pipeline.text(file)?.slice(span.start, span.end)}`),
  ).toEqual([
    'k.m task.sql: a * 2',
    '#t.p task.sql: m + 1',
    '@v task.sql: (SELECT MAX(p) FROM #t)',
    '@n task.sql: @v',
    '@i p.sql: @n',
    "w.Log.v p.sql: LEN(''x'') + @i",
  ]);
});

test('a column is traced across tasks, views and computed columns', () => {
  const { pipeline, lineage } = lineageIn({
    'schema.sql': `${SCHEMA}CREATE TABLE m.Sum (n int, twice AS n * 2)`,
    'first.sql': 'INSERT s.T (a, b) SELECT Total, Tax FROM erp.Invoices',
    'task.sql': 'INSERT w.X (x, y) SELECT a, b FROM s.T',
    'view.sql': 'CREATE VIEW w.V AS SELECT x + z AS n, y FROM w.X',
    'last.sql': 'INSERT m.Sum SELECT n FROM w.V',
  });
  const { upstream, downstream } = traceColumn(pipeline, lineage.writes[0]?.column ?? { table: '', key: '' });
  const shown = (edges: typeof upstream) =>
    edges.map(
      ({ task, from, to }) => `${task}: ${from.kind === 'column' ? from.name : '?'} → ${to.tableLabel}.${to.name}`,
    );
  expect(shown(upstream)).toEqual(['task: a → w.X.x', 'first: Total → s.T.a']);
  expect(shown(downstream)).toEqual(['view: x → w.V.n', 'last: n → m.Sum.n', 'schema: n → m.Sum.twice']);
  const source = upstream[1]?.from;
  expect(columnsOfTable(pipeline, source?.kind === 'column' ? source.table : '').map(({ name }) => name)).toEqual([
    'Total',
    'Tax',
  ]);
});

test("an edit of another task's procedure shows in its caller's lineage and steps", () => {
  const files = {
    'schema.sql': SCHEMA,
    'p.sql': 'CREATE PROC p.Load AS INSERT w.Log SELECT a FROM s.T',
    'task.sql': 'EXEC p.Load',
  };
  const { pipeline } = lineageIn(files);
  files['p.sql'] = 'CREATE PROC p.Load AS\n  INSERT w.Log SELECT b + 1 FROM s.T';
  pipeline.files.edited('p.sql');
  const [edge] = columnLineageOf(pipeline, pipeline.tasks.get('task')).writes.flatMap(({ edges }) => edges);
  expect(edge.from).toMatchObject({ name: 'b' });
  expect(edge.steps().map(({ span }) => files['p.sql'].slice(span.start, span.end))).toEqual(['b + 1']);
});
