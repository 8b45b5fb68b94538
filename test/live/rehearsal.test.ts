import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { rehearseTasks } from '../../server/src/run/rehearsal/rehearse-tasks';
import { createVetter } from '../../server/src/run/rehearsal/vet';
import { UPSTREAM } from '../run/example';
import { rehearseFolder, summaryOf } from '../run/rehearsal/support';
import { runFolder } from '../run/support';
import { DIST, folderWith, WAREHOUSE } from '../support/cli';
import { generatedScript, SETUP } from './generated-transactions';
import { connectionOf, contentsOf, pipelineOf, rehearsed } from './rehearsal-support';
import { exampleOn, NO_SERVER, scratchDatabase } from './support';

const SLOW = { timeout: 600_000 };
const SEEDS = Array.from({ length: Number(process.env.SQLDAG_TEST_SEEDS ?? 15) }, (_, at) => at + 1);
const ALWAYS = '/* sqldag\ntrigger_rule: all_done\n*/\n';
const SHOW = `${ALWAYS}SELECT 't', id FROM dbo.t ORDER BY id; SELECT 'audit', id FROM dbo.audit ORDER BY id;`;
const UNDONE = { number: null, text: expect.stringContaining('rolled back the whole rehearsal') };

describe.skipIf(NO_SERVER)('a rehearsal', () => {
  const database = scratchDatabase();
  beforeAll(async () => {
    for (const sql of SETUP) await database.query(sql);
  }, 120_000);

  // Reading the catalog and comparing tables take most of a rehearsal's time, and most of these tests need neither anew.
  const vetter = createVetter({ signal: new AbortController().signal });
  afterAll(vetter.close);
  const rehearse = (job, sink) => rehearseTasks({ ...job, vetter, hooks: [] }, sink).finally(vetter.reset);
  const tried = (files, options = {}) => rehearsed(database, files, { rehearse, ...options });

  test.each(SEEDS)('does what a real run does, in generated script %i', SLOW, async (seed) => {
    const files = {
      'a.sql': generatedScript(seed, 'tame'),
      'b.sql': ALWAYS + generatedScript(seed + 500, 'tame'),
      'show.sql': SHOW,
    };
    const told = ({ ends, rows, messages, errors }) => ({ ends, rows, messages, errors });
    const rehearsal = await tried(files);
    onTestFinished(() => database.query('DELETE dbo.t; DELETE dbo.audit;'));
    const real = summaryOf((await runFolder(pipelineOf(files), connectionOf(database))).events);
    expect(told(rehearsal), JSON.stringify(files)).toEqual(told(real));
  });

  test.each(SEEDS)('commits nothing of wild script %i', SLOW, async (seed) => {
    const first = 'INSERT dbo.t VALUES (1);';
    const { ends, rows, errors } = await tried({
      'a.sql': first,
      'b.sql': generatedScript(seed, 'wild'),
      'show.sql': SHOW,
    });
    expect(ends.a).toBe('success');
    if (ends.show) expect(rows).toContain('t,1');
    else expect(errors.at(-1)).toMatchObject(UNDONE);
  });

  const shape = (failure: string, handling = 'THROW;') => `BEGIN TRY
    BEGIN TRANSACTION;
    INSERT dbo.t VALUES (2);
    ${failure}
    COMMIT;
END TRY
BEGIN CATCH
    IF @@TRANCOUNT > 0 ROLLBACK;
    INSERT dbo.audit VALUES (ERROR_NUMBER());
    ${handling}
END CATCH`;
  const FAILS = "THROW 50007, 'bad order', 1;";
  const between = (sql: string) => ({ 'a.sql': 'INSERT dbo.t VALUES (1);', 'b.sql': sql, 'show.sql': SHOW });
  const places = {
    'a script': (sql: string) => sql,
    'a procedure of the script': (sql: string) => `CREATE PROCEDURE dbo.own AS ${sql}\nGO\nEXEC dbo.own;`,
    'dynamic SQL': (sql: string) => `EXEC (N'${sql.replaceAll("'", "''")}');`,
  };

  test.each(Object.keys(places))('takes TRY, COMMIT, CATCH, ROLLBACK and THROW in %s', SLOW, async (place) => {
    expect(await tried(between(places[place](shape(''))))).toMatchObject({
      state: 'success',
      rows: ['t,1', 't,2'],
    });
    expect(await tried(between(places[place](shape(FAILS))))).toMatchObject({
      ends: { b: 'failed', show: 'success' },
      errors: [{ number: 50007, file: 'b.sql' }],
      rows: ['t,1', 'audit,50007'],
    });
  });

  test.each(['THROW;', ''])('stops when XACT_ABORT dooms it, with the first error (%s)', SLOW, async (handling) => {
    const { events, errors } = await tried(between(`SET XACT_ABORT ON;\n${shape(FAILS, handling)}`));
    expect(errors).toMatchObject([{ number: 50007, text: 'bad order', line: 5 }, UNDONE]);
    expect(events.at(-1)).toMatchObject({ event: 'run', state: 'failed', not_run: ['show'] });
  });

  // Each may cost the server's transaction, and so bring back the procedure's own COMMIT.
  test.each([
    "EXEC ('SET XACT_ABORT ON; SELECT 1 / 0');",
    "EXEC ('SELECT CAST(''x'' AS int)');",
    "EXEC sp_rename 'dbo.t.nothing', 'other', 'COLUMN';",
    'INSERT dbo.fired VALUES (2);',
  ])('commits nothing after %s', SLOW, async (failure) => {
    const call = 'EXEC dbo.greedy 5;';
    const caught = `BEGIN TRY BEGIN TRY ${failure} END TRY BEGIN CATCH END CATCH; ${call} END TRY BEGIN CATCH ${call} END CATCH; ${call}`;
    for (const sql of [`${failure} ${call}`, caught]) expect((await tried(between(sql))).ends.a).toBe('success');
  });

  test('leaves @@ROWCOUNT as a real run has it', SLOW, async () => {
    const sql = `CREATE PROCEDURE dbo.sp_load AS INSERT dbo.t VALUES (2), (3);\nGO
EXEC dbo.sp_load; SELECT @@ROWCOUNT; BEGIN TRAN; SELECT @@ROWCOUNT; DELETE dbo.t; COMMIT; SELECT @@ROWCOUNT;`;
    expect(await tried({ 'a.sql': sql })).toMatchObject({ errors: [], rows: ['2', '0', '0'] });
  });

  test("stops at a trigger's ROLLBACK", SLOW, async () => {
    const { errors } = await tried(between('INSERT dbo.fired VALUES (2);'));
    expect(errors).toMatchObject([{ number: 3609 }, UNDONE]);
  });

  test.each([
    ['COMMIT;', 3902],
    ['ROLLBACK;', 3903],
    ['SAVE TRAN s;', 628],
    ['BEGIN TRAN; ROLLBACK TRAN s; COMMIT;', 6401],
  ])("%s fails as it would, and reaches no earlier task's savepoint", SLOW, async (sql, number) => {
    const first = 'BEGIN TRAN; SAVE TRAN s; INSERT dbo.t VALUES (1); COMMIT;';
    expect(await tried({ ...between(`PRINT 1;\n${sql}`), 'a.sql': first })).toMatchObject({
      errors: [{ number, file: 'b.sql', line: 2 }],
      rows: ['t,1'],
    });
  });

  test('a rollback that brings an old procedure back does not bring its COMMIT', SLOW, async () => {
    const sql = `BEGIN TRAN;\nGO\nALTER PROCEDURE dbo.greedy @id int AS PRINT 'tame';\nGO\nROLLBACK;\nEXEC dbo.greedy 5;`;
    expect(await tried(between(sql))).toMatchObject({ state: 'success', rows: ['t,1', 't,5'] });
  });

  test('a procedure that is renamed and then called has no COMMIT either', SLOW, async () => {
    const sql = "EXEC sp_rename 'dbo.greedy', 'renamed', 'OBJECT';\nGO\nEXEC dbo.renamed 5;";
    expect(await tried(between(sql))).toMatchObject({ errors: [], rows: ['t,1', 't,5'] });
  });

  test('undoes all of a failed task that is one transaction, and no more', SLOW, async () => {
    const whole =
      '/* sqldag\ntransaction: true\n*/\nSET IMPLICIT_TRANSACTIONS OFF; INSERT dbo.t VALUES (2);\nGO\nBEGIN TRAN; EXEC dbo.nested 3; IF 1 = 1 COMMIT; ELSE PRINT 1;\n';
    const good = await tried(between(whole));
    expect(good).toMatchObject({ state: 'success', messages: [], rows: ['t,1', 't,2', 't,3'] });
    for (const end of [FAILS, 'EXEC dbo.fresh 4;', 'IF 1 = 1 ROLLBACK; INSERT dbo.t VALUES (4); COMMIT;'])
      expect(await tried(between(whole + end))).toMatchObject({ ends: { b: 'failed' }, rows: ['t,1'] });
  });

  test('gives each task what a new session has', SLOW, async () => {
    const look = `SELECT DB_NAME(), @@OPTIONS, @@DATEFIRST, @@LOCK_TIMEOUT, OBJECT_ID('tempdb..#work'), SESSION_CONTEXT(N'who'), MONTH(CAST('01/02/2025' AS date));`;
    const mess = `CREATE TABLE #work (id int); SET NOCOUNT ON; SET XACT_ABORT ON; SET DATEFIRST 1; SET LOCK_TIMEOUT 5;
EXEC sp_set_session_context N'who', 1; DECLARE c CURSOR FOR SELECT id FROM dbo.t;\nGO\nUSE master;`;
    const files = { 'a.sql': look, 'b.sql': mess, 'c.sql': look, 'd.sql': mess };
    const { errors, rows } = await tried(files);
    expect(errors).toEqual([]);
    expect(rows).toEqual([expect.stringMatching(/^sqldag_test_\w+,\d+,7,30000,,,1$/), rows[0]]);
  });

  test('has parameters, XComs, checks, branches and models', SLOW, async () => {
    const header = (keys: string) => `/* sqldag\n${keys}\n*/\n`;
    const { ends, rows, errors, changes } = await rehearsed(database, {
      'bound.sql': `${header('parameters: [7]')}BEGIN TRAN; INSERT dbo.t VALUES (?); COMMIT; SELECT MAX(id) AS top_id FROM dbo.t;`,
      'pull.sql': "INSERT dbo.t VALUES ({{ ti.xcom_pull('bound')[0].top_id + 1 }});",
      'copied.sql': `${header('materialize: table')}SELECT id FROM dbo.t`,
      'seen.sql': `${header('materialize: view')}SELECT id FROM dbo.copied`,
      'sum.sql': `${header('check: { type: value, pass_value: 15 }')}SELECT SUM(id) FROM dbo.seen`,
      'pick.sql': `${header('branch: { if_true: [], if_false: [other] }')}SELECT COUNT(*) FROM dbo.seen`,
      'other.sql': 'PRINT 2',
    });
    expect({ errors, rows }).toEqual({ errors: [], rows: ['7', '15', '2'] });
    expect(ends).toMatchObject({ sum: 'success', other: 'skipped' });
    expect(changes).toContain('copied dbo.copied +2 ~0 -0');
  });

  test('gives up on a lock, and is not retried', SLOW, async () => {
    const other = await database.connect();
    onTestFinished(other.close);
    await other.execute('BEGIN TRAN; INSERT dbo.t VALUES (1);', () => undefined);
    const files = { 'a.sql': '/* sqldag\nretries: 3\n*/\nINSERT dbo.t VALUES (1);' };
    const { events, errors } = await tried(files, { lockSeconds: 0.2 });
    expect(errors[0].text).toMatch(/lock/i);
    expect(events.filter(({ event }) => event === 'task').map(({ state }) => state)).toEqual(['running', 'failed']);
  });

  // The first batch has "committed" by the time of the message, and the last would commit again.
  const INTERRUPTED = between(
    `EXEC dbo.greedy 2; PRINT 'now';\nGO\nDECLARE @i int = 0; WHILE @i < 100000 SET @i += 1; EXEC dbo.greedy 3;`,
  );
  /** A write of the same keys waits for the rehearsal's transaction, and fails if that has committed. */
  const awaitRollback = () => database.query('BEGIN TRAN; INSERT dbo.t VALUES (1), (2), (3); ROLLBACK;');

  test('commits nothing at a cancel', SLOW, async () => {
    const onEvent = ({ text }, cancel) => text === 'now' && setTimeout(cancel, 50);
    const { events } = await tried(INTERRUPTED, { onEvent });
    expect(events.slice(-2)).toMatchObject([{ task: 'b', cancelled: 'stopped' }, { not_run: ['show'] }]);
    await awaitRollback();
  });

  test('commits nothing when its process is killed', SLOW, async () => {
    const before = await contentsOf(database);
    const env = { ...process.env, AIRFLOW_CONN_DW: database.uri(), XDG_STATE_HOME: folderWith({}) };
    const args = [path.join(DIST, 'cli.js'), 'run', pipelineOf(INTERRUPTED), '--rehearse', '--json'];
    const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
    child.stdout.on('data', (text) => String(text).includes('"now"') && child.kill('SIGKILL'));
    expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
    await awaitRollback();
    expect(await contentsOf(database)).toEqual(before);
    expect(fs.readdirSync(env.XDG_STATE_HOME)).toEqual([]);
  });

  test('commits nothing when the connection is lost', SLOW, async () => {
    const real = connectionOf(database);
    const sockets: net.Socket[] = [];
    const relay = net.createServer((near) => {
      const far = net.connect(real.port, real.host);
      for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
      near.pipe(far).pipe(near);
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void relay.close());
    const before = await contentsOf(database);
    const cut = () => sockets.map((socket) => socket.destroy());
    const onEvent = ({ text }) => text === 'now' && setTimeout(cut, 50);
    const relayed = { ...real, host: '127.0.0.1', port: relay.address().port };
    const { errors, ends } = await rehearseFolder(pipelineOf(INTERRUPTED), relayed, { onEvent, rehearse });
    expect(errors).toMatchObject([{ text: expect.stringContaining('The connection was lost') }]);
    expect(ends).toEqual({ a: 'success', b: 'failed' });
    await awaitRollback();
    expect(await contentsOf(database)).toEqual(before);
  });
});

describe.skipIf(NO_SERVER)('the example', () => {
  const database = scratchDatabase();
  const ALL_WELL = { ...Object.fromEntries(Object.keys(UPSTREAM).map((id) => [id, 'success'])), fail_run: 'skipped' };

  test('rehearses whole, on an empty database and on a loaded one', SLOW, async () => {
    const { folder } = exampleOn(WAREHOUSE, database.uri());
    const first = await rehearsed(database, folder);
    expect({ ends: first.ends, errors: first.errors }).toEqual({ ends: ALL_WELL, errors: [] });
    expect(first.changes).toContainEqual(expect.stringMatching(/ dw.FactSales \+10 ~0 -0$/i));

    await runFolder(folder, connectionOf(database), { context: { runId: 'r0' } });
    await database.query("UPDATE src.Customers SET City = N'Gdańsk', ModifiedAt = '2025-04-01' WHERE CustomerId = 4");
    const second = await rehearsed(database, folder);
    expect({ ends: second.ends, errors: second.errors }).toEqual({ ends: ALL_WELL, errors: [] });
    expect(second.changes).toContainEqual(expect.stringMatching(/ dw.DimCustomer \+1 ~1 -0$/i));
  });
});
