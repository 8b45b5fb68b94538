import { describe, expect, test } from 'vitest';
import { changesBetween, type Impact, impactOf, subjectsNamed } from '../../server/src/columns';
import { type Files, pipelineOf } from '../support/fixture';
import { ON_SERVER } from './lineage';

const SCHEMA = `IF OBJECT_ID('s.T') IS NULL CREATE TABLE s.T (a int PRIMARY KEY, b int, c int);
IF OBJECT_ID('w.X') IS NULL CREATE TABLE w.X (x int, y int);
IF OBJECT_ID('m.Y') IS NULL CREATE TABLE m.Y (p int, q int);
`;
const LOAD = 'INSERT w.X SELECT a, b FROM s.T';
const MART = 'INSERT m.Y SELECT x, y FROM w.X';
const header = (yaml: string) => `/* sqldag\n${yaml}\n*/\n`;

/** Such as `load mart? | w.X.x m.Y.p?`, where `?` marks what is unknown. */
function shown({ tasks, columns }: Impact): string {
  const marked = (name: string, isCertain: boolean) => name + (isCertain ? '' : '?');
  const names = tasks.map(({ task, isCertain }) => marked(task, isCertain)).sort();
  return [...names, '|', ...columns.map(({ label, isCertain }) => marked(label, isCertain))].join(' ');
}

function impactOn(name: string, files: Files): string {
  const pipeline = pipelineOf({ 'schema.sql': SCHEMA, ...files });
  const subjects = subjectsNamed(pipeline, name);
  return 'problem' in subjects ? subjects.problem : shown(impactOf(pipeline, subjects));
}

function since(before: Files, changed: Record<string, string | Uint8Array | undefined>) {
  const earlier = pipelineOf({ 'schema.sql': SCHEMA, ...before });
  const entries = Object.entries({ 'schema.sql': SCHEMA, ...before, ...changed }).filter(
    ([, text]) => text !== undefined,
  );
  const pipeline = pipelineOf(Object.fromEntries(entries) as Files);
  const changes = changesBetween(earlier, pipeline);
  const tasks = shown(impactOf(pipeline, [], { earlier, changes })).replace(/ ?\|.*/, '');
  return { changes: changes.map(({ task, kind }) => `${task} ${kind}`).join(', '), tasks };
}

