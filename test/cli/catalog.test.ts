import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { checkPipeline } from '../../server/src/analysis';
import { openPipeline } from '../../server/src/disk';
import { takeSnapshot } from '../../server/src/run';
import { setUp } from '../run/command';
import { PATIENTLY, scripted } from '../run/support';
import {
  type CatalogRows,
  columnRows,
  LIST,
  parameterRows,
  SMALL_CATALOG,
  serveCatalog,
} from '../support/catalog-server';
import { folderWith } from '../support/cli';
import { RUN } from '../support/fixture';
import { PASSWORD, type TdsServerOptions } from '../support/tds-server';

const FILE = 'sqldag.catalog.json';
const CALL = { 'load.sql': 'EXEC etl.LoadOrders' };

async function serving(files: Record<string, string>, rows: CatalogRows, options?: TdsServerOptions) {
  const [server, folder] = [await scripted(options), folderWith(files)];
  serveCatalog(server, rows);
  const text = () => fs.readFileSync(path.join(folder, FILE), 'utf8');
  const take = (signal = new AbortController().signal) =>
    takeSnapshot({ ...openPipeline(folder), context: RUN, connect: () => server, signal, onProgress() {} });
  return { server, folder, text, take, databases: () => JSON.parse(text()).databases };
}

test("a database that is a template is read by the environment's name, and kept under the template", async () => {
  const manifest = (name: string) =>
    `defaults: {database: "{{var.value.dw}}"}\nenvironments: {dev: {variables: {${name}: DW_dev}}}`;
  const files = { 'a.sql': 'SELECT Nothing FROM dw.Orders', 'sqldag.yml': manifest('dw') };
  const { server, folder, take, databases } = await serving(files, SMALL_CATALOG);
  expect(await take()).toHaveProperty('file');
  expect([server.logins, databases()]).toMatchObject([[{ database: 'DW_dev' }], [{ database: '{{ var.value.dw }}' }]]);
  expect(checkPipeline(openPipeline(folder).pipeline)).toMatchObject([{ code: 'unknown-column' }]);

  fs.writeFileSync(path.join(folder, 'sqldag.yml'), manifest('other'));
  expect([await take(), server.logins.length]).toEqual([{ error: expect.stringContaining("'dw'") }, 1]);
});

const LOAD = `-- Loads the orders. The password is hunter2.
CREATE PROCEDURE etl.LoadOrders @Day datetime2(3), @Mode varchar(max) = 'hunter2', @Rows int OUTPUT, @Ids dbo.IdList READONLY AS
  IF @Mode = 'full' DELETE dw.orders;
  INSERT DW.dw.Orders SELECT dbo.Tax(Amount), Area.STArea() FROM Recent JOIN [sql01.corp].ERP.dbo.Rates ON 1 = 1;
  EXEC sp_who; EXEC msdb.dbo.sp_start_job 'x'; EXEC Sealed; EXEC (@Mode);`;

