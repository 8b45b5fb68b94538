import dns from 'node:dns';
import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openSession } from '../../server/src/sqlserver/open';
import { connectionTo, numbers, PATIENTLY, rawServer, scripted, stoppedPort } from '../run/support';
import { PASSWORD, pause, startTdsServer } from '../support/tds-server';

const open = (connection, signal = new AbortController().signal) => openSession(connection, signal);
const ignore = () => undefined;

test('logs in once, and sends nothing between batches', async () => {
  const server = await scripted();
  const { session } = await open(server.connection);
  await session.execute('A', ignore);
  await session.execute('B', ignore);
  session.close();
  expect(server.logins).toEqual([{ user: 'etl', database: 'DW', accepted: true }]);
  expect(server.sessions[0].batches).toEqual(['A', 'B']);
  await vi.waitFor(() => expect(server.sessions[0].closed).toBe(true), PATIENTLY);
});

test('a wrong password', async () => {
  const { connection, port } = await scripted({ password: 'another' });
  expect((await open(connection)).failure).toEqual({
    cause: 'login',
    isRefusal: true,
    text: `127.0.0.1:${port} refused the login: Login failed for user 'etl'. Check the user and password. The connection is from the test.`,
  });
});

test('an unknown database is not blamed on the password', async () => {
  const { connection } = await scripted({ databases: ['other'] });
  expect((await open(connection)).failure).toEqual({
    cause: 'other',
    isRefusal: true,
    text: expect.stringContaining("The database 'DW' does not exist"),
  });
});

test('a self-signed certificate is refused before the password is sent, unless it is trusted', async () => {
  const server = await scripted({ tls: true });
  const connection = { ...server.connection, encrypt: true };
  expect((await open(connection)).failure).toEqual({
    cause: 'certificate',
    text: expect.stringMatching(/is not trusted: self.signed certificate.* set trustServerCertificate to true/),
  });
  expect(server.logins).toEqual([]);
  const { session } = await open({ ...connection, trustServerCertificate: true });
  expect(await session.execute('A', ignore)).toEqual({ end: 'done' });
});

test('the password goes unencrypted to another computer only when that is asked for', async () => {
  const server = await scripted();
  const lookup = vi.spyOn(dns, 'lookup');
  lookup.mockImplementation((_host, _options, found) => found(null, [{ address: '127.0.0.1', family: 4 }]));
  onTestFinished(() => lookup.mockRestore());
  const connection = { ...server.connection, host: 'db.localhost' };
  expect((await open({ ...connection, encrypt: true })).failure.text).toContain('it does not offer encryption');
  expect(server.logins).toEqual([]);
  expect(await open(connection)).toHaveProperty('session');
  expect(await open({ ...server.connection, encrypt: true })).toHaveProperty('session');
});

test.each([
  [{ tls: true }, false],
  [{ tls: 'forced' }, false],
  [{ tls: 'old' }, false],
  [{ tls: false }, true],
  [{ tls: false, hangsUp: true }, true],
])('with encrypt false and the server %j, the password is readable: %s', async (options, isReadable) => {
  const server = await startTdsServer(options);
  onTestFinished(server.close);
  const { session, failure } = await open({ ...connectionTo(server.port), encrypt: false });
  expect(failure).toBeUndefined();
  expect(await session.execute('A', ignore)).toEqual({ end: 'done' });
  expect(server.sawPassword).toBe(isReadable);
});

test('a server that is down', async () => {
  const port = await stoppedPort();
  expect((await open(connectionTo(port))).failure).toEqual({
    cause: 'unreachable',
    text: expect.stringContaining(`Nothing is listening at 127.0.0.1:${port}. Check that the server is running`),
  });
});

test.each([
  ['hangs up', (socket) => socket.destroy()],
  ['speaks HTTP', (socket) => socket.end('HTTP/1.1 400 Bad Request\r\n\r\n')],
])('a server that %s', async (_, behave) => {
  const { port } = await rawServer(behave);
  const { failure } = await open(connectionTo(port));
  expect(failure.text).toContain(`Can't connect to 127.0.0.1:${port}: `);
  expect(failure.text).not.toContain(PASSWORD);
});

test('a login that gets no answer can be given up', async () => {
  const cancelled = new AbortController();
  const { port } = await rawServer((socket) => socket.once('data', () => cancelled.abort()));
  expect((await open(connectionTo(port), cancelled.signal)).failure.text).toContain('cancelled');
});

test('a message is delivered while its batch still runs', async () => {
  const server = await scripted();
  const { step, release } = pause();
  server.on('A', { print: 'early' }, step, { print: 'late' });
  const { session } = await open(server.connection);
  const texts = [];
  await session.execute('A', ({ text }) => {
    texts.push(text);
    release();
  });
  expect(texts).toEqual(['early', 'late']);
});