describe('of a column', () => {
  test.each<[string, string, string]>([
    ['a value', LOAD, 'load mart | m.Y.p w.X.x'],
    ['another column', 'INSERT w.X SELECT b, c FROM s.T', '|'],
    [
      'a * whose column goes nowhere',
      'INSERT w.X SELECT b, c FROM (SELECT * FROM s.T) t WHERE EXISTS (SELECT * FROM s.T)',
      '|',
    ],
    ['a result', 'SELECT * FROM s.T', 'load |'],
    ['a column that is named and dropped', 'WITH k AS (SELECT a, b FROM s.T) INSERT w.X (x) SELECT b FROM k', 'load |'],
    [
      'a full-text filter',
      "INSERT w.X SELECT b, c FROM s.T WHERE CONTAINS(a, 'k')",
      'load mart | m.Y.p m.Y.q w.X.x w.X.y',
    ],
    [
      'the filter of one view in a file of several statements',
      `CREATE VIEW w.V AS SELECT b FROM s.T WHERE a > 0\nGO\nCREATE VIEW w.Other AS SELECT c FROM s.T\nGO\nINSERT w.X VALUES (1, 2)`,
      'load | w.V.b',
    ],
    ['an index', 'CREATE INDEX i ON s.T (a)', '|'],
    ['a procedure that nobody calls', `CREATE PROC p.Load AS ${LOAD}`, '|'],
    ['an UPDATE with a filter', 'UPDATE x SET y = 0 FROM w.X x JOIN s.T ON a = x', 'load mart | m.Y.q w.X.y'],
    ['a DELETE', 'DELETE w.X WHERE x IN (SELECT a FROM s.T)', 'load mart | m.Y.p m.Y.q'],
    ['SQL in a variable', `DECLARE @s varchar(99) = '${LOAD}'; EXEC (@s)`, 'load mart | m.Y.p w.X.x'],
  ])('%s', (_, sql, expected) => expect(impactOn('s.T.a', { 'load.sql': sql, 'mart.sql': MART })).toBe(expected));

  test.each([
    'INSERT w.X SELECT b, c FROM s.T WHERE a > 0',
    'INSERT w.X SELECT a, c FROM s.T WHERE a > 0',
    'INSERT w.X SELECT t.b, u.c FROM s.T t JOIN s.T u ON t.a = u.b',
    'INSERT w.X SELECT MAX(b), 1 FROM s.T GROUP BY a',
    'INSERT w.X SELECT b, 1 FROM s.T GROUP BY b HAVING MAX(a) > 0',
    'INSERT w.X SELECT TOP 1 b, a AS n FROM s.T ORDER BY n',
    'INSERT w.X SELECT DISTINCT a, b FROM s.T',
    'INSERT w.X SELECT b, c FROM s.T EXCEPT SELECT a, a FROM s.T',
    'INSERT w.X SELECT b, 1 FROM s.T CROSS APPLY GENERATE_SERIES(a, 9)',
    'INSERT w.X SELECT [1], [2] FROM (SELECT a, b FROM s.T) t PIVOT (MAX(b) FOR a IN ([1], [2])) p',
    'INSERT w.X SELECT c, 1 FROM s.T UNPIVOT (v FOR n IN (a, b)) u',
    'MERGE w.X USING s.T ON x = a WHEN NOT MATCHED THEN INSERT VALUES (b, c);',
    'SELECT a AS n, b INTO #t FROM s.T; INSERT w.X SELECT b, b FROM #t WHERE n > 0',
    'DECLARE @n int = (SELECT MAX(a) FROM s.T); IF @n > 0 INSERT w.X VALUES (1, 2)',
    'DECLARE @n int = (SELECT MAX(a) FROM s.T); EXEC p.Some @n',
    'INSERT w.X SELECT 1, 2 FROM p.Rows()',
  ])('decides the rows in %s', (sql) => {
    const routines = `CREATE PROC p.Some @least int AS INSERT w.X SELECT b, c FROM s.T WHERE b > @least
GO
CREATE FUNCTION p.Rows () RETURNS TABLE AS RETURN SELECT b FROM s.T WHERE a > 0`;
    const found = impactOn('s.T.a', {
      'load.sql': sql,
      'mart.sql': MART,
      'procs.sql':
        routines
          .split('\nGO\n')
          .filter((one) => sql.includes(one.split(' ')[2] ?? ''))
          .join('') || 'PRINT 1',
    });
    expect(found).toBe('load mart | m.Y.p m.Y.q w.X.x w.X.y');
  });

  test.each<[string, Files, string]>([
    [
      'a view',
      {
        'view.sql': 'CREATE VIEW w.V AS SELECT a AS n, b FROM s.T',
        'mart.sql': 'INSERT m.Y SELECT n, b FROM w.V',
        'other.sql': 'SELECT b FROM w.V',
      },
      'mart view | m.Y.p w.V.n',
    ],
    [
      'a write to a view',
      {
        'view.sql': 'CREATE VIEW w.V AS SELECT y AS n FROM w.X',
        'load.sql': 'INSERT w.V SELECT a FROM s.T',
        'mart.sql': MART,
      },
      'load mart view | m.Y.q w.V.n w.X.y',
    ],
    [
      'a computed column',
      {
        'ddl.sql': 'CREATE TABLE w.C (n int, twice AS n * 2)',
        'load.sql': 'INSERT w.C SELECT a FROM s.T',
        'mart.sql': 'INSERT m.Y (q) SELECT twice FROM w.C',
      },
      'load mart | m.Y.q w.C.n w.C.twice',
    ],
    [
      'an XCom',
      {
        'top.sql': 'SELECT MAX(a) AS n FROM s.T',
        'load.sql': 'INSERT w.X (x) VALUES ({{ ti.xcom_pull(task_ids="top")[0].n }})',
      },
      'load top | w.X.x',
    ],
    [
      'a trigger',
      {
        'ddl.sql': 'CREATE TRIGGER w.Copy ON w.X AFTER INSERT AS INSERT m.Y SELECT x, y FROM inserted',
        'load.sql': LOAD,
      },
      'load | m.Y.p w.X.x',
    ],
    [
      'computed SQL',
      {
        'load.sql': 'DECLARE @s varchar(99) = DB_NAME(); EXEC (@s)',
        'next.sql': `${header('depends_on: [load]')}${MART}`,
        'apart.sql': 'SELECT 1',
      },
      'load? next? | m.Y.p? m.Y.q?',
    ],
    ["a procedure of the server's", { 'load.sql': 'EXEC etl.Load' }, 'load? |'],
    [
      'those that a snapshot describes',
      { ...ON_SERVER, 'load.sql': 'EXEC etl.Load', 'note.sql': 'EXEC etl.Note' },
      'load? | w.X.*?',
    ],
    [
      "a view of the server's",
      { ...ON_SERVER, 'load.sql': 'INSERT m.Y (p) SELECT n FROM etl.Recent' },
      'load? | m.Y.p?',
    ],
    ['unless its tables are declared', { 'load.sql': `${header('reads: [erp.Invoices]')}EXEC etl.Load` }, '|'],
    [
      'declared tables',
      { 'load.sql': `${header('reads: [s.T]\nwrites: [w.X]')}EXEC etl.Load`, 'mart.sql': MART },
      'load? mart? | m.Y.p? m.Y.q? w.X.*?',
    ],
    ['a name that may be the same table', { 'load.sql': 'INSERT w.X SELECT a, b FROM Other.s.T' }, 'load? | w.X.x?'],
  ])('through %s', (_, files, expected) => expect(impactOn('s.T.a', files)).toBe(expected));

  test.each([
    ['erp.Invoices.Total', 'SELECT * FROM erp.Invoices', 'load? |'],
    ['erp.Invoices.Line2', 'SELECT * FROM erp.Invoices WHERE Line1 > 0', 'load? |'],
    [
      'erp.Invoices.Line2',
      'SELECT Line1 FROM erp.Invoices',
      "No task names 'erp.Invoices.Line2'. Did you mean 'erp.Invoices.Line1'?",
    ],
    ['p.Same.a', 'CREATE SYNONYM p.Same FOR s.T;\nGO\nINSERT w.X SELECT a, b FROM p.Same', 'load | w.X.x'],
  ])('%s in %s', (name, sql, expected) => expect(impactOn(name, { 'load.sql': sql })).toBe(expected));

  test('a * of an unknown table may pass it on', () => {
    const files = {
      'copy.sql': 'SELECT * INTO w.Copy FROM erp.Invoices',
      'mart.sql': 'INSERT m.Y SELECT Total, 1 FROM w.Copy',
    };
    expect(impactOn('erp.Invoices.Total', files)).toBe('copy? mart? | m.Y.p? w.Copy.*?');
  });
});

