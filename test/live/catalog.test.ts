import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openPipeline } from '../../server/src/disk';
import { folderWith, sqldag } from '../support/cli';
import { edgesOf } from '../support/edges';
import { NO_SERVER, scratchDatabase } from './support';

const TABLE = `CREATE TABLE dbo.orders (id int IDENTITY PRIMARY KEY, name nvarchar(50) NOT NULL UNIQUE, tel dbo.phone,
  amount decimal(18, 2) DEFAULT 4711, twice AS id * 2 PERSISTED, seen datetime2(3), note varchar(max))`;
const PROCEDURE = (
  other: string,
) => `CREATE PROC dbo.fill @day date, @mode varchar(9) = 'hunter2', @n int = NULL OUTPUT, @ids dbo.ids READONLY
  AS DELETE dbo.orders; INSERT dbo.orders (name) SELECT name FROM dbo.recent; SELECT dbo.tax(1) FROM ${other}.dbo.rates`;

describe.skipIf(NO_SERVER)('the catalog of a live server', () => {
  const [database, other] = [scratchDatabase(), scratchDatabase()];

  test('gives a call its edges, finds a misspelt table, and agrees with the DDL that made it', async () => {
    await other.query('CREATE TABLE dbo.rates (rate float)');
    const ddl = [
      'CREATE TYPE dbo.phone FROM varchar(20)',
      'CREATE TYPE dbo.ids AS TABLE (id int NOT NULL)',
      TABLE,
      'CREATE TABLE dbo.[order lines] (order_id int NOT NULL REFERENCES dbo.orders (id) ON DELETE CASCADE)',
      'CREATE TABLE dbo.audit (id int) CREATE TABLE dbo.staged (name nvarchar(50)) CREATE TABLE dbo.unused (id int)',
      'CREATE TRIGGER dbo.noted ON dbo.orders AFTER INSERT AS INSERT dbo.audit SELECT id FROM inserted',
      'CREATE VIEW dbo.recent AS SELECT name FROM staged',
      'CREATE FUNCTION dbo.tax (@a decimal(9, 3) = 1) RETURNS varchar(7) AS BEGIN RETURN 1 END',
      PROCEDURE(other.name),
    ];
    for (const sql of ddl) await database.query(sql);
    const folder = folderWith({
      'stage.sql': "INSERT dbo.staged VALUES ('a')",
      'rates.sql': `INSERT ${other.name}.dbo.rates VALUES (1)`,
      'load.sql': "EXEC dbo.fill '20250101'",
      'lines.sql': 'SELECT * FROM [order lines]',
      'audited.sql': 'SELECT * FROM dbo.audit',
    });
    const call = (...words: string[]) =>
      sqldag(words, { cwd: folder, env: { AIRFLOW_CONN_MSSQL_DEFAULT: database.uri() } });
    expect(await call('catalog')).toEqual({
      status: 0,
      stdout: 'Wrote sqldag.catalog.json: 11 objects.\n',
      stderr: '',
    });

    const text = fs.readFileSync(path.join(folder, 'sqldag.catalog.json'), 'utf8');
    expect(text).not.toMatch(/hunter2|4711/);
    const [{ objects, types, others, complete }] = JSON.parse(text).databases;
    expect({ complete, unused: others['dbo.unused'], types }).toEqual({
      complete: true,
      unused: 'table',
      types: {
        'dbo.ids': { kind: 'type', columns: [{ name: 'id', type: 'int', notNull: true }] },
        'dbo.phone': { kind: 'type', type: 'varchar(20)' },
      },
    });
    expect(objects['dbo.orders']).toEqual({
      kind: 'table',
      columns: [
        { name: 'id', type: 'int', notNull: true, filled: 'identity' },
        { name: 'name', type: 'nvarchar(50)', notNull: true },
        { name: 'tel', type: 'varchar(20)' },
        { name: 'amount', type: 'decimal(18,2)', filled: 'default' },
        { name: 'twice', type: 'int', filled: 'computed' },
        { name: 'seen', type: 'datetime2(3)' },
        { name: 'note', type: 'varchar(max)' },
      ],
      primaryKey: ['id'],
      uniqueKeys: [['name']],
    });
    expect(objects['dbo.fill'].parameters).toEqual([
      { name: '@day', type: 'date' },
      { name: '@mode', type: 'varchar(9)', default: true },
      { name: '@n', type: 'int', default: true, output: true },
      { name: '@ids', type: 'dbo.ids' },
    ]);
    expect(edgesOf(openPipeline(folder).pipeline)).toEqual([
      'load > audited',
      'load > lines',
      'rates > load',
      'stage > load',
    ]);
    expect((await call('catalog')).stdout).toContain('is up to date');

    fs.writeFileSync(path.join(folder, 'later.sql'), 'SELECT * FROM dbo.unused, dbo.unsued');
    expect((await call('check')).stdout).toMatch(
      /^later.sql:1:27: warning: .* Did you mean 'dbo.unused'\? \[unknown-object\]\n.*1 warning/,
    );

    fs.writeFileSync(path.join(folder, 'ddl.sql'), ddl.join('\nGO\n').replace('(18, 2)', '(18, 4)'));
    expect((await call('catalog')).stdout.split('\n').slice(2)).toEqual([
      'ddl.sql:5:14: dbo.orders.amount is decimal(18,4) here, and decimal(18,2) on the server.',
      '',
    ]);
  }, 180_000);

  test("a login that can't see everything, or open every database, calls no name wrong", async () => {
    const login = { username: `${database.name}_login`, password: `Pw_1${randomBytes(8).toString('hex')}` };
    await database.query('CREATE TABLE dbo.shown (id int) CREATE TABLE dbo.secret (id int)');
    await database.query(`CREATE LOGIN ${login.username} WITH PASSWORD = '${login.password}'`);
    const drop = () => database.query(`DROP USER IF EXISTS reader; DROP LOGIN ${login.username}`);
    onTestFinished(() => vi.waitFor(drop, { timeout: 60_000, interval: 500 }).then(() => {}), 120_000);
    await database.query(`CREATE USER reader FOR LOGIN ${login.username}`);
    await database.query('GRANT SELECT ON dbo.shown TO reader');
    const cwd = folderWith({ 'a.sql': `SELECT 1 FROM dbo.shown, dbo.secret, ${other.name}.dbo.rates` });
    const env = { AIRFLOW_CONN_MSSQL_DEFAULT: Object.assign(new URL(database.uri()), login).href };
    expect(await sqldag(['catalog'], { cwd, env })).toEqual({
      status: 0,
      stdout: 'Wrote sqldag.catalog.json: 1 object.\n',
      stderr: expect.stringMatching(/^note: The login may not see .*\nnote: .* is left out/),
    });
    expect((await sqldag(['check'], { cwd })).stdout).toContain('no problems');
    await database.query('REVOKE SELECT ON dbo.shown FROM reader');
  }, 180_000);
});
