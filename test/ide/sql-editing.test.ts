import { describe, expect, test } from 'vitest';
import { columnHints, hover, starExpansion } from '../../server/src/ide';
import { edited, type Files } from '../support/fixture';
import { inWarehouse } from './warehouse';

describe('hover', () => {
  function markdownAt(marked: string | Files) {
    const { snapshot, cursor, spans } = inWarehouse(marked);
    const found = hover(snapshot, cursor);
    if (spans[0]) expect(found?.span).toEqual(spans[0].span);
    return found?.markdown;
  }
  const AMOUNT = ['**Comes from**', '- dw.Orders.Amount decimal(18, 2) NULL'];

  test.each([
    ['SELECT o.[|Amo$0unt|] FROM dw.Orders o', ['Amount decimal(18, 2) NULL', 'Column of dw.Orders.']],
    [
      'SELECT c.Id$0 FROM dw.Orders o LEFT JOIN dw.Customers c ON 1 = 1',
      ['Id int NOT NULL', 'Column of dw.Customers. The outer join gives NULL where no row matches.'],
    ],
    [
      'SELECT 1 FROM dw.Orders o LEFT JOIN dw.Customers c ON c.Id$0 = 1',
      ['Id int NOT NULL', 'Column of dw.Customers.'],
    ],
    ['SELECT Id$0 FROM dw.Orders', ['Id int NOT NULL IDENTITY', 'Column of dw.Orders.']],
    [
      'WITH x AS (SELECT CAST(Amount + {{ params.password | length }} AS int) AS n FROM dw.Orders) SELECT y.n$0 FROM (SELECT n FROM x) y',
      ['n int', 'Column of y.', ...AMOUNT],
    ],
    [
      'SELECT CAST(Amount + {{ params.password | length }} AS int) AS n$0 FROM dw.Orders',
      ['n int = CAST(Amount + {{ params.password | length }} AS int)', ...AMOUNT],
    ],
    [
      'WITH r AS (SELECT Amount a FROM dw.Orders UNION ALL SELECT a FROM r) SELECT 1 FROM r WHERE a$0 = 1',
      [expect.stringMatching(/^a decimal/), 'Column of r.', ...AMOUNT],
    ],
    [
      'DECLARE @v int = (SELECT MAX(Amount) FROM dw.Orders) CREATE TABLE #t (a int) INSERT #t VALUES (@v) SELECT a$0 FROM #t',
      ['a int NULL', 'Column of #t.', ...AMOUNT],
    ],
    [
      'UPDATE c SET Name$0 = Amount FROM dw.Customers c, dw.Orders',
      ['Name nvarchar(max) NULL', 'Column of dw.Customers.', ...AMOUNT],
    ],
    ['DECLARE @v money SELECT @v = Amount FROM dw.Orders PRINT [|@$0v|]', ['@v money', 'Variable.', ...AMOUNT]],
    ['CREATE PROC dw.p @a int = 1 OUTPUT AS PRINT @a$0', ['@a int OUTPUT (optional)', 'Parameter of dw.p.']],
    [
      'CREATE PROC p @a int AS DECLARE @b int = @a PRINT @b$0',
      ['@b int', 'Variable.', '**Comes from**', '- the parameter @a'],
    ],
    ['EXEC dw.Reload @Si$0nce = NULL', ['@Since date', 'Parameter of dw.Reload.']],
    ['SELECT c$0.Id FROM dw.Customers c', ['table dw.Customers AS c', 'Id   int NOT NULL', 'Name nvarchar(max) NULL']],
    ['CREATE TABLE #t (a int NOT NULL) SELECT * FROM #t$0', ['temporary table #t', 'a int NOT NULL']],
    ['DECLARE @t TABLE (a int) DELETE @t$0', ['table variable @t', 'a int NULL']],
    ['WITH x AS (SELECT Name FROM dw.Customers) SELECT * FROM x$0', ['query x', 'Name nvarchar(max)']],
    [
      'SELECT * FROM dw.Cust$0omers',
      [
        'table dw.Customers',
        '**Created by** deploy',
        '**Read by** a',
        'On mssql_default.',
        'Id   int NOT NULL',
        'Name nvarchar(max) NULL',
      ],
    ],
    [
      '/* sqldag\r\nretries: 1\r\n*/\r\nSELECT [|Id$0|]\r\nFROM {% if params.full %}dw.Orders{% else %}dw.Customers{% endif %}',
      ['Id int NOT NULL', 'Column of dw.Customers.', '---', 'Id int NOT NULL IDENTITY', 'Column of dw.Orders.'],
    ],
    [
      '{% macro m() %}SELECT [|Name$0|] FROM dw.Customers{% endmacro %}',
      ['Name nvarchar(max) NULL', 'Column of dw.Customers.'],
    ],
    [
      { 'sqldag.yml': 'tasks:\n  t: { sql: "SELECT [|Name$0|] FROM dw.Customers" }' },
      ['Name nvarchar(max) NULL', 'Column of dw.Customers.'],
    ],
    ['SELECT x$0 FROM elsewhere', ['x', "Taken for a column of dbo.elsewhere, whose columns aren't all known."]],
    ['SELECT Nope$0 FROM dw.Customers', undefined],
  ])('%j', (marked, lines) => {
    expect(
      markdownAt(marked)
        ?.replace(/```\w*\n?|\\/g, '')
        .trim()
        .split(/\n+/),
    ).toEqual(lines);
  });

  test("a table or procedure that the statement doesn't read lists its members too", () => {
    expect(markdownAt('TRUNCATE TABLE dw.Custom$0ers')).toContain('Name nvarchar(max) NULL');
    expect(markdownAt('EXEC dw.Rel$0oad')).toContain('@Rows  int OUTPUT');
  });

  test('names stay text', () => {
    const markdown = markdownAt('CREATE TABLE [#<b>*t*] ([```a] int) SELECT [```a$0] FROM [#<b>*t*]');
    expect(markdown).toBe('````sql\n[```a] int NULL\n````\n\nColumn of \\#\\<b\\>\\*t\\*\\.');
  });
});

