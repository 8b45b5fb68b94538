// Several tasks, from their files to the scripted server.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { RUNS_KEPT, readRuns, recordsOf, statusesOf, writeRun } from '../../server/src/run/history/records';
import { folderWith } from '../support/cli';
import { PASSWORD, pause } from '../support/tds-server';
import { numbers, PATIENTLY, runFolder, scripted } from './support';

/** Each of `names` is a file whose SQL is its own name, in upper case. */
async function setUp(manifest, names, more = {}) {
  const server = await scripted();
  const files = names.split(' ').map((name) => [`${name}.sql`, `SELECT '${path.basename(name).toUpperCase()}'`]);
  const folder = folderWith({ 'sqldag.yml': manifest, ...Object.fromEntries(files), ...more });
  async function run(selection = { kind: 'all' }, options = {}) {
    const before = server.batches.length;
    const ran = await runFolder(folder, server.connection, { selection, parallel: 1, ...options });
    const sent = server.batches.slice(before).map((sql) => sql.replace(/^SELECT '(\w+)'$/, '$1'));
    return { ...ran, sent: sent.join(' '), errors: ran.events.filter(({ event }) => event === 'error') };
  }
  return { server, folder, run };
}

const tasks = (ids, fields = {}) => ({ kind: 'tasks', tasks: ids.split(' '), ...fields });
const RESUME = { kind: 'resume' };
const FAILS = { error: 'no' };

describe('a selection', () => {
  const setUpChain = (more) => setUp('flow: [a >> g >> d, g.b >> g.inner, a >> e]', 'a g/b g/inner/c d e', more);

  test.each([
    [{ kind: 'all' }, 'A B E C D'],
    [{ kind: 'group', group: 'g' }, 'B C'],
    [tasks('g.inner.c', { upstream: true }), 'A B C'],
    [tasks('g.b', { downstream: true }), 'B C D'],
    [tasks('g.b', { upstream: true, downstream: true }), 'A B C D'],
    [tasks('d a'), 'A D'],
  ])('%j', async (selection, sent) => {
    const { run } = await setUpChain();
    expect(await run(selection)).toMatchObject({ sent, state: 'success' });
  });

  test('carries a failure across the tasks that it leaves out', async () => {
    const { server, run } = await setUpChain();
    server.on("'A'", FAILS);
    expect((await run(tasks('a d'))).ends).toEqual({ a: 'failed', d: 'upstream_failed' });
  });

  test.each([
    [{ kind: 'all' }, { file: 'e.sql', line: 2 }],
    [{ kind: 'group', group: 'x' }, { text: expect.stringContaining("group 'x'") }],
    [RESUME, { text: expect.stringContaining('no task has run under this run id') }],
  ])('%j is refused', async (selection, error) => {
    const { run } = await setUpChain({ 'e.sql': '\n{{ nothing }}' });
    expect(await run(selection)).toMatchObject({ sent: '', plan: { errors: [error] } });
  });
});

test('tasks run side by side, each on its own session, up to the limit', async () => {
  const { server, run } = await setUp('', 'a b c');
  const { step, release } = pause();
  server.on(/'[ABC]'/, step);
  const started = [];
  const ran = run(undefined, { parallel: 2, onEvent: ({ state, task }) => state === 'running' && started.push(task) });
  await vi.waitFor(() => expect(server.batches).toHaveLength(2), PATIENTLY);
  expect(started).toEqual(['a', 'b']);
  release();
  expect((await ran).state).toBe('success');
  expect(server.sessions).toHaveLength(3);
});

test('a cancel stops every statement, and starts no handler', async () => {
  const { server, run } = await setUp(
    'tasks: { h: { trigger_rule: one_failed } }\nflow: ["[a, b] >> [c, h]"]',
    'a b c h',
  );
  server.on(/'[AB]'/, { print: 'working' }, 'hang');
  let working = 0;
  const onEvent = ({ event }, cancel) => event === 'message' && ++working === 2 && cancel();
  const { ends, events, history } = await run(undefined, { parallel: 2, onEvent });
  expect(ends).toEqual({ a: 'failed', b: 'failed' });
  expect(events.at(-1)).toEqual({ event: 'run', run_id: 'r1', state: 'failed', not_run: ['c', 'h'] });
  expect(server.sessions).toMatchObject([{ cancelled: true }, { cancelled: true }]);
  expect(readRuns(history)).toMatchObject([{ cancelled: true }]);
});

