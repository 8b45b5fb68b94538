// A resume after its process was killed, while it still runs, and after the disk has failed.
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { startJob } from '../../client/src/run/runner';
import { openPipeline } from '../../server/src/disk/open';
import { isAlive } from '../../server/src/run/history/alive';
import { createRecorder } from '../../server/src/run/history/recorder';
import { RUNS_KEPT, readRuns, recordFile, writeRun } from '../../server/src/run/history/records';
import { secretFilter } from '../../server/src/run/history/secret-filter';
import { planOnDisk } from '../../server/src/run/plan/plan-on-disk';
import { DIST, folderWith } from '../support/cli';
import { RUN } from '../support/fixture';
import { pause } from '../support/tds-server';
import { setUp } from './command';
import { jsonLines, PATIENTLY, runFolder, scripted } from './support';

const HAS_SIGNALS = process.platform !== 'win32';
const batch = (id) => ({ columns: ['batch'], rows: [[id]] });
const PULL = "{{ ti.xcom_pull(task_ids='1_open')[0].batch }}";
const THREE = { '1_open.sql': 'opening', '2_load.sql': `load ${PULL}`, '3_end.sql': 'ending' };

afterEach(() => vi.restoreAllMocks());

/** A run of THREE that has got as far as its second task, which waits for `release`. */
async function underWay() {
  const made = await setUp(THREE);
  const { step, release } = pause();
  made.server.on('opening', batch(7));
  made.server.once('load', step);
  const started = made.start('--run-id r1');
  await vi.waitFor(() => expect(made.server.batches).toEqual(['opening', 'load 7']), PATIENTLY);
  return { ...made, ...started, release };
}

describe('after kill -9', () => {
  test.each([1, 9, 23])('at the success of task %i, no task that was shown as successful runs again', async (at) => {
    const pull = (n) => (n > 1 ? `{{ ti.xcom_pull(task_ids='${n - 1}_t')[0].batch }}` : 0);
    const ids = Array.from({ length: 40 }, (_, n) => n + 1);
    const { server, start, run } = await setUp(Object.fromEntries(ids.map((n) => [`${n}_t.sql`, `t${n} ${pull(n)}`])));
    for (const n of ids) server.on(`t${n} `, batch(n * 100));
    server.once('t40 ', 'hang');
    const { child, status } = start('--json');
    const shown = [];
    createInterface(child.stdout).on('line', (line) => {
      if (line.endsWith('"state":"success"}') && shown.push(JSON.parse(line).task) === at) child.kill('SIGKILL');
    });
    await status;
    server.on('t40 ', batch(0));
    expect((await run('--resume')).status).toBe(0);
    const expected = ids.map((n) => `t${n} ${(n - 1) * 100}`);
    expect([...new Set(server.batches)]).toEqual(expected);
    expect(server.batches.slice(0, shown.length + 1)).toEqual(expected.slice(0, shown.length + 1));
    // Only the one that was under way can have been sent twice.
    expect(server.batches.length).toBeLessThanOrEqual(ids.length + 1);
    expect(new Set(server.batches.slice(shown.length))).toEqual(new Set(expected.slice(shown.length)));
  });

  test('the task that was under way is named, and a single task finds the XCom too', async () => {
    const { server, child, status, run, history } = await underWay();
    child.kill('SIGKILL');
    await status;
    expect(await isAlive(readRuns(history)[0])).toBe(false);
    const { stderr } = await run('--resume');
    expect(stderr).toContain('2_load runs again, though it may have committed');
    expect(stderr).not.toContain('3_end runs again');
    await run('--task 2_load');
    expect(server.batches).toEqual(['opening', 'load 7', 'load 7', 'ending', 'load 7']);
  });

  test('the editor gets the XCom that it was never told of', async () => {
    const { server, folder, env, child, status } = await underWay();
    child.kill('SIGKILL');
    await status;
    vi.stubEnv('XDG_STATE_HOME', env.XDG_STATE_HOME);
    const replies = [];
    const request = {
      type: 'execute',
      path: folder,
      openFiles: {},
      context: { ...RUN, runId: 'r1', xcoms: { '1_open': { return_value: '[{"batch": 6}]' } } },
      selection: { kind: 'resume' },
      connections: { mssql_default: server.connection },
      maxRows: 10,
    };
    await startJob(path.join(DIST, 'runner.js'), request, (reply) => replies.push(reply)).ended;
    expect(replies[0].plan.repeats).toEqual(['2_load']);
    expect(replies).toContainEqual({ type: 'xcom', task: '1_open', value: '[{"batch": 7}]' });
    expect(server.batches.slice(2)).toEqual(['load 7', 'ending']);
  });

  test('a last line that was cut off loses no other', async () => {
    const { child, status, history } = await underWay();
    child.kill('SIGKILL');
    await status;
    const [record] = readRuns(history);
    const file = recordFile(history, record.id);
    fs.writeFileSync(file, `${fs.readFileSync(file, 'utf8').trimEnd()}\n{"task":{"id":"2_load","state":"success"`);
    expect(readRuns(history)[0].tasks.map(({ state }) => state)).toEqual(['success', 'running', undefined]);
  });
});

