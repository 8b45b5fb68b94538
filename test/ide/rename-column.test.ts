// A rename in SQL changes every use and no meaning, or is refused. `«a»` becomes the new name, and `«a→b»` becomes `b`.
import { describe, expect, test } from 'vitest';
import { prepareRename, rename } from '../../server/src/ide';
import { edited, fixture, problems } from '../support/fixture';

type Texts = Record<string, string>;

const DDL = `CREATE TABLE dw.Orders (Id int, «Amo$0unt» money, Day date);
CREATE TABLE dw.Refunds (Id int, Amount money);
CREATE TABLE dw.Stores (Id int, Total money);`;
const KEPT = '«Amount→Total AS Amount»';
const MARKED = /«([^»→]*)(?:→([^»]*))?»/g;

const mapped = (files: Texts, change: (text: string) => string) =>
  Object.fromEntries(Object.entries(files).map(([file, text]) => [file, change(text)]));
const withTables = (files: string | Texts) => ({
  'ddl.sql': DDL,
  ...(typeof files === 'string' ? { 'a.sql': files } : files),
});
const snapshot = (objects: object) =>
  JSON.stringify({ version: 1, databases: [{ connection: 'mssql_default', complete: false, objects }] }, null, 1);

function renamed(marked: Texts, name: string) {
  const { pipeline, cursor, files } = fixture(mapped(marked, (text) => text.replace(MARKED, '$1')));
  return { files, ...rename(pipeline, cursor, name) };
}

function check(marked: Texts, name = 'Total', spelling = name) {
  const { files, edits, problem, review } = renamed(marked, name);
  expect(problem).toBeUndefined();
  const after = edited(files, edits);
  expect(after).toEqual(
    mapped(marked, (text) => text.replace(MARKED, (_, _old, fresh) => fresh ?? spelling).replace('$0', '')),
  );
  const codes = (all: string[]) => all.map((one) => one.split(': ').slice(0, 2));
  if (!marked['sqldag.catalog.json']) expect(codes(problems(after))).toEqual(codes(problems(files)));
  return review;
}

