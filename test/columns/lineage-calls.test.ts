import { describe, expect, test } from 'vitest';
import { columnLineageOf } from '../../server/src/columns';
import { lineageIn, SCHEMA } from './lineage';
import { COPY, check, LOG, MAYBE, of, set, TEMP, V } from './lineage-tables';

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
