// What the parser reports, and what it must not.
import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { parse, UNKNOWN } from '../../server/src/tsql';
import { edited, pipelineOf, problems } from '../support/fixture';

/** `«…»` marks the one error, whose message has these words. Its fix gives `fixed`, which has no error. */
function check(marked: string, words: string, fixed?: string) {
  const sql = marked.replace(/[«»]/g, '');
  const { errors } = parse(sql);
  const shown = errors.map(({ start, end }) => `${sql.slice(0, start)}«${sql.slice(start, end)}»${sql.slice(end)}`);
  expect(shown).toEqual([marked]);
  const [{ message, fix }] = errors;
  expect(message).toContain(words);
  expect(fix && sql.slice(0, fix.span.start) + fix.text + sql.slice(fix.span.end)).toBe(fixed);
  if (fixed) expect(parse(fixed).errors).toEqual([]);
}

test.each([
  ['«SELEC» Id FROM stg.Orders', 'mean SELECT', 'SELECT Id FROM stg.Orders'],
  ['SET NOCOUNT ON\n«selec» * from t', 'mean SELECT', 'SET NOCOUNT ON\nselect * from t'],
  ['SELECT Id «FORM» stg.Orders', 'mean FROM', 'SELECT Id FROM stg.Orders'],
  ['SELECT * FROM t «WHRE» a = 1', 'mean WHERE', 'SELECT * FROM t WHERE a = 1'],
  ['«UPDAT» t SET a = 1', 'mean UPDATE', 'UPDATE t SET a = 1'],
  ['CREATE «TABEL» t (a int)', 'mean TABLE', 'CREATE TABLE t (a int)'],
  ['BEGIN «TRANSACTON»; COMMIT', 'mean TRANSACTION', 'BEGIN TRANSACTION; COMMIT'],
  ['SELECT a«,» FROM t', 'comma', 'SELECT a FROM t'],
  ['INSERT t (a«,») VALUES (1)', 'comma', 'INSERT t (a) VALUES (1)'],
  ['CREATE TABLE t (a int «b» int)', 'commas', 'CREATE TABLE t (a int, b int)'],
  ['CREATE TABLE t (Id int, «Order» int)', 'reserved', 'CREATE TABLE t (Id int, [Order] int)'],
  ['SELECT «Key», b FROM t', 'reserved', 'SELECT [Key], b FROM t'],
  ['SELECT * FROM dbo.«User»', 'reserved', 'SELECT * FROM dbo.[User]'],
  ['PRINT 1 «WITH» c AS (SELECT 1 a) SELECT a FROM c', 'semicolon', 'PRINT 1; WITH c AS (SELECT 1 a) SELECT a FROM c'],
  ["PRINT 1 «THROW» 50000, 'x', 1", 'semicolon', "PRINT 1; THROW 50000, 'x', 1"],
  [
    'MERGE a USING b ON 1 = 1 WHEN MATCHED THEN «DELETE»',
    'semicolon',
    'MERGE a USING b ON 1 = 1 WHEN MATCHED THEN DELETE;',
  ],
  ['SELECT 1 WHERE a =«=» 1', "one '='", 'SELECT 1 WHERE a = 1'],
  ['DECLARE «n» int', 'starts with @', 'DECLARE @n int'],
  ['CREATE OR «REPLACE» VIEW v AS SELECT 1 a', 'OR ALTER', 'CREATE OR ALTER VIEW v AS SELECT 1 a'],
  ['PRINT 1\n«CREATE VIEW» v AS SELECT 1 a', 'first statement', 'PRINT 1\nGO\nCREATE VIEW v AS SELECT 1 a'],
  [
    'CREATE PROC p AS PRINT 1 «ALTER PROC» q AS PRINT 2',
    'first',
    'CREATE PROC p AS PRINT 1 \nGO\nALTER PROC q AS PRINT 2',
  ],
  ['CREATE VIEW v AS SELECT 1 a;\n«PRINT 1»', 'alone', 'CREATE VIEW v AS SELECT 1 a;\nGO\nPRINT 1'],
  [
    'CREATE FUNCTION f () RETURNS TABLE RETURN SELECT 1 a\n«PRINT 1»',
    'alone',
    'CREATE FUNCTION f () RETURNS TABLE RETURN SELECT 1 a\nGO\nPRINT 1',
  ],
])('%j has a fix', check);