test('reads no further row while the sink is behind', async () => {
  const server = await scripted();
  server.on('A', numbers(5000));
  const { session } = await open(server.connection);
  const { step, release } = pause();
  let seen = 0;
  const ending = session.execute('A', () => (++seen === 10 ? step.until : undefined));
  await vi.waitFor(() => expect(seen).toBeGreaterThanOrEqual(10), PATIENTLY);
  for (let turn = 0; turn < 200; turn++) await nextTurn();
  expect(seen).toBe(10);
  release();
  expect(await ending).toEqual({ end: 'done' });
  expect(seen).toBe(5002);
});

test('a cancel ends a batch whose sink never catches up', async () => {
  const server = await scripted();
  server.on('A', numbers(5000), 'hang');
  const cancelled = new AbortController();
  const { session } = await open(server.connection, cancelled.signal);
  const ending = session.execute('A', () => {
    setImmediate(() => cancelled.abort());
    return new Promise(ignore);
  });
  expect(await ending).toEqual({ end: 'cancelled', effect: 'stopped' });
  expect(server.sessions[0].cancelled).toBe(true);
});

test('a connection lost while the sink is behind on a whole reply is no crash', async () => {
  const server = await scripted();
  server.on('A', numbers(5));
  const { session } = await open(server.connection);
  const ending = session.execute('A', () => {
    void server.close();
    return new Promise(ignore);
  });
  expect(await ending).toEqual({ end: 'lost', cause: 'the server closed it' });
});

test('a connection lost between batches is not made again', async () => {
  const server = await scripted();
  const { session } = await open(server.connection);
  server.on('A', 'drop');
  expect(await session.execute('A', ignore)).toEqual({ end: 'lost', cause: 'the server closed it' });
  expect(await session.execute('B', ignore)).toEqual({ end: 'lost', cause: 'the server closed it' });
  expect(server.logins).toHaveLength(1);
});

test('all that came before a lost connection is delivered, even to a slow sink', async () => {
  const server = await scripted();
  server.on('A', numbers(50), { error: 'fatal', severity: 20 }, 'drop');
  const { session } = await open(server.connection);
  const events = [];
  const ending = await session.execute('A', (event) => nextTurn(events.push(event)));
  expect(ending.end).toBe('lost');
  expect(events.at(-1)).toMatchObject({ event: 'error', text: 'fatal' });
});

test('severity 10 is a message, and 11 an error', async () => {
  const server = await scripted();
  server.on('A', { error: 'notice', severity: 10 }, { error: 'fault', severity: 11 });
  const { session } = await open(server.connection);
  const events = [];
  expect(await session.execute('A', (event) => void events.push(event))).toEqual({ end: 'failed' });
  expect(events).toMatchObject([
    { event: 'message', text: 'notice' },
    { event: 'error', text: 'fault' },
  ]);
});

const sized = (type: number, ...body: number[]) => Buffer.from([type, body.length, 0, ...body]);

test.each([
  ['the tables and columns of FOR BROWSE', Buffer.concat([sized(0xa4, 1, 1, 0, 116, 0), sized(0xa5, 1, 1, 8)])],
  ['a mirroring partner', sized(0xe3, 13, 1, 109, 0, 0)],
  ['a transaction that became distributed', sized(0xe3, 15, 2, 0, 0, 0, 7, 7, 0)],
])('reads on past %s, however the packets cut it', async (_, bytes) => {
  for (const cut of [2, 5, bytes.length]) {
    const server = await scripted();
    const { session } = await open(server.connection);
    server.on(
      'A',
      { bytes: bytes.subarray(0, cut) },
      { until: delay(50) },
      { bytes: bytes.subarray(cut) },
      { print: 'after' },
    );
    const events = [];
    expect(await session.execute('A', (event) => void events.push(event))).toEqual({ end: 'done' });
    expect(events).toEqual([{ event: 'message', text: 'after' }]);
  }
});

test("a batch's errors are not gathered anew at each one", async () => {
  const server = await scripted();
  server.on('A', ...Array(50).fill({ error: 'again' }));
  const { session } = await open(server.connection);
  const gathered = vi.spyOn(globalThis, 'AggregateError');
  onTestFinished(() => gathered.mockRestore());
  const events = [];
  expect(await session.execute('A', (event) => void events.push(event))).toEqual({ end: 'failed' });
  expect(events).toHaveLength(50);
  expect(gathered).not.toHaveBeenCalled();
});

test('a cancel gives up on a server that has stopped reading a large batch', async () => {
  const server = await scripted();
  const cancelled = new AbortController();
  const { session } = await open(server.connection, cancelled.signal);
  server.stopReading();
  const ended = session.execute(' '.repeat(10_000_000), ignore);
  cancelled.abort();
  expect(await ended).toEqual({ end: 'cancelled', effect: 'unconfirmed' });
}, 20_000);
