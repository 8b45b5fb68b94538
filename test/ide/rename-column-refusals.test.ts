// A rename of a table's column is refused where no edit would keep the meaning.
import { expect, test } from 'vitest';
import { rename } from '../../server/src/ide';
import { fixture } from '../support/fixture';
import { renamed, snapshot, type Texts, withTables } from './renaming-sql';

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
