import { expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis';
import { pipelineOf } from '../support/fixture';
import { SQL_CODES, TABLES, table } from './diagnostics';

table('columns', [
  ['SELECT Nmae FROM dw.A', 'unknown-column Nmae'],
  ['SELECT b FROM (SELECT Id AS a FROM dw.A) x', 'unknown-column! b'],
  ['SELECT b FROM (SELECT * FROM dw.A) x', 'unknown-column b'],
  ['CREATE TABLE dw.N (a int) SELECT b FROM dw.N', 'unknown-column! b'],
  ['DECLARE @t TABLE (a int) SELECT b FROM @t', 'unknown-column! b'],
  ['SELECT Amount * 2 AS Gross FROM dw.A WHERE Gross > 1', 'unknown-column Gross'],
  ['CREATE TABLE #t ([Name ] int, [ ] int) SELECT Name, [Name  ], [ ] FROM #t'],
  ['SELECT nothing', 'unknown-column! nothing'],
  ['INSERT dw.B (Id) VALUES (Id)', 'unknown-column! Id'],
  ['UPDATE a SET Code = 1 FROM dw.A a JOIN dw.B b ON b.AId = a.Id', 'unknown-column Code'],
  ['CREATE INDEX i ON dw.A (Id) INCLUDE (Nope) WHERE Nor > 0', 'unknown-column Nope; unknown-column Nor'],
  [
    'CREATE TABLE dw.N (a int, PRIMARY KEY (b), c int REFERENCES dw.A (Nope))',
    'unknown-column! b; unknown-column Nope',
  ],
  ['SELECT r.Amount FROM dw.Rows(1) r', 'unknown-column Amount'],
  ["SELECT ordinal FROM STRING_SPLIT('a', ',')", 'unknown-column! ordinal'],
  ["SELECT ordinal FROM STRING_SPLIT('a', ',', 1)"],
  [
    'SELECT p.Amount FROM (SELECT Id, Name, Amount FROM dw.A) s PIVOT (SUM(Amount) FOR Name IN (x)) p',
    'unknown-column! Amount',
  ],
  [
    'CREATE TRIGGER t ON dw.A AFTER UPDATE AS IF UPDATE(Name) SELECT i.Name, d.Nope FROM inserted i, deleted d',
    'unknown-column Nope',
  ],
  ['DELETE dw.A OUTPUT deleted.Nope', 'unknown-column Nope'],
  ['SELECT Place.Lat, b.Place.Long, Place.STAsText(), $IDENTITY FROM dw.B b'],
  ['SELECT Spot.Lat FROM far.T'],
  ['SELECT t.Id, s.distance FROM VECTOR_SEARCH(TABLE = dw.A AS t, COLUMN = v, TOP_N = 1) s'],
  ['SET QUOTED_IDENTIFIER OFF SELECT "text" FROM dw.A'],
  ["SELECT anything FROM OPENQUERY(far, 'SELECT 1') JOIN dw.A ON 1 = 1"],
  ['SELECT Nope FROM Other.dw.A SELECT Nope FROM far.db.dw.A USE Other SELECT Nope FROM dw.A'],
  ['WITH r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5) SELECT n FROM r'],
  ['SELECT Id FROM dw.A UNION SELECT AId FROM dw.B ORDER BY dw.A.Id'],
  ['SELECT Name AS n FROM dw.A ORDER BY n COLLATE Latin1_General_BIN'],
]);

table('sources', [
  ['SELECT Id FROM dw.A, dw.B', 'ambiguous-column Id'],
  ['UPDATE dw.A SET Amount = Id FROM dw.B', 'ambiguous-column Id'],
  ['UPDATE dw.A SET Amount = Id FROM dw.A x'],
  ['UPDATE A SET Amount = Id FROM dw.A'],
  ['SELECT a.Id FROM dw.A a JOIN dw.B b ON 1 = 1 ORDER BY Id'],
  ['SELECT A.Id FROM dw.A x', 'unknown-alias! A'],
  ['SELECT x.* FROM dw.A', 'unknown-alias! x'],
  ['SELECT x.a FROM far.T t', 'unknown-alias! x'],
  ['SELECT 1 FROM dw.A a, dw.B b JOIN dw.C c ON c.K = a.Id', 'unknown-alias! a'],
  ['SELECT 1 FROM dw.A a JOIN dw.B b JOIN dw.C c ON c.K = b.Id ON b.AId = a.Id'],
  ['MERGE dw.A t USING dw.B s ON 1 = 1 WHEN NOT MATCHED THEN INSERT (Id) VALUES (t.Id);', 'unknown-alias! t'],
  ['MERGE dw.A t USING dw.B s ON 1 = 1 WHEN NOT MATCHED BY SOURCE THEN UPDATE SET Amount = s.Id;', 'unknown-alias! s'],
  ['INSERT dw.B (Id) OUTPUT deleted.Id VALUES (1)', 'unknown-alias! deleted'],
]);

table('counts', [
  ['INSERT dw.B (Id) VALUES (1, 2)', 'column-count! 2'],
  ["INSERT dw.C VALUES (N'a')", "column-count (N'a')"],
  ["INSERT dw.C VALUES (N'a', DEFAULT)"],
  ['SELECT * FROM (VALUES (1), (1, 2)) v (a)', 'column-count! (1, 2)'],
  ['WITH c (a, b) AS (SELECT 1) SELECT a FROM c', 'column-count! a, b'],
  ['SELECT 1 WHERE 1 IN (SELECT Id, Name FROM dw.A) AND EXISTS (SELECT Id, Name FROM dw.A)', 'column-count! Name'],
  ['SELECT (SELECT Id, Name FROM dw.A FOR JSON PATH)'],
  ['DECLARE @a int DECLARE k CURSOR FOR SELECT 1, 2 FETCH k INTO @a', 'column-count! FETCH k INTO @a'],
  ['SELECT K, Name INTO #t FROM dw.C INSERT #t SELECT Name FROM dw.C'],
  ['SELECT c.K, c.Name INTO #t FROM dw.C c, dw.A INSERT #t SELECT K, Name FROM dw.C'],
  ['SELECT * INTO #t FROM (SELECT K, Name FROM dw.C) x INSERT #t SELECT Name FROM dw.C'],
  ['INSERT dw.B EXEC dw.P 1'],
]);

table('variables and arguments', [
  ['DECLARE @since date PRINT @snice', 'undeclared-variable! @snice'],
  ['SELECT * FROM @t', 'undeclared-variable! @t'],
  ['DECLARE @a int\nGO\nCREATE PROC dw.Q @b int AS PRINT @a + @b', 'undeclared-variable! @a'],
  ["EXEC sp_executesql N'PRINT @a', N'@a int', @a = 1"],
  ['EXEC dw.P', 'wrong-arguments dw.P'],
  ['EXEC dw.P DEFAULT', 'wrong-arguments dw.P'],
  ['EXEC dw.P 1, 2, 3, 4', 'wrong-arguments 4'],
  ['EXEC dw.P 1, @a = 2', 'wrong-arguments @a = 2'],
  ['EXEC dw.P @aa = 1', 'wrong-arguments @aa'],
  ['SELECT dw.Twice(1, 2) FROM dw.Rows()', 'wrong-arguments dw.Twice; wrong-arguments dw.Rows'],
  ['CREATE PROC dw.Q @rows far.List READONLY AS RETURN\nGO\nEXEC dw.Q'],
  ['CREATE PROC dw.Q @a int AS RETURN\nGO\nEXEC dw.Q', 'wrong-arguments! dw.Q'],
  ['DECLARE @c CURSOR, @d CURSOR; DECLARE k CURSOR FOR SELECT 1; SET @c = k; SET @d = @c'],
]);

table('grouping', [
  ['SELECT Name, COUNT(*) FROM dw.A', 'not-grouped! Name'],
  ['SELECT Name FROM dw.A GROUP BY Id', 'not-grouped! Name'],
  ['SELECT MONTH(Day) FROM dw.A GROUP BY YEAR(Day)', 'not-grouped! Day'],
  ['SELECT Id FROM dw.A GROUP BY Id ORDER BY Name', 'not-grouped! Name'],
  ['SELECT SUM(Amount) OVER (ORDER BY Id) FROM dw.A GROUP BY Id', 'not-grouped! Amount'],
  ['SELECT {fn UCASE(Name)} FROM dw.A GROUP BY UPPER(Name)'],
  ['SELECT Id FROM dw.A WHERE SUM(Amount) > 1 GROUP BY Id', 'misplaced-aggregate! SUM'],
  ['DELETE dw.A WHERE Day < DATEADD(day, -1, MAX(Day))', 'misplaced-aggregate! MAX'],
  ['SELECT 1 FROM dw.A a JOIN dw.B b ON b.Id = MAX(a.Id)', 'misplaced-aggregate! MAX'],
  ['SELECT * FROM (SELECT Id FROM dw.A WHERE RANK() OVER (ORDER BY Id) = 1) x', 'misplaced-aggregate! RANK'],
  ['SELECT Id FROM dw.A GROUP BY Id HAVING RANK() OVER (ORDER BY Id) = 1', 'misplaced-aggregate! RANK'],
  ['SELECT Id FROM dw.A WHERE Day = (SELECT MAX(Day) FROM dw.A)'],
  ['SELECT Name FROM dw.A a GROUP BY Name HAVING EXISTS (SELECT 1 FROM dw.B b WHERE b.AId = MAX(a.Id))'],
  ['SELECT Id, Name FROM dw.A ORDER BY 2, 3', 'unknown-column! 3'],
  ['SELECT * FROM dw.A ORDER BY 4, 5', 'unknown-column 5'],
  ['SELECT * FROM far.T ORDER BY 9'],
  ['SELECT a, b FROM far.T GROUP BY a', 'not-grouped! b'],
  ['SELECT a.Id, [NAME] FROM dw.A a GROUP BY Id, a.Name'],
  ['SELECT DATEPART(yy, Day), CONVERT(int, Amount) FROM dw.A GROUP BY YEAR(Day), CAST(Amount AS int)'],
  ['SELECT Id + Amount + 1 FROM dw.A GROUP BY (Id + Amount)'],
  ['SELECT Id, Name FROM dw.A GROUP BY ROLLUP (Id), CUBE (Name)'],
  ['SELECT Id, SUM(SUM(Amount)) OVER (ORDER BY Id), far.Joined(Name) FROM dw.A GROUP BY Id'],
  ['SELECT (SELECT a.Name + MAX(Code) FROM dw.B) FROM dw.A a'],
  ['SELECT Name, (SELECT COUNT(*) FROM dw.B) FROM dw.A'],
]);

table('copies that can fail a load', [
  ['INSERT dw.C (Name) SELECT a.Name FROM dw.A a', 'shorter-column a.Name'],
  ['WITH c AS (SELECT Name AS n FROM dw.A) UPDATE dw.C SET Name = n FROM c', 'shorter-column n'],
  ['INSERT dw.C (Name) SELECT LEFT(Name, 20) FROM dw.A'],
  ['INSERT dw.C (Name) SELECT Code FROM dw.B'],
  ['DECLARE @a TABLE (a varchar(99)) DECLARE @b TABLE (a varchar(9)) INSERT @b SELECT a FROM @a'],
  ['CREATE TABLE #t (a nvarchar(9)) INSERT #t SELECT Name FROM dw.A', 'shorter-column Name'],
  ['CREATE TABLE dw.N (a varchar(50)) INSERT dw.N SELECT Name FROM dw.A', 'lost-unicode Name'],
  ['CREATE TABLE dw.N (a varchar(200) COLLATE Latin1_General_100_CI_AS_SC_UTF8) INSERT dw.N SELECT Name FROM dw.A'],
  ["INSERT dw.A (Name) VALUES ('a')", 'missing-value (Name)'],
  ["INSERT dw.C (Name) VALUES ('a')"],
  ["ALTER TABLE dw.A ADD CONSTRAINT d DEFAULT 0 FOR Id\nGO\nINSERT dw.A (Name) VALUES ('a')"],
  ["EXEC sys.sp_bindefault @defname = N'[dbo].[d]', @objname = N'[dw].[A].[Id]'\nGO\nINSERT dw.A (Name) VALUES ('a')"],
  ["EXEC sp_bindefault 'd', 'dw.A.Name'\nGO\nINSERT dw.A (Name) VALUES ('a')", 'missing-value (Name)'],
  ["CREATE TRIGGER t ON dw.A INSTEAD OF INSERT AS RETURN\nGO\nINSERT dw.A (Name) VALUES ('a')"],
]);

table('templates', [
  ['{% if false %}SELECT Nope FROM dw.A{% endif %}', 'unknown-column Nope'],
  ["SELECT Nope FROM dw.A WHERE Day = '{{ ds }}' AND Id > {{ var.value.low }}", 'unknown-column Nope'],
  ['SELECT x.a, b, {{ var.value.more }} FROM dw.A {{ var.value.joins }}'],
  ['SELECT Amount_{{ ds_nodash }} FROM dw.A'],
  ['INSERT dw.B (Id, AId) SELECT {{ var.value.columns }} FROM dw.A'],
  ['{{ var.value.setup }}\nPRINT @a'],
  ['CREATE TABLE #t (a int, {{ var.value.more }}) SELECT b FROM #t'],
  [
    {
      'sqldag.yml': 'params: { mode: full }',
      'a.sql':
        "{% if params.mode != 'full' %}DECLARE @a int{% endif %} {% if params.mode == 'delta' %}PRINT @a{% endif %}",
    },
  ],
]);

table('names that must differ', [
  ['IF 1 = 1 SELECT 1 a INTO #t ELSE SELECT 2 a INTO #t', 'duplicate-name! #t'],
  ['CREATE TABLE #t (a int) DROP TABLE #t CREATE TABLE #t (b int)', 'duplicate-name! #t'],
  ['{% for n in [1, 2] %}SELECT {{ n }} a INTO #t DROP TABLE #t {% endfor %}', 'duplicate-name! #t'],
  ['{% if ds > "2" %}SELECT 1 a INTO #t{% else %}SELECT 2 a INTO #t{% endif %}'],
  ['WHILE 1 = 1 BEGIN SELECT 1 a INTO #t DROP TABLE #t END'],
  ["CREATE TABLE #t (a int) DROP TABLE #t EXEC ('CREATE TABLE #t (b int)')"],
  ['SELECT 1 FROM dw.A x JOIN dw.B x ON 1 = 1', 'duplicate-name! x'],
  ['SELECT 1 FROM dw.A, dw.A', 'duplicate-name! dw.A'],
  ['SELECT 1 FROM dw.A x, dw.B X, dw.Rows(1), far.Rows(1)'],
  ['IF 1 = 1 DECLARE @a int ELSE DECLARE @a date', 'duplicate-name! @a'],
  ['CREATE PROC dw.Q @a int AS DECLARE @a int', 'duplicate-name! @a'],
  ['DECLARE @a int\nGO\nDECLARE @a int'],
  ["{% if var.value.m == 'a' %}DECLARE @a int{% endif %} {% if var.value.m == 'b' %}DECLARE @a int{% endif %}"],
  ['CREATE TABLE #t (a int, a int)', 'duplicate-name! a'],
  ['INSERT dw.B (Id, Id) VALUES (1, 1)', 'duplicate-name! Id'],
  ['UPDATE dw.B SET Id = 1, Id = 2', 'duplicate-name! Id'],
  ['SELECT * INTO #t FROM dw.A, dw.B', 'duplicate-name *'],
  ['WITH c AS (SELECT a.Id, b.Id FROM dw.A a, dw.B b) SELECT 1 FROM c', 'duplicate-name! b.Id'],
  ['SELECT 1 FROM (SELECT COUNT(*) FROM dw.A) x', 'unnamed-column! COUNT(*)'],
  ['CREATE VIEW v AS SELECT Id + 1 FROM dw.A', 'unnamed-column! Id + 1'],
  ['SELECT 1 FROM (SELECT Id, Id, 1 FROM dw.A) x (a, b, c), (SELECT +Id FROM dw.A) y'],
  ['WITH k AS (SELECT 1 n), k AS (SELECT 2 n) SELECT n FROM k', 'duplicate-name! k'],
  ['SELECT * FROM dw.A PIVOT (SUM(Amount) FOR Id IN ([1], [2], [1])) p', 'duplicate-name! [1]'],
  ['MERGE dw.A t USING dw.B t ON 1 = 1 WHEN MATCHED THEN DELETE;', 'duplicate-name! t'],
  ['MERGE dw.A USING stg.A ON 1 = 1 WHEN MATCHED THEN DELETE;'],
]);

table('ORDER BY', [
  ['SELECT Name, * FROM dw.A ORDER BY Name', 'ambiguous-column Name'],
  ['SELECT Id AS n, Name AS n FROM dw.A ORDER BY n', 'ambiguous-column! n'],
  ['SELECT Name, * FROM dw.A a ORDER BY a.Name, 1'],
  ['SELECT DISTINCT Name FROM dw.A ORDER BY Amount', 'unknown-column! Amount'],
  ['SELECT Id FROM dw.A UNION SELECT Id FROM dw.B ORDER BY Name', 'unknown-column! Name'],
  ['SELECT DISTINCT a AS b FROM far.T t, far.U ORDER BY t.a'],
  ['SELECT 1 FROM (SELECT TOP 1 Id FROM dw.A ORDER BY Day UNION SELECT TOP 1 Id FROM dw.B b ORDER BY b.Code) x'],
  ['INSERT dw.B (Id) SELECT Id AS n FROM dw.A UNION SELECT TOP 1 Id FROM dw.B ORDER BY n'],
  ['WITH k AS (SELECT Id FROM dw.A ORDER BY Id) SELECT Id FROM k', 'sql-syntax! ORDER'],
  ['SELECT * FROM (SELECT Id FROM dw.A UNION SELECT Id FROM dw.B ORDER BY Id) k', 'sql-syntax! ORDER'],
  ['SELECT 1 FROM (SELECT TOP 1 Id FROM dw.A ORDER BY Id) k, (SELECT Id FROM dw.A ORDER BY Id OFFSET 1 ROWS) l'],
  ['SELECT * FROM (SELECT Id FROM dw.A ORDER BY Id FOR JSON PATH) k (Doc)'],
  ["SELECT * FROM (SELECT {{ ti.xcom_pull('top') }} Id FROM dw.A ORDER BY Id) k"],
]);

table('the left side of SET', [
  ['UPDATE a SET b.Id = 1 FROM dw.A a JOIN dw.B b ON 1 = 1', 'unknown-alias! b'],
  ['UPDATE dw.A SET x.Name = NULL', 'unknown-alias! x'],
  ['MERGE dw.A t USING dw.B s ON 1 = 1 WHEN MATCHED THEN UPDATE SET s.Id = 1;', 'unknown-alias! s'],
  ['UPDATE T SET t2.a = 1 FROM db.dbo.T t2 UPDATE far.T SET Spot.X = 1'],
  ['UPDATE b SET b.Place.STSrid = 4326 FROM dw.B b'],
  ['WITH c AS (SELECT * FROM far.T) UPDATE c SET x.a = 1 FROM c x'],
]);

table('more of grouping', [
  ['SELECT * FROM dw.A GROUP BY Id', 'not-grouped *'],
  ['SELECT x.*, COUNT(*) FROM (SELECT Id FROM dw.A) x', 'not-grouped! x.*'],
  ['SELECT * FROM dw.A GROUP BY Id, Name, Amount, Day'],
  ['IF EXISTS (SELECT * FROM dw.A GROUP BY Name HAVING COUNT(*) > 1) PRINT 1'],
  ['SELECT Id FROM dw.A ORDER BY COUNT(*)', 'not-grouped! Id'],
  ['SELECT LEFT(Name, 2) FROM dw.A GROUP BY LEFT(Name, 3)', 'not-grouped! Name'],
  ['SELECT IIF(Id > 5, 1, 0) FROM dw.A GROUP BY CASE WHEN Id > 6 THEN 1 ELSE 0 END', 'not-grouped! Id'],
  ['SELECT (SELECT Code FROM dw.B WHERE AId = a.Id) FROM dw.A a GROUP BY Name', 'not-grouped! a.Id'],
  ['SELECT (SELECT Code FROM dw.B WHERE AId = MAX(a.Id) AND Id = YEAR(Day)) FROM dw.A a GROUP BY YEAR(Day)'],
  ['SELECT geography::UnionAggregate(Place).STAsText() FROM dw.B GROUP BY Code'],
  ['SELECT CAST(Amount AS numeric(5)) FROM dw.A GROUP BY CAST(Amount AS decimal(5))'],
  ['SELECT MAX(COUNT(*)) FROM dw.A GROUP BY Day', 'misplaced-aggregate! MAX'],
  ['SELECT MAX(COUNT(*)) OVER (), SUM(Id) + MAX(Id) FROM dw.A GROUP BY Day'],
  ['UPDATE dw.A SET Amount = SUM(b.Id) FROM dw.B b', 'misplaced-aggregate! SUM'],
  ['UPDATE dw.A SET Id = 1 + ROW_NUMBER() OVER (ORDER BY Day)', 'misplaced-aggregate! ROW_NUMBER'],
  ['UPDATE dw.A SET Id = NEXT VALUE FOR dw.Ids, Amount = (SELECT TOP 1 SUM(Id) OVER () FROM dw.B)'],
]);

table('other slips', [
  ['SELECT ROW_NUMBER() AS n, RANK() OVER (ORDER BY Id) AS r FROM dw.A', 'wrong-arguments! ROW_NUMBER'],
  ['SELECT LAST_VALUE(p.Name) WITHIN GROUP (GRAPH PATH) AS n FROM far.People FOR PATH AS p'],
  ['SELECT LAG(Id) OVER w AS n FROM dw.A WINDOW w AS (ORDER BY Id)'],
  ['SELECT ROUND(Amount), DATEDIFF(Day, Day) FROM dw.A', 'wrong-arguments! ROUND; wrong-arguments! DATEDIFF'],
  ['SELECT ROUND({{ var.value.both }}), COALESCE(1, 2, 3) EXEC dw.P;2 @z = 1'],
  ['DECLARE @name sysname SELECT * FROM @name', 'undeclared-variable! @name'],
  ['INSERT dw.B (Id, AId) VALUES (1), (2), (3, 3)', 'column-count! (1)'],
  ['DELETE a FROM dw.A a WHERE a.%%physloc%% NOT IN (SELECT MIN(%%physloc%%) FROM dw.A GROUP BY Id)'],
  ['ALTER TABLE dw.A ALTER COLUMN Day ADD HIDDEN\nGO\nSELECT Id, Name, Amount FROM dw.A UNION SELECT * FROM dw.A'],
  ['SELECT K, K AS Again INTO #t FROM dw.C INSERT #t VALUES (1, 1)'],
]);

test.each([
  ['SELECT Id FROM dw.A WHERE Id = true', "dw.A has no column 'true'. T-SQL writes true as 1."],
  [
    'SELECT Id FROM dw.A WHERE Name = "shipped"',
    "dw.A has no column 'shipped'. If it is a text, put it in single quotes.",
  ],
  ['UPDATE dw.A SET Id = 1 OUTPUT Id', 'In OUTPUT, write inserted.Id or deleted.Id.'],
  ['SELECT stg.A.Id FROM dw.A', 'The table here is dw.A, which has another schema.'],
  ['SELECT c FROM (SELECT 1 a, 2 b) x', "x has no column 'c'."],
])('says what is wrong with %s', (sql, message) => {
  const found = checkPipeline(pipelineOf({ 'tables.sql': TABLES, 'task.sql': sql }));
  expect(found.filter(({ code }) => SQL_CODES.test(code)).map((one) => one.message)).toEqual([message]);
});
