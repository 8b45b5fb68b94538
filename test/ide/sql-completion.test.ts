import { describe, expect, test } from 'vitest';
import { completions, knownOf, NOTHING_KNOWN, signature } from '../../server/src/ide';
import { edited, type Files } from '../support/fixture';
import { inWarehouse } from './warehouse';

/** What each item puts in the place of the marked span, or at the cursor. Nothing else in the file may change. */
function offered(marked: string | Files): string[] {
  const { snapshot, cursor, files, spans } = inWarehouse(marked);
  const { start, end } = spans[0]?.span ?? { start: cursor.offset, end: cursor.offset };
  const before = files[cursor.file] as string;
  const { span, items = [] } = completions(snapshot, cursor) ?? {};
  return items.map(({ label, text = label }) => {
    const after = edited(files, [{ file: cursor.file, span, text }])[cursor.file] as string;
    const written = after.slice(start, after.length - before.length + end);
    expect(after).toBe(before.slice(0, start) + written + before.slice(end));
    return written;
  });
}

const CUSTOMERS = ['Id', 'Name'];
const ORDERS = ['Id', 'CustomerId', 'Amount'];
const check = (marked: string | Files, expected: string[]) => expect(offered(marked)).toEqual(expected);

describe('columns', () => {
  test.each([
    ['SELECT c.$0 FROM dw.Customers c', CUSTOMERS],
    ['SELECT c.[|Na$0e|] FROM dw.Customers c', CUSTOMERS],
    ['SELECT dw.Customers.$0 FROM dw.Customers', CUSTOMERS],
    ['SELECT $0 FROM dw.Customers c', [...CUSTOMERS, 'c']],
    ['SELECT [|c$0|].Id FROM dw.Customers c', ['c']],
    ['SELECT $0 FROM dw.Customers c, dw.Orders o', ['c.Id', 'Name', 'o.Id', 'CustomerId', 'Amount', 'c', 'o']],
    [
      'SELECT 1 FROM dw.Customers c WHERE EXISTS (SELECT 1 FROM dw.Staff WHERE $0)',
      ['Id', 'Boss', 'c.Id', 'c.Name', 'Staff', 'c'],
    ],
    ['SELECT (SELECT c.$0 FROM dw.Orders c) FROM dw.Customers c', ORDERS],
    ['SELECT Id AS Code FROM dw.Customers c ORDER BY $0', ['Code', ...CUSTOMERS, 'c']],
    ['WITH x AS (SELECT Name AS Who, 1 AS One FROM dw.Customers) SELECT x.$0 FROM x', ['Who', 'One']],
    ['SELECT d.$0 FROM (SELECT *, 1 FROM dw.Customers) d', CUSTOMERS],
    ['SELECT Name INTO #t FROM dw.Customers\nGO\nSELECT t.$0 FROM #t t', ['Name']],
    ['DECLARE @t TABLE (a int) SELECT $0 FROM @t', ['a', '[@t]']],
    ['UPDATE o SET $0 FROM dw.Orders o, dw.Customers c', ORDERS],
    ['INSERT dw.Orders (Amount, $0) VALUES (1)', ['Id', 'CustomerId']],
    ['SELECT * FROM dw.Orders UNPIVOT (v FOR n IN ($0)) u', ORDERS],
    ['INSERT dw.Lines ($0)', ['OrderId', 'Line']],
    ['MERGE dw.Customers t USING dw.Orders s ON 1 = 1 WHEN NOT MATCHED THEN INSERT (Id, $0) VALUES (1);', ['Name']],
    ['CREATE INDEX i ON dw.Lines ($0)', ['OrderId', 'Line', 'Twice']],
    ['CREATE TABLE t (a int REFERENCES dw.Customers ($0))', CUSTOMERS],
    ['DELETE dw.Customers OUTPUT deleted.$0', CUSTOMERS],
    ['CREATE PROC p AS BEGIN IF 1 = 1 SELECT c.$0 FROM dw.Customers c END', CUSTOMERS],
    ['SELECT x.$0 FROM elsewhere x', []],
    ["SELECT $0 FROM dw.Customers c, OPENJSON('') WITH (Id int, Tag int)", ['c.Id', 'Name', 'Tag', 'c']],
    ["SELECT $0 FROM dw.Customers c, OPENJSON('') WITH (Id int) j", ['c.Id', 'Name', 'j.Id', 'c', 'j']],
    ["SELECT OPENJSON.$0 FROM OPENJSON('') WITH (Id int)", []],
    ["SELECT (SELECT $0 FROM dw.Customers c) FROM OPENXML(1, '') WITH (Id int, Tag int)", [...CUSTOMERS, 'Tag', 'c']],
    ["SELECT $0 FROM dw.Customers c, OPENQUERY(far, '')", [...CUSTOMERS, 'c']],
  ])('%j', check);

  test.each([
    ['SELECT o.$0 FROM dw.Odd o'],
    ['SELECT o.[|Or$0|] FROM dw.Odd o'],
    ['SELECT o.[|[Unit P$0|] FROM [dw].[Odd] o'],
    ['SELECT o.[|[Unit P$0]|] FROM dw.Odd o'],
  ])('%j quotes them as they need', (marked) => check(marked, ['[Order]', '[Unit Price]', '[a]]b]']));

  test('a name that looks like a tag stays text', () => {
    const deploy = '/* sqldag jinja: false */ CREATE TABLE t ([{{a}}] int)';
    check({ 'b.sql': deploy, 'a.sql': 'SELECT t.$0 FROM t' }, ["[{{ '{{' }}a}}]"]);
    check(`${deploy} SELECT t.$0 FROM t`, ['[{{a}}]']);
  });

  test.each([
    'SELECT c.$0\n  c.Id FROM dw.Customers c',
    'SELECT c.$0\n  Code = 1 FROM dw.Customers c',
    'SELECT c.$0\n  (1 + 2) AS n FROM dw.Customers c',
    'SELECT COUNT(c.$0 FROM dw.Customers c',
    'SELECT CASE WHEN c.$0 FROM dw.Customers c',
    'SELECT 1, FROM dw.Customers c WHERE c.$0',
    'SELECT 1 FROM dw.Customers c WHERE c.$0 c.Id = 1',
    'SELECT 1 FROM dw.Customers c WHERE c.Id IN (c.$0\nSELECT 2',
    'SELEC 1\nCREATE PROC p AS BEGIN SELECT 1 FROM dw.Customers c WHERE c.$0',
    'UPDATE c SET Name = c.$0 FROM dw.Customers c',
  ])('in half-typed %j', (marked) => check(marked, CUSTOMERS));

  test.each([
    '{% if false %}SELECT c.$0 FROM dw.Customers c{% endif %}',
    '{% if params.full %}SELECT c.$0 FROM dw.Customers c{% endif %}',
    '{% for i in [1, 2] %}SELECT c{{ i }}.$0 FROM dw.Customers c{{ i }}\n{% endfor %}',
    '{% for i in [] %}SELECT c.$0 FROM dw.Customers c{% endfor %}',
    '{% macro m(x) %}SELECT c.$0 FROM dw.Customers c WHERE Id = {{ x }}{% endmacro %}',
    '/* sqldag\r\nretries: 1\r\n*/\r\nSELECT\r\n  c.$0\r\nFROM dw.Customers c\r\n',
    "SELECT '{{ ds }}', {{ run_id | sql }}, c.$0 FROM {{ 'dw' }}.Customers c",
    '/* sqldag jinja: false */ SELECT c.$0 FROM dw.Customers c',
    '/* sqldag materialize: view */ SELECT c.$0 FROM dw.Customers c',
    { 'a.sql': "SELECT {% include '_list.sql' %} FROM dw.Customers c", '_list.sql': 'c.$0' },
    { '_unused.sql': 'SELECT c.$0 FROM dw.Customers c' },
    { 'sqldag.yml': 'tasks:\n  t:\n    sql: SELECT c.$0 FROM dw.Customers c' },
  ])('in the template %j', (marked) => check(marked, CUSTOMERS));

  test.each([
    'SELECT 1 FROM dw.Customers c WHERE\n$0',
    'SELECT 1 FROM dw.Customers c WHERE $0 {%- if true %}{% endif %}',
    'SELECT 1 FROM dw.Customers c WHERE {% if params.full -%}\n$0\n{%- endif %}',
  ])('in the blanks that Jinja drops from %j', (marked) => check(marked, [...CUSTOMERS, 'c']));

  test('of a model, and of each branch', () => {
    check('SELECT t.$0 FROM {{ totals }} t', ['CustomerId', 'Total']);
    check('SELECT t.$0 FROM {% if params.full %}dw.Staff{% else %}dw.Customers{% endif %} t', [...CUSTOMERS, 'Boss']);
  });

  test('of a table that the file did not name at the last check', () => {
    const known = knownOf(inWarehouse('PRINT 1').pipeline);
    const labels = (marked: string) => {
      const { snapshot, cursor } = inWarehouse(marked);
      return completions({ ...snapshot, known }, cursor)?.items.map(({ label }) => label);
    };
    expect(labels('SELECT t.$0 FROM {{ totals }} t')).toEqual(['CustomerId', 'Total']);
    expect(labels('SELECT 1 FROM dw.Orders o JOIN dw.Customers c ON $0')?.[0]).toBe('c.Id = o.CustomerId');
    expect(labels('EXEC dw.Reload $0')).toEqual(['@Since', '@Full', '@Rows']);
  });

  test('before the first check, those of the file itself', () => {
    const { snapshot, cursor } = inWarehouse('CREATE TABLE t (a int) SELECT $0 FROM t, dw.Customers c');
    const found = completions({ ...snapshot, known: NOTHING_KNOWN }, cursor);
    expect(found?.items.map(({ label, detail }) => [label, detail])).toEqual([
      ['a', 'int NULL · dbo.t'],
      ['t', 'dbo.t'],
      ['c', 'dw.Customers'],
    ]);
  });
});

