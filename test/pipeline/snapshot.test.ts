import { describe, expect, test } from 'vitest';
import { checkPipeline } from '../../server/src/analysis';
import { snapshotOf } from '../../server/src/catalog';
import { checkEdges, edgesOf, filesOf, reasonsOf } from '../support/edges';
import { edited, pipelineOf, problems } from '../support/fixture';

const FILE = 'sqldag.catalog.json';
const database = (objects: object, rest: object = {}) => ({
  connection: 'mssql_default',
  complete: true,
  objects,
  ...rest,
});
const snapshot = (...databases: object[]) => ({ [FILE]: JSON.stringify({ version: 1, databases }, null, 2) });
const table = (rest: object = {}) => ({ kind: 'table', ...rest });
/** Each use is such as `insert dw.Orders`. */
const using = (kind: string, uses: string[], rest: object = {}) => ({
  kind,
  uses: uses.map((use) => ({ action: use.split(' ')[0], name: use.split(' ')[1] })),
  ...rest,
});

const OBJECTS = {
  'stg.Orders': table(),
  'dw.Orders': table(),
  'etl.Load': using('procedure', ['read stg.Orders', 'insert dw.Orders']),
};
const SERVER = snapshot(database(OBJECTS));
const fill = 'INSERT stg.Orders VALUES (1)';
const read = 'SELECT * FROM dw.Orders';

describe('edges through what only the server has', () => {
  test('a call has the edges of its procedure, with the EXEC as their reason', () => {
    const files = filesOf({ ...SERVER, fill, load: 'EXEC etl.Load', read });
    expect(edgesOf(pipelineOf(files))).toEqual(['fill > load', 'load > read']);
    expect(reasonsOf(files, 'fill', 'load')).toEqual([
      {
        kind: 'data',
        text: 'reads stg.Orders through etl.Load, written by fill',
        file: 'load.sql',
        span: { start: 5, end: 13 },
      },
    ]);
    expect(problems(files)).toEqual([]);
  });

  const cascade = { columns: ['Id'], parent: 'stg.Orders', parentColumns: ['Id'], onDelete: 'cascade' };
  const trigger = using('trigger', ['insert dw.Orders'], { target: 'stg.Orders', events: ['insert'] });
  test.each<[string, object, Record<string, string>, string[]]>([
    [
      'a nested call',
      { 'etl.Outer': using('procedure', ['call etl.Load', 'call etl.Outer']) },
      { a: 'EXEC etl.[outer]', read },
      ['a > read'],
    ],
    ['a view', { 'dw.V': using('view', ['read stg.Orders']) }, { fill, a: 'SELECT * FROM dw.V' }, ['fill > a']],
    ['a write through a view', { 'dw.V': using('view', ['read dw.Orders']) }, { a: 'DELETE dw.V', read }, ['a > read']],
    ['a function', { 'dw.F': using('function', ['read stg.Orders']) }, { fill, a: 'SELECT dw.F(1)' }, ['fill > a']],
    ['a synonym', { 'dbo.S': { kind: 'synonym', target: 'etl.Load' } }, { a: 'EXEC S', read }, ['a > read']],
    ['a trigger', { 'stg.T': trigger }, { fill, read }, ['fill > read']],
    ['a trigger on another event', { 'stg.T': trigger }, { a: 'DELETE stg.Orders', read }, []],
    ['a cascade', { 'dw.Orders': table({ foreignKeys: [cascade] }) }, { a: 'DELETE stg.Orders', read }, ['a > read']],
    [
      'a foreign key',
      { 'dw.Orders': table({ foreignKeys: [cascade] }) },
      { fill, a: 'INSERT dw.Orders VALUES (1)' },
      ['fill > a'],
    ],
    [
      'a history table',
      { 'stg.Orders': table({ history: 'dw.Orders' }) },
      { a: 'UPDATE stg.Orders SET a = 1', read },
      ['a > read'],
    ],
    [
      'a table that no task names',
      { 'etl.Next': using('procedure', ['read dw.Orders']) },
      { a: 'EXEC etl.Next', b: 'EXEC etl.Load' },
      ['b > a'],
    ],
    [
      'a linked server',
      { 'etl.P': using('procedure', ['insert [?].ERP.dbo.T']) },
      { a: 'EXEC etl.P', b: 'SELECT * FROM far.ERP.dbo.T' },
      ['a > b'],
    ],
    [
      "a call from the folder's procedure",
      {},
      { p: 'CREATE PROC etl.Mine AS EXEC [Load]', a: 'EXEC etl.Mine', read },
      ['p > a', 'a > read'],
    ],
    [
      "the folder's own definition",
      {},
      { p: 'ALTER PROC etl.Load AS SELECT 1', a: 'EXEC etl.Load', fill, read },
      ['p > a'],
    ],
    [
      "the folder's own trigger",
      { 'stg.T': trigger },
      { t: 'ALTER TRIGGER T ON stg.Orders FOR INSERT AS PRINT 1', fill, read },
      ['t > fill'],
    ],
  ])('%s', (_, objects, tasks, edges) =>
    checkEdges({ ...snapshot(database({ ...OBJECTS, ...objects })), ...tasks }, edges),
  );

  test.each([
    ['USE DW EXEC etl.Load', true],
    ['EXEC dw.etl.Load', true],
    ['/* sqldag\ndatabase: DW\n*/\nEXEC etl.Load', true],
    ['USE Other EXEC etl.Load', false],
    ['EXEC far.DW.etl.Load', false],
  ])('in another database: %s', (a, isFound) =>
    checkEdges(
      { ...snapshot(database(OBJECTS, { database: 'DW' })), a, b: 'SELECT * FROM DW.dw.Orders' },
      isFound ? ['a > b'] : [],
    ),
  );

  test("a bare name lies in the login's default schema", () =>
    checkEdges(
      { ...snapshot(database(OBJECTS, { defaultSchema: 'dw' })), a: 'EXEC etl.Load', b: 'SELECT * FROM Orders' },
      ['a > b'],
    ));

  test('follow the file as it changes', () => {
    const files = filesOf({ load: 'EXEC etl.Load', read });
    const pipeline = pipelineOf(files);
    expect(edgesOf(pipeline)).toEqual([]);
    Object.assign(files, SERVER);
    pipeline.files.changed(FILE);
    expect(edgesOf(pipeline)).toEqual(['load > read']);
  });
});

