import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { folderWith, sqldag } from '../support/cli';
import { WINDOWS } from '../support/prerequisites';
import { PASSWORD, pause } from '../support/tds-server';
import { setUp } from './command';
import { jsonLines, numbers, PATIENTLY } from './support';

const untimed = (stdout) => stdout.replace(/ in \d+\.\ds/g, '').replace(/127\.0\.0\.1:\d+/g, 'SERVER');

describe('output', () => {
  test('--json prints only JSON Lines', async () => {
    const { server, run } = await setUp({ 't.sql': 'a\nGO\n\nb' });
    server.on('a', { print: 'hi' }, numbers(1));
    server.on('b', { error: 'no', number: 208, line: 2 });
    const { status, stdout } = await run('--task t --json --run-id r1');
    expect(status).toBe(1);
    expect(jsonLines(stdout)).toEqual([
      {
        event: 'task',
        task: 't',
        state: 'running',
        server: `127.0.0.1:${server.port}/DW`,
        source: 'AIRFLOW_CONN_MSSQL_DEFAULT',
      },
      { event: 'message', task: 't', text: 'hi' },
      { event: 'columns', task: 't', columns: [{ name: 'n', type: 'int' }] },
      { event: 'row', task: 't', values: ['0'] },
      { event: 'count', task: 't', rows: 1 },
      { event: 'error', task: 't', text: 'no', number: 208, file: 't.sql', line: 4 },
      { event: 'task', task: 't', state: 'failed' },
      { event: 'run', run_id: 'r1', state: 'failed' },
    ]);
  });

  test('aligns tables, wide characters included, and puts errors on standard error', async () => {
    const { server, run } = await setUp({ 't.sql': 'a' });
    const rows = [
      ['東京', 5, 'x'],
      ['Cork\n', 1200, null],
    ];
    server.on('a', { print: 'one\r\ntwo' }, { count: 1 }, { columns: ['city', 'n', 'note'], rows }, { error: 'no' });
    const { stdout, stderr } = await run('--task t');
    expect(untimed(stdout).split('\n')).toEqual([
      't: running on SERVER/DW (AIRFLOW_CONN_MSSQL_DEFAULT)',
      'one',
      'two',
      '(1 row affected)',
      '',
      'city       n  note',
      '------  ----  ----',
      '東京       5  x',
      'Cork\\n  1200  NULL',
      '(2 rows)',
      '',
      't: failed',
      '',
    ]);
    expect(stderr).toMatch(/demo.t\.sql:1: error 50000: no$/m);
  });

  test.each(['', '--json'])("the server's text can't steer the terminal %s", async (flag) => {
    const { server, run } = await setUp({ 't.sql': 'a' });
    const text = 'a\u001b[2J\u009b1m\u0007\r\u202eb';
    server.on('a', { print: text }, { columns: [text], rows: [[text]] }, { error: text });
    const { stdout, stderr } = await run(`--task t ${flag}`);
    expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    expect((stdout + stderr).match(/\[2J/g)).toHaveLength(4);
    if (flag) expect(jsonLines(stdout)[1].text).toBe(text);
  });

  test('prints every row and every character of a large result', async () => {
    const { server, run } = await setUp({ 't.sql': 'a' });
    const long = 'x'.repeat(3000);
    server.on('a', numbers(30_000), { columns: ['long', 'n'], rows: [[long, 1]] });
    const { status, stdout } = await run('--task t');
    expect(status).toBe(0);
    expect(stdout.match(/^ *\d+$/gm).map(Number)).toEqual([...Array(30_000).keys()]);
    expect(stdout).toContain(`${long}  1\n`);
  });

  test('prints rows while their batch still runs', async () => {
    const { server, start } = await setUp({ 't.sql': 'a' });
    const { step, release } = pause();
    server.on('a', { columns: ['c'], rows: [['early']] }, step);
    const { child, status } = start('--task t');
    child.stdout.on('data', (bytes) => bytes.includes('early') && release());
    expect(await status).toBe(0);
  });

  // On Windows a write to a full pipe stops the whole process, its timers too.
  test.skipIf(WINDOWS)('a reader that stalls holds the task back, until its time is up', async () => {
    const { server, start } = await setUp({ 't.sql': '/* sqldag\nexecution_timeout: 3s\n*/\nfirst\nGO\nsecond' });
    server.on('first', { columns: ['c'], rows: Array(1000).fill(['x'.repeat(2000)]) });
    const stalled = start('--task t');
    await vi.waitFor(() => expect(server.sessions[0]?.closed).toBe(true), PATIENTLY);
    stalled.child.stdout.resume();
    expect(await stalled.status).toBe(1);
  });

  test('a reader that leaves cancels the task', async () => {
    const { server, start } = await setUp({ 't.sql': 'first\nGO\nsecond' });
    server.on('first', { columns: ['c'], rows: Array(1000).fill(['x'.repeat(2000)]) });
    const { child, status } = start('--task t');
    const stderr = child.stderr.toArray();
    child.stdout.on('data', (bytes) => bytes.includes('xxx') && child.stdout.destroy());
    expect(await status).toBe(1);
    expect((await stderr).join('')).toMatch(/output is closed, so the run stops here.*\n.*cancelled/);
    expect(server.batches).not.toContain('second');
  });
});

describe('calls', () => {
  test.each([
    ['--upstream', '--upstream needs a --task'],
    ['--resume', 'There is no run to resume in dev'],
    ['--resume --new-run', "can't go with --new-run"],
    ['--parallel 0', 'a whole number from 1'],
    ['--task lod', "'load'"],
    ['--task load --env nowhere', 'nowhere'],
    ['--task load --param nothing=1', 'nothing'],
    ['--task load --logical-date soon', 'soon'],
    ['--task load --env prod', 'prod is protected. Add --yes'],
  ])('refuses `run %s`', async (line, words) => {
    const { server, run } = await setUp({
      'load.sql': 'a',
      'sqldag.yml': 'environments: { dev: {}, prod: { protected: true } }',
    });
    expect(await run(line)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(words) });
    expect(server.logins).toEqual([]);
  });

  test('--help names every option', async () => {
    const { stdout } = await sqldag(['run', '--help']);
    for (const option of 'task upstream downstream resume parallel pass-over env param run-id logical-date context new-run yes json'.split(
      ' ',
    )) {
      expect(stdout).toContain(`--${option}`);
    }
  });

  test("--yes runs in a protected environment, on the manifest's connection", async () => {
    const { server, run } = await setUp(({ port }) => ({
      't.sql': 'a',
      'sqldag.yml': `environments:
        prod:
          protected: true
          connections: { mssql_default: { host: 127.0.0.1, port: ${port}, user: boss, password: "\${BOSS}" } }`,
    }));
    expect(await run('--task t --yes')).toMatchObject({ status: 1, stderr: expect.stringContaining('variable BOSS') });
    const { status, stdout, stderr } = await run('--task t --yes', { BOSS: PASSWORD });
    expect(status).toBe(0);
    expect(stdout).toContain('environment prod in sqldag.yml');
    expect(stdout + stderr).not.toContain(PASSWORD);
    expect(server.logins).toEqual([{ user: 'boss', database: '', accepted: true }]);
  });

  test('encrypts in the bundle, with no warning from Node', async () => {
    const { server, run } = await setUp({ 't.sql': 'a' }, { tls: true });
    const refused = await run('--task t');
    expect(refused.status).toBe(1);
    expect(refused.stderr.split('\n').slice(2)).toEqual([expect.stringMatching(/^error: The certificate/), '']);
    const trusting = { AIRFLOW_CONN_MSSQL_DEFAULT: `${server.uri}?trustServerCertificate=true` };
    expect((await run('--task t', trusting)).status).toBe(0);
  });

  test('a template that cannot be previewed faithfully exits 3, unsent', async () => {
    const { server, run } = await setUp({ 't.sql': '\n{{ var.value.unknown }}' });
    const { status, stdout } = await run('--task t --json');
    expect(status).toBe(3);
    expect(jsonLines(stdout)).toMatchObject([{ file: 't.sql', line: 2 }, { state: 'failed' }, { event: 'run' }]);
    expect(server.logins).toEqual([]);
  });
});

