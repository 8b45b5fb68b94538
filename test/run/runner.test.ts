// The built runner process, started as the editor starts it.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { startJob, testConnection } from '../../client/src/run/runner';
import { historyFolder, readRuns } from '../../server/src/run/history/records';
import { DIST, folderWith } from '../support/cli';
import { numbers, PATIENTLY, scripted } from './support';

const RUNNER = path.join(DIST, 'runner.js');
const context = { runId: 'r1', logicalDate: '2025-01-01T00:00:00+00:00', params: {}, variables: {}, xcoms: {} };

function requestFor({ connection }, fields = {}) {
  const folder = folderWith({ 't.sql': 'saved' });
  const plan = { path: folder, openFiles: {}, context, selection: { kind: 'tasks', tasks: ['t'] } };
  vi.stubEnv('XDG_STATE_HOME', path.join(folder, '../state'));
  return {
    type: 'execute',
    ...plan,
    connections: { mssql_default: connection },
    maxRows: 10_000,
    ...fields,
  };
}

function start(request) {
  const received = [];
  const job = startJob(RUNNER, request, (reply) => received.push(...(reply.events ?? [reply])));
  return { ...job, received };
}

async function finish(request) {
  const { ended, received } = start(request);
  expect(await ended).toContain('exit status 0');
  return received;
}

test('tests a connection', async () => {
  const server = await scripted();
  const { signal } = new AbortController();
  expect(await testConnection(RUNNER, server.connection, signal)).toBeUndefined();
  expect(await testConnection(RUNNER, { ...server.connection, password: 'no' }, signal)).toMatchObject({
    cause: 'login',
  });
  expect(server.batches).toEqual([]);
});

test('runs the unsaved text, and hands back the XCom', async () => {
  const server = await scripted();
  server.on('unsaved r1', numbers(1));
  const request = requestFor(server);
  expect(
    await finish({ ...request, openFiles: { [path.join(request.path, 't.sql')]: 'unsaved {{ run_id }}' } }),
  ).toEqual([
    { type: 'plan', plan: expect.objectContaining({ errors: [] }) },
    { type: 'started', record: readRuns(historyFolder(request.path))[0].id },
    { event: 'task', task: 't', state: 'running', server: `127.0.0.1:${server.port}/DW`, source: 'the test' },
    { event: 'sql', task: 't', text: 'unsaved r1' },
    { event: 'columns', task: 't', columns: [{ name: 'n', type: 'int' }] },
    { event: 'row', task: 't', values: ['0'] },
    { event: 'count', task: 't', rows: 1 },
    { event: 'task', task: 't', state: 'success' },
    { type: 'xcom', task: 't', value: '[{"n": 0}]' },
    { event: 'run', run_id: 'r1', state: 'success' },
  ]);
});

test('runs a file outside every pipeline', async () => {
  const server = await scripted();
  const request = requestFor(server);
  expect((await finish({ ...request, path: path.join(request.path, 't.sql') })).at(-1).state).toBe('success');
  expect(server.batches).toEqual(['saved']);
});

test('sends the first rows of each result set in order, and counts the rest', async () => {
  const server = await scripted();
  server.on('saved', numbers(5000), numbers(2));
  const received = await finish(requestFor(server, { maxRows: 3000 }));
  const rows = received.filter(({ event }) => event === 'row');
  expect(rows.map(({ values }) => Number(values[0]))).toEqual([...Array(3000).keys(), 0, 1]);
  const omitted = received.slice(
    3005,
    received.findIndex(({ event }) => event === 'count'),
  );
  expect(omitted.reduce((sum, { type, rows }) => sum + (type === 'rowsOmitted' ? rows : Number.NaN), 0)).toBe(2000);
});

test('says why a login failed', async () => {
  const received = await finish(requestFor(await scripted({ password: 'another' })));
  expect(received.slice(4)).toMatchObject([
    { event: 'error', file: null, line: null, number: null },
    { event: 'task', state: 'failed' },
    { type: 'connectionFailed', task: 't', connId: 'mssql_default', failure: { cause: 'login' } },
    { type: 'xcom' },
    { event: 'run', state: 'failed' },
  ]);
});

test('plans without connecting', async () => {
  const server = await scripted();
  expect(await finish(requestFor(server, { type: 'plan' }))).toMatchObject([
    { plan: { tasks: [{ id: 't', action: 'run' }], connIds: ['mssql_default'], errors: [] } },
  ]);
  expect(server.logins).toEqual([]);
});

test.each([
  [{ selection: { kind: 'tasks', tasks: ['gone'] } }, "no longer has the task 'gone'"],
  [{ agreed: ['t', 'u'] }, 'has changed since its plan was shown'],
  [{ path: path.join(DIST, 'gone') }, 'There is no file or folder'],
])('refuses %j', async (fields, words) => {
  expect(await finish(requestFor(await scripted(), fields))).toMatchObject([
    { plan: { errors: [{ text: expect.stringContaining(words) }] } },
    { event: 'run', state: 'failed' },
  ]);
});

test('streams a message, and then cancels the statement', async () => {
  const server = await scripted();
  server.on('saved', { print: 'working' }, 'hang');
  const { received, cancel, ended } = start(requestFor(server));
  await vi.waitFor(() => expect(received.at(-1)).toMatchObject({ text: 'working' }), PATIENTLY);
  cancel();
  await ended;
  expect(received.slice(5)).toMatchObject([
    { text: expect.stringContaining('The task was cancelled.') },
    { state: 'failed', cancelled: 'stopped' },
    { type: 'xcom' },
    { event: 'run' },
  ]);
  expect(server.sessions[0].cancelled).toBe(true);
});

test('cancels the statement and exits when the editor goes away', async () => {
  const server = await scripted();
  server.on('saved', 'hang');
  const child = fork(RUNNER, { execArgv: [] });
  child.send(requestFor(server));
  await vi.waitFor(() => expect(server.batches).toEqual(['saved']), PATIENTLY);
  child.disconnect();
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(server.sessions[0].cancelled).toBe(true);
});
