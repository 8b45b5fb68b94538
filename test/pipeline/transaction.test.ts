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