test.each([
  "SELECT 'c.$0' FROM dw.Customers c",
  'SELECT 1 -- $0\nFROM dw.Customers c',
  'SELECT /* $0 */ 1 FROM dw.Customers c',
  'SELECT {# $0 #} FROM dw.Customers c',
  'SELECT Id AS $0 FROM dw.Customers c',
  'SELECT Id FR$0',
  'SELECT 1.$0 FROM dw.Customers c',
  'SELECT 1 FROM dw.Customers $0',
  'DECLARE @a int DECLARE @$0',
  'CREATE TABLE t (a int, b$0 int PRIMARY KEY)',
  'EXEC dw.Reload\nSEL$0',
])('%j offers nothing', (marked) => check(marked, []));

test.each([
  ['DECLARE @a int, @t TABLE (x int) SELECT [|@$0|] DECLARE @later int', ['@a']],
  ['DECLARE @a int\nGO\nDECLARE @b int SET [|@$0|]', ['@b']],
  ['CREATE PROC p @a int AS DECLARE @b int IF [|@a$0|] = 1 PRINT 1', ['@a', '@b']],
  ['DECLARE @a int PRINT $0', ['@a']],
])('variables in %j', check);

describe('tables', () => {
  const OWN = 'CREATE TABLE #t (a int) DECLARE @t TABLE (a int);';
  test.each([
    [`${OWN} WITH x AS (SELECT 1 a) SELECT * FROM $0`, ['x', '#t', '@t', 'dw.Customers']],
    [`${OWN} INSERT INTO $0`, ['#t', '@t', 'dw.Customers']],
    [`${OWN} SELECT * FROM [|#$0|]`, ['#t', '@t']],
    ['UPDATE $0 SET Name = 1 FROM dw.Customers c, dw.Orders', ['c', 'dw.Customers']],
    [`${OWN} DROP TABLE $0`, ['#t', 'dw.Customers']],
    [`${OWN} SELECT * FROM [|dw.$0|]`, ['dw.Customers']],
  ])('%j starts with %j', (marked, first) => expect(offered(marked).slice(0, first.length)).toEqual(first));

  test("the snapshot adds the server's tables and procedures, with their columns", () => {
    const objects = { 'erp.[Sales Lines]': { kind: 'table', columns: [{ name: 'Qty', type: 'int' }] } };
    const databases = [{ connection: 'mssql_default', complete: true, objects, others: { 'erp.Tidy': 'procedure' } }];
    const server = { 'sqldag.catalog.json': JSON.stringify({ version: 1, databases }) };
    expect(offered({ ...server, 'a.sql': 'SELECT * FROM $0' }).at(-1)).toBe('erp.[Sales Lines]');
    check({ ...server, 'a.sql': 'EXEC $0' }, ['dw.Reload', 'erp.Tidy']);
    check({ ...server, 'a.sql': 'SELECT s.$0 FROM erp.[Sales Lines] s' }, ['Qty']);
    check({ ...server, 'a.sql': '/* sqldag conn_id: other */ EXEC $0' }, []);
  });

  test('of very many, those that fit what is typed come first', () => {
    const many = Array.from({ length: 400 }, (_, index) => `CREATE TABLE s.t${index} (a int)`).join('\n');
    const { snapshot, cursor } = inWarehouse({ 'many.sql': many, 'a.sql': 'SELECT * FROM s.t39$0' });
    const { items = [], isIncomplete } = completions(snapshot, cursor) ?? {};
    const labels = items.map(({ label }) => label);
    expect([isIncomplete, labels[0], labels.indexOf('s.t139') > labels.indexOf('s.t399')]).toEqual([
      true,
      's.t39',
      true,
    ]);
    expect(labels).not.toContain('s.t1');
  });
});

