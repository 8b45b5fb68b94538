import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis';
import { edited, pipelineOf, problems } from '../support/fixture';

const header = (value: boolean) => `/* sqldag\ntransaction: ${value}\n*/\n`;
const found = (code: string, files: Record<string, string>) =>
  checkPipeline(pipelineOf(files)).filter((one) => one.code === code);
const marked = (code: string, sql: string) =>
  found(code, { 'a.sql': sql }).map(({ severity, span }) => `${severity}: ${sql.slice(span.start, span.end)}`);

test.for([
  ['CREATE DATABASE DW', 'error: CREATE DATABASE'],
  ['PRINT 1\nGO\nalter /* it */ database DW SET RECOVERY SIMPLE', 'error: alter /* it */ database'],
  ["BACKUP LOG DW TO DISK = 'x'", 'error: BACKUP LOG'],
  ['BEGIN TRY DBCC SHRINKFILE (2) END TRY BEGIN CATCH THROW; END CATCH', 'error: DBCC SHRINKFILE'],
  ["EXEC sp_configure 'x', 1; RECONFIGURE", 'error: RECONFIGURE'],
  ['CREATE FULLTEXT CATALOG c', 'error: CREATE FULLTEXT CATALOG'],
  ['{% if false %}DROP DATABASE Old{% endif %}', 'error: DROP DATABASE'],
  ["IF DB_ID('DW') IS NULL CREATE DATABASE DW", 'warning: CREATE DATABASE'],
  ['BEGIN TRAN; DELETE t; ROLLBACK TRAN;', 'error: ROLLBACK'],
  ['WHILE 1 = 1 BEGIN DELETE TOP (9) t; IF @@ROWCOUNT = 0 BREAK; COMMIT; END', 'error: COMMIT'],
  ['BEGIN TRAN; DELETE t; WHILE @@TRANCOUNT > 0 COMMIT', 'error: COMMIT'],
  ['WHILE 1 = 1 BEGIN BEGIN TRAN; DELETE TOP (9) t; COMMIT; END'],
  ['DELETE t; COMMIT'],
  ['SAVE TRAN part; DELETE t; ROLLBACK TRAN part'],
  ['BEGIN TRY DELETE t END TRY BEGIN CATCH ROLLBACK; THROW; END CATCH'],
  ['DELETE t; RETURN; failed: ROLLBACK'],
  ["CREATE PROCEDURE p AS BACKUP DATABASE DW TO DISK = 'x'"],
  ["CREATE DATABASE SCOPED CREDENTIAL c WITH IDENTITY = 'x'"],
  ["PRINT 'CREATE DATABASE DW' -- BACKUP LOG"],
])('in a transaction, %s gives %s', ([sql, ...expected]) => {
  expect(marked('not-in-transaction', header(true) + sql)).toEqual(expected);
  expect(marked('not-in-transaction', sql)).toEqual([]);
});

test("a runner's transaction is said to do nothing", () => {
  const files = { 'all.sql': `${header(true)}:r a.sql\n:r b.sql`, 'a.sql': 'PRINT 1', 'b.sql': 'PRINT 2' };
  expect(problems(files)).toEqual(['all.sql: ignored-setting: transaction']);
});

const LOG = 'INSERT etl.Log VALUES (1);';
const caught = (handler: string) => `BEGIN TRY DELETE dw.Orders; END TRY BEGIN CATCH ${handler} END CATCH;`;
const KEEPS = /^After a ROLLBACK, a COMMIT in/;
const STAYS = /^After a ROLLBACK, what/;