test.each([
  ['IF 1 = 1 «CREATE SCHEMA» s', "EXEC('"],
  ['SELECT a FROM t ORDER BY a «LIMIT» 10', 'TOP'],
  ['SELECT CONVERT(a «USING» latin1) FROM t', 'CONVERT(type, value)'],
  ['SELECT a FROM t «LIMIT» 10', 'TOP'],
  ['SELECT * FROM (SELECT 1 a«)»;', 'alias'],
  ['SELECT SUM«(»ISNULL(a, 0) FROM t; PRINT 1', 'never closed'],
  ['SELECT a«)» FROM t', 'closes nothing'],
  ['IF 1 = 1 «BEGIN» PRINT 1', 'no END'],
  ['«BEGIN» END', 'need a statement'],
  ['PRINT 1 «END» PRINT 2 END', 'closes nothing'],
  ['IF 1 = 1 PRINT 1 PRINT 2 «ELSE» PRINT 3', 'no IF'],
  ['BEGIN TRY PRINT 1 END «TRY» PRINT 2', 'BEGIN CATCH'],
  ['BEGIN SELECT «CASE» WHEN a = 1 THEN 2 AS b FROM t END', 'no END'],
  ["PRINT 1; SELECT «'»a FROM t; SELECT 'b' FROM u", 'never closed'],
  ['PRINT 1 «/*» a', 'never closed'],
  ['SELECT * FROM a «JOIN» b WHERE 1 = 1', 'no ON'],
  ['SELECT * FROM t WHERE «Active»', 'condition is needed'],
  ['SELECT * FROM t GROUP BY a «WHERE» a = 1', 'out of order'],
  ['SELECT * FROM t WHERE a «=»\nPRINT 1', 'Expected a value'],
  ['SELECT * FROM t; «WHERE» a = 1', 'remove the semicolon'],
  ['UPDATE t «x» SET a = 1', 'no alias'],
  ['EXEC p @a = «@b» + 1', 'constant or a variable'],
  ['MERGE a USING b ON 1 = 1 WHEN MATCHED THEN «INSERT» VALUES (1);', 'only UPDATE or DELETE'],
  ['CREATE TABLE t (a int IDENTITY(1 «1»))', "can't follow"],
  ['CREATE INDEX «ON» t (a)', "index's name"],
  ['ALTER TABLE t «Note» varchar(9)', 'ADD'],
  ['CREATE TABLE «IF» NOT EXISTS t (a int)', 'OBJECT_ID'],
  ['ALTER TABLE t «FOREIGN» KEY (a) REFERENCES u', 'ADD'],
])('%j has none', (marked, words) => check(marked, words));

test('a string is never quoted, since it may hold a secret', () => {
  expect(parse("PRINT 'hunter2' x").errors[0].message).not.toContain('hunter2');
});

test('each statement has its own error', () => {
  expect(parse('SELECT a, FROM t; PRINT 1; DELETE t WHERE;\nGO\nSELEC * FORM t').errors).toHaveLength(3);
});