describe('expanding *', () => {
  function expanded(marked: string | Files) {
    const { snapshot, cursor, files } = inWarehouse(marked);
    const { file, offset } = cursor;
    const fix = starExpansion(snapshot, { file, span: { start: offset, end: offset } });
    return fix && edited(files, fix.edits)[file];
  }

  test.each([
    ['SELECT $0* FROM dw.Customers', 'SELECT Id, Name FROM dw.Customers'],
    ['SELECT$0*FROM dw.Customers', 'SELECT Id, Name FROM dw.Customers'],
    ['SELECT TOP 5$0*, 1 FROM dw.Customers', 'SELECT TOP 5 Id, Name, 1 FROM dw.Customers'],
    ['SELECT c.$0*INTO #c FROM dw.Customers c', 'SELECT c.Id, c.Name INTO #c FROM dw.Customers c'],
    ['SELECT *$0 FROM dw.Odd', 'SELECT [Order], [Unit Price], [a]]b] FROM dw.Odd'],
    ['SELECT $0c.* FROM dw.Customers c, elsewhere', 'SELECT c.Id, c.Name FROM dw.Customers c, elsewhere'],
    [
      'SELECT $0* FROM dw.Customers c, dw.Staff',
      'SELECT c.Id, c.Name, Staff.Id, Staff.Boss FROM dw.Customers c, dw.Staff',
    ],
    ['SELECT\r\n\t$0*\r\nFROM {{ totals }}', 'SELECT\r\n\tCustomerId,\r\n\tTotal\r\nFROM {{ totals }}'],
    ['DELETE dw.Customers OUTPUT deleted.*$0', 'DELETE dw.Customers OUTPUT deleted.Id, deleted.Name'],
    [
      '{% for a in "xy" %}SELECT {{ a }}.$0* FROM dw.Staff {{ a }};{% endfor %}',
      '{% for a in "xy" %}SELECT {{ a }}.Id, {{ a }}.Boss FROM dw.Staff {{ a }};{% endfor %}',
    ],
    [
      'SELECT $0* FROM dw.Staff {% if params.full %}WHERE 1 = 1{% endif %}',
      'SELECT Id, Boss FROM dw.Staff {% if params.full %}WHERE 1 = 1{% endif %}',
    ],
  ])('%j', (marked, expected) => expect(expanded(marked)).toBe(expected));

  test('columns that would overflow the line stand under each other', () => {
    const rest = ` FROM dw.Staff -- ${'x'.repeat(70)}`;
    expect(expanded(`SELECT *$0${rest}`)).toBe(`SELECT Id,\n       Boss${rest}`);
  });

  const includers = (last: string) =>
    Object.fromEntries(
      Array.from({ length: 12 }, (_, n) => [
        `t${10 + n}.sql`,
        `{% include '_s.sql' %} FROM ${n < 11 ? 'dw.Staff' : last}`,
      ]),
    );

  test('in an included file, every task must agree', () => {
    expect(expanded({ '_s.sql': 'SELECT *$0', ...includers('dw.Staff') })).toBe('SELECT Id, Boss');
    expect(expanded({ '_s.sql': 'SELECT *$0', ...includers('dw.Orders') })).toBeUndefined();
  });

  test.each([
    'SELECT $0* FROM elsewhere',
    'SELECT $0* FROM dw.Staff, elsewhere',
    'SELECT $0* FROM (SELECT 1 a, * FROM elsewhere) d',
    'SELECT $0* FROM dw.Staff {{ var.value.joins }}',
    'SELECT $0* FROM dw.Staff s JOIN',
    'SELECT $0* FROM dw.Staff CROSS APPLY OPENJSON(Boss) WITH (a int)',
    'SELECT $0* FROM {% if params.full %}dw.Staff{% else %}dw.Customers{% endif %}',
    'SELECT $0* FROM dw.Staff s {% if params.full %}, dw.Customers c{% endif %}',
    'SELECT {% if ds %}1{% else %}$0*{% endif %} FROM {% if params.full %}dw.Staff{% else %}dw.Customers{% endif %}',
    '{% for t in ["Staff", "Orders"] %}SELECT $0* FROM dw.{{ t }};{% endfor %}',
    'IF 1 = 1 ALTER TABLE dw.Staff ADD x int\nGO\nSELECT $0* FROM dw.Staff',
    'SELECT COUNT($0*), 2 * 3 FROM dw.Staff',
    'SELECT 2 $0* 3, * FROM dw.Staff',
  ])('is not offered in %j', (marked) => expect(expanded(marked)).toBeUndefined());
});

