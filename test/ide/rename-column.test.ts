// Every use that a rename of a table's column follows, and its preview.
import { expect, test } from 'vitest';
import { check, type Texts, withTables } from './renaming-sql';

const KEPT = '«Amount→Total AS Amount»';

test.each<[string, string | Texts]>([
  ['any spelling', 'SELECT SUM(«AMOUNT») s, MAX(o.«[amount]→[Total]») m, MIN(«"Amount"→"Total"») n FROM DW.[Orders] o'],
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
  ['no CTE that has the new name', `WITH c AS (SELECT ${KEPT}, 1 AS Total FROM dw.Orders) SELECT SUM(Amount) s FROM c`],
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
  expect([title, ...notes.map(({ file, label, statement = '' }) => `${file}: ${label} ${statement}`.trim())]).toEqual([
    'Rename dw.Orders.Amount to Total',
    "ddl.sql: The server's table still needs its own ALTER: EXEC sp_rename N'dw.Orders.Amount', N'Total', 'COLUMN';",
    'ddl.sql: Whatever uses dbo.v from outside this folder needs the new name too',
    'a.sql: The result of this * gets the new name',
    'a.sql: A string with the old name is left as it is',
    'a.sql: SQL that no run renders is left as it is',
  ]);
});