describe("a table's column", () => {
  test.each<[string, string | Texts]>([
    [
      'any spelling',
      'SELECT SUM(«AMOUNT») s, MAX(o.«[amount]→[Total]») m, MIN(«"Amount"→"Total"») n FROM DW.[Orders] o',
    ],
    [
      'no namesake',
      "SELECT SUM(r.Amount + o.«Amount») AS Amount, 'Amount' x /* Amount */ FROM dw.Refunds r, dw.Orders o",
    ],
    [
      'changes',
      'INSERT dw.Orders (Id, «Amount») SELECT Id, Amount FROM dw.Refunds; UPDATE dw.Orders SET «Amount» += 1 WHERE «Amount» > 0',
    ],
    [
      'MERGE',
      'MERGE dw.Orders t USING dw.Refunds s ON t.Id = s.Id WHEN MATCHED THEN UPDATE SET «Amount» = s.Amount WHEN NOT MATCHED THEN INSERT («Amount») VALUES (Amount);',
    ],
    [
      'constraints',
      'ALTER TABLE dw.Orders ADD CHECK («Amount» > 0), UNIQUE («Amount»), DEFAULT 0 FOR «Amount», Twice AS «Amount» * 2; ALTER TABLE dw.Orders ALTER COLUMN «Amount» float',
    ],
    [
      'indexes',
      'CREATE INDEX Amount ON dw.Orders (Id) INCLUDE («Amount») WHERE «Amount» > 0; CREATE STATISTICS s ON dw.Orders («Amount»)',
    ],
    ['VALUES that give the same name', 'SELECT v.Amount FROM dw.Orders CROSS APPLY (VALUES («Amount»)) v (Amount)'],
    ['an order with a collation', `SELECT ${KEPT} FROM dw.Orders ORDER BY «Amount» COLLATE Latin1_General_BIN`],
    ['a foreign key', 'CREATE TABLE dw.Lines (Amount money REFERENCES dw.Orders («Amount»))'],
    [
      'OUTPUT',
      `DELETE dw.Orders OUTPUT deleted.«Amount» INTO dw.Refunds (Amount); UPDATE dw.Orders SET Id = 1 OUTPUT inserted.${KEPT}`,
    ],
    [
      'a trigger',
      'CREATE TRIGGER dw.t ON dw.Orders AFTER UPDATE AS IF UPDATE(«Amount») INSERT dw.Refunds SELECT Id, «Amount» FROM inserted',
    ],
    ['a procedure', 'CREATE PROCEDURE p @Amount money AS SELECT @Amount = «Amount» FROM dw.Orders'],
    ['a synonym', { 's.sql': 'CREATE SYNONYM o FOR dw.Orders', 'a.sql': 'DELETE o WHERE «Amount» = 0' }],
    ['a result, which keeps its name', `SELECT ${KEPT}, («Amount)→Total) AS Amount» FROM dw.Orders`],
    [
      'ORDER BY',
      `SELECT ${KEPT} FROM dw.Orders ORDER BY Amount; INSERT dw.Refunds SELECT TOP 1 Id, «Amount» FROM dw.Orders ORDER BY «Amount»`,
    ],
    ['JSON, which keeps its key', `SELECT (SELECT ${KEPT} FROM dw.Orders FOR JSON PATH) j`],
    ['a UNION', `SELECT ${KEPT} FROM dw.Orders UNION SELECT «Amount» FROM dw.Orders ORDER BY Amount`],
    [
      'a view, which keeps its column',
      { 'v.sql': `CREATE VIEW v AS SELECT ${KEPT} FROM dw.Orders`, 'a.sql': 'SELECT Amount FROM v' },
    ],
    ['a view with a list', 'CREATE VIEW v (Amount) AS SELECT «Amount» FROM dw.Orders'],
    [
      'a model',
      {
        'm.sql': `/* sqldag materialize: table */ SELECT ${KEPT} FROM dw.Orders`,
        'a.sql': 'SELECT Amount FROM {{ m }}',
      },
    ],
    ['SELECT INTO', `SELECT ${KEPT} INTO dw.Copy FROM dw.Orders; SELECT Amount FROM dw.Copy`],
    ['an inline function', `CREATE FUNCTION dw.f() RETURNS TABLE AS RETURN SELECT ${KEPT} FROM dw.Orders`],
    [
      'CTEs and derived tables',
      'WITH c AS (SELECT «Amount» FROM dw.Orders) SELECT SUM(d.«Amount») s FROM (SELECT «Amount» FROM c) d',
    ],
    [
      'a recursive CTE',
      'WITH c AS (SELECT «Amount» FROM dw.Orders UNION ALL SELECT «Amount» - 1 FROM c) SELECT MAX(«Amount») m FROM c',
    ],
    ['a temporary table', 'SELECT «Amount» INTO #t FROM dw.Orders\nGO\nUPDATE #t SET «Amount» = 0'],
    [
      'no CTE that * lets out',
      `CREATE VIEW v AS WITH c AS (SELECT ${KEPT} FROM dw.Orders) SELECT * FROM c WHERE Amount > 0`,
    ],
    [
      'no CTE that has the new name',
      `WITH c AS (SELECT ${KEPT}, 1 AS Total FROM dw.Orders) SELECT SUM(Amount) s FROM c`,
    ],
    [
      'no derived table that is unpivoted',
      `SELECT k, v FROM (SELECT ${KEPT} FROM dw.Orders) d UNPIVOT (v FOR k IN (Amount)) u`,
    ],
    ['PIVOT', 'SELECT [1] FROM (SELECT Id, «Amount» FROM dw.Orders) d PIVOT (SUM(«Amount») FOR Id IN ([1])) p'],
    [
      'whatever is made of *',
      {
        'v.sql':
          'CREATE VIEW v AS SELECT * FROM dw.Orders\nGO\nCREATE FUNCTION dw.f() RETURNS TABLE AS RETURN SELECT * FROM v',
        'm.sql': '/* sqldag materialize: table */ SELECT v.* FROM v',
        'a.sql': 'SELECT * INTO #t FROM {{ m }}; DELETE #t WHERE «Amount» IN (SELECT «Amount» FROM dw.f())',
      },
    ],
    [
      'a table that takes its place',
      "CREATE TABLE dw.Next («Amount» money); DROP TABLE dw.Orders; EXEC sp_rename 'dw.Next', 'Orders'",
    ],
    [
      'every branch',
      'DELETE dw.Orders WHERE {% if var.value.x %}«Amount»{% elif ds > "2" %}-«Amount»{% else %}Id{% endif %} = 1',
    ],
    [
      'branches that make one column',
      'WITH c AS (SELECT {% if var.value.x %}«Amount»{% else %}0 AS «Amount»{% endif %} FROM dw.Orders) SELECT SUM(«Amount») s FROM c',
    ],
    ['an include', { '_w.sql': 'WHERE «Amount» > 0', 'a.sql': "DELETE dw.Orders {% include '_w.sql' %}" }],
    [
      'a macro',
      {
        '_m.sql':
          '{% macro paid(t) %}{{ t }}.«[Amount]→[Total]» > 0{% endmacro %}{% macro other() %}Amount{% endmacro %}',
        'a.sql':
          "{% import '_m.sql' as m %}DELETE o FROM dw.Orders o WHERE {{ m.paid('o') }}; DELETE dw.Refunds WHERE {{ m.other() }} = 0",
      },
    ],
    ['a computed include', { '_w.sql': 'WHERE «Amount» > 0', 'a.sql': "DELETE dw.Orders {% include '_' ~ 'w.sql' %}" }],
    ['full-text search', "DELETE dw.Orders WHERE CONTAINS((Id, «Amount»), 'x')"],
    [
      'no temporary table that is made twice',
      `SELECT ${KEPT} INTO #t FROM dw.Orders; DROP TABLE #t\nGO\nSELECT Amount INTO #t FROM dw.Refunds`,
    ],
    ['text of the run', 'DELETE dw.Orders WHERE «Amount» > {{ var.value.least }} {{ var.value.more }}'],
    ['a set block', '{% set w %}«Amount» > 0{% endset %}DELETE dw.Orders WHERE {{ w }}'],
    ['a task without Jinja', '/* sqldag jinja: false */\r\nDELETE dw.Orders\r\nWHERE «Amount» = 0'],
    ['a disabled task', '/* sqldag enabled: false */ DELETE dw.Orders WHERE «Amount» = 0'],
    [
      'a task in the manifest',
      { 'sqldag.yml': 'tasks:\n  t:\n    sql: |\n      DELETE dw.Orders\n      WHERE «Amount» = 0\n' },
    ],
    [
      "a check's bound",
      '/* sqldag check: { type: threshold, max_threshold: "SELECT MAX(«Amount») FROM dw.Orders" } */ SELECT 1',
    ],
    [
      'sp_rename',
      "EXEC sp_rename 'dw.Orders.Old', '«Amount»', 'COLUMN'; EXEC sp_rename N'dw.Orders.«[Amount]→[Total]»', 'Later', 'COLUMN'",
    ],
    [
      'COL_LENGTH',
      "PRINT COL_LENGTH('dw.Orders', '«Amount»') + COL_LENGTH('dw.Refunds', 'Amount') + COLUMNPROPERTY(OBJECT_ID('dw.Orders'), '«Amount»', 'Scale')",
    ],
    [
      'sys.columns',
      "IF EXISTS (SELECT 1 FROM sys.columns WHERE object_id = OBJECT_ID('dw.Orders') AND name = '«Amount»') PRINT 'Amount of dw.Orders'",
    ],
    [
      'a description',
      "EXEC sp_addextendedproperty 'MS_Description', 'Net', 'SCHEMA', 'dw', 'TABLE', 'Orders', 'COLUMN', '«Amount»'",
    ],
    ['no dynamic SQL on another table', "EXEC ('SELECT Amount FROM dw.Refunds WHERE Id = ' + @@SPID)"],
  ])('is followed through %s', (_, files) => void check(withTables(files)));

  test.each([
    ['Order', '[Order]'],
    ['[Net Amount]', '[Net Amount]'],
    ["it's]", "[it's]]]"],
    ['AMOUNT', 'AMOUNT'],
  ])('named %s is written %s', (name, spelling) => {
    const inString = name.replace(/^\[(.*)\]$/, '$1').replace("'", "''");
    check(
      withTables(`DELETE dw.Orders WHERE «Amount» = COL_LENGTH('dw.Orders', '«Amount→${inString}»')`),
      name,
      spelling,
    );
  });

  test.each<[string | Texts, string, string?]>([
    ['', "ddl.sql:1 has 'Day' already", 'Day'],
    ['ALTER TABLE dw.Orders ADD Total int', "has 'Total' already"],
    ['CREATE VIEW v AS SELECT o.*, 1 AS Total FROM dw.Orders o', "a.sql:1 has 'Total' already"],
    ['SELECT SUM(Amount) s FROM dw.Orders, dw.Stores', "a.sql:1 would get a problem: 'Total' is a column of"],
    [
      'DELETE dw.Stores WHERE EXISTS (SELECT 1 FROM dw.Orders\nWHERE Total > 0)',
      "a.sql:2 would mean something else by 'Total'",
    ],
    ['SELECT Id AS Total FROM dw.Orders ORDER BY Amount', 'a.sql:1 would mean something else'],
    ['SELECT SUM(Total) s FROM dw.Orders, erp.Rates', 'a.sql:1 would mean something else'],
    [
      'SELECT SUM(Amount) s FROM dw.Orders o, erp.Rates',
      "the columns of erp.Rates aren't known. Write its table's alias first, as in o.Amount",
    ],
    [
      'DELETE dw.Orders WHERE EXISTS (SELECT 1 FROM erp.Rates WHERE Amount = 1)',
      "a.sql:1 doesn't say whose column it is",
    ],
    ['SELECT SUM(Amount) s FROM dw.Refunds, dw.Orders', 'dw.Refunds has it too'],
    ['SELECT k, v FROM dw.Orders UNPIVOT (v FOR k IN (Amount)) u', 'a.sql:1 has it in UNPIVOT'],
    ['SELECT * FROM dw.Orders FOR JSON PATH', 'a.sql:1 makes its name a part of XML or JSON'],
    [
      { 'a.sql': 'SELECT * FROM dw.Orders', 'b.sql': "PRINT {{ ti.xcom_pull('a')[0].Amount }}" },
      'a.sql:1 makes its name a key of an XCom',
    ],
    ["EXEC ('SELECT Amount FROM dw.Orders')", 'a.sql:1 has dynamic SQL that may name it'],
    [
      "DECLARE @t sysname, @s nvarchar(99); SET @s = 'SELECT Amount FROM ' + QUOTENAME(@t); EXEC (@s)",
      'dynamic SQL that may name it',
    ],
    [
      "DECLARE @s nvarchar(99) = 'SELECT ' + QUOTENAME('Amount') + ' FROM dw.Orders'; EXEC (@s)",
      'may become dynamic SQL',
    ],
    ["EXEC etl.Dedupe 'dw.Orders', 'Id, Amount'", 'beside the name of its table'],
    [
      { 'a.sql': "INSERT etl.Maps VALUES ('Orders', 'Amount')", 'b.sql': 'DECLARE @s varchar; EXEC (@s)' },
      'a.sql:1 stores it as a string',
    ],
    ['SELECT 1;\nSELECT Amount FORM dw.Orders', "a.sql:2 has it in a statement that can't be read"],
    ['DELETE dw.Orders WHERE Id = {{ 1 OR Amount = 1', 'a.sql:1 has it in a template with a syntax error'],
    [{ 'a.sql': 'SELECT 1 Id INTO #t; SELECT t.Amount FROM dw.Orders, #t t' }, 'where no table is known to have it'],
    [`DECLARE @x xml; SELECT @x.query('sql:column("o.Amount")') q FROM dw.Orders o`, 'a.sql:1 may have it in XQuery'],
    ['GRANT SELECT (Amount) ON dw.Orders TO r', "a.sql:1 has it in a clause that SQL DAG doesn't read"],
    ["{% for c in ['Amount'] %}DELETE dw.Orders WHERE {{ c }} = 0{% endfor %}", 'a.sql:1 gets the name from Jinja'],
    [
      {
        'sqldag.yml': 'params: {c: {enum: [Id, Amount], default: Id}}',
        'a.sql': 'DELETE dw.Orders WHERE {{ params.c }} = 0',
      },
      'from Jinja',
    ],
    ['SELECT o.{{ var.value.c }} FROM dw.Orders o', 'a.sql:1 names a column by a value of the run'],
    [
      {
        'sqldag.yml': 'environments: {dev: {variables: {w: Amount > 0}}}',
        'a.sql': 'DELETE dw.Orders WHERE {{ var.value.w }}',
      },
      "prints the variable 'w'",
    ],
    ['DELETE dw.{{ var.value.t }} WHERE Amount = 0', 'a.sql:1 may use it through dw.…'],
    ['INSERT Shop.dw.Orders (Amount) VALUES (1)', 'may use it through Shop.dw.Orders'],
    [
      "{% for t in ['Orders', 'Refunds'] %}DELETE dw.{{ t }} WHERE Amount = 0;{% endfor %}",
      'a.sql:1 also means that of dw.Refunds',
    ],
    [
      {
        '_w.sql': '\nWHERE Amount > 0',
        'a.sql': "DELETE dw.Orders {% include '_w.sql' %}",
        'b.sql': "DELETE dw.Refunds {% include '_w.sql' %}",
      },
      '_w.sql:2 also means that of dw.Refunds, in b',
    ],
    [
      '{% set c %}Amount{% endset %}INSERT dw.Orders ({{ c }}) SELECT 1; SELECT {{ c }} FROM dw.Orders',
      'would need different edits',
    ],
    ["{% set c %}Amount{% endset %}DELETE dw.Orders WHERE {{ c }} = LEN('{{ c }}')", 'would give a other SQL'],
    ['DELETE dw.Orders WHERE Amount = 0', 'other SQL than it should', '{{ 1 }}'],
    [
      { 'sqldag.yml': 'tasks: {t: {sql: DELETE dw.Orders WHERE Amount = 0}}' },
      'sqldag.yml:1 would give t other SQL',
      'Order',
    ],
    [
      {
        'sqldag.yml':
          'tasks:\n  t:\n    check: {type: interval, table: dw.Orders, date_filter_column: Day, metrics_thresholds: {SUM(Amount): 2}}',
      },
      'by hand',
    ],
    [
      { 'sqldag.yml': 'tasks:\n  t: {operator: a.Sensor, args: {sql: SELECT Amount FROM dw.Orders}}' },
      "sqldag.yml:2 has it in the 'args'",
    ],
    [
      {
        'sqldag.catalog.json': snapshot({
          'rpt.Sales': { kind: 'view', uses: [{ action: 'read', name: 'dw.Orders' }] },
        }),
      },
      'lists the view rpt.Sales, which uses dw.Orders',
    ],
    ['', 'at most 128', 'x'.repeat(129)],
    ['', 'would read as a variable', '@x'],
  ])('%j is refused: %s', (files, why, name = 'Total') => {
    expect(renamed(withTables(files), name).problem).toContain(why);
  });

  test('a file that cannot be read may use it', () => {
    const { pipeline, cursor } = fixture({ 'a.sql': 'CREATE TABLE t ($0a int)', 'b.sql': new Uint8Array([255]) });
    expect(rename(pipeline, cursor, 'b').problem).toContain('b.sql may use the old name');
  });

  test('goes for every table that one place defines', () => {
    const { notes } = check({
      'a.sql': "{% for t in ['x', 'y'] %}CREATE TABLE {{ t }} («a» int);{% endfor %} DELETE x WHERE «$0a» = 0",
      'b.sql': 'DELETE y WHERE «a» = 0',
    });
    const renames = (table: string) =>
      `IF COL_LENGTH(N'dbo.${table}', N'a') IS NOT NULL EXEC sp_rename N'dbo.${table}.a', N'Total', 'COLUMN';`;
    expect(notes[0].statement.split('\n')).toEqual([renames('x'), renames('y')]);
  });

  test.each([
    ['a macro that no task calls', {}],
    ['one in a file that no task imports', { 'a.sql': 'SELECT 1' }],
  ])('%s gets a note, if it names the table', (_, more) => {
    const macro = (name: string) => `{% macro ${name}() %}SELECT Amount FROM dw.${name}{% endmacro %}`;
    const files = { '_m.sql': macro('Orders') + macro('Refunds'), 'a.sql': "{% import '_m.sql' as m %}SELECT 1" };
    const { notes } = check(withTables({ ...files, ...more }));
    expect(notes.slice(1)).toMatchObject([{ file: '_m.sql', label: 'A macro that no task calls is left as it is' }]);
  });

  test('the preview gives the ALTER, and what is left as it is', () => {
    const sql = "SELECT * FROM dw.Orders; SELECT 'dw.Orders' t, 'Amount' c; {% for x in [] %}Amount{% endfor %}";
    const { title, notes } = check(withTables({ 'a.sql': sql, 'v.sql': 'CREATE VIEW v AS SELECT * FROM dw.Orders' }));
    expect([title, ...notes.map(({ file, label, statement = '' }) => `${file}: ${label} ${statement}`.trim())]).toEqual(
      [
        'Rename dw.Orders.Amount to Total',
        "ddl.sql: The server's table still needs its own ALTER: EXEC sp_rename N'dw.Orders.Amount', N'Total', 'COLUMN';",
        'ddl.sql: Whatever uses dbo.v from outside this folder needs the new name too',
        'a.sql: The result of this * gets the new name',
        'a.sql: A string with the old name is left as it is',
        'a.sql: SQL that no run renders is left as it is',
      ],
    );
  });
});

