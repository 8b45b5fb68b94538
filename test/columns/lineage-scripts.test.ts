import { describe } from 'vitest';
import { COPY, check, LOG, MAYBE, of, set, TEMP, V } from './lineage-tables';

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
    [
      'a column that is dropped and added again',
      `${TEMP} ALTER TABLE #t DROP COLUMN p; ALTER TABLE #t ADD p int; ${COPY}`,
      'x:; y: b',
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
    [
      'a name with a blank',
      `DECLARE @v int; CREATE TABLE #t (p int); DECLARE [my rows] CURSOR FOR SELECT p FROM #t; INSERT #t SELECT a FROM s.T; OPEN [my rows]; FETCH [my rows] INTO @v; ${LOG}`,
      'v: a',
    ],
    [
      'a second name',
      `DECLARE @v int, @c CURSOR; CREATE TABLE #t (p int); DECLARE k CURSOR FOR SELECT p FROM #t; SET @c = k; INSERT #t SELECT a FROM s.T; OPEN @c; FETCH @c INTO @v; ${LOG}`,
      'v: a',
    ],
  ]);
});
