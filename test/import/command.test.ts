// The built command against a real PostgreSQL.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { PATIENTLY, rawServer, scripted, stoppedPort } from '../run/support';
import { folderWith, sqldag } from '../support/cli';
import { PASSWORD, postgresUnavailable, startPostgres, USER } from './postgres';

const TABLES = fs.readFileSync(path.join(import.meta.dirname, 'tables.sql'), 'utf8');
/** Whoever runs the tests may have a server of their own in these. */
const NO_VARIABLES = Object.fromEntries(
  Object.keys(process.env).flatMap((name) => (name.startsWith('PG') ? [[name, undefined]] : [])),
);

function importer(variables = {}) {
  const out = folderWith({});
  const env = { ...NO_VARIABLES, PGPASSFILE: path.join(out, '../pgpass'), ...variables };
  const run = (args = [], more = {}) => sqldag(['import', ...args], { cwd: out, env: { ...env, ...more } });
  return { out, run, written: () => fs.readdirSync(out).sort() };
}

describe('a wrong call', () => {
  test('with no server named, it asks for one', async () => {
    const { status, stderr } = await importer().run();
    expect([status, stderr]).toEqual([2, expect.stringContaining('Name the PostgreSQL server')]);
  });

  test.each([
    ['--out is a file', ['--out', import.meta.filename], '--out must be a folder'],
    ['--out is empty', ['--out', ''], 'A path must not be empty'],
    ['the URL is none', ['password=hush-hush'], 'The URL must look like'],
  ])('%s', async (_, args, message) => {
    const { status, stderr } = await importer().run(args);
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
    expect(stderr).not.toContain('hush');
  });
});

describe("a server that can't be reached", () => {
  const failure = async (port) => {
    const { run, written } = importer({ PGCONNECT_TIMEOUT: '1' });
    const { status, stderr } = await run([`postgresql://me:hush-hush@127.0.0.1:${port}/etl`]);
    expect([status, written()]).toEqual([1, []]);
    return stderr.replace(String(port), 'PORT');
  };
  const at = "error: Can't read the database etl at 127.0.0.1:PORT:";

  test('is stopped', async () => {
    expect(await failure(await stoppedPort())).toBe(`${at} no server is listening there.\n`);
  });
  test('is silent', async () => {
    expect(await failure((await rawServer(() => {})).port)).toBe(`${at} the server did not answer in time.\n`);
  });
  test('hangs up', async () => {
    const { port } = await rawServer((socket) => socket.once('data', () => socket.end()));
    expect(await failure(port)).toBe(`${at} Connection terminated unexpectedly.\n`);
  });
});

