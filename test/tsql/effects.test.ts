import { describe, expect, test } from 'vitest';
import { UNKNOWN } from '../../server/src/tsql';
import { effectsIn, textAt } from './cases';

/** `?` stands for unknown text. An effect is its verb, object and name, then `if`, `@database` and `in body`. */
function effects(sql: string): string[] {
  return effectsIn(sql.replaceAll('?', UNKNOWN)).effects.map((effect) => {
    const { kind, verb, object, parts, conditional, database, body, alters, foreignKey } = effect as never;
    const what = alters ? 'redefine' : foreignKey ? 'key' : (verb ?? kind);
    const words = [what, object !== 'table' && object, parts.join('.'), conditional && 'if'];
    return [...words, database && `@${database}`, body && `in ${body.parts.join('.')}`]
      .filter(Boolean)
      .join(' ')
      .replaceAll(UNKNOWN, '?');
  });
}

function table(title: string, rows: [sql: string, expected: string][]) {
  describe(title, () => {
    test.each(rows)('%s', (sql, expected) => expect(effects(sql).join('; ')).toBe(expected));
  });
}

table('kinds', [
  ['INSERT a SELECT * FROM b UPDATE c SET x = 1 DELETE d', 'insert a; read b; update c; delete d'],
  [
    'TRUNCATE TABLE a ALTER TABLE a SWITCH TO b ALTER TABLE c ADD x int',
    'truncate a; switch a; read a; switch b; alter c',
  ],
  ['MERGE a USING b ON 1 = 1 WHEN MATCHED THEN DELETE OUTPUT 1 INTO c;', 'merge a; read b; insert c'],
  ['SELECT * INTO a FROM b', 'create a; into a; read b'],
  [
    'CREATE TABLE a (x int REFERENCES b, y dw.Phone, z AS dw.f(x))',
    'create a; key b; need type dw.Phone; need function dw.f',
  ],
  ['CREATE DATABASE [D w] DROP DATABASE a, b', 'create database D w; drop database a; drop database b'],
  [
    "CREATE DATABASE SCOPED CREDENTIAL c WITH IDENTITY = 'x' ALTER DATABASE SCOPED CONFIGURATION SET MAXDOP = 1",
    'create database scoped credential c',
  ],
  ['ALTER DATABASE d SET RECOVERY SIMPLE ALTER DATABASE CURRENT SET RECOVERY FULL', 'need database d'],
  ['CREATE SCHEMA AUTHORIZATION bob DROP SCHEMA s', 'create schema bob; drop schema s'],
  ['ALTER SCHEMA s TRANSFER OBJECT::dw.a', 'need schema s; read dw.a; switch s.a'],
  ['CREATE TYPE t AS TABLE (x int) DECLARE @a AS dw.t, @b int', 'create type t; need type dw.t'],
  ['CREATE SEQUENCE s SELECT NEXT VALUE FOR dw.s', 'create sequence s; need sequence dw.s'],
  ["SELECT dw.f(a.x), a.doc.value('.', 'int'), [c].[query]('.'), g.STArea(), @h.GetLevel()", 'need function dw.f'],
  [
    'CREATE UNIQUE INDEX i ON dw.a (x) ALTER INDEX ALL ON b REBUILD DROP INDEX IF EXISTS i ON c',
    'need dw.a; need b; need c if',
  ],
  ['UPDATE STATISTICS a SET IDENTITY_INSERT b ON DISABLE TRIGGER t ON c', 'need a; need b; need c'],
  [
    'GRANT SELECT ON a TO x DENY EXEC ON SCHEMA::s TO x GRANT CONTROL ON SYMMETRIC KEY::k TO x',
    'need a; need schema s',
  ],
  ['SELECT * FROM CHANGETABLE(CHANGES dw.a, 1) c', 'read dw.a'],
  ['EXEC sp_load EXEC sys.sp_who', 'call sp_load'],
  ['SELECT * FROM [$(Db)].dbo.a_$(Year)', 'read $(Db).dbo.a_$(Year)'],
]);