describe('what the snapshot could not follow', () => {
  const call = { a: 'EXEC etl.P', read };
  const withP = (p: object) => snapshot(database({ ...OBJECTS, 'etl.P': p }));
  test.each([
    [withP(using('procedure', [], { unknown: 'dynamic' })), ['unknown-tables']],
    [withP(using('procedure', [], { unknown: 'unreadable' })), ['unknown-procedure', 'unknown-tables']],
    [withP(using('procedure', ['call ERP.dbo.Export'])), ['unknown-procedure']],
    [snapshot(database(OBJECTS, { others: { 'etl.P': 'procedure' } })), ['unknown-procedure', 'unknown-tables']],
    [snapshot(database(OBJECTS, { complete: false })), ['unknown-procedure']],
    [withP(using('procedure', [])), []],
  ])('is told of: %#', (server, codes) =>
    expect(problems(filesOf({ ...server, ...call }))).toEqual(codes.map((code) => `a.sql: ${code}: etl.P`)),
  );

  test('with no snapshot, an unknown procedure points to the command', () =>
    expect(checkPipeline(pipelineOf(filesOf(call)))).toMatchObject([
      { code: 'unknown-procedure', message: expect.stringContaining("Run 'sqldag catalog'") },
    ]));
});

describe('unknown-object', () => {
  const server = snapshot(
    database(OBJECTS, { others: { 'dbo.Customers': 'table', 'dbo.[Order Lines]': 'table', 'dbo.Tax': 'function' } }),
  );
  const found = (tasks: Record<string, string>) =>
    checkPipeline(pipelineOf(filesOf({ ...server, ...tasks }))).filter(({ code }) => code === 'unknown-object');

  test.each([
    ['SELECT * FROM stg.Ordrs', 'SELECT * FROM stg.Orders'],
    ['DELETE [stg].[Ordrs]', 'DELETE [stg].[Orders]'],
    ['TRUNCATE TABLE stgg.Orders', 'TRUNCATE TABLE stg.Orders'],
    ['SELECT * FROM stg.Customers', 'SELECT * FROM dbo.Customers'],
    ['SELECT * FROM Custmers', 'SELECT * FROM Customers'],
    ['SELECT * FROM OrderLines', 'SELECT * FROM [Order Lines]'],
    [
      "IF OBJECT_ID('stg.Orders') > 0 PRINT 1 DELETE stg.Orde",
      "IF OBJECT_ID('stg.Orders') > 0 PRINT 1 DELETE stg.Orders",
    ],
    ['EXEC etl.Laod', 'EXEC etl.Load'],
    ['SELECT dbo.Taxx(1)', 'SELECT dbo.Tax(1)'],
    ['IF 1 = 0 SELECT * FROM stg.Ordrs', 'IF 1 = 0 SELECT * FROM stg.Orders'],
    ['{% if false %}SELECT * FROM stg.Ordrs{% endif %}', '{% if false %}SELECT * FROM stg.Orders{% endif %}'],
    ['CREATE PROC p AS SELECT * FROM stg.Ordrs', 'CREATE PROC p AS SELECT * FROM stg.Orders'],
    ['CREATE TABLE Mine (a int) SELECT * FROM Mien', 'CREATE TABLE Mine (a int) SELECT * FROM Mine'],
    [
      "DROP TABLE IF EXISTS t IF OBJECT_ID('u') > 0 DROP TABLE u DELETE stg.Ordrs",
      "DROP TABLE IF EXISTS t IF OBJECT_ID('u') > 0 DROP TABLE u DELETE stg.Orders",
    ],
  ])('%s', (sql, fixed) => {
    const [one, ...more] = found({ a: sql });
    expect({ severity: one.severity, more }).toEqual({ severity: 'warning', more: [] });
    expect(edited({ 'a.sql': sql }, one.fixes[0].edits)['a.sql']).toBe(fixed);
  });

  test.each(["SELECT * FROM stg.{{ 'Ordrs' }}", 'SELECT * FROM stg.Invoices', 'EXEC etl.Orders'])(
    'has no fix for %s',
    (a) => expect(found({ a }).map(({ fixes }) => fixes)).toEqual([undefined]),
  );

  const use = 'SELECT * FROM stg.New';
  test('is found before dynamic SQL, and after any whose tables are declared', () => {
    expect(found({ '1_a': use, '2_b': 'EXEC (@sql)' })).toHaveLength(1);
    expect(found({ '1_a': '/* sqldag\nwrites: [stg.Other]\n*/\nEXEC (@sql)', '2_b': use })).toHaveLength(1);
  });

  test.each<Record<string, string>>([
    { a: 'SELECT * FROM CUSTOMERS, Orders, dbo.[order lines]' },
    { a: use, b: 'CREATE TABLE stg.New (a int)' },
    { a: use, b: 'SELECT 1 AS a INTO DW.stg.New' },
    { a: use, b: "EXEC ('CREATE TABLE stg.New (a int)')" },
    { a: use, b: "EXEC sp_rename 'stg.Orders', 'New'" },
    { a: use, b: 'CREATE TABLE stg.N{{ ds_nodash }} (a int)' },
    { a: use, b: 'CREATE TABLE {{ run_id }} (a int)' },
    { a: use, b: 'CREATE SYNONYM stg.New FOR far.ERP.dbo.T' },
    { a: use, b: 'EXEC sp_executesql @sql' },
    { a: use, b: 'EXEC ERP.dbo.Export' },
    { a: use, b: '/* sqldag\nwrites: [stg.New]\n*/\nEXEC (@sql)' },
    { a: use, b: 'EXEC etl.P', ...snapshot(database({ 'etl.P': using('procedure', ['create stg.New']) })) },
    { a: use, b: 'EXEC etl.P', ...snapshot(database({ 'etl.P': using('procedure', ['switch stg.New']) })) },
    { a: use, b: 'EXEC etl.P', ...snapshot(database({ 'etl.P': using('procedure', [], { unknown: 'dynamic' }) })) },
    { a: `IF OBJECT_ID('stg.New') IS NOT NULL ${use}` },
    { a: `IF OBJECT_ID(N'[stg].[New]') IS NULL RETURN; ${use}` },
    { a: `IF EXISTS (SELECT 1 FROM sys.tables WHERE name = @t) ${use}` },
    { a: `CREATE PROC p @sql nvarchar(max) AS EXEC (@sql) ${use}` },
    { a: 'DROP TABLE IF EXISTS stg.New DROP PROC IF EXISTS p' },
    { a: 'BEGIN TRY DROP TABLE stg.New END TRY BEGIN CATCH END CATCH' },
    { a: `USE Other ${use}` },
    { a: 'SELECT * FROM Other.stg.New, far.DW.stg.New, msdb.dbo.sysjobs, tempdb..t' },
    { a: `/* sqldag\nconn_id: other\n*/\n${use}` },
    { a: `/* sqldag\ndatabase: Other\n*/\n${use}` },
    { a: `/* sqldag\nallow: [unknown-object]\n*/\n${use}` },
    { a: '/* sqldag\nreads: [files.inbox]\n*/\nSELECT 1' },
    {
      a: "SELECT * FROM sys.objects, INFORMATION_SCHEMA.TABLES, sysobjects, #t, @t, STRING_SPLIT('a', ','), fn_my_permissions(NULL, NULL)",
    },
    { a: "EXEC sp_who EXEC dbo.sp_help EXEC master..xp_cmdshell 'dir'" },
    {
      a: "SELECT c.shape.STArea(), shape.STArea(), doc.value('.', 'int') FROM Customers AS c CROSS APPLY doc.nodes('/a') AS n(x)",
    },
    { a: 'WITH recent AS (SELECT 1 AS a) SELECT * FROM recent UPDATE c SET a = 1 FROM Customers AS c' },
    { a: 'SELECT * FROM stg.{{ run_id }}' },
    { a: use, ...snapshot(database(OBJECTS, { complete: false })) },
  ])('is not reported in $a with $b', (tasks) => expect(found(tasks)).toEqual([]));

  test('needs a snapshot', () => expect(problems({ 'a.sql': use })).toEqual([]));
});