test.for<[string, RegExp?]>([
  [`ROLLBACK; ${LOG} COMMIT`, KEEPS],
  [`BEGIN TRAN; ${caught(`ROLLBACK TRAN; ${LOG}`)} IF @@TRANCOUNT > 0 COMMIT`, KEEPS],
  [`BEGIN TRAN; ${caught(`IF (XACT_STATE()) = -1 ROLLBACK; ${LOG}`)} IF XACT_STATE() = 1 COMMIT`, KEEPS],
  [`DECLARE @e int = 1; IF @e > 0 ROLLBACK; IF @e = 2 PRINT 1; TRUNCATE TABLE dw.Orders; COMMIT WORK`, KEEPS],
  [`IF @@ERROR <> 0 GOTO Failed; RETURN; failed: ROLLBACK; ${LOG} COMMIT`, KEEPS],
  [`WHILE 1 = 1 BEGIN ROLLBACK; BREAK; END ${LOG} COMMIT`, KEEPS],
  ['WHILE @@TRANCOUNT > 0 COMMIT', /^The COMMITs in/],
  [`SET IMPLICIT_TRANSACTIONS OFF; ${caught(`ROLLBACK; ${LOG} THROW;`)}`, STAYS],
  [`SET NOCOUNT, ANSI_DEFAULTS OFF; ROLLBACK; ${LOG}`, STAYS],
  [`BEGIN TRY BEGIN TRAN; ${LOG} COMMIT; END TRY BEGIN CATCH ROLLBACK; ${LOG} THROW; END CATCH`],
  [`BEGIN TRAN; ${caught(`ROLLBACK; ${LOG} THROW;`)} COMMIT`],
  [`BEGIN TRAN; ${caught('ROLLBACK;')} IF @@TRANCOUNT > 0 BEGIN ${LOG} COMMIT END`],
  [caught(`ROLLBACK; BEGIN TRAN; ${LOG} COMMIT;`)],
  [`BEGIN TRAN; IF @@ERROR <> 0 BEGIN ROLLBACK; ${LOG} RETURN END COMMIT`],
  [`BEGIN TRAN; IF @@ERROR <> 0 BEGIN ROLLBACK; ${LOG} END ELSE COMMIT`],
  [`DECLARE @ok bit = 1; BEGIN TRAN; ${caught(`ROLLBACK; ${LOG} SET @ok = 0;`)} IF @ok = 1 COMMIT`],
  [`DECLARE @ok bit = 1; BEGIN TRAN; ${caught(`ROLLBACK; ${LOG} SET @ok = 0;`)} IF @ok = 0 RETURN; COMMIT`],
  [`WHILE 1 = 1 BEGIN TRY BEGIN TRAN; ${LOG} COMMIT; END TRY BEGIN CATCH ROLLBACK; ${LOG} END CATCH`],
  [`SAVE TRAN part; ROLLBACK TRAN part; ${LOG} COMMIT`],
  ['ROLLBACK; INSERT #t VALUES (1); COMMIT'],
  ['WHILE @@TRANCOUNT > 0 ROLLBACK; IF @@TRANCOUNT > 0 COMMIT'],
])('in a procedure, a trigger or dynamic SQL, %s gives %s', ([body, expected]) => {
  const definitions = `CREATE PROC etl.p AS ${body}\nGO\nCREATE PROC etl.outer_p AS EXEC p\nGO\nCREATE TRIGGER g ON t AFTER DELETE AS ${body}`;
  for (const [before, call, place] of [
    ['', 'EXEC etl.outer_p', 'etl.p'],
    ['INSERT t VALUES (1);', 'DELETE dbo.t', 'dbo.g'],
    ['', `EXEC ('${body}')`, 'dynamic SQL'],
    [`DECLARE @Sql nvarchar(max) = N'${body}';`, 'EXEC sp_executesql @sql', 'dynamic SQL'],
  ]) {
    const sql = `${header(true)}${before} ${call}`;
    const marks = found('partial-commit', { 'a.sql': sql, 'b.sql': definitions, 'c.sql': `${before} ${call}` });
    expect(marks.map(({ file, span }) => [file, sql.slice(span.start, span.end)])).toEqual(
      expected ? [['a.sql', call]] : [],
    );
    if (expected) expect(marks[0].message).toMatch(new RegExp(`${expected.source} ${place} `));
  }
});

test.for([
  [`${caught('ROLLBACK; EXEC log_it; THROW;')}`, 'warning: EXEC log_it'],
  [`SET ANSI_DEFAULTS OFF\nGO\n${caught(`ROLLBACK; ${LOG}`)}`, `warning: ${LOG.slice(0, -1)}`],
  [`SET IMPLICIT_TRANSACTIONS OFF; ${caught(`ROLLBACK; ${LOG} COMMIT`)}`],
  [`${caught('ROLLBACK;')}\nGO\nEXEC log_it`],
  ['EXEC log_it; EXEC log_it'],
])("with the task's own ROLLBACK, %s gives %s", ([sql, ...expected]) => {
  const definition = `CREATE PROC log_it AS ${LOG} COMMIT; EXEC log_it`;
  expect(marked('partial-commit', `${header(true)}${definition}\nGO\n${sql}`)).toEqual(expected);
});