test.each([
  'sp_who active',
  "dbo.Load @day = '2025-01-31', 2",
  'SELECT a form, b limit, c throw FROM t selec',
  'SELECT 1 WHERE a < > 1 AND b !< 2 AND c IS NOT DISTINCT FROM d AND ((SELECT 1) + 1) * 2 > 0',
  '(SELECT 1) UNION ((SELECT 2) EXCEPT SELECT 3) ORDER BY 1',
  'SELECT * FROM a JOIN b JOIN c ON 1 = 1 ON 2 = 2, d (NOLOCK) CROSS APPLY x.y.nodes(1) n (m)',
  'SELECT SUM(a) OVER w FROM t GROUP BY GROUPING SETS ((a, b), ()), ROLLUP (c) WINDOW w AS (ORDER BY a ROWS 1 PRECEDING)',
  "SELECT JSON_OBJECT('a':b NULL ON NULL), TRIM(LEADING 'a' FROM b), $1.50, .5, a AT TIME ZONE 'UTC', {fn NOW()}",
  "SELECT * FROM OPENROWSET('p', 's';'u';'x', 'q') r",
  'CREATE TABLE t (a int PRIMARY KEY (a), timestamp, b AS a + 1 PERSISTED, INDEX i (a),) ON [PRIMARY]',
  'CREATE TABLE t WITH (DISTRIBUTION = HASH(a)) AS SELECT 1 a',
  'CREATE SCHEMA s CREATE TABLE t (a int) CREATE VIEW v AS SELECT 1 a GRANT SELECT ON v TO u',
  'CREATE TRIGGER r ON t WITH EXECUTE AS OWNER INSTEAD OF INSERT, UPDATE AS IF UPDATE(a) THROW',
  'ALTER DATABASE d SET SINGLE_USER WITH ROLLBACK IMMEDIATE ALTER ROLE r DROP MEMBER u BACKUP LOG d TO DISK = @f',
  'IF 1 = 1 PRINT 1; ELSE WITH c AS (SELECT 1 a) SELECT a FROM c',
  'BEGIN\n:r other.sql\nEND',
  ...[
    'SELECT a ¿ b c FROM t',
    '¿ PRINT 1 END',
    'BEGIN PRINT 1; ¿',
    'IF @a ¿ 1 PRINT 1',
    '¿ SELECT 1) x',
    'SEL¿ 1, 2 +',
  ],
  ...['¿\nCREATE VIEW v AS SELECT 1 a', 'SELECT * FROM (SELECT 1 a) $(alias)', 'INSERT t ¿ WITH c AS (SELECT 1 a) ¿'],
])('nothing is said of %j', (sql) => expect(parse(sql.replaceAll('¿', UNKNOWN)).errors).toEqual([]));

describe('in a pipeline', () => {
  test('an error is placed in the template, once, even in a branch that is not taken', () => {
    const sql = '{% if false %}{% for n in [1, 2] %}SELECT {{ n }}, FROM t;{% endfor %}{% endif %}';
    expect(problems({ 'a.sql': sql })).toEqual(['a.sql: sql-syntax: ,']);
  });

  test.each([
    ['PRINT {{ 1 }}\r\nCREATE VIEW v AS SELECT 1 a', 'PRINT {{ 1 }}\r\nGO\r\nCREATE VIEW v AS SELECT 1 a'],
    ['{# a #}SELECT * FORM t', '{# a #}SELECT * FROM t'],
    ["SELECT * {{ 'FORM' }} t", undefined],
  ])('%j is mended only where it is written out', (sql, fixed) => {
    const [{ fixes }] = checkPipeline(pipelineOf({ 'a.sql': sql }));
    expect(fixes && edited({ 'a.sql': sql }, fixes[0].edits)['a.sql']).toBe(fixed);
  });

  test.each([
    ['PRINT %(day)s', 'unfilled-placeholder: %(day)s'],
    ['PRINT 1\nGO;\nCREATE VIEW v AS SELECT 1 a', 'go-near-miss: GO;'],
    ['/* sqldag\nmaterialize: table\n*/\nSELECT 1 AS id /* old', 'invalid-model: /* old'],
  ])('the slip in %j is reported once', (sql, problem) =>
    expect(problems({ 'a.sql': sql })).toEqual([`a.sql: ${problem}`]),
  );
});
