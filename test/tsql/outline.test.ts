import { expect, test } from 'vitest';
import { outline } from '../../server/src/tsql';
import { textAt } from './cases';

test.each([
  ['create or alter proc [load].[orders] as print 1', 'procedure', 'CREATE PROCEDURE load.orders', '[load].[orders]'],
  ['ALTER TABLE dw.A DROP INDEX i', 'table', 'ALTER TABLE dw.A', 'dw.A'],
  ['DROP VIEW IF EXISTS v', 'drop', 'DROP VIEW v', 'v'],
  ['WITH c AS (SELECT 1 x) INSERT INTO stg.Orders SELECT x FROM c', 'write', 'INSERT stg.Orders', 'stg.Orders'],
  ['UPDATE o SET x = 1 FROM #orders o', 'write', 'UPDATE #orders', '#orders'],
  ['TRUNCATE TABLE a', 'write', 'TRUNCATE TABLE a', 'a'],
  ['SELECT (SELECT 1 FROM b) x INTO a FROM c', 'write', 'SELECT INTO a', 'a'],
  ['SELECT (SELECT 1 FROM b) FROM a', 'select', 'SELECT FROM a', 'a'],
  ['EXEC @rc = etl.P 1', 'call', 'EXEC etl.P', 'etl.P'],
  ['etl.P @a = 1', 'call', 'EXEC etl.P', 'etl.P'],
  ['SELECT CASE WHEN a IS DISTINCT FROM b THEN 1 END FROM c', 'select', 'SELECT FROM c', 'c'],
  ['IF (@a = 1) /* why */ PRINT 1', 'block', 'IF (@a = 1)', 'IF'],
  ['BEGIN; PRINT 1 END', 'block', 'BEGIN', 'BEGIN'],
  ['CREATE SEQUENCE s', 'sequence', 'CREATE SEQUENCE s', 's'],
  ['EXEC (@sql)', 'call', 'EXEC (@sql)', 'EXEC'],
  ['SET /* quiet */\n  NOCOUNT ON;', 'other', 'SET NOCOUNT ON', 'SET'],
  [`PRINT '${'a'.repeat(99)}'`, 'other', `PRINT '${'a'.repeat(52)}…`, 'PRINT'],
])('%s', (sql, kind, label, name) => {
  const [{ statements }] = outline(sql);
  expect(statements.map((one) => [one.kind, one.label, textAt(sql, one.nameSpan), textAt(sql, one.span)])).toEqual([
    [kind, label, name, sql],
  ]);
});

test('a block or a routine is one statement, with what it does as children', () => {
  const branch = 'IF @a = 1 BEGIN DELETE a; PRINT 1 END ELSE IF @a = 2 DELETE b;';
  const guarded = 'BEGIN TRY EXEC p END TRY BEGIN CATCH THROW END CATCH';
  const routine = 'CREATE PROC p AS BEGIN TRUNCATE TABLE c END SELECT 1';
  const sql = `-- why\n${branch}\n${guarded}\nGO\n-- nothing\nGO 2\n${routine}\n`;
  const batches = outline(sql);
  expect(batches.map(({ span }) => textAt(sql, span))).toEqual([`${branch}\n${guarded}`, routine]);
  const statements = batches.flatMap((batch) => batch.statements);
  expect(statements.map((one) => [one.label, textAt(sql, one.span), one.children.map(({ label }) => label)])).toEqual([
    ['IF @a = 1', branch, ['DELETE a', 'DELETE b']],
    ['BEGIN TRY', guarded, ['EXEC p']],
    ['CREATE PROCEDURE p', routine, ['TRUNCATE TABLE c', 'SELECT 1']],
  ]);
});