const RICH: CatalogRows = {
  objects: [
    [1, 'etl', 'LoadOrders', 'P ', 0],
    [2, 'dw', 'Orders', 'U ', 0],
    [3, 'etl', 'Recent', 'V ', 0],
    [4, 'dbo', 'Recent', 'V ', 0],
    [5, 'dbo', 'Source', 'SN', 0],
    [6, 'dbo', 'Far', 'SN', 0],
    [7, 'dbo', 'Tax', 'FN', 0],
    [8, 'dbo', 'Sealed', 'P ', 0],
    [9, 'dw', 'Order Lines', 'U ', 0],
    [10, 'dw', 'Audit', 'TR', 2],
    [11, 'dw', 'History', 'U ', 0],
    [12, 'dw', 'Customers', 'U ', 0],
    [13, 'stg', 'Orders', 'U ', 0],
  ],
  synonyms: [
    [5, '[DW].[stg].[Orders]'],
    [6, '[sql01.corp].[ERP].[dbo].[Orders]'],
  ],
  histories: [[2, 11]],
  foreignKeys: [
    [50, 9, 2, 1, 2],
    [51, 2, 12, 0, 0],
  ],
  foreignKeyColumns: [
    [50, 'OrderId', 'Id'],
    [51, 'Id', 'Key'],
  ],
  modules: [
    [1, LOAD],
    [3, 'CREATE VIEW etl.Recent AS SELECT Id FROM Source UNION SELECT Id FROM Far'],
    [7, 'CREATE FUNCTION Tax (@a decimal(18, 2)) RETURNS decimal(18, 2) AS BEGIN RETURN @a END'],
    [8, null],
    [10, 'CREATE TRIGGER dw.Audit ON dw.Orders AFTER DELETE, INSERT AS UPDATE stg.Orders SET Id = 1 FROM deleted'],
  ],
  events: [
    [10, 'DELETE'],
    [10, 'INSERT'],
  ],
  columns: [
    ...columnRows(
      2,
      'Id int identity',
      'Amount money null default',
      'Twice int null computed',
      'Name name',
      'Note text null',
    ),
    ...columnRows(3, 'Id int'),
    ...columnRows(
      9,
      'OrderId int',
      'Version version',
      'Until time generated hidden',
      'Tel phone',
      'Who sysname',
      'Area shape',
    ),
    ...columnRows(11, 'Rare int null sparse', 'All text null set'),
    ...columnRows(13, 'Id int'),
    ...columnRows(LIST, 'Id int'),
  ],
  parameters: [
    ...parameterRows(1, '@Day time', '@Mode text', '@Rows int output', '@Ids list'),
    ...parameterRows(7, ' money output', '@a money'),
    ...parameterRows(8, '@a int'),
  ],
  keys: [
    [2, 1, 1, 1],
    [2, 2, 0, 4],
    [2, 2, 0, 2],
  ],
};