table('bodies', [
  [
    'CREATE PROC p @t dw.Ids READONLY AS BEGIN DELETE a END DELETE b\nGO\nDELETE c',
    'create procedure p; need type dw.Ids; delete a in p; delete b in p; delete c',
  ],
  ['ALTER VIEW v AS SELECT * FROM a; DELETE b', 'redefine view v; read a in v; delete b'],
  ['CREATE OR ALTER TRIGGER t ON a AFTER INSERT AS DELETE b', 'create trigger t; need a; delete b in t'],
  ['CREATE SYNONYM s FOR Far.dbo.a DELETE s', 'create synonym s; need Far.dbo.a in s; delete s'],
  [
    "CREATE PROC p AS EXEC('CREATE PROC q AS DELETE a') DELETE b",
    'create procedure p; create procedure q in p; delete a in q; delete b in p',
  ],
  [
    'CREATE PROC p AS DELETE a CREATE PROC q AS DELETE b',
    'create procedure p; delete a in p; create procedure q; delete b in q',
  ],
]);

table('conditions', [
  ['IF EXISTS (SELECT * FROM a) DELETE b; ELSE DELETE c DELETE d', 'read a; delete b if; delete c if; delete d'],
  [
    'IF 1 = 1 IF 2 = 2 DELETE a ELSE DELETE b ELSE DELETE c DELETE d',
    'delete a if; delete b if; delete c if; delete d',
  ],
  [
    'WHILE 1 = 1 BEGIN BEGIN TRAN SELECT CASE WHEN 1 = 1 THEN 1 ELSE 2 END DELETE a END DELETE b',
    'delete a if; delete b',
  ],
  ['BEGIN TRY DELETE a END TRY BEGIN CATCH DELETE b END CATCH DELETE c', 'delete a; delete b if; delete c'],
  ['IF 1 = 1 BEGIN TRY DELETE a END TRY BEGIN CATCH END CATCH DELETE b', 'delete a if; delete b'],
  ['DROP TABLE IF EXISTS a, b DROP TABLE c', 'drop a if; drop b if; drop c'],
  [
    'IF 1 = 1 INSERT a SELECT * FROM b UNION ALL SELECT * FROM c SELECT * FROM d',
    'insert a if; read b if; read c if; read d',
  ],
  ['IF 1 = 1 UPDATE a SET x = 1 FROM b SET @x = (SELECT 1 FROM c)', 'update a if; read b if; read c'],
  ['IF 1 = 1 BEGIN ALTER TABLE a ADD x datetime2 GENERATED ALWAYS AS ROW END DELETE b END', 'alter a if; delete b if'],
  ['IF 1 = 1 RETURN SELECT * FROM a', 'read a'],
  ["IF SCHEMA_ID('s') IS NULL EXEC('CREATE SCHEMA s') DELETE a", 'create schema s if; delete a'],
  ['IF 1 = 1 BEGIN\nGO\nDELETE a', 'delete a'],
]);

table('databases', [
  ['DELETE a USE [D] DELETE b\nGO\nDELETE c', 'delete a; need database D; delete b @D; delete c @D'],
  [
    "USE d EXEC('DELETE a USE e DELETE b') DELETE c",
    'need database d; delete a @d; need database e @d; delete b @e; delete c @d',
  ],
  ["EXEC e.sys.sp_executesql N'DELETE a' DELETE b", 'delete a @e; delete b'],
]);