describe('several tasks', () => {
  const files = { 'sqldag.yml': 'flow: [c >> b >> a]', 'a.sql': 'A', 'b.sql': 'B', 'c.sql': 'C' };

  test('run once each in graph order, also across a task that is left out', async () => {
    const { server, run } = await setUp(files);
    expect((await run('--task a --task c --task a')).status).toBe(0);
    expect(server.batches).toEqual(['C', 'A']);
  });

  test('say whose each line is, end with a summary, and resume under the same run id', async () => {
    const { server, run } = await setUp(files);
    server.on(/^C$/, { print: 'one\ntwo' }, numbers(1));
    server.once(/^B$/, { error: 'no' });
    const { status, stdout, stderr } = await run('--run-id r1');
    expect(status).toBe(1);
    expect(
      untimed(stdout)
        .replace(/ +\d+\.\ds/g, ' TIME')
        .split('\n'),
    ).toEqual([
      'c: running on SERVER/DW (AIRFLOW_CONN_MSSQL_DEFAULT)',
      ...['one', 'two', '', 'n', '-', '0', '(1 row)', ''].map((line) => `[c] ${line}`),
      'c: success [1/3]',
      'b: running on SERVER/DW (AIRFLOW_CONN_MSSQL_DEFAULT)',
      'b: failed [2/3]',
      'a: upstream_failed (b failed) [3/3]',
      '',
      'success TIME  c',
      'failed TIME  b: no',
      'upstream_failed           a: b failed',
      '',
      'Run r1: failed. 3 tasks: 1 success, 1 failed, 1 upstream_failed.',
      '',
    ]);
    expect(stderr).toMatch(/^\[b\] .*b\.sql:1: error 50000: no$/m);
    expect(await run('--resume')).toMatchObject({ status: 0, stdout: expect.stringContaining('Run r1: success') });
    expect(await run('--resume')).toMatchObject({ status: 0, stderr: expect.stringContaining('nothing to resume') });
    expect(server.batches).toEqual(['C', 'B', 'B', 'A']);
  });

  test('are a new run when they are the whole pipeline, and an earlier run still resumes', async () => {
    const { server, run } = await setUp({
      'sqldag.yml': 'params: { p: 1, pwd: x }',
      't.sql': '{{ run_id }} {{ params.p }}',
    });
    server.once('r1', { error: 'no' });
    await run('--run-id r1 --param p=2 --param pwd=y');
    await run('');
    expect(await run('--resume --run-id r1')).toMatchObject({ status: 2, stderr: expect.stringContaining("'pwd'") });
    await run('--resume --run-id r1 --param pwd=y');
    expect(server.batches).toEqual(['r1 2', expect.stringMatching(/^manual__\S+ 1$/), 'r1 2']);
  });

  test('go back to the date and params of the run whose id they are given', async () => {
    const { server, run } = await setUp({ 'sqldag.yml': 'params: { p: 1 }', 't.sql': '{{ ds }} {{ params.p }}' });
    await run('--run-id old --logical-date 2025-01-01 --param p=2');
    await run('--run-id other');
    await run('--task t --run-id old');
    expect(server.batches.at(-1)).toBe('2025-01-01 2');
  });

  test("are named by their group, not by the group's folder", async () => {
    const { server, run, folder, env } = await setUp({ 'sqldag.yml': 'flow: [a >> g]', 'a.sql': 'A', 'g/b.sql': 'B' });
    expect(await sqldag(['run', path.join(folder, 'g')], { env })).toMatchObject({ status: 2 });
    await run('--task g --upstream');
    expect(server.batches).toEqual(['A', 'B']);
  });

  test('are held back by another operator, which is no success, unless it is passed over', async () => {
    const { server, run } = await setUp({
      'sqldag.yml': 'tasks: { o: { operator: my.Op } }\nflow: [o >> a]',
      'a.sql': 'A',
    });
    expect(await run('')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('so it holds back a. --pass-over'),
    });
    expect((await run('--pass-over')).status).toBe(0);
    expect(server.batches).toEqual(['A']);
  });

  test("are blocked by another file's error, which one task is not", async () => {
    const { server, run } = await setUp({ ...files, 'broken.sql': '{% if' });
    expect(await run('--task a --task b')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('broken.sql:1'),
    });
    expect((await run('--task a')).status).toBe(0);
    expect(server.batches).toEqual(['A']);
  });
});