describe('the snapshot', () => {
  test('has what the pipeline uses at any depth, and nothing of a text or a connection', async () => {
    const { take, text, server } = await serving(CALL, RICH);
    expect(await take()).toMatchObject({
      isChanged: true,
      notes: [
        expect.stringMatching(/tables of dbo.Sealed are unknown/),
        expect.stringMatching(/etl.LoadOrders .* run time/),
      ],
    });
    await expect(text()).toMatchFileSnapshot('catalog.json.snap');
    expect(text()).not.toMatch(/hunter2|sql01|127\.0|"etl"|"DW"/);
    expect(server.logins.map(({ database }) => database)).toEqual(['DW']);
  });

  test("is the same in any order of the server's rows, and a file with CRLF keeps it", async () => {
    const { take, text, server, folder } = await serving(CALL, RICH);
    await take();
    const saved = text().replaceAll('\n', '\r\n');
    fs.writeFileSync(path.join(folder, FILE), saved);
    const { objects, foreignKeys, events } = RICH;
    serveCatalog(server, {
      ...RICH,
      objects: objects.toReversed(),
      foreignKeys: foreignKeys.toReversed(),
      events: events.toReversed(),
    });
    expect(await take()).toMatchObject({ isChanged: false });
    expect(text()).toBe(saved);
  });

  test('sends no name as SQL, and keeps any name whole', async () => {
    const name = `a'; DROP TABLE "t"]\n.__proto__`;
    const sql = `SELECT * FROM [it's].dbo.[${name.replaceAll(']', ']]')}]`;
    const { take, server, folder } = await serving({ 'a.sql': sql }, { objects: [[1, 'dbo', name, 'U ', 0]] });
    expect(await take()).toMatchObject({ objects: 1 });
    expect(server.batches.join()).not.toMatch(/DROP|it'/);
    expect(checkPipeline(openPipeline(folder).pipeline)).toEqual([]);
  });

  test('says when the login may not see everything', async () => {
    const { take, databases } = await serving(CALL, { ...SMALL_CATALOG, access: [['DW', 'etl', 0]] });
    expect(await take()).toMatchObject({ notes: [expect.stringContaining('VIEW DEFINITION')] });
    expect(databases()).toMatchObject([{ complete: false, defaultSchema: 'etl' }]);
  });
});

describe('several databases', () => {
  const files = {
    'a.sql': 'USE master SELECT * FROM msdb.dbo.sysjobs USE Used EXEC etl.LoadOrders',
    'b.sql': 'SELECT * FROM Named.stg.Orders, far.Linked.dbo.T',
    'c.sql': '/* sqldag\nconn_id: other\ndatabase: Own\n*/\nSELECT * FROM dw.Orders',
  };
  const described = (databases) =>
    databases.map((one) => [one.connection, one.database, ...Object.keys(one.objects)].join(' '));

  test('each has a login and a part of its own', async () => {
    const modules = [[3, 'CREATE PROC etl.LoadOrders AS SELECT * FROM Deep.dw.Orders']];
    const { take, databases } = await serving(files, { ...SMALL_CATALOG, modules });
    await take();
    expect(described(databases())).toEqual([
      'mssql_default ',
      'mssql_default Deep dw.Orders',
      'mssql_default Named stg.Orders',
      'mssql_default Used etl.LoadOrders',
      'other Own dw.Orders',
    ]);
  });

  test("one that can't be opened is left out or kept, unless a task logs in to it", async () => {
    const options = { databases: ['DW', 'Own', 'Named'] };
    const { take, text } = await serving(files, SMALL_CATALOG, options);
    expect(await take()).toMatchObject({ notes: [expect.stringMatching(/^Used on mssql_default is left out/)] });
    options.databases.pop();
    expect(await take()).toMatchObject({
      isChanged: false,
      notes: [expect.any(String), expect.stringMatching(/^Named .* kept as it was/)],
    });
    const before = text();
    options.databases.pop();
    expect(await take()).toEqual({ error: expect.stringContaining("The database 'Own' does not exist") });
    expect(text()).toBe(before);
  });

  test('one that the pipeline creates need not be there yet', async () => {
    const creating = { 'a.sql': 'CREATE DATABASE Own', 'b.sql': '/* sqldag\ndatabase: Own\n*/\nSELECT * FROM t' };
    const { take } = await serving(creating, {}, { databases: ['DW'] });
    expect(await take()).toMatchObject({ notes: [expect.stringContaining('Own on mssql_default is left out')] });
  });
});

describe('the old file stays whole', () => {
  const files = { ...CALL, [FILE]: 'old' };

  test.each([
    [{ error: `No ${PASSWORD} here` }, "Can't read the catalog of mssql_default. No *** here"],
    ['drop' as const, 'The connection was lost'],
    [{ print: 'hi' }, 'gave no answer'],
  ])('when a query fails: %j', async (step, why) => {
    const { take, text, server, folder } = await serving(files, SMALL_CATALOG);
    server.on('FROM sys.indexes', step);
    expect(await take()).toEqual({ error: expect.stringContaining(why) });
    expect([text(), fs.readdirSync(folder).sort()]).toEqual(['old', ['load.sql', FILE]]);
  });

  test('when it is cancelled', async () => {
    const { take, text, server } = await serving(files, SMALL_CATALOG);
    server.on('FROM sys.indexes', 'hang');
    const cancelled = new AbortController();
    const outcome = take(cancelled.signal);
    await vi.waitFor(() => expect(server.batches.at(-1)).toContain('sys.indexes'), PATIENTLY);
    cancelled.abort();
    expect([await outcome, text(), server.sessions[0].cancelled]).toEqual([{ cancelled: true }, 'old', true]);
  });

  test('when the manifest is broken', async () => {
    const { take, server } = await serving({ ...files, 'sqldag.yml': 'environments: [' }, SMALL_CATALOG);
    expect([await take(), server.logins]).toEqual([{ error: expect.stringContaining('sqldag.yml has an error') }, []]);
  });
});

describe("where the folder's DDL and the server differ", () => {
  const rows: CatalogRows = {
    objects: [
      [1, 'dbo', 'T', 'U ', 0],
      [2, 'dbo', 'P', 'P ', 0],
      [3, 'stg', 'U', 'U ', 0],
      [4, 'stg', 'Kept', 'TR', 3],
    ],
    columns: columnRows(1, 'Id int identity', 'Amount money null', 'Who sysname', 'Version version'),
    modules: [[2, 'CREATE PROC P @a int, @b int = 1 AS RETURN']],
    parameters: parameterRows(2, '@a int', '@b int'),
  };
  const table = (amount: string) => `CREATE TABLE t (id integer IDENTITY, Who sysname, Version timestamp${amount})`;

  test.each([
    [table(', Amount dec(18, 2)'), []],
    [`${table('')} ALTER TABLE t ADD Amount decimal(18, 2)`, []],
    [
      table(', Amount decimal NOT NULL'),
      [
        'dbo.t.Amount is decimal(18,0) here, and decimal(18,2) on the server.',
        'dbo.t.Amount is NOT NULL here, and NULL on the server.',
      ],
    ],
    [table(', Total int'), ['dbo.t.Total is not on the server.', 'dbo.t.Amount is only on the server.']],
    ['SELECT 1 AS Id, 2 AS Amount, 3 AS Who, 4 AS Version INTO t', []],
    ['SELECT * INTO t FROM elsewhere', []],
    ['CREATE VIEW t AS SELECT 1 AS a', ['dbo.t is a view here, and a table on the server.']],
    ['CREATE TABLE u (a int)', ['The table dbo.u is not on the server.']],
    ['CREATE TRIGGER g ON t FOR INSERT AS RETURN', ['The trigger dbo.g is not on the server.']],
    ['CREATE TRIGGER Kept ON stg.U FOR INSERT AS RETURN', []],
    ['CREATE SEQUENCE s', ['The sequence dbo.s is not on the server.']],
    ['CREATE TABLE u (a int) DROP TABLE u', []],
    ['CREATE PROC p @A int, @b int = 2 AS CREATE TABLE u (a int)', []],
    [
      'CREATE PROC p @b int = 1, @a int AS RETURN',
      ['The order of the parameters of dbo.p is @b, @a here, and @a, @b on the server.'],
    ],
    [
      'CREATE PROC p @b bigint OUTPUT, @c int AS RETURN',
      [
        'The parameter @b of dbo.p is bigint here, and int on the server.',
        'The parameter @b of dbo.p is OUTPUT here, and input on the server.',
        'The parameter @b of dbo.p is required here, and optional on the server.',
        'The parameter @c of dbo.p is not on the server.',
        'The parameter @a of dbo.p is only on the server.',
      ],
    ],
  ])('%s', async (sql, texts) => {
    const { take } = await serving({ 'a.sql': sql }, rows);
    expect(await take()).toMatchObject({ differences: texts.map((text) => ({ file: 'a.sql', line: 1, text })) });
  });
});

test('the command writes the file, from which the graph has its edges', async () => {
  const { server, call } = await setUp({
    ...CALL,
    'read.sql': 'SELECT * FROM dw.Orders',
    'ddl.sql': 'CREATE TABLE dw.New (a int)',
  });
  serveCatalog(server, SMALL_CATALOG);
  expect(await call('catalog')).toEqual({
    status: 0,
    stdout: `Wrote ${FILE}: 3 objects.\nThe folder's DDL and the server differ:\nddl.sql:1:14: The table dw.New is not on the server.\n`,
    stderr: '',
  });
  await server.close();
  expect(await call('catalog')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/Nothing is listening.*\nNothing was written/),
  });
  expect(await call('catalog --env prod')).toMatchObject({ status: 2 });
  expect((await call('graph --why load read')).stdout).toContain('dw.Orders');
});