table('unknown text', [
  ['INSERT ?.a SELECT * FROM b_?, [?] JOIN ? x ON 1 = 1 EXEC ?', 'insert ?.a; read b_?; read ?; read ?; call ?'],
  ['?\nDELETE a\n?\nSELECT ?, 1 FROM b ? JOIN c ON ? WHERE ? ? EXEC p ?', 'delete a; read b; read c; call p'],
  ['? FROM a JOIN b ON 1 = 1', 'read a; read b'],
  ['?SELECT * FROM a', 'read a'],
  ['WITH ?, c AS (SELECT * FROM a) SELECT * FROM c', 'read a'],
  ['?, c AS (SELECT * FROM a) INSERT b SELECT * FROM c', 'read a; insert b'],
  ['WITH c AS (SELECT * FROM a), ? SELECT * FROM c', 'read a'],
  ['DELETE ? FROM a UPDATE ? b SET ? INSERT ? INTO c ? DELETE TOP ? d', 'delete a; update b; insert c; delete d'],
  ['UPDATE x SET ? FROM a x ? JOIN b ON ?', 'update a; read b'],
  ['MERGE a USING b ON ? ? WHEN MATCHED THEN ? WHEN NOT MATCHED THEN INSERT ?; DELETE c', 'merge a; read b; delete c'],
  ['DROP TABLE ? dw.a DROP TABLE ?', 'drop dw.a if; drop ?'],
  ['CREATE ? PROC p ? AS ? DELETE a', 'create procedure p; delete a in p'],
  ['GRANT SELECT ON a ?\nDELETE b', 'need a; delete b'],
  ['SELECT * FROM #? JOIN @? ON 1 = 1', ''],
]);

table('what only a tree shows', [
  ['CREATE SCHEMA s CREATE TABLE a (x int); SELECT * FROM ::fn_mine()', 'create schema s; create s.a'],
  ['CREATE TABLE a AS CLONE OF b', 'create a; into a; read b'],
  ['SELECT * FROM PREDICT(MODEL = @m, DATA = dw.a AS d) WITH (x int) p', 'read dw.a'],
  ["SELECT * FROM VECTOR_SEARCH(TABLE = a AS t, COLUMN = e, SIMILAR_TO = @v, METRIC = 'dot') s", 'read a'],
  ['SELECT * FROM SEMANTICKEYPHRASETABLE(a, *) k, [STRING_SPLIT](@a, @b) s', 'read a'],
  ['CREATE TYPE t AS TABLE (x dw.p) DECLARE @t TABLE (x dw.q)', 'create type t; need type dw.p; need type dw.q'],
  ['CREATE FUNCTION f () RETURNS dw.p AS BEGIN RETURN 1 END', 'create function f; need type dw.p'],
  ['WITH c (x) AS (SELECT b.y FROM a JOIN b ON 1 = 1) UPDATE c SET x = 1', 'read a; update b'],
  ['CREATE DATABASE a AS COPY OF far.b (EDITION = 1) UPDATE c SET p.q.Move(1)', 'create database a; update c'],
  ['ALTER TABLE a DROP CONSTRAINT IF EXISTS k ALTER MATERIALIZED VIEW v REBUILD', 'alter a; need view v'],
  ["EXEC ('DELETE a') AS USER = 'u' AT far EXEC OPENDATASOURCE('a', 'b').d.s.p", ''],
  ["EXEC sp_rename @newname = 'b', @objname = 'dw.a'", 'call sp_rename; switch dw.b; read dw.a'],
]);

table('a syntax error or unknown text loses no table', [
  ['SELECT f(a b c (SELECT 1 FROM a, b)) FROM c', 'read a; read b; read c'],
  ['CREATE TABLE a (x int int int REFERENCES b, y int ? DEFAULT NEXT VALUE FOR s)', 'create a; key b; need sequence s'],
  ['CREATE FUNCTION f () ? (SELECT * FROM a)', 'create function f; read a in f'],
  ['CREATE PROC p (@a int ?, @t dw.Ids READONLY) AS DELETE a', 'create procedure p; need type dw.Ids; delete a in p'],
  ['? x, SUM(y) INTO a FROM b', 'create a; into a; read b'],
  ['UPDATE x SET a = 1 ? FROM b JOIN a x ON 1 = 1', 'read b; update a'],
  ['UPDATE x SET a = 1 FROM (SELECT s, ? f() OVER (ORDER BY i) AS n FROM a) AS x', 'update a'],
  ['WITH c AS (? SELECT * FROM a) DELETE c', 'delete a'],
  ['UPDATE x SET a = 1 ? INTO b (a) FROM a x', 'insert b; update a; read a'],
  ["EXEC sp_executesql N'DELETE a' ? EXEC sp_rename 'b', 'c' ?", 'delete a; call sp_rename; read b; switch c'],
  ['REVOKE SELECT ON a FROM ? RESTORE DATABASE d FROM ?', 'need a'],
]);