test('an XCom reaches a later task of the same run', async () => {
  const { server, run } = await setUp('', 'z', { 'a.sql': "PRINT {{ ti.xcom_pull(task_ids='z')[0].n }}" });
  server.on("'Z'", { columns: ['n'], rows: [[9007199254740993n]] });
  expect((await run()).sent).toBe('Z PRINT 9007199254740993');
});

test('a task of the same run that failed, was skipped or gave no rows has the XCom None, whatever it had before', async () => {
  const { server, run } = await setUp('flow: [failed >> unreached]', 'failed unreached empty', {
    'z.sql': `/* sqldag\ntrigger_rule: all_done\nallow: [hidden-failure]\n*/{{ ti.xcom_pull(task_ids=['failed', 'unreached', 'empty']) }}`,
  });
  server.on('FAILED', FAILS);
  const { sent } = await run(undefined, { context: { xcoms: { failed: { return_value: '1' } } } });
  expect(sent).toContain('[None, None, None]');
});

test.each([
  ['3.1', 'skipped'],
  ['3.2', 'success'],
])("on Airflow %s, a branch's unchosen child that didn't wait for it ends as %s", async (version, state) => {
  const tasks = '{ pick: { branch: { param: p, cases: { x: [], y: [a] } } }, a: { trigger_rule: always } }';
  const { run } = await setUp(`airflow: "${version}"\nparams: { p: x }\nallow: [hidden-failure]\ntasks: ${tasks}`, 'a');
  expect(await run(undefined, { parallel: 2 })).toMatchObject({ sent: 'A', ends: { a: state } });
});

test('a task in a cycle still runs by name', async () => {
  const { run } = await setUp('flow: [a >> b >> a]', 'a b');
  expect(await run(tasks('a'))).toMatchObject({ sent: 'A', state: 'success' });
});

test('a failed check points at its setting, is retried, and gives no XCom', async () => {
  const manifest =
    'tasks:\n  a:\n    retries: 1\n    retry_delay: 0s\n    check: { type: threshold, min_threshold: SELECT 5 }';
  const { server, run } = await setUp(manifest, 'a');
  server.on('min_threshold', { columns: ['min_threshold'], rows: [[5]] });
  server.on("'A'", { columns: ['n'], rows: [[4]] });
  const { errors, xcoms, state } = await run();
  const error = { text: 'The threshold check failed: expected at least 5, got 4 in n.', file: 'sqldag.yml', line: 5 };
  expect({ errors, state, xcom: xcoms.a }).toMatchObject({ errors: [error, error], state: 'failed', xcom: undefined });
  server.on("'A'", { columns: ['n'], rows: [[5]] });
  expect(await run()).toMatchObject({ state: 'success', xcoms: { a: '[{"n": 5}]' } });
});

describe('a branch', () => {
  const join = '\n  j: { depends_on: [q, y, n], trigger_rule: none_failed_min_one_success }';

  test.each([
    [1, 'Q Y J', 'n'],
    ['off', 'Q N J', 'y'],
  ])('on the cell %j follows one arm, and the join that is also its child', async (cell, sent, skipped) => {
    const { server, run } = await setUp(`tasks:\n  q: { branch: { if_true: [y], if_false: [n] } }${join}`, 'q y n j');
    server.on("'Q'", { columns: ['go'], rows: [[cell]] });
    const ran = await run();
    expect(ran).toMatchObject({ sent, state: 'success' });
    expect(ran.events).toContainEqual({
      event: 'task',
      task: skipped,
      state: 'skipped',
      reason: 'q took another branch',
    });
  });

  test('on a param needs no server, and fails on a value with no case', async () => {
    const manifest = `params: { p: 1 }\ntasks:\n  q: { branch: { param: p, cases: { 1: [y], 2: [n] } } }${join}`;
    const { run } = await setUp(manifest, 'y n j');
    expect((await run()).sent).toBe('Y J');
    expect((await run(undefined, { context: { params: { p: '2' } } })).sent).toBe('N J');
    expect(await run(undefined, { context: { params: { p: '3' } } })).toMatchObject({
      sent: '',
      state: 'failed',
      errors: [{ text: "The branch failed: expected the param 'p' to be '1' or '2', got '3'." }],
    });
  });
});