describe('from the cursor', () => {
  const table = 'CREATE TABLE t (Id int, Amount money);';

  test.each<[string, string | Texts, string?]>([
    ['an alias', 'UPDATE «o» SET «o».a = 1 FROM t «$0o» WHERE EXISTS (SELECT o.* FROM u o); SELECT o.a FROM t o'],
    ['a CTE', 'WITH «c» AS (SELECT 1 a UNION ALL SELECT a FROM «c») SELECT «c$0».a FROM «c», «c» x; SELECT 1 FROM c'],
    [
      'a variable',
      "DECLARE «@n» int; EXEC p @n = «@$0n»; BACKUP LOG d TO DISK = «@n»; PRINT '@n'\nGO\nDECLARE @n int",
      '@Total',
    ],
    ['a table variable', 'DECLARE «@t$0» TABLE (a int); SELECT «[@t]→[@Total]».a FROM «@t»', '@Total'],
    [
      'a temporary table',
      "IF OBJECT_ID('tempdb..«#t»') > 0 DROP TABLE «#t»; SELECT 1 a INTO «#$0t»\nGO\nUPDATE STATISTICS «#t»; SELECT «#t».a FROM «#t»",
      '#Total',
    ],
    [
      'a temporary column',
      'CREATE TABLE #t («a» int); CREATE INDEX i ON #t («a»); SELECT «$0a→Total AS a» FROM #t\nGO\nCREATE PROC p AS SELECT 1 a INTO #t',
    ],
    [
      "a table variable's column",
      'DECLARE @t TABLE («a$0» int); INSERT @t («a») VALUES (1)\nGO\nDECLARE @t TABLE (a int)',
    ],
    ["a select list's alias", "SELECT 1 AS «'a'→'Total'», «b→b» = 2 ORDER BY «$0a»"],
    [
      "a CTE's column, and not its table's",
      `${table} WITH c AS (SELECT «Amount→Amount AS Total» FROM t) SELECT SUM(«$0Amount») s FROM c`,
    ],
    [
      "a view's column",
      {
        't.sql': table,
        'v.sql': 'CREATE VIEW v AS SELECT «Amount→Amount AS Total» FROM t',
        'a.sql': 'DELETE v WHERE «$0Amount» = 0',
      },
    ],
    [
      "the column behind a view's *",
      {
        't.sql': 'CREATE TABLE t («a» int)',
        'v.sql': 'CREATE VIEW v AS SELECT * FROM t',
        'a.sql': 'DELETE v WHERE «$0a» = 0',
      },
    ],
    [
      "a model's column",
      { 'm.sql': '/* sqldag materialize: view */ SELECT 1 AS «$0a»', 'a.sql': 'SELECT SUM(«a») s FROM {{ m }}' },
    ],
    [
      'a column of a table that nothing defines',
      { 'a.sql': 'DELETE erp.t WHERE «$0a» = 0', 'b.sql': 'SELECT SUM(x.«a» + y.a) s FROM erp.t x, erp.u y' },
    ],
    ['such a column in a subquery', 'UPDATE x SET «a» = (SELECT MAX(«$0a») FROM erp.t) FROM erp.t x'],
    [
      'a parameter',
      { 'p.sql': 'CREATE PROC p «@n» int AS PRINT «@n»', 'a.sql': 'DECLARE @n int; EXEC p «@$0n» = @n; EXEC q @n = 1' },
      '@Total',
    ],
    [
      'a macro',
      {
        '_m.sql': '{% macro m() %}«o$0».a{% endmacro %}',
        'a.sql': "{% import '_m.sql' as m %}SELECT {{ m.m() }} FROM t «o»",
        'b.sql': "{% import '_m.sql' as m %}SELECT {{ m.m() }} FROM u «o»",
      },
    ],
  ])(
    '%s is renamed',
    (_, files, spelling = 'Total') =>
      void check(typeof files === 'string' ? { 'a.sql': files } : files, 'Total', spelling),
  );

  test.each<[string | Texts, string, string]>([
    ['SELECT 1 FROM t $0a, u b', 'b', "has 'b' already"],
    ['SELECT (SELECT b.x FROM t $0a) FROM u b', 'b', "would mean something else by 'b'"],
    ['WITH $0c AS (SELECT 1 a) SELECT 1 FROM c, t x', 't', "would mean something else by 't'"],
    ['WITH $0c AS (SELECT 1 a), d AS (SELECT 1 a) SELECT 1', 'd', "has 'd' already"],
    ['DECLARE @$0a int, @b int', 'b', "has '@b' already"],
    ['DECLARE @$0a int', 'a b', 'use letters, digits and _'],
    [
      { 'a.sql': 'DELETE t WHERE $0a = 0', 'b.sql': "INSERT m VALUES ('a')", 'c.sql': 'EXEC (@s)' },
      'b',
      'b.sql:1 stores it as a string',
    ],
    [
      {
        'a.sql': '',
        'b.sql': '',
        'r1.sql': ':r a.sql\n:r b.sql\nDELETE $0x FROM t x',
        'r2.sql': ':r a.sql\n:r b.sql\nDELETE x FROM t x',
      },
      'y',
      'would change which tasks',
    ],
    [`DECLARE @$0a int, @x xml; SELECT @x.query('sql:variable("@a")') q`, 'b', 'in XQuery'],
    ['SELECT $0t.a FROM t', 'u', 'not a table'],
    ['SELECT a.x FROM t $0a FOR XML AUTO', 'b', 'a part of XML or JSON'],
    ['SELECT 1 AS $0a FOR JSON PATH', 'b', 'a part of XML or JSON'],
    ['SELECT p.[$0x] FROM (SELECT 1 a, 2 b) d PIVOT (SUM(a) FOR b IN ([x])) p', 'y', 'has it in PIVOT'],
    ["SELECT $0a FROM OPENJSON('{}') WITH (a int)", 'b', 'finds its value by this name'],
    ["SELECT $0value FROM STRING_SPLIT('', ',')", 'b', "doesn't declare it"],
    ['SELECT $0name FROM sys.tables', 'b', "the server's own"],
    ['CREATE TYPE k AS TABLE ($0a int)', 'b', 'belongs to the type'],
    ['SELECT $0a FROM {{ var.value.s }}.t', 'b', 'depends on the run'],
    [
      { 'a.sql': 'DELETE erp.t WHERE $0a = 0', 'v.sql': 'CREATE VIEW v AS SELECT * FROM erp.t' },
      'b',
      'v.sql:1 passes it on with *',
    ],
    [
      { 'a.sql': 'CREATE TABLE #t ($0a int); EXEC p', 'p.sql': 'CREATE PROC p AS INSERT #t (a) VALUES (1)' },
      'b',
      'p.sql:1 may use it through #t',
    ],
    [
      { 'a.sql': 'CREATE TABLE #$0t (a int); EXEC p', 'p.sql': 'CREATE PROC p AS DELETE #t' },
      'u',
      "p.sql:1 uses a table of this name that it doesn't make",
    ],
    ["CREATE TABLE #t ($0a int); EXEC ('SELECT a FROM #t')", 'b', 'dynamic SQL'],
    [
      { 'p.sql': 'CREATE PROC p @$0n int AS PRINT 1', 'a.sql': "EXEC ('EXEC p @n = 1')" },
      'm',
      'a.sql:1 has dynamic SQL',
    ],
  ])('%j to %s is refused: %s', (files, name, why) => {
    expect(renamed(typeof files === 'string' ? { 'a.sql': files } : files, name).problem).toContain(why);
  });

  test('a name in one file needs no preview', () => {
    expect(check({ 'a.sql': 'SELECT «o».a FROM t «$0o»' })).toBeUndefined();
  });

  test('a column that only the snapshot has is renamed in the folder alone', () => {
    const objects = { 'erp.t': { kind: 'table', columns: [{ name: 'a', type: 'int' }] } };
    const { notes } = check({ 'sqldag.catalog.json': snapshot(objects), 'a.sql': 'DELETE erp.t WHERE «$0a» = 0' });
    expect(notes[0].statement).toBe("EXEC sp_rename N'erp.t.a', N'Total', 'COLUMN';");
  });

  test('the name is offered without its brackets, and a keyword is not', () => {
    const { pipeline, cursor, spans } = fixture({ 'a.sql': 'SELECT [|[Net $0Amount]|] FROM t' });
    expect(prepareRename(pipeline, cursor)).toEqual({ ...spans[0], name: 'Net Amount' });
    expect(prepareRename(pipeline, { ...cursor, offset: 2 })).toBeUndefined();
  });
});