test('after a rename, the command names the new tasks, and refuses to drop an override', async () => {
  const files = (name) => ({ 'sqldag.yml': `params: { ${name}: 750 }`, '2_load.sql': `load {{ params.${name} }}` });
  const { server, folder, run } = await setUp({ '1_open.sql': 'opening', ...files('lim') });
  server.once('load', { error: 'no' });
  await run('--param lim=99');
  fs.renameSync(path.join(folder, '1_open.sql'), path.join(folder, '1_begin.sql'));
  for (const [file, text] of Object.entries(files('row_limit'))) fs.writeFileSync(path.join(folder, file), text);
  expect(await run('--resume')).toMatchObject({ status: 2, stderr: expect.stringContaining("overrides 'lim'") });
  const { stderr } = await run('--resume --param row_limit=99');
  expect(stderr).toMatch(/will run: 1_begin\.\nSucceeded, but no longer in the pipeline: 1_open\./);
  expect(server.batches).toEqual(['opening', 'load 99', 'opening', 'load 99']);
  expect((await run('--task 2_load')).status).toBe(0);
});

describe('a run that is alive', () => {
  test.each(HAS_SIGNALS ? ['running', 'suspended'] : ['running'])('and %s is not resumed', async (how) => {
    const { server, child, status, run, release } = await underWay();
    if (how === 'suspended') child.kill('SIGSTOP');
    for (const line of ['--resume', '--resume --run-id r1 --task 1_open']) {
      const stderr = expect.stringContaining(`The run r1 is still running, in process ${child.pid}`);
      expect(await run(line)).toMatchObject({ status: 1, stderr });
    }
    if (how === 'suspended') child.kill('SIGCONT');
    release();
    expect(await status).toBe(0);
    expect((await run('--resume')).stderr).toContain('nothing to resume');
    expect(server.batches).toEqual(['opening', 'load 7', 'ending']);
  });

  test('stays in the history, however many follow it', async () => {
    const { history } = await underWay();
    const [live] = readRuns(history);
    for (let n = 0; n <= RUNS_KEPT; n++) writeRun(history, { ...live, id: `${live.id}${n}`, state: 'success' });
    expect(readRuns(history).map(({ id }) => id)).toContain(live.id);
  });

  test('refuses a resume that was planned before it began', async () => {
    const server = await scripted();
    server.once('a', { error: 'no' });
    const folder = folderWith({ 'a.sql': 'a' });
    const { history } = await runFolder(folder, server.connection);
    const opened = openPipeline(folder);
    const request = { context: { ...RUN, runId: 'r1' }, selection: { kind: 'resume' } };
    const { planned, context } = await planOnDisk(opened, history, request);
    await runFolder(folder, server.connection, { selection: request.selection });
    const { pipeline } = opened;
    const filter = secretFilter(pipeline, context, []);
    expect(createRecorder(history, { pipeline, planned, context, filter }, () => {})).toEqual({
      refusal: expect.stringContaining('Another process has just gone on with the run r1'),
    });
    expect(readRuns(history).map(({ state }) => state)).toEqual(['success', 'failed']);
  });
});