test.each(['SELEC * FROM a', 'SELECT COUNT(* FROM a'])('the table of %s is a guess, for an edge only', (sql) => {
  expect(effectsIn(sql).effects).toMatchObject([{ kind: 'read', parts: ['a'], implied: true }]);
});

test.each([
  ['SELECT TOP (1) @a = x FROM a', [true]],
  ['DELETE a FROM CHANGETABLE(CHANGES a, 1) c JOIN b ON 1 = 1', [true, undefined]],
])('which reads of %s are aside', (sql, expected) => {
  expect(effectsIn(sql).effects.flatMap((one) => (one.kind === 'read' ? [one.aside] : []))).toEqual(expected);
});

test.each([
  ['WITH c AS (SELECT x FROM a) INSERT c VALUES (1)', 'plain'],
  ['INSERT a SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM a)', 'guarded'],
  ['INSERT a SELECT * FROM (DELETE b OUTPUT deleted.x) d', undefined],
])('the rows of %s are literal: %s', (sql, expected) => {
  expect(effectsIn(sql).effects[0].literal).toBe(expected);
});

describe('spans', () => {
  const names = (sql: string) => effectsIn(sql).effects.map(({ span }) => textAt(sql, span));

  test('are names as written, in any batch', () => {
    expect(names('PRINT 1\r\nGO\r\nUPDATE x SET a = 1 FROM [d w] . "t" x, b')).toEqual(['[d w] . "t"', 'b']);
  });

  test('point into literals, through doubled quotes and joins', () => {
    const sql = "GO\nEXEC(N'PRINT ''😀'' DELETE [it''s] EXEC(''DELETE dw.b'') DELETE d' + 'w.c')";
    expect(names(sql)).toEqual(["[it''s]", 'dw.b', "d' + 'w.c"]);
  });

  test('cover a whole definition, and link it to its target', () => {
    const trigger = 'CREATE TRIGGER t ON a FOR DELETE AS BEGIN PRINT 1; END';
    const sql = `CREATE TABLE a (x int);\nGO\n-- why\n${trigger}\nGO\nCREATE SYNONYM s FOR b`;
    const found = effectsIn(sql).effects.filter((effect) => effect.kind === 'create');
    expect(found.map(({ statement, target }) => [textAt(sql, statement), target?.parts])).toEqual([
      ['CREATE TABLE a (x int)', undefined],
      [trigger, ['a']],
      ['CREATE SYNONYM s FOR b', ['b']],
    ]);
  });
});

test.each([
  ['EXEC (@sql) PRINT 1', ['EXEC (@sql)']],
  ["INSERT a EXEC ('SELECT ' + @x)", ["EXEC ('SELECT ' + @x)"]],
  ['EXEC @rc = @name 1; EXEC sp_executesql @sql', ['EXEC @rc = @name 1', 'EXEC sp_executesql @sql']],
  ["EXEC ('DELETE a') AT far", ["EXEC ('DELETE a') AT far"]],
  [`EXEC ('PRINT 1; ${UNKNOWN}')`, [UNKNOWN]],
  [`EXEC ('DELETE a' ${UNKNOWN})`, [`EXEC ('DELETE a' ${UNKNOWN})`]],
  ["EXEC ('EXEC (@inner)')", ['EXEC (@inner)']],
  ["EXEC ('DELETE a') EXEC sp_executesql N'PRINT @a', N'@a int', @a EXECUTE AS USER = @name", []],
])('dynamic SQL in %s', (sql, expected) => {
  expect(effectsIn(sql).dynamic.map(({ span }) => textAt(sql, span))).toEqual(expected);
});