const LOAD = 'INSERT dw.Orders SELECT * FROM stg.Orders;';
const MARK = 'UPDATE etl.Watermark SET UpTo = GETDATE();';

test.for([
  [`TRUNCATE TABLE dw.Orders; ${LOAD}`, 'dw.Orders'],
  [`DELETE FROM [DW].orders\nGO\n${LOAD}`, '[DW].orders'],
  [
    "IF 1 = 1 TRUNCATE TABLE Sales; BEGIN TRY BULK INSERT dbo.Sales FROM 'f' END TRY BEGIN CATCH THROW; END CATCH",
    'Sales',
  ],
  [`${LOAD} ${MARK}`, 'etl.Watermark'],
  [`${MARK}\nGO\n${LOAD}`, 'etl.Watermark'],
  [`${LOAD} UPDATE EtlControl SET LastLoadedAt = GETDATE()`, 'EtlControl'],
  [`${LOAD} UPDATE etl.Sources SET high_water_mark = 1`, 'etl.Sources'],
  [`${LOAD}\nGO\n${MARK}`],
  [`SET XACT_ABORT ON; ${LOAD} ${MARK}`],
  [`BEGIN TRY ${LOAD} ${MARK} END TRY BEGIN CATCH THROW; END CATCH`],
  [`${MARK} INSERT etl.RunLog SELECT GETDATE()`],
  [`${LOAD} UPDATE dw.Orders SET LastLoadedAt = GETDATE()`],
  [`BEGIN TRAN; TRUNCATE TABLE dw.Orders; ${LOAD} COMMIT`],
  [`${header(true)}TRUNCATE TABLE dw.Orders; ${LOAD}`],
  [`${header(false)}TRUNCATE TABLE dw.Orders; ${LOAD}`],
  [`TRUNCATE TABLE dw.Orders; ${LOAD} DBCC SHRINKFILE (2)`],
  [`DELETE dw.Orders WHERE Day = 1; ${LOAD}`],
  [`${LOAD} TRUNCATE TABLE dw.Orders`],
  ['TRUNCATE TABLE stg.Orders; INSERT stg.Orders SELECT * FROM src.Orders'],
  ['TRUNCATE TABLE OrdersStaging; INSERT OrdersStaging SELECT * FROM src.Orders'],
  ['DELETE #t; INSERT #t SELECT 1'],
  ['DELETE dw.Kinds; INSERT dw.Kinds VALUES (1)'],
  [`CREATE PROCEDURE p AS TRUNCATE TABLE dw.Orders; ${LOAD}`],
])('%s suggests a transaction at %s', ([sql, ...expected]) => {
  expect(marked('partial-failure', sql)).toEqual(expected.map((name) => `info: ${name}`));
});

const MANY = Object.fromEntries(
  [...'abcdefghijk'].map((name) => [`${name}.sql`, `DELETE ${name}; INSERT ${name} SELECT 1`]),
);

test('many such tasks get one note', () => {
  expect(found('partial-failure', MANY)).toMatchObject([
    { file: 'a.sql', message: expect.stringContaining('10 more tasks') },
  ]);
});

test.for([
  ['partial-failure', { 'a.sql': `TRUNCATE TABLE dw.Orders;\r\n${LOAD}` }, true],
  ['partial-failure', { ...MANY, 'sqldag.yml': 'defaults:\n  retries: 1\n' }, true],
  ['not-in-transaction', { 'a.sql': 'CREATE DATABASE DW', 'sqldag.yml': 'defaults: {transaction: true}' }, false],
] as const)('the fix of %s settles it', ([code, files, transaction]) => {
  const fixed = edited(files, found(code, files)[0].fixes[0].edits);
  expect([problems(fixed), pipelineOf(fixed).tasks.get('a').settings.transaction]).toEqual([[], transaction]);
});
