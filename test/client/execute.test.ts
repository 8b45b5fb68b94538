// The runner is a small script here, so that it can end in ways that the real one should not.
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { execute } from '../../client/src/run/execute';
import { requestPlan, testConnection } from '../../client/src/run/runner';
import { waitingTasks } from '../../client/src/run/runs';
import { PATIENTLY } from '../run/support';
import { folderWith } from '../support/cli';

const connection = { host: '127.0.0.1', port: 1433, user: 'etl', password: 'hunter2-secret' };

function runner(body) {
  const script = `
    const emit = (event, then) => process.send({ type: 'events', at: 1000, events: [{ task: 't', ...event }] }, then);
    process.on('message', (request) => { ${body} });`;
  return path.join(folderWith({ 'runner.cjs': script }), 'runner.cjs');
}

function start(script, ids = ['t']) {
  const run = { state: 'running', tasks: waitingTasks(ids) };
  const texts = (index = 0) => run.tasks[index].transcript.entries.map((entry) => entry.text);
  const states = () => run.tasks.map(({ state }) => state);
  return { run, texts, states, ...execute(script, { connections: { dw: connection } }, run, () => {}) };
}

test('a crash fails each task at work, marks the rows that were arriving, and leaves the others', async () => {
  const { outcome, states, run } = start(
    runner(`for (const task of ['done', 'a', 'b']) emit({ event: 'task', task, state: 'running' });
      emit({ event: 'task', task: 'done', state: 'success' });
      for (const task of ['a', 'b']) emit({ event: 'columns', task, columns: [] });
      emit({ event: 'count', task: 'b', rows: 0 }, () => process.exit(3))`),
    ['done', 'a', 'b', 'later'],
  );
  expect(await outcome).toBe('failed');
  expect(states()).toEqual(['success', 'failed', 'failed', 'not_run']);
  expect(run.tasks.flatMap(({ transcript }) => transcript.results.map((each) => each.incomplete))).toEqual([
    true,
    false,
  ]);
});

test('a plan that went wrong after it was agreed fails with its own words', async () => {
  const plan = { errors: [{ text: 'The files changed.', file: null, line: null }] };
  const script = runner(`process.send({ type: 'plan', plan: ${JSON.stringify(plan)} }, () => process.exit())`);
  const { outcome, texts, states } = start(script, ['t', 'u']);
  expect([await outcome, texts(), states()]).toEqual(['failed', ['The files changed.'], ['failed', 'not_run']]);
});

test('a crash fails the task after its output, with the cause but no stack or password', async () => {
  const { outcome, texts } = start(
    runner(
      `emit({ event: 'message', text: 'before' }, () => { throw new TypeError('bad ' + request.connections.dw.password); })`,
    ),
  );
  expect(await outcome).toBe('failed');
  expect(texts()).toEqual(['before', 'The runner process stopped unexpectedly (exit status 1). TypeError: bad ***']);
});

test('a runner that is missing fails the task, a plan and a test of the connection', async () => {
  const missing = path.join(folderWith({}), 'runner.js');
  const { outcome, texts } = start(missing);
  expect(await outcome).toBe('failed');
  expect(texts()).toEqual([expect.stringContaining('Cannot find module')]);
  const failure = await testConnection(missing, connection, new AbortController().signal);
  expect(failure).toEqual({ cause: 'other', text: texts()[0] });
  expect((await requestPlan(missing, {})).errors).toMatchObject([{ text: texts()[0] }]);
});

test('a runner that exits quietly before the task ends has not succeeded', async () => {
  expect(await start(runner('process.exit(0)')).outcome).toBe('failed');
});

test('the password is in neither the arguments nor the environment, and our flags are not inherited', async () => {
  const { outcome, texts } = start(
    runner(`const { argv, execArgv, env } = process;
      emit({ event: 'message', text: JSON.stringify({ argv, execArgv, env }) }, () => process.exit())`),
  );
  await outcome;
  expect(texts()[0]).not.toContain(connection.password);
  expect(JSON.parse(texts()[0])).toMatchObject({ execArgv: [], env: { ELECTRON_RUN_AS_NODE: '1' } });
});

test.each([
  [{ state: 'failed', cancelled: 'stopped' }, 'cancelled'],
  [{ state: 'failed', cancelled: 'too_late' }, 'cancelled_late'],
  [{ state: 'failed', cancelled: 'unconfirmed' }, 'cancel_unconfirmed'],
  [{ state: 'failed' }, 'failed'],
  [{ state: 'success' }, 'success'],
])('a task that answers a cancel with %j ends as %s', async (answer, state) => {
  const { outcome, cancel, run, states } = start(
    runner(`if (request.type !== 'cancel') return;
      emit({ event: 'task', ...${JSON.stringify(answer)} });
      emit({ event: 'run', state: '${answer.state}' }, () => process.exit())`),
  );
  cancel();
  expect(run.state).toBe('cancelling');
  expect([await outcome, states()]).toEqual([state, [state]]);
});

test('a runner that ignores a cancel is ended', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const { outcome, cancel, texts } = start(runner(''));
  cancel();
  vi.runAllTimers();
  expect(await outcome).toBe('cancelled');
  expect(texts()).toEqual(['The cancel got no answer, so the connection was closed.']);
});

test('a task that had sent its SQL by then may have committed', async () => {
  const { outcome, cancel, texts, run } = start(
    runner(`emit({ event: 'task', state: 'running' }); emit({ event: 'sql', text: 'INSERT' })`),
  );
  await vi.waitFor(() => expect(run.tasks[0].sql).toBe('INSERT'), PATIENTLY);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  cancel();
  vi.runAllTimers();
  expect(await outcome).toBe('cancel_unconfirmed');
  expect(texts().at(-1)).toContain('may have been committed');
});

test('leaving a test of the connection ends its process', async () => {
  const left = new AbortController();
  const failure = testConnection(runner(''), connection, left.signal);
  left.abort();
  expect((await failure).cause).toBe('other');
});