test.each([
  ['dw.Orders o JOIN dw.Customers c ON $0', ['c.Id = o.CustomerId']],
  ['dw.Customers JOIN dw.Orders [order] ON [|o$0|] WHERE 1 = 1', ['[order].CustomerId = Customers.Id']],
  [
    'dw.Lines l JOIN dw.Staff s ON 1 = 1 LEFT JOIN dw.Returns r ON $0',
    ['r.OrderNo = l.OrderId AND r.LineNumber = l.Line'],
  ],
  ['dw.Staff a JOIN dw.Staff b ON $0', ['b.Id = a.Boss', 'b.Boss = a.Id']],
  ['dw.Staff s JOIN dw.Customers c ON $0', []],
  ['dw.Orders o JOIN dw.Customers c ON c.Id = $0', []],
  ['dw.Orders o JOIN dw.Customers c ON $0 = c.Id', []],
  ['dw.Staff MERGE dw.Customers t USING dw.Orders s ON $0', ['s.CustomerId = t.Id']],
])('the foreign keys of %j', (from, expected) => {
  const all = offered(`SELECT 1 FROM ${from}`);
  expect(all.slice(0, all.findLastIndex((text) => text.includes(' = ')) + 1)).toEqual(expected);
});

describe('EXEC', () => {
  test.each([
    ['EXEC dw.Reload $0', ['@Since = ', '@Full = ', '@Rows = ']],
    ["EXEC dw.Reload '2020', [|@$0|]", ['@Full = ', '@Rows = ']],
    ['DECLARE @n int EXEC dw.Reload @Full = 1,\n  [|@$0|], @Since = NULL', ['@Rows = ']],
    ['EXEC dw.Reload [|@F$0|] = 1, @Since = NULL', ['@Full', '@Rows']],
    ['DECLARE @n int EXEC dw.Reload @Rows = $0', ['@n']],
    ['DECLARE @n int EXEC elsewhere $0', ['@n']],
    ['CREATE PROC own @a int AS PRINT 1\nGO\nEXEC own $0', ['@a = ']],
  ])('%j', check);

  test.each([
    ['EXEC dw.Reload $0', '@Since date'],
    ["EXEC dw.Reload 'a,$0b'", '@Since date'],
    ["EXEC dw.Reload '2020',$0", '@Full bit (optional)'],
    ["EXEC dw.Reload '2020', -- why\r\n  $0\r\nSELECT 1", '@Full bit (optional)'],
    ['EXEC dw.Reload @Rows = $0', '@Rows int OUTPUT'],
    ['EXEC dw.Reload @Since = NULL, $0', '@Full bit (optional)'],
    ['EXEC dw.Reload @Since = NULL, @R$0', '@Rows int OUTPUT'],
    ['EXEC dw.Reload @Full = 1$0, @Since = NULL', '@Full bit (optional)'],
    ['{% if params.full %}INSERT t EXEC dw.Reload {{ ds | sql }}, $0{% endif %}', '@Full bit (optional)'],
    ['EXEC dw.Reload 1, 2, 3, $0', 'none'],
    ['EXEC dw.Rel$0oad', undefined],
    ['EXEC dw.Reload 1; $0', undefined],
    ['EXEC dw.Reload 1\n$0\nSELECT 1', undefined],
    ['EXEC elsewhere $0', undefined],
  ])('the signature at %j marks %s', (marked, expected) => {
    const { snapshot, cursor } = inWarehouse(marked);
    const found = signature(snapshot, cursor);
    const span = found?.parameters[found.active];
    expect(found && (span ? found.label.slice(span.start, span.end) : 'none')).toBe(expected);
  });
});