test('a task for another operator holds back what follows, until it is passed over', async () => {
  const manifest = 'tasks: { o: { operator: my.Operator }, b: { database: Other } }\nflow: [a >> o >> b]';
  const { run } = await setUp(manifest, 'a b');
  const held = await run();
  expect(held).toMatchObject({ sent: 'A', state: 'failed', failed: [] });
  expect(held.plan).toMatchObject({
    tasks: [{ action: 'run' }, { action: 'held', operator: 'my.Operator' }, { id: 'b', action: 'held', heldBy: 'o' }],
    connIds: ['mssql_default'],
  });
  expect(await run(RESUME, { passOver: true })).toMatchObject({ sent: 'B', state: 'success', ends: { o: 'skipped' } });
  expect(await run({ ...RESUME, tasks: ['b'] })).toMatchObject({ sent: 'B', state: 'success' });
});

test('an EmptyOperator holds nothing back, and still waits for what is before it', async () => {
  const manifest = 'tasks: { o: { operator: airflow.operators.empty.EmptyOperator } }\nflow: [a >> o >> b]';
  const { server, run } = await setUp(manifest, 'a b');
  expect(await run()).toMatchObject({ state: 'success', ends: { o: 'skipped', b: 'success' } });
  server.once("'A'", FAILS);
  expect(await run()).toMatchObject({ state: 'failed', ends: { o: 'upstream_failed', b: 'upstream_failed' } });
});

test('failure_threshold counts from run to run, in each environment, and a timeout counts', async () => {
  const manifest = 'tasks: { a: { failure_threshold: 2, execution_timeout: 2s } }\nenvironments: { dev: {}, qa: {} }';
  const { server, run } = await setUp(manifest, 'a');
  const next = async (step, environment = 'dev') => {
    server.once("'A'", step);
    return (await run(undefined, { context: { runId: `r${server.logins.length}`, environment } })).ends.a;
  };
  expect([await next('hang'), await next(FAILS), await next(FAILS)]).toEqual(['skipped', 'skipped', 'failed']);
  expect([await next(FAILS, 'qa'), await next(FAILS)]).toEqual(['skipped', 'failed']);
  expect([await next(numbers(1)), await next(FAILS)]).toEqual(['success', 'skipped']);
});

test('failure_threshold holds for a branch on a param too', async () => {
  const { run } = await setUp(
    'params: {p: z}\ntasks: {q: {failure_threshold: 1, branch: {param: p, cases: {z2: [a]}}}}',
    'a',
  );
  expect([(await run(tasks('q'))).ends.q, (await run(tasks('q'))).ends.q]).toEqual(['skipped', 'failed']);
});

describe('a resume', () => {
  const setUpAudited = () =>
    setUp('tasks: { h: { trigger_rule: one_failed } }\nflow: ["a >> b >> [c, h]"]', 'a b c h x');

  test('runs the failures and all that follows them, once', async () => {
    const { server, run } = await setUpAudited();
    server.once("'B'", FAILS);
    expect((await run()).sent).toBe('A X B H');
    expect((await run(RESUME, { context: { runId: 'r2' } })).plan.tasks).toEqual([]);
    expect(await run(RESUME)).toMatchObject({
      sent: 'B C',
      state: 'success',
      ends: { h: 'skipped' },
      plan: { kept: { a: 'success', x: 'success' } },
    });
    expect((await run(RESUME)).plan.errors).toMatchObject([
      { text: expect.stringContaining('no task of this run failed') },
    ]);
  });

  test('keeps a task that was mended by itself, and goes back to one that is named', async () => {
    const { server, run } = await setUpAudited();
    server.once("'B'", FAILS);
    await run();
    await run(tasks('b'));
    expect((await run(RESUME)).sent).toBe('C');
    expect((await run({ ...RESUME, tasks: ['a'] })).sent).toBe('A B C');
  });

  test('never passes a failed task that has been renamed', async () => {
    for (const [selection, outcome] of [
      [{ kind: 'all' }, { sent: '2_B 3_C' }],
      [
        tasks('1_a 2_b 3_c'),
        { sent: '', plan: { errors: [{ text: expect.stringContaining("'2_b' didn't succeed") }] } },
      ],
    ]) {
      const { server, folder, run } = await setUp('', '1_a 2_b 3_c');
      server.once("'2_B'", FAILS);
      await run(selection);
      fs.renameSync(path.join(folder, '2_b.sql'), path.join(folder, '2_gate.sql'));
      expect(await run(RESUME)).toMatchObject(outcome);
    }
  });

  test('stays within what was asked for', async () => {
    const { server, run } = await setUpAudited();
    server.once("'A'", FAILS);
    await run(tasks('a b'));
    expect((await run(RESUME)).sent).toBe('A B');
  });

  test("remembers a branch's choice", async () => {
    const manifest = 'tasks: { q: { branch: { if_true: [y], if_false: [n] } } }\nflow: ["a >> [n, z]"]';
    const { server, run } = await setUp(manifest, 'a q y n z');
    server.once("'A'", FAILS);
    server.on("'Q'", { columns: ['go'], rows: [[1]] });
    await run();
    expect(await run(RESUME)).toMatchObject({ sent: 'A Z', ends: { n: 'skipped' } });
  });
});

