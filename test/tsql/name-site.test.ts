import { expect, test } from 'vitest';
import { nameSiteAt } from '../../server/src/tsql';
import { textAt } from './cases';

/** `|` is the cursor. */
function siteIn(marked: string) {
  const sql = marked.replace('|', '');
  const site = nameSiteAt(sql, marked.indexOf('|'));
  return site && [site.kind, textAt(sql, site.span)];
}

test.each([
  ['SELECT * FROM |', ''],
  ['SELECT * FROM or|', 'or'],
  ['SELECT * FROM stg.|\nWHERE 1 = 1', 'stg.'],
  ['SELECT * FROM st|g.[Order Lines] o', 'stg.[Order Lines]'],
  ['SELECT * FROM [stg].[Order L|] o', '[stg].[Order L]'],
  ['SELECT * FROM[Order L|\nWHERE [a] = 1', '[Order L'],
  ['SELECT * FROM a x, dw..b|', 'dw..b'],
  ['SELECT * FROM a LEFT JOIN /* c */ | ON 1 = 1', ''],
  ['PRINT 1\nGO\nIF EXISTS (SELECT 1 FROM é|', 'é'],
  ['SELECT * FROM a CROSS APPLY dw.f|(1)', 'dw.f'],
  ['INSERT INTO |', ''],
  ['UPDATE TOP (1) d|', 'd'],
  ['DELETE FROM |', ''],
  ['MERGE |', ''],
  ['MERGE a USING s|', 's'],
  ['TRUNCATE TABLE |', ''],
  ['DROP TABLE IF EXISTS a, |', ''],
  ['ALTER TABLE |', ''],
  ['CREATE TABLE a (x int REFERENCES |)', ''],
  ['CREATE INDEX i ON |', ''],
])('a table is named in %j', (sql, typed) => expect(siteIn(sql)).toEqual(['table', typed]));

test.each([
  ['EXEC |', ''],
  ['EXECUTE @rc = etl.l|oad 1', 'etl.load'],
  ['INSERT a EXEC e|', 'e'],
  ['DROP PROCEDURE |', ''],
])('a procedure is named in %j', (sql, typed) => expect(siteIn(sql)).toEqual(['procedure', typed]));

test.each([
  '|',
  'etl.|',
  'SELECT |',
  'SELECT * FROM|',
  'SELECT * FROM a |',
  'SELECT * FROM a JOIN b ON a.|',
  'SELECT * FROM a ORDER BY x, |',
  'SELECT * FROM #|',
  'SELECT * FROM @|',
  "SELECT TRIM('a' FROM |",
  'SELECT 1 WHERE a IS DISTINCT FROM |',
  'FETCH NEXT FROM |',
  'MERGE a USING b ON 1 = 1 WHEN MATCHED THEN UPDATE |',
  'CREATE TABLE |',
  'CREATE TABLE a (x |',
  'ALTER TABLE a ADD x |',
  'ALTER TABLE a ADD x int REFERENCES b ON DELETE |',
  'DECLARE @a |',
  'EXEC p |',
  'SELECT * FROM -- |',
  'SELECT * FROM /* | */',
  "SELECT * FROM '|'",
  'SELECT * FROM\nGO\n|',
])('nothing is named in %j', (sql) => expect(siteIn(sql)).toBeUndefined());