describe('a disk that fails', () => {
  /** From now on no file can grow, or be made. */
  function fillDisk() {
    const full = Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
    const { writeSync } = fs;
    vi.spyOn(fs, 'writeFileSync').mockImplementation(() => {
      throw full;
    });
    vi.spyOn(fs, 'writeSync').mockImplementation((descriptor, data, ...rest) => {
      if (typeof data === 'string') throw full;
      return writeSync(descriptor, data, ...rest);
    });
  }

  test.runIf(HAS_SIGNALS)("stops the run where the history's file can't grow, and nothing runs twice", async () => {
    const ids = Array.from({ length: 60 }, (_, n) => `${n + 1}_t`);
    const { server, start, run } = await setUp(Object.fromEntries(ids.map((id) => [`${id}.sql`, `[${id}]`])));
    server.on('_t', { print: 'x'.repeat(1000) });
    const { child, status } = start('--json', ['sh', '-c', 'ulimit -f 48 && exec "$@"', 'sh']);
    const [stdout, stderr] = await Promise.all([child.stdout.toArray(), child.stderr.toArray()]);
    expect(await status).toBe(1);
    expect(stderr.join('')).toMatch(/history can't be written, so no more tasks start: EFBIG/);
    expect(jsonLines(stdout.join('')).at(-1)).toMatchObject({ state: 'failed', not_run: expect.any(Array) });
    expect(server.batches.length).toBeGreaterThan(0);
    expect((await run('--resume')).status).toBe(0);
    expect(server.batches).toEqual(ids.map((id) => `[${id}]`));
  });

  test('still takes the endings of the tasks under way, with their XComs', async () => {
    const server = await scripted();
    const { step, release } = pause();
    server.on('opening', step, ...Array(100).fill({ print: 'x'.repeat(1000) }), batch(7));
    const folder = folderWith({ ...THREE, '1_other.sql': 'opening too' });
    const running = runFolder(folder, server.connection);
    await vi.waitFor(() => expect(server.batches).toHaveLength(2), PATIENTLY);
    fillDisk();
    release();
    expect(await running).toMatchObject({ state: 'failed', ends: { '1_open': 'success', '1_other': 'success' } });
    expect(server.batches).toHaveLength(2);
    vi.restoreAllMocks();
    expect((await runFolder(folder, server.connection, { selection: { kind: 'resume' } })).state).toBe('success');
    expect(server.batches.slice(2)).toEqual(['load 7', 'ending']);
  });

  test('refuses a resume that it could not record', async () => {
    const server = await scripted();
    server.once('a', { error: 'no' });
    const folder = folderWith({ 'a.sql': 'a' });
    await runFolder(folder, server.connection);
    fillDisk();
    const { refusal } = await runFolder(folder, server.connection, { selection: { kind: 'resume' } });
    expect(refusal).toMatch(/history can't be written.*ENOSPC/);
    expect(server.batches).toEqual(['a']);
  });

  test('says which success it may have lost', async () => {
    const server = await scripted();
    vi.spyOn(fs, 'fdatasyncSync').mockImplementation(() => {
      throw new Error('EIO: i/o error');
    });
    const { state, events } = await runFolder(folderWith(THREE), server.connection);
    expect(state).toBe('failed');
    expect(events).toContainEqual({ trouble: expect.stringContaining('1_open succeeded, but the history may not') });
    expect(server.batches).toEqual(['opening']);
  });
});

describe('the files of version 0.1.0', () => {
  const stored = (name) => fs.readFileSync(path.join(import.meta.dirname, '../cases/saved-runs', name), 'utf8');

  test('open whole, and their run resumes', async () => {
    const token = "{{ ti.xcom_pull(task_ids='2_sign_in')[0].access_token }}";
    const made = await setUp({
      'sqldag.yml': 'allow: [sql-syntax]\nparams: { region: EU, db_password: none }\nenvironments: { dev: {} }',
      '1_open.sql': 'opening',
      '2_sign_in.sql': 'sign_in',
      '3_load.sql': `{{ run_id }} {{ ds }} {{ params.region }} {{ params.db_password }} ${PULL} ${token}`,
      '4_end.sql': 'ending',
    });
    const { server, run, history, savedFile } = made;
    await run('--task 4_end');
    fs.rmSync(recordFile(history, readRuns(history)[0].id));
    fs.writeFileSync(savedFile(), stored('saved-run.json'));
    const record = JSON.parse(stored('record.json'));
    fs.writeFileSync(recordFile(history, record.id), stored('record.json'));

    expect(readRuns(history)).toEqual([record]);
    expect((await run('--resume')).status).toBe(0);
    expect(server.batches.slice(1)).toEqual(['r1 2025-01-31 US pw-released 7 tok-released', 'ending']);
    expect(fs.readFileSync(savedFile(), 'utf8')).not.toContain('-released');
  });
});
