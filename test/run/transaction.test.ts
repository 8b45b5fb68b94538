import { expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { stoppingAtError, TRANSACTION_TEXTS } from '../../server/src/run/task/transaction';
import { folderWith } from '../support/cli';
import { pause } from '../support/tds-server';
import { PATIENTLY, runFolder, scripted } from './support';
import { SCRIPTED_TRANSACTIONS, STATEMENTS, STOPPING_CASES } from './transaction-cases';

const { committed, rolledBack, rolledBackUnlessEnded } = TRANSACTION_TEXTS;

async function run(server, sql: string, { keys = {}, files = {}, selection = {}, onEvent = undefined } = {}) {
  const manifest = stringify({ defaults: { transaction: true }, tasks: { t: { allow: ['sql-syntax'], ...keys } } });
  const folder = folderWith({ 't.sql': sql, 'sqldag.yml': manifest, ...files });
  const options = { selection: { kind: 'tasks', tasks: ['t'], ...selection }, onEvent };
  const { events, ends } = await runFolder(folder, server.connection, options);
  const of = (kind: string) => events.filter(({ event }) => event === kind);
  return {
    state: ends.t,
    end: of('task').at(-1),
    errors: of('error'),
    messages: of('message').map(({ text }) => text),
  };
}

/** Cancels the run once the server has a batch with that text. */
const cancelAt =
  (server, text: string, then = () => {}) =>
  (event, cancel) => {
    const hasIt = () => expect(server.batches.join()).toContain(text);
    if (event.state === 'running') void vi.waitFor(hasIt, PATIENTLY).then(cancel).then(then);
  };

test.for(STOPPING_CASES)('what is sent for $sql', ({ sql, sent }) => {
  expect(stoppingAtError(sql)).toBe(sent);
});

test.for(SCRIPTED_TRANSACTIONS)('$name', async ({ sql, check, pulled, script, sent, error, fate }) => {
  const server = await scripted();
  script(server);
  const files = pulled ? { 'u.sql': "PRINT {{ ti.xcom_pull('t') | length }}" } : {};
  const { state, errors, messages } = await run(server, sql, { keys: { check }, files });
  expect(server.sessions.map(({ batches }) => batches)).toEqual([sent]);
  expect(errors.map(({ text }) => text)).toEqual(error ? [expect.stringContaining(error)] : []);
  expect([state, messages]).toEqual([error ? 'failed' : 'success', [fate]]);
});

test.for([
  ['hang', 'PRINT 1', 'stopped', rolledBack],
  ['outlastCancel', 'PRINT 1', 'stopped', rolledBack],
  ['outlastCancel', 'EXEC p', 'stopped', rolledBack],
  ['outlastCancel', 'EXEC ends', 'too_late', rolledBackUnlessEnded],
])('a cancel at %s of %s', async ([step, sql, cancelled, fate]) => {
  const server = await scripted();
  server.on(sql, step, { count: 1 });
  if (fate !== rolledBack) server.on(STATEMENTS.count, { columns: [''], rows: [[0]] });
  const { end, messages } = await run(server, sql, { onEvent: cancelAt(server, sql) });
  expect([end, messages]).toMatchObject([{ state: 'failed', cancelled }, [fate]]);
  expect(server.batches).not.toContain(STATEMENTS.commit);
});

test('a cancel leaves a COMMIT to finish, and the task succeeds', async () => {
  const server = await scripted();
  const held = pause();
  server.on(STATEMENTS.commit, held.step);
  const { state, messages } = await run(server, 'PRINT 1', { onEvent: cancelAt(server, '> 0 COMMIT', held.release) });
  expect([state, messages, server.sessions[0].cancelled]).toEqual(['success', [committed], false]);
});

test('a timeout rolls back, and the retry is a transaction of its own', async () => {
  const server = await scripted();
  server.once('PRINT 1', 'hang');
  const keys = { execution_timeout: '2s', retries: 1, retry_delay: '0s' };
  const { state, messages } = await run(server, 'PRINT 1', { keys });
  expect([state, messages]).toEqual(['success', [rolledBack, committed]]);
  expect(server.sessions.map(({ batches }) => batches.at(-1))).toEqual([STATEMENTS.rollback, STATEMENTS.commit]);
});

test("an error is at the line that Babelfish's CATCH block tells", async () => {
  const server = await scripted();
  server.on('PRINT 3', { print: 'The error is in line 2 of its batch' }, { error: 'Boom', line: 4 });
  const { errors, messages } = await run(server, 'PRINT 1\nGO\nPRINT 2\nPRINT 3\nPRINT 4');
  expect([errors, messages]).toMatchObject([[{ file: 't.sql', line: 4 }], [rolledBack]]);
});

test('a selection is one transaction too, with no check', async () => {
  const server = await scripted();
  const selection = { kind: 'span', file: 't.sql', span: { start: 0, end: 7 } };
  const { state } = await run(server, 'PRINT 1\nPRINT 2', { keys: { check: { type: 'truthy' } }, selection });
  expect([state, server.batches]).toEqual([
    'success',
    [STATEMENTS.begin, stoppingAtError('PRINT 1'), STATEMENTS.commit],
  ]);
});

test('a model is left to its own transaction', async () => {
  const server = await scripted();
  const { state } = await run(server, 'SELECT 1 AS n', { keys: { materialize: 'table' } });
  expect(state).toBe('success');
  expect(server.batches).not.toContain(STATEMENTS.begin);
});