describe('the file', () => {
  const text = SERVER[FILE];
  const tasks = filesOf({ load: 'EXEC etl.Load', read });

  test.each([
    Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`),
    Buffer.from(`\ufeff${text}`, 'utf16le'),
    text.replace('"complete"', '"ofALaterRelease": 1, "complete"'),
  ])('is read as people save it: %#', (content) =>
    expect(edgesOf(pipelineOf({ ...tasks, [FILE]: content }))).toEqual(['load > read']),
  );

  test.each([
    ['', 'is not valid JSON'],
    [text.slice(0, -9), 'is not valid JSON'],
    [`{\n<<<<<<< HEAD\n${text}`, 'has a merge conflict'],
    [text.replace('"version": 1', '"version": 2'), 'Update SQL DAG'],
    ['null', 'has a mistake'],
    [text.replace('"procedure"', '"proc"'), 'at databases > 0 > objects > etl.Load > kind'],
  ])('that is broken says why: %#', (content, why) =>
    expect(checkPipeline(pipelineOf({ 'a.sql': 'SELECT 1', [FILE]: content }))).toMatchObject([
      { file: FILE, code: 'invalid-catalog', severity: 'error', message: expect.stringContaining(why) },
    ]),
  );

  test('gives the binder columns, keys and parameters', () => {
    const columns = [
      { name: 'Id', type: 'decimal(18,2)', notNull: true, filled: 'identity' },
      { name: 'Note', type: 'nvarchar(max)' },
      { name: 'Until', type: 'datetime2(7)', hidden: true },
    ];
    const objects = {
      'dbo.T': table({
        columns,
        primaryKey: ['Id'],
        foreignKeys: [{ columns: ['Id'], parent: 'dw.P', parentColumns: ['Key'] }],
      }),
      'dbo.P': {
        kind: 'procedure',
        parameters: [
          { name: '@A', type: 'int' },
          { name: '@b', type: 'int', default: 'unknown' },
        ],
      },
      'dbo.Twin': table({ columns }),
      'dbo.TWIN': table(),
    };
    const taken = snapshotOf(pipelineOf(snapshot(database(objects))));
    const at = (name: string) =>
      taken.objectAt('mssql_default', { database: '', schema: '', name }, ({ schema, name }) => ({
        kind: 'stored',
        id: `${schema}.${name}`,
        label: name,
      }));
    expect(at('t')).toMatchObject({
      open: true,
      columns: [
        {
          key: 'id',
          type: { name: 'decimal', sizes: [18, 2] },
          notNull: true,
          filled: 'identity',
          home: { id: 'dbo.T' },
        },
        { key: 'note', type: { name: 'nvarchar', sizes: [Infinity] }, notNull: false },
      ],
      foreignKeys: [{ parent: 'dw.P' }],
    });
    expect(at('p').parameters).toMatchObject([{ key: '@a', optional: false }, { optional: true }]);
    expect(at('twin')).toBeUndefined();
  });
});