test.each([
  ['s.T', 'count load mart | m.Y.p m.Y.q w.X.x w.X.y'],
  ['[W].[x]', 'mart | m.Y.p m.Y.q'],
  ['x.Y', 'mart | m.Y.q'],
  ['p.Load', 'load mart | m.Y.p m.Y.q w.X.x w.X.y'],
  ['m.Y', '|'],
  ['T', "'T' could mean old.T or s.T. Add the schema."],
  ['s.T.total', "s.T has no column 'total'."],
  ['old.T.Amont', "old.T has no column 'Amont'. Did you mean 'old.T.Amount'?"],
  ['odl.T.Amount', "No task names 'odl.T.Amount'. Did you mean 'old.T.amount'?"],
  ['p.Laod', "No task names 'p.Laod'. Did you mean 'p.Load'?"],
  ['nothing', "No task names 'nothing'. Write it as schema.table or schema.table.column."],
])('the name %s', (name, expected) => {
  const files = {
    'load.sql': 'EXEC p.Load',
    'procs.sql': `CREATE PROC p.Load AS ${LOAD}`,
    'mart.sql': MART,
    'count.sql': 'SELECT COUNT(*) FROM s.T',
    'old.sql': 'CREATE TABLE old.T (Amount int)',
  };
  expect(impactOn(name, files)).toBe(expected);
});

test.each([
  ['CREATE SEQUENCE s.N START WITH 1', 'DEFAULT NEXT VALUE FOR s.N'],
  ['CREATE TYPE s.N FROM char(1)', ', z s.N'],
  ['CREATE FUNCTION s.N () RETURNS int AS BEGIN RETURN 1 END', ', z AS s.N()'],
])('a change of %s reaches the readers of a table that is built on it', (made, use) => {
  const table = `IF OBJECT_ID('s.U') IS NULL CREATE TABLE s.U (a int ${use})`;
  const files = { 'made.sql': made, 'table.sql': table, 'reader.sql': 'INSERT w.X (x) SELECT a FROM s.U' };
  expect(since(files, { 'made.sql': made.replace('1', '2') }).tasks).toBe('made reader? table');
});

