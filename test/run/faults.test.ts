// A connection that breaks, or goes silent, at each phase of a task.
import net from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { folderWith } from '../support/cli';
import { pause } from '../support/tds-server';
import { connectionTo, numbers, PATIENTLY, rawServer, runFolder, scripted } from './support';

/** Stands between the runner and a scripted server, and calls `fault` in place of passing on the nth request. */
async function runBroken(nth, fault, header = '') {
  const server = await scripted();
  let connections = 0;
  let cancel = () => {};
  const { port } = await rawServer((client) => {
    let requests = 0;
    connections++;
    const upstream = net.connect(server.port, '127.0.0.1').on('error', () => {});
    onTestFinished(() => void [client.destroy(), upstream.destroy()]);
    upstream.pipe(client);
    client.on('data', (bytes) => {
      if (++requests < nth) upstream.write(bytes);
      else if (requests === nth) fault(client, cancel);
    });
  });
  const onEvent = (_, abort) => {
    cancel = abort;
  };
  const folder = folderWith({ 't.sql': `${header}first\nGO\nsecond` });
  const { state, events } = await runFolder(folder, connectionTo(port), { onEvent });
  const errors = events.filter(({ event }) => event === 'error').map(({ text }) => text);
  return { state, errors, connections, sent: server.batches.length };
}

const PHASES = ['the greeting', 'the login', "the session's settings", 'a batch', 'a later batch', 'the last question'];

describe.each(PHASES.map((phase, at) => [phase, at + 1, Math.max(at - 3, 0)]))('at %s', (_, nth, sent) => {
  const failedWith = (words) => ({ state: 'failed', errors: [expect.stringMatching(words)], connections: 1, sent });

  test.each(['end', 'resetAndDestroy'])('a socket cut by %s fails the task, once', async (cut) => {
    const ran = await runBroken(nth, (client) => client[cut]());
    // A server without TLS may hang up there because TLS was asked for, so it is tried without.
    const connections = PHASES[nth - 1] === 'the login' ? 2 : 1;
    expect(ran).toEqual({ ...failedWith(nth > 3 ? /connection was lost/ : /127\.0\.0\.1/), connections });
  });

  // Once logged in, each of these waits five seconds for the cancel's answer; task.test.ts has that case.
  if (nth > 3) return;
  test('a cancel ends the wait for a silent server', async () => {
    expect(await runBroken(nth, (_, cancel) => cancel())).toEqual(failedWith(/cancelled/));
  });
});

test('a cancel after the last batch has ended leaves the task a success', async () => {
  const server = await scripted();
  const { step, release } = pause();
  server.on('@@TRANCOUNT', step, { columns: [''], rows: [[0]] });
  let cancel = () => {};
  const ran = runFolder(folderWith({ 't.sql': 'a' }), server.connection, {
    onEvent(_, abort) {
      cancel = abort;
    },
  });
  await vi.waitFor(() => expect(server.sessions[0]?.batches).toHaveLength(2), PATIENTLY);
  cancel();
  release();
  expect(await ran).toMatchObject({ state: 'success', ends: { t: 'success' } });
});

test('execution_timeout ends the wait for a server that never answers', async () => {
  const { errors } = await runBroken(1, () => {}, '/* sqldag\nexecution_timeout: 1s\n*/\n');
  expect(errors).toEqual(['The task was stopped at its execution_timeout of 1s. Nothing was sent.']);
});

test.each([
  ['a lost connection', [{ ...numbers(2), unfinished: true }, 'drop'], 'columns row row incomplete error'],
  ['a cancel', [{ ...numbers(3), unfinished: true }, 'hang'], 'columns row row row incomplete error'],
  ['an error', [{ ...numbers(2), unfinished: true }, { error: 'Divide by zero' }], 'columns row row incomplete error'],
  ['nothing, if it had ended', [numbers(2), 'drop'], 'columns row row count error'],
])('a result set is marked as cut off by %s', async (_, steps, kinds) => {
  const server = await scripted();
  server.on('first', ...steps);
  const onEvent = ({ values }, cancel) => values?.[0] === '2' && cancel();
  const { events, xcoms } = await runFolder(folderWith({ 't.sql': 'first' }), server.connection, { onEvent });
  expect(events.map(({ event }) => event).join(' ')).toBe(`task sql ${kinds} task run`);
  expect(xcoms.t).toBeUndefined();
});