describe('the history', () => {
  test('has the context, states and messages, and no row or secret', async () => {
    const manifest = "params: { p: 1, api_token: x }\nenvironments: { dev: { variables: { api_key: 'k\"77' } } }";
    const { server, run } = await setUp(manifest, 'a b c', { 'b.sql': "PRINT '{{ var.value.api_key }} B'" });
    server.on("'A'", { columns: ['c'], rows: [['a row']] }, { columns: ['c'], rows: [['k"77']] });
    server.on("'C'", { columns: ['c'], rows: [[PASSWORD]] });
    server.on(" B'", { print: `k"77 ${PASSWORD}` }, FAILS);
    const context = { params: { p: '2', api_token: '"t-88"' }, variables: { db_password: 'v-99' } };
    const { history, events, xcoms } = await run(undefined, { context });
    expect(xcoms).toEqual({ a: expect.any(String), c: '[{"c": {"sqldag_withheld": true}}]' });
    expect(events).toContainEqual({ event: 'sql', task: 'b', text: "PRINT '*** B'" });
    const [record] = readRuns(history);
    expect(record).toMatchObject({
      state: 'failed',
      context: { environment: 'dev', runId: 'r1', params: { p: '2' } },
      withheld: ['api_token'],
      tasks: [
        { id: 'a', state: 'success', tries: 1, endedAt: expect.any(Number), entries: Array(4).fill({ rows: 1 }) },
        { id: 'b', state: 'failed', entries: [{ text: '*** ***' }, { kind: 'error', file: 'b.sql', line: 1 }] },
        { id: 'c', state: 'success' },
      ],
    });
    const saved = fs.readFileSync(path.join(history, `${record.id}.run.json`), 'utf8');
    for (const secret of ['a row', '"77', 't-88', 'v-99', PASSWORD]) expect(saved).not.toContain(secret);
  });

  test('keeps the first and last messages, and an error among the rest', async () => {
    const { server, run } = await setUp('', 'a');
    const prints = Array.from({ length: 500 }, (_, n) => ({ print: String(n) }));
    server.on("'A'", ...prints.toSpliced(300, 0, FAILS));
    const { entries } = readRuns((await run()).history)[0].tasks[0];
    expect(entries).toHaveLength(221);
    expect(entries.slice(199, 203)).toMatchObject([{ text: '199' }, { entries: 281 }, { text: 'no' }, { text: '481' }]);
  });

  test('drops old runs but not how their tasks stand, and passes by what it cannot read', async () => {
    const { server, run } = await setUp('', 'a b');
    server.on("'A'", FAILS);
    await run();
    const { history } = await run(tasks('b'));
    const [last] = readRuns(history);
    for (let n = 0; n < RUNS_KEPT; n++) writeRun(history, { ...last, id: `${last.id}${n}` });
    expect(fs.readdirSync(history)).toHaveLength(RUNS_KEPT);
    fs.writeFileSync(path.join(history, '8.run.json'), '{"version": 1, "id');
    fs.writeFileSync(path.join(history, '9.run.json'), JSON.stringify({ ...last, version: 2 }));
    expect(readRuns(history).map(({ selection }) => selection)).toEqual(Array(RUNS_KEPT).fill('tasks'));
    expect(statusesOf(recordsOf(readRuns(history), 'r1', undefined), ['a']).get('a').state).toBe('failed');
  });

  test("that can't be written is reported once, and stops nothing", async () => {
    const { run } = await setUp('', 'a b', { '../history': 'a file' });
    const { state, events } = await run();
    expect(state).toBe('success');
    expect(events.filter(({ trouble }) => trouble)).toEqual([{ trouble: expect.stringContaining("can't be kept") }]);
  });
});