describe('the hints of an INSERT', () => {
  /** Each text has its hints in it, as `«Name:»`. */
  function check(hinted: string, others: Files = {}) {
    const text = hinted.replace(/«.*?»/g, '');
    const { snapshot, files } = inWarehouse({ 'a.sql': text, ...others });
    const edits = columnHints(snapshot, 'a.sql', { start: 0, end: text.length }).map(({ offset, label }) => ({
      file: 'a.sql',
      span: { start: offset, end: offset },
      text: `«${label}»`,
    }));
    expect(edited(files, edits)['a.sql']).toBe(hinted);
  }

  test.each([
    "INSERT dw.Customers (Name, Id) VALUES («Name:»'a', «Id:»1), («Name:»'b', «Id:»(1 + 1) * 2)",
    'INSERT dw.Orders VALUES («CustomerId:»1, «Amount:»DEFAULT)',
    'INSERT elsewhere (a, [b c]) SELECT «a:»1, «b c:»2',
    'INSERT elsewhere VALUES (1, 2)',
    'INSERT dw.Customers SELECT o.id, 1 AS Name FROM dw.Orders o',
    'INSERT dw.Customers SELECT «Id:»Id + 1, «Name:»Name AS Other FROM dw.Customers',
    'INSERT dw.Customers SELECT «Id:»1, «Name:»2 UNION ALL SELECT Id, «Name:»Boss FROM dw.Staff',
    'INSERT dw.Customers SELECT * FROM dw.Customers',
    'INSERT dw.Customers SELECT «Id, Name:»* FROM dw.Staff',
    'INSERT dw.Lines (OrderId, Line, Twice) SELECT *, 1 FROM elsewhere',
    'INSERT dw.Customers SELECT «Id:»{{ run_id | sql }}, «Name:»1 FROM t',
    'MERGE dw.Customers t USING dw.Staff s ON 1 = 1 WHEN MATCHED THEN UPDATE SET Name = 1 WHEN NOT MATCHED THEN INSERT (Id, Name) VALUES (s.Id, «Name:»s.Boss);',
    'CREATE PROC p AS BEGIN DECLARE @t TABLE (a int) INSERT @t VALUES («a:»1) END',
    'INSERT dw.Customers (Id, Name) VALUES («Id:»1, ',
    'INSERT dw.Customers (Id, Name) SELECT «Id:»1',
    'SELECT 1 a INTO #t',
    "/* sqldag\r\nretries: 1\r\n*/\r\nINSERT dw.Customers\r\nVALUES («Id:»{{ 1 }},\r\n«Name:»'{{ ds }}')",
    'INSERT dw.Customers VALUES («Id:»1, {% if params.full %}«Name:»2{% else %}«Name:»3{% endif %})',
    'INSERT {% if params.full %}dw.Staff{% else %}dw.Customers{% endif %} VALUES («Id:»1, «Name | Boss:»2)',
    'INSERT dw.Customers VALUES ({% for n in [1, 2] %}«Id, Name:»{{ n }}{{ "," if not loop.last }}{% endfor %})',
    'INSERT dw.Orders (Id, CustomerId, Amount) VALUES ({{ var.value.some }}, 1)',
    '{% macro m() %}INSERT t (a) VALUES (1){% endmacro %}{{ m() }}',
  ])('%j', (hinted) => check(hinted));

  test('in an included file', () =>
    check('«Id:»1, «Name:»2', { 'b.sql': "INSERT dw.Customers VALUES ({% include 'a.sql' %})" }));
});