describe.skipIf(postgresUnavailable('sqldag import'))('on PostgreSQL', () => {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  let databases = 0;
  beforeAll(async () => {
    server = await startPostgres();
    return server.stop;
  }, 120_000);

  async function session(database: string) {
    const client = await server.connect(database);
    onTestFinished(() => client.end());
    return client;
  }

  /** A database of its own with the tables, changed by `sql`. */
  async function setUp(sql = '') {
    const database = `etl${++databases}`;
    await (await session('postgres')).query(`CREATE DATABASE ${database}`);
    const client = await session(database);
    await client.query(`${TABLES};${sql}`);
    const login = { PGUSER: USER, PGPASSWORD: PASSWORD };
    return {
      client,
      database,
      ...importer({ PGHOST: '127.0.0.1', PGPORT: String(server.port), PGDATABASE: database, ...login }),
    };
  }

  async function graphOf(folder: string) {
    const { tasks } = JSON.parse((await sqldag(['graph', folder, '--json'])).stdout);
    return Object.fromEntries(tasks.map(({ id, conn_id, upstream }) => [id, [conn_id, ...upstream]]));
  }

  test('the pipelines check, have the order of the rows, generate and run', async () => {
    const { out, run, written } = await setUp();
    const { status, stdout, stderr } = await run();
    expect([status, stderr]).toEqual([0, '']);
    await expect(stdout).toMatchFileSnapshot('report.txt.snap');
    expect(written()).toEqual(['stock', 'Überblick___週']);
    const stock = path.join(out, 'stock');
    await expect(fs.readFileSync(path.join(stock, 'sqldag.yml'), 'utf8')).toMatchFileSnapshot('stock.yml.snap');

    expect((await sqldag(['check', stock])).stdout).toBe('stock: 3 tasks, no problems\n');
    expect(await graphOf(stock)).toEqual({
      '20_items': ['dw'],
      '10_depots': ['dw', '20_items'],
      levels: ['mart', '10_depots'],
    });
    expect(await graphOf(path.join(out, 'Überblick___週'))).toEqual({ levels: ['dw'], tidy: [null, 'levels'] });
    expect(await sqldag(['generate', out])).toMatchObject({ status: 0, stderr: '' });

    const tds = await scripted();
    const env = { AIRFLOW_CONN_DW: tds.uri, AIRFLOW_CONN_MART: tds.uri, XDG_STATE_HOME: folderWith({}) };
    expect((await sqldag(['run', stock, '--logical-date', '2025-02-03'], { env })).status).toBe(0);
    expect(tds.batches.filter((sql) => sql.includes('EXEC')).map((sql) => sql.trim())).toEqual([
      "EXEC etl.load_items N'2025-02-03';",
      "EXEC etl.load_depots @region = N'Süd'",
      'EXEC etl.load_levels',
    ]);
  });

  test('a URL, --out, --schema, --dag and --json', async () => {
    const { database } = await setUp('ALTER SCHEMA meta RENAME TO "My ""meta"""');
    const { out, run } = importer();
    const url = `postgres://${USER}:${encodeURIComponent(PASSWORD)}@127.0.0.1:${server.port}/${database}`;
    const options = ['--out', 'a/b', '--schema', 'My "meta"', '--dag', 'stock', '--dag', 'unused', '--json'];
    const { status, stdout } = await run([url, ...options]);
    expect([status, fs.readdirSync(path.join(out, 'a/b'))]).toEqual([0, ['stock', 'unused']]);
    expect(JSON.parse(stdout).pipelines).toMatchObject([
      { dag_id: 'stock', folder: path.join(out, 'a/b/stock'), written: true, tasks: 3, edges: 2, diagnostics: [] },
      { notes: [{ table: 'dag', id: '3' }], diagnostics: [{ file: 'sqldag.yml', line: 1, code: 'no-tasks' }] },
    ]);
  });

  test('the password can be in a password file', async () => {
    const { out, run } = await setUp();
    fs.writeFileSync(path.join(out, '../pgpass'), `127.0.0.1:*:*:${USER}:${PASSWORD}\n`, { mode: 0o600 });
    expect(await run([], { PGPASSWORD: undefined })).toMatchObject({ status: 0, stderr: '' });
  });

  test('an unknown --dag writes nothing', async () => {
    const { run, written } = await setUp();
    const { status, stderr } = await run(['--dag', 'unused', '--dag', 'stok']);
    expect([status, stderr, written()]).toEqual([
      2,
      "error: No DAG has the dag_id 'stok'. Did you mean 'stock'?\n",
      [],
    ]);
  });

  test('what exists is left as it is, and the other DAGs are imported', async () => {
    const { out, run, written } = await setUp();
    fs.mkdirSync(path.join(out, 'stock'));
    const { status, stdout } = await run();
    expect([status, stdout]).toEqual([1, expect.stringContaining('Did not write stock: it exists already')]);
    expect([written(), fs.readdirSync(path.join(out, 'stock'))]).toEqual([['stock', 'Überblick___週'], []]);
  });

  test('a cycle is written and reported as an error', async () => {
    const { run } = await setUp('INSERT INTO seq_dag_task (parent, child, depth) VALUES (6, 5, 1)');
    const { status, stdout } = await run();
    expect([status, stdout]).toEqual([1, expect.stringMatching(/\[cycle\].*Mend the errors in 1 of them/s)]);
  });

  test("a name can't steer the terminal", async () => {
    const { run } = await setUp(String.raw`UPDATE task SET name = E'a\033[2J\nb' WHERE id = 1`);
    expect((await run()).stdout).toContain(String.raw`renamed from 'a\x1b[2J\nb'`);
  });

  test('every table is read as it stood at one moment', async () => {
    const { out, run, client, database } = await setUp();
    await client.query("BEGIN; LOCK schedule; UPDATE schedule SET execute_at = '@hourly'");
    const running = run();
    const watcher = await session(database);
    const isWaiting = async () => (await watcher.query('SELECT FROM pg_locks WHERE NOT granted')).rowCount;
    await vi.waitUntil(isWaiting, PATIENTLY);
    await client.query('COMMIT');
    expect((await running).status).toBe(0);
    expect(fs.readFileSync(path.join(out, 'stock/sqldag.yml'), 'utf8')).toContain('schedule: 15 2 * * *');
  });

  test('tables and columns that only add settings may be missing', async () => {
    const { run } = await setUp('DROP TABLE template, schedule; ALTER TABLE dag_task DROP active');
    const { status, stdout } = await run(['--json']);
    const { pipelines, notes } = JSON.parse(stdout);
    // With no templates, the shell command is taken as SQL too, and is an error there.
    expect([status, pipelines[0].tasks]).toEqual([1, 4]);
    expect(notes.map(({ message }) => message)).toEqual([
      'There is no table meta.template. Each cmd is taken as SQL.',
      'There is no column meta.dag_task.active. Every row is taken as active.',
      'There is no table meta.schedule. No pipeline has a schedule.',
    ]);
  });

  const reader = (name) => `CREATE USER ${name} PASSWORD '${PASSWORD}'; GRANT USAGE ON SCHEMA meta TO ${name};`;
  test.each([
    ['a wrong password', '', { PGPASSWORD: 'hush-hush' }, 'password authentication failed for user "importer"'],
    ['no password', '', { PGPASSWORD: undefined }, 'the server asks for a password. Set PGPASSWORD.'],
    ['no such database', '', { PGDATABASE: 'nope' }, 'database "nope" does not exist'],
    ['TLS that the server lacks', '', { PGSSLMODE: 'require' }, 'does not support SSL'],
    ['another schema', 'ALTER SCHEMA meta RENAME TO etl', {}, "in the schema 'meta'. Try --schema etl."],
    ['no rows', 'DELETE FROM dag', {}, 'The table meta.dag has no rows'],
    [
      'a missing table and column',
      'DROP TABLE seq_dag_task; ALTER TABLE task DROP cmd',
      {},
      'it has no column meta.task.cmd, no table meta.seq_dag_task.',
    ],
    ['no permission', reader('guest'), { PGUSER: 'guest' }, 'permission denied for table template. The user needs'],
    [
      'hidden rows',
      `${reader('tenant')} GRANT SELECT ON ALL TABLES IN SCHEMA meta TO tenant; ALTER TABLE seq_dag_task ENABLE ROW LEVEL SECURITY`,
      { PGUSER: 'tenant' },
      'row-level security policy for table "seq_dag_task"',
    ],
    [
      'a view that writes',
      'ALTER TABLE dag RENAME TO d; CREATE SEQUENCE s; CREATE VIEW dag AS SELECT * FROM d WHERE nextval($$meta.s$$) > 0',
      {},
      'read-only transaction',
    ],
  ])('%s stops it before it writes', async (_, sql, variables, message) => {
    const { run, written } = await setUp(sql);
    const { status, stdout, stderr } = await run([], variables);
    expect([status, stdout, stderr, written()]).toEqual([1, '', expect.stringContaining(message), []]);
    expect(stderr).not.toMatch(/hush|7Qx|\n./);
  });
});