describe('since an earlier version', () => {
  const MACROS = '{% macro day() %}{{ ds }}{% endmacro %}{% macro other() %}1{% endmacro %}';
  const PROCS = `CREATE PROC p.Load AS ${LOAD}\nGO\nCREATE PROC p.Look AS SELECT 1`;
  const BASE: Files = { 'load.sql': LOAD, 'mart.sql': MART, 'apart.sql': 'SELECT a FROM s.T' };
  const MACRO = { 'load.sql': `{% import '_m.sql' as m %}${LOAD} WHERE c > '{{ m.day() }}'`, '_m.sql': MACROS };
  const manifest = (days: number, region = 'north') =>
    `params:\n  days: ${days}\nenvironments:\n  dev:\n    variables: { region: ${region} }\n`;

  test.each<[string, Files, Parameters<typeof since>[1]]>([
    [
      'comments and layout',
      {},
      { 'load.sql': `-- Loads {{ ds }}\n{# why #}INSERT  w.X\n  SELECT a/* first */,b FROM s.T -- all\nGO\n` },
    ],
    [
      'line ends and encoding',
      { 'load.sql': `${LOAD}\nWHERE 'a\nb' = ''\n` },
      { 'load.sql': Buffer.from(`\ufeff${LOAD}\r\nWHERE 'a\r\nb' = ''\r\n`, 'utf16le') },
    ],
    ['a macro that it never calls', MACRO, { '_m.sql': `{# new #}${MACROS.replace('1', '{{ run_id }}')}` }],
    ['a param that it never uses', { ...MACRO, 'sqldag.yml': manifest(1) }, { 'sqldag.yml': `# Days\n${manifest(2)}` }],
    ['its doc', {}, { 'load.sql': header('doc: Loads X.') + LOAD }],
  ])('%s affect nothing', (_, before, changed) => {
    expect(since({ ...BASE, ...before }, changed)).toEqual({ changes: '', tasks: '' });
  });

  test.each<[string, Files, Parameters<typeof since>[1]]>([
    ['SQL', {}, { 'load.sql': `${LOAD} WHERE c > 0` }],
    [
      'a string that looks like a comment',
      { 'load.sql': `${LOAD} WHERE '-- a' = ''` },
      { 'load.sql': `${LOAD} WHERE '-- b' = ''` },
    ],
    ['space in a string', { 'load.sql': `${LOAD} WHERE 'a b' = ''` }, { 'load.sql': `${LOAD} WHERE 'a  b' = ''` }],
    ['a macro', MACRO, { '_m.sql': MACROS.replace('ds', 'ds_nodash') }],
    [
      'an arm that is not taken',
      { 'load.sql': `${LOAD} {% if ds < '2000' %}WHERE c = 1{% endif %}` },
      { 'load.sql': `${LOAD} {% if ds < '2000' %}WHERE c = 2{% endif %}` },
    ],
    [
      'a condition',
      { 'load.sql': `${LOAD} {% if ds < '2000' %}WHERE c = 1{% endif %}` },
      { 'load.sql': `${LOAD} {% if ds < '2001' %}WHERE c = 1{% endif %}` },
    ],
    [
      'a param',
      { 'load.sql': `${LOAD} WHERE c > {{ params.days }}`, 'sqldag.yml': manifest(1) },
      { 'sqldag.yml': manifest(2) },
    ],
    [
      'a variable',
      { 'load.sql': `${LOAD} WHERE '' = '{{ var.value.region }}'`, 'sqldag.yml': manifest(1) },
      { 'sqldag.yml': manifest(1, 'south') },
    ],
    [
      'a DELETE in a variable',
      { 'load.sql': 'PRINT 1' },
      { 'load.sql': "DECLARE @s varchar(99) = 'DELETE w.X'; EXEC (@s)" },
    ],
    [
      'a TRUNCATE in a variable',
      { 'load.sql': 'PRINT 1' },
      { 'load.sql': "DECLARE @s varchar(99) = 'TRUNCATE TABLE w.X'; EXEC (@s)" },
    ],
    ['what it no longer writes', {}, { 'load.sql': 'PRINT 1' }],
  ])('a change of %s', (_, before, changed) => {
    expect(since({ ...BASE, ...before }, changed)).toEqual({ changes: 'load sql', tasks: 'load mart' });
  });

  test.each<[string, Files, Parameters<typeof since>[1], string, string]>([
    ['a new task', {}, { 'more.sql': 'UPDATE w.X SET y = 1' }, 'more added', 'mart more'],
    ['a deleted one', {}, { 'load.sql': undefined }, 'load removed', 'mart'],
    ['a renamed one', {}, { 'load.sql': undefined, 'fill.sql': LOAD }, 'fill renamed', 'fill mart'],
    ['a setting', {}, { 'load.sql': header('dateformat: dmy') + LOAD }, 'load settings', 'load mart'],
    ['one with no bearing on data', {}, { 'load.sql': header('retries: 3') + LOAD }, 'load operation', 'load'],
    ['the order', {}, { 'load.sql': header('depends_on: [apart]') + LOAD }, 'load order', 'load mart'],
    [
      'one procedure of two',
      { 'procs.sql': PROCS, 'load.sql': 'EXEC p.Load', 'look.sql': 'EXEC p.Look' },
      { 'procs.sql': PROCS.replace('a, b', 'b, a') },
      'procs sql',
      'load mart procs',
    ],
    [
      'a procedure that no longer writes',
      { 'procs.sql': PROCS, 'load.sql': 'EXEC p.Load' },
      { 'procs.sql': PROCS.replace(LOAD, 'PRINT 1') },
      'procs sql',
      'load mart procs',
    ],
    [
      'a deleted trigger',
      { 'g.sql': `CREATE TRIGGER s.G ON s.T AFTER INSERT AS ${LOAD}`, 'load.sql': 'INSERT s.T (a) VALUES (1)' },
      { 'g.sql': undefined },
      'g removed',
      'apart load mart',
    ],
    [
      'a synonym that now stands for another table',
      { 'same.sql': 'CREATE SYNONYM p.Same FOR w.X', 'load.sql': 'INSERT p.Same VALUES (1, 2)' },
      { 'same.sql': 'CREATE SYNONYM p.Same FOR w.Other' },
      'same sql',
      'load mart same',
    ],
    ['one table of three', {}, { 'schema.sql': SCHEMA.replace('q int', 'q bigint') }, 'schema sql', 'mart schema'],
    [
      'a function under a view',
      {
        'f.sql': 'CREATE FUNCTION p.F () RETURNS int AS BEGIN RETURN 1 END',
        'view.sql': 'CREATE VIEW w.V AS SELECT p.F() AS n',
        'look.sql': 'SELECT n FROM w.V',
      },
      { 'f.sql': 'CREATE FUNCTION p.F () RETURNS int AS BEGIN RETURN 2 END' },
      'f sql',
      'f look view',
    ],
    [
      "unread SQL before the change can't see it",
      {
        'first.sql': 'EXEC etl.Start',
        'load.sql': header('depends_on: [first]') + LOAD,
        'last.sql': `${header('depends_on: [mart]')}EXEC etl.Finish`,
      },
      { 'mart.sql': `${MART} WHERE x > 0` },
      'mart sql',
      'last? mart',
    ],
  ])('%s', (_, before, changed, changes, tasks) => {
    expect(since({ ...BASE, ...before }, changed)).toEqual({ changes, tasks });
  });

  test('a table is neither left half filled nor filled twice', () => {
    const before = {
      '1_clear.sql': 'TRUNCATE TABLE w.X',
      '2_load.sql': LOAD,
      '3_more.sql': 'INSERT w.X VALUES (1, 2)',
      '4_apart.sql': 'SELECT 1',
    };
    expect(since(before, { '2_load.sql': `${LOAD} WHERE c > 0` }).tasks).toBe('1_clear 2_load 3_more');
  });

  test('a later task that weeds a table runs again', () => {
    const before = { '1_load.sql': LOAD, '2_weed.sql': 'DELETE w.X WHERE y < 0' };
    expect(since(before, { '1_load.sql': `${LOAD} WHERE c > 0` }).tasks).toBe('1_load 2_weed');
  });

  test('tables that a changed script drops are filled again', () => {
    const ddl = 'DROP TABLE IF EXISTS w.Z; CREATE TABLE w.Z (n int);';
    const before = {
      '1_ddl.sql': ddl,
      '2_index.sql': 'CREATE INDEX i ON w.Z (n)',
      '3_load.sql': 'INSERT w.Z VALUES (1)',
      '4_apart.sql': 'SELECT 1',
    };
    expect(since(before, { '1_ddl.sql': `${ddl} PRINT 1` }).tasks).toBe('1_ddl 2_index 3_load');
    expect(since(before, { '3_load.sql': 'INSERT w.Z VALUES (2)' }).tasks).toBe('1_ddl 2_index 3_load');
  });
});
