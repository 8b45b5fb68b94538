// The arguments of DAG that a local run follows.
import { expect, test } from 'vitest';
import { folderWith } from '../support/cli';
import { runFolder, scripted } from './support';

test('max_active_tasks holds back the other tasks', async () => {
  const server = await scripted();
  const folder = folderWith({
    'sqldag.yml': 'dag_args: { max_active_tasks: 1 }',
    'a.sql': 'PRINT 1',
    'b.sql': 'PRINT 2',
  });
  const { events } = await runFolder(folder, server.connection);
  const states = events.filter(({ event }) => event === 'task').map(({ task, state }) => `${task} ${state}`);
  expect(states).toEqual(['a running', 'a success', 'b running', 'b success']);
});

test('fail_fast stops all but the teardowns, with no retry, and a resume takes them up', async () => {
  const server = await scripted();
  server.on('EXEC bad', { error: 'No' });
  server.on('EXEC slow', 'hang');
  const folder = folderWith({
    'sqldag.yml': `dag_args: { fail_fast: true }
defaults: { retries: 1, retry_delay: 0s }
tasks: { a_bad: { sql: EXEC bad, retries: 0 }, b_slow: { sql: EXEC slow }, c_queued: { sql: PRINT 1 }, d_after: { sql: PRINT 3 }, tidy: { sql: PRINT 2, teardown: true } }
flow: [a_bad >> tidy, a_bad >> d_after]`,
  });
  const { plan, state, ends } = await runFolder(folder, server.connection, { parallel: 2 });
  expect(plan.errors).toEqual([]);
  expect([state, ends]).toEqual([
    'failed',
    { a_bad: 'failed', b_slow: 'failed', c_queued: 'upstream_failed', d_after: 'upstream_failed', tidy: 'success' },
  ]);
  expect(server.batches.filter((sql) => sql === 'EXEC slow').length).toBeLessThan(2);

  const mended = await scripted();
  expect((await runFolder(folder, mended.connection, { selection: { kind: 'resume' } })).state).toBe('success');
  expect(mended.batches).toEqual(expect.arrayContaining(['EXEC bad', 'EXEC slow', 'PRINT 1']));
});
