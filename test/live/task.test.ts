import { describe, expect, test } from 'vitest';
import { jsonLines } from '../run/support';
import { folderWith, sqldag } from '../support/cli';
import { NO_SERVER, scratchDatabase } from './support';

describe.skipIf(NO_SERVER)('a task on a live server', () => {
  const database = scratchDatabase();

  async function run(sql, uri = database.uri()) {
    const env = { AIRFLOW_CONN_MSSQL_DEFAULT: uri, XDG_STATE_HOME: folderWith({}) };
    const { status, stdout } = await sqldag(['run', folderWith({ 't.sql': sql }), '--task', 't', '--json'], { env });
    const of = (kind) => jsonLines(stdout).filter(({ event }) => event === kind);
    const counts = of('count').map(({ rows }) => rows);
    return { status, counts, rows: of('row').map(({ values }) => values), errors: of('error') };
  }

  test('keeps its session from batch to batch, and counts no assignment', async () => {
    const sql = `CREATE TABLE #t (n int); DECLARE @n int = 1; SELECT @n = 2;
      GO
      INSERT #t VALUES (1), (2), (3)
      GO 2
      SELECT @@ROWCOUNT, COUNT(*) FROM #t`;
    expect(await run(sql)).toEqual({ status: 0, counts: [3, 3, 1], rows: [['3', '6']], errors: [] });
  });

  test('gives exact values', async () => {
    const values = {
      'decimal(18, 2)': '99999999999999.99',
      money: '922337203685477.5807',
      bigint: '-9223372036854775808',
      'datetime2(6)': '2024-02-29 23:59:59.999999',
      'datetimeoffset(0)': '2024-12-31 23:30:00 -08:00',
      real: '0.1',
      'nvarchar(20)': '東京 😀',
    };
    const casts = Object.entries(values).map(([type, text]) => `CAST(N'${text}' AS ${type})`);
    expect((await run(`SELECT ${casts.join(', ')}`)).rows).toEqual([Object.values(values)]);
  });

  test("fails at the template's line after a result set, and sends no later batch", async () => {
    const sql = `{% for n in range(3) %}
      PRINT 'a'
      GO
      {% endfor %}
      SELECT 1;
      THROW 50007, 'stop', 1;
      GO
      CREATE TABLE dbo.Never (n int)`;
    expect(await run(sql)).toMatchObject({
      status: 1,
      rows: [['1']],
      errors: [{ text: 'stop', number: 50007, line: 6 }],
    });
    expect(await database.query("SELECT OBJECT_ID('dbo.Never')")).toEqual([[null]]);
  });

  test('points into a procedure that fails', async () => {
    const sql =
      "\n-- note\n\nCREATE PROCEDURE dbo.Fails AS\nRAISERROR('inside', 16, 1)\nGO\nPRINT 'a'\n\n\nEXEC dbo.Fails";
    expect((await run(sql)).errors).toMatchObject([{ text: 'inside (in dbo.Fails, reached from t.sql:10)', line: 5 }]);
  });

  test('points into a procedure that another task has defined', async () => {
    const definition =
      '-- note\nCREATE PROCEDURE dbo.Far\n@a AS int = 1,\n@b int = 2\nAS\nBEGIN\nPRINT 1;\nSELECT 1 / 0;\nEND';
    const env = { AIRFLOW_CONN_MSSQL_DEFAULT: database.uri(), XDG_STATE_HOME: folderWith({}) };
    const { stdout } = await sqldag(['run', folderWith({ 'p.sql': definition, 't.sql': 'EXEC dbo.Far' }), '--json'], {
      env,
    });
    expect(jsonLines(stdout).filter(({ event }) => event === 'error')).toMatchObject([{ file: 'p.sql', line: 8 }]);
  });

  test('points at the call that lacks an argument, among several', async () => {
    const sql = "CREATE PROCEDURE dbo.Needs @n int AS PRINT @n\nGO\nEXEC (N'PRINT 1')\nEXEC dbo.Needs";
    expect((await run(sql)).errors).toMatchObject([{ number: 201, line: 4 }]);
  });

  test.each([
    ['Forgotten', 'PRINT 1', 'left a transaction open'],
    ['Failed', "RAISERROR('no', 16, 1)", 'no'],
  ])('rolls back a %s transaction, and keeps what was committed', async (table, last, words) => {
    const sql = `CREATE TABLE dbo.${table} (n int)\nGO\nINSERT dbo.${table} VALUES (1); BEGIN TRAN; INSERT dbo.${table} VALUES (2)\nGO\n${last}`;
    expect(await run(sql)).toMatchObject({ status: 1, errors: [{ text: expect.stringContaining(words) }] });
    expect(await database.query(`SELECT n FROM dbo.${table}`)).toEqual([['1']]);
  });

  test('runs in its own database, and names one that is missing', async () => {
    const inDatabase = (name) => run(`/* sqldag\ndatabase: ${name}\n*/\nSELECT DB_NAME()`);
    expect((await inDatabase('master')).rows).toEqual([['master']]);
    const missing = `${database.name}_missing`;
    expect((await inDatabase(missing)).errors[0].text).toContain(`The database '${missing}' does not exist`);
  });

  test('names a refused login', async () => {
    const uri = Object.assign(new URL(database.uri()), { username: `${database.name}_nobody` }).href;
    expect((await run('SELECT 1', uri)).errors[0].text).toContain('Check the user and password');
  });
});
