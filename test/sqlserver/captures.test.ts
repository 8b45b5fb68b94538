// Replays every recorded reply through the real driver.
import { describe, expect, test, vi } from 'vitest';
import { openSession } from '../../server/src/sqlserver/open';
import { connectionTo, PATIENTLY, rawServer, scripted } from '../run/support';
import { CAPTURES } from '../support/tds-server';
import { messageReader, PACKET } from '../support/tds-wire';

const batches = Object.keys(CAPTURES).filter((name) => CAPTURES[name].sql !== null && name !== 'cancel');

/** What a user should see of a capture's tokens. */
function visible(tokens) {
  return tokens.flatMap((token, index) => {
    const { event, message: text } = token;
    if (event === 'columns') return { event, columns: token.columns.map(({ name, type }) => ({ name, type })) };
    if (event === 'row') return { event, values: token.values };
    if (event === 'info') return text.startsWith('Changed database') ? [] : { event: 'message', text };
    const amongRows = ['columns', 'row'].includes(tokens[index - 1]?.event);
    if (event === 'error') {
      const error = { event, text, number: token.number, line: token.line, procedure: token.proc };
      return amongRows ? [{ event: 'incomplete' }, error] : error;
    }
    if (event !== 'done' || token.count === null) return [];
    const isAssignment = token.cur_cmd === 193 && !amongRows;
    return isAssignment ? [] : { event: 'count', rows: token.count };
  });
}

describe.each([
  ['whole packets', undefined],
  ['3-byte packets', 3],
])('in %s', (_, packetSize) => {
  test.each(batches)('%s', async (name) => {
    const { sql, expected } = CAPTURES[name];
    const server = await scripted({ packetSize });
    server.on(sql, { capture: name });
    const { session } = await openSession(server.connection, new AbortController().signal);
    const events = [];
    const ending = await session.execute(sql, ({ nested, ...event }) => void events.push(event));
    expect(events).toEqual(visible(expected));
    expect(ending).toEqual({ end: expected.some(({ event }) => event === 'error') ? 'failed' : 'done' });
    expect(server.sessions).toMatchObject([{ batches: [sql], packetTypes: [PACKET.batch, PACKET.batch] }]);
  });
});

/** Answers with a capture's bytes as they were recorded. */
async function replaying(replies: (type: number) => string | undefined) {
  const { port } = await rawServer((socket) => {
    socket.on(
      'data',
      messageReader((type) => socket.write(Buffer.from(replies(type) ?? '', 'hex'))),
    );
  });
  return connectionTo(port);
}

const loginReplies = ({ prelogin_reply_hex, reply_hex, initial_sql_reply_hex }) => ({
  [PACKET.prelogin]: prelogin_reply_hex,
  [PACKET.login]: reply_hex,
  [PACKET.batch]: initial_sql_reply_hex,
});

test.each([
  ['login_failed', 'login', /refused the login: Login failed for user .* Check the user and password\./],
  [
    'login_unknown_database',
    'other',
    /^The database 'DW' does not exist on 127\.0\.0\.1:\d+, or 'etl' may not open it/,
  ],
])('%s', async (name, cause, text) => {
  const connection = await replaying((type) => loginReplies(CAPTURES[name])[type]);
  expect(await openSession(connection, new AbortController().signal)).toEqual({
    failure: { cause, isRefusal: true, text: expect.stringMatching(text) },
  });
});

test('login_ok, then cancel: the rows that follow ATTENTION are discarded', async () => {
  let batchCount = 0;
  const connection = await replaying((type) => {
    if (type === PACKET.attention) return CAPTURES.cancel.attention_reply_hex;
    return type === PACKET.batch && ++batchCount > 1 ? undefined : loginReplies(CAPTURES.login_ok)[type];
  });
  const cancelled = new AbortController();
  const { session } = await openSession(connection, cancelled.signal);
  const events = [];
  const ending = session.execute(CAPTURES.cancel.sql, (event) => void events.push(event));
  await vi.waitFor(() => expect(batchCount).toBe(2), PATIENTLY);
  cancelled.abort();
  expect(await ending).toEqual({ end: 'cancelled', effect: 'too_late' });
  expect(events).toEqual([]);
  session.close();
});