describe('CATCH', () => {
  const silent = (handler: string) =>
    effectsIn(`BEGIN TRY THROW 50000, 'x', 1 END TRY BEGIN CATCH ${handler} END CATCH`).silentCatches;

  test.each([
    '',
    "PRINT 'THROW' -- THROW\n",
    "RAISERROR(@message, 10, 1) RAISERROR('x', 0, 1) WITH NOWAIT",
    'SELECT ERROR_MESSAGE() AS throw',
    'BEGIN TRY THROW END TRY BEGIN CATCH END CATCH',
    `PRINT ${UNKNOWN}`,
  ])('is silent with %j', (handler) => expect(silent(handler)).toHaveLength(1));

  test.each([
    'THROW',
    'IF @@TRANCOUNT > 0 ROLLBACK; THROW;',
    "PRINT 1 IF @x = 1 THROW 50001, 'x', 1",
    "RAISERROR(CONCAT('a', 1), 11, 1)",
    'RAISERROR(@message, @severity, 1)',
    "RAISERROR('x', -1, -1)",
    "EXEC('THROW 50000, ''x'', 1')",
    'BEGIN TRY EXEC aud.Note END TRY BEGIN CATCH END CATCH; THROW',
    'BEGIN TRY EXEC aud.Note END TRY BEGIN CATCH THROW END CATCH',
    UNKNOWN,
    `ROLLBACK\n${UNKNOWN}\n`,
  ])('is not silent with %j', (handler) => expect(silent(handler)).toEqual([]));

  test.each([
    ['RETURN', false],
    ['RETURN (0)', false],
    ['RETURN -1', true],
    ['RETURN 10', true],
    ['RETURN @code', true],
  ])('%s returns a code: %s', (handler, expected) => expect(silent(handler)[0].returnsCode).toBe(expected));

  test('has its place, its routine and its calls', () => {
    const sql = "CREATE PROC p AS BEGIN TRY EXEC a END TRY BEGIN CATCH EXEC b END CATCH EXEC c RAISERROR('x', 16, 1)";
    const { silentCatches, raises } = effectsIn(sql);
    expect(silentCatches).toMatchObject([{ body: { parts: ['p'] }, calls: [{ parts: ['b'] }] }]);
    expect([...silentCatches, ...raises].map(({ span }) => textAt(sql, span))).toEqual([
      'BEGIN CATCH EXEC b END CATCH',
      "RAISERROR('x', 16, 1)",
    ]);
  });
});

test.each([
  ['SET @failed = 1', true],
  ['SELECT 1, @count += 1', true],
  ['DECLARE @a int, @Text varchar(9) SELECT @text = ERROR_MESSAGE() PRINT @text', false],
  ['SELECT @a FROM t WHERE @b = 1 EXEC p @c = 1', false],
])('a CATCH with %s sets a variable: %s', (handler, expected) => {
  expect(effectsIn(`BEGIN TRY END TRY BEGIN CATCH ${handler} END CATCH`).silentCatches[0].tellsLaterCode).toBe(
    expected,
  );
});

test('a raise knows whether it is conditional', () => {
  const { raises } = effectsIn(
    "IF @a = 1 THROW 50000, 'x', 1; RAISERROR('x', 16, 1) BEGIN TRY END TRY BEGIN CATCH THROW END CATCH",
  );
  expect(raises.map(({ conditional }) => conditional)).toEqual([true, false, true]);
});

test.each([
  ['VIEW v AS SELECT 1 a', false],
  ['FUNCTION f () RETURNS TABLE AS RETURN SELECT 1 a', false],
  ['FUNCTION f () RETURNS int WITH SCHEMABINDING AS BEGIN RETURN 1 END', false],
  ['FUNCTION f () RETURNS @t TABLE (a int) AS BEGIN RETURN END', true],
  ['PROCEDURE p AS SELECT 1', true],
  ['SYNONYM s FOR a', true],
])('the names in %s are deferred: %s', (definition, expected) => {
  expect(effectsIn(`CREATE ${definition}`).effects[0].deferred).toBe(expected);
});

test('nothing of a longer script is left for the next', () => {
  expect(effects('SELECT 1 FROM a.b')).toEqual(['read a.b']);
  expect(effects('SELECT 1 FROM a')).toEqual(['read a']);
});