describe('the saved run', () => {
  const files = {
    'sqldag.yml': 'params: { region: EU, size: 1 }\nenvironments: { dev: {}, test: {} }',
    'show.sql': '{{ run_id }} {{ ds }} {{ params.region }} {{ params.size }}',
    'push.sql': 'push',
    'pull.sql': "pull {{ ti.xcom_pull(task_ids='push')[0].n }}",
  };

  test('holds until --new-run, outside the pipeline', async () => {
    const { server, run, folder, savedFile } = await setUp(files);
    const first = await run('--task show --param region=US --logical-date 2020-02-03');
    const [runId] = server.batches[0].split(' ');
    expect(first.stderr).toContain(`Starting run ${runId}`);
    expect(first.stderr).toContain(`continue this run, which is saved in ${savedFile()}`);
    expect((await run('--task show --param size=2')).stderr).toContain(`Continuing run ${runId}`);
    await run('--task show --new-run');
    await run('--task show');
    expect(server.batches.slice(0, 2)).toEqual([`${runId} 2020-02-03 US 1`, `${runId} 2020-02-03 US 2`]);
    expect(server.batches[2]).toMatch(/ EU 1$/);
    expect(server.batches[2]).not.toMatch(/2020-02-03/);
    expect(server.batches[2]).not.toContain(runId);
    expect(server.batches[3]).toBe(server.batches[2]);
    expect(fs.readdirSync(folder).sort()).toEqual(Object.keys(files).sort());
  });

  test("started anew under the same id, doesn't resume the old one's failures", async () => {
    const { server, run } = await setUp(files);
    server.once('push', { error: 'no' });
    await run('--task push --run-id r1');
    await run('--task show --run-id r1 --new-run');
    expect(await run('--resume')).toMatchObject({ status: 0, stderr: expect.stringContaining('nothing to resume') });
    expect(server.batches).toHaveLength(2);
  });

  test('is not shared with another run id, environment or pipeline', async () => {
    const { server, run, env } = await setUp(files);
    await run('--task show --run-id r1 --param region=US');
    await run('--task show --env test');
    await sqldag(['run', folderWith(files), '--task', 'show'], { env });
    await run('--task show --run-id r1 --env dev');
    await run('--task show --run-id r2');
    expect(server.batches.map((sql) => sql.split(' ')[2])).toEqual(['US', 'EU', 'EU', 'US', 'EU']);
  });

  test('carries an exact XCom to a later call, until its task fails', async () => {
    const { server, run } = await setUp(files);
    server.on('push', { columns: ['n'], rows: [[9007199254740993n]] });
    await run('--task push');
    await run('--task pull');
    expect(server.batches).toEqual(['push', 'pull 9007199254740993']);
    server.on('push', { error: 'no' });
    await run('--task push');
    expect((await run('--task pull')).status).toBe(3);
  });

  test('keeps the XComs of calls that overlap', async () => {
    const { server, run, savedFile } = await setUp(files);
    const { step, release } = pause();
    server.on('push', step, numbers(1));
    server.on('EU', numbers(1));
    const slow = run('--task push');
    await vi.waitFor(() => expect(server.batches).toEqual(['push']), PATIENTLY);
    await run('--task show');
    release();
    await slow;
    expect(Object.keys(JSON.parse(fs.readFileSync(savedFile(), 'utf8')).xcoms).sort()).toEqual(['push', 'show']);
  });

  test('is neither read nor changed with --context, which still passes XComs on', async () => {
    const { server, run, folder, savedFile } = await setUp({ ...files, 'c.json': '{"run_id": "given"}' });
    await run('--task show --param region=US');
    const before = fs.readFileSync(savedFile(), 'utf8');
    server.on('push', numbers(1));
    await run(`--task show --task pull --task push --context ${path.join(folder, 'c.json')} --logical-date 2020-02-03`);
    expect(server.batches.slice(1).sort()).toEqual(['given 2020-02-03 EU 1', 'pull 0', 'push']);
    expect(fs.readFileSync(savedFile(), 'utf8')).toBe(before);
  });

  test.each(['{"version": 1, "run', '{"version": 2}'])('as %s is refused and kept, until --new-run', async (text) => {
    const { run, savedFile } = await setUp(files);
    await run('--task push');
    fs.writeFileSync(savedFile(), text);
    expect(await run('--task push')).toMatchObject({ status: 2, stderr: expect.stringContaining('--new-run') });
    expect(fs.readFileSync(savedFile(), 'utf8')).toBe(text);
    expect((await run('--task push --new-run')).status).toBe(0);
  });

  test("that can't be written stops the call before it connects", async () => {
    const { server, run, folder } = await setUp(files);
    const refused = await run('--task push', { XDG_STATE_HOME: path.join(folder, 'push.sql') });
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("The run can't be saved") });
    expect(server.logins).toEqual([]);
  });
});
