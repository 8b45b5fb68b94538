import { describe, expect, test, vi } from 'vitest';
import { readRuns } from '../../server/src/run/history/records';
import { folderWith } from '../support/cli';
import { PASSWORD } from '../support/tds-server';
import { connectionTo, numbers, PATIENTLY, runFolder, scripted, stoppedPort } from './support';

/** Runs the task `t`. */
async function run({ connection }, files, onEvent = undefined) {
  const folder = folderWith(typeof files === 'string' ? { 't.sql': files } : files);
  const ran = await runFolder(folder, connection, { selection: { kind: 'tasks', tasks: ['t'] }, onEvent });
  const events = ran.events
    .filter(({ event }) => event !== 'sql' && event !== 'run')
    .map(({ task, ...event }) => event);
  const of = (kind) => events.filter(({ event }) => event === kind);
  return { ...ran, xcom: ran.xcoms.t, events, errors: of('error'), states: of('task').map(({ state }) => state) };
}

const header = (yaml, sql) => `/* sqldag\n${yaml}\n*/\n${sql}`;
const cancelAt = (kind) => (event, cancel) => [event.event, event.state].includes(kind) && cancel();

test('sends the rendered batches unchanged on one session, and reports in wire order', async () => {
  const server = await scripted();
  server.on('first', { print: 'hello' }, { columns: ['a'], rows: [['x'], [null]] }, { count: 7 });
  const { events } = await run(server, "first '<< run_id >>'\nGO\nsecond\ngo 2\n");
  expect(server.batches).toEqual(["first 'r1'\n", 'second\n', 'second\n']);
  expect(server.logins).toHaveLength(1);
  expect(new Set(server.sessions[0].packetTypes)).toEqual(new Set([0x01]));
  expect(events).toEqual([
    { event: 'task', state: 'running', server: `127.0.0.1:${server.port}/DW`, source: 'the test' },
    { event: 'message', text: 'hello' },
    { event: 'columns', columns: [{ name: 'a', type: 'nvarchar' }] },
    { event: 'row', values: ['x'] },
    { event: 'row', values: [null] },
    { event: 'count', rows: 2 },
    { event: 'count', rows: 7 },
    { event: 'task', state: 'success' },
  ]);
});

test('says what to write when DATETIME refuses microseconds', async () => {
  const server = await scripted();
  server.on('WHERE', { error: 'Conversion failed.', number: 241 });
  const { errors } = await run(server, 'WHERE At < {{ macros.datetime(2025, 3, 1, 6, 0, 5, 123) | sql }}');
  expect(errors[0].text).toMatch(/^Conversion failed\. If '2025-03-01T06:00:05\.000123' .* AS datetime2\)/);
});

test("an override must have the type of its param's default, as in Airflow", async () => {
  const server = await scripted();
  const folder = folderWith({ 't.sql': 'EXEC purge {{ params.days }}', 'sqldag.yml': 'params: {days: 90}' });
  const ran = await runFolder(folder, server.connection, { context: { params: { days: '"90 OR 1=1"' } } });
  expect(JSON.stringify([ran.plan.errors, ran.events])).toContain("the param 'days' must be of type number");
  expect(server.batches).toEqual([]);
});

test.each([
  ['a BOM and CRLF', Buffer.from('\ufeffé\r\nGO\r\nb\r\n')],
  ['UTF-16', Buffer.from('\ufeffé\r\nGO\r\nb\r\n', 'utf16le')],
])('a file with %s runs as a clean one', async (_, bytes) => {
  const server = await scripted();
  server.on('b', { error: 'no' });
  const { errors } = await run(server, { 't.sql': bytes });
  expect(server.batches).toEqual(['é\n', 'b']);
  expect(errors).toMatchObject([{ file: 't.sql', line: 3 }]);
});

test('an error after a result set fails the task, which sends no more and gives no XCom', async () => {
  const server = await scripted();
  server.on('first', numbers(1), { error: 'late' }, { print: 'goes on' });
  const { state, xcom, events } = await run(server, 'first\nGO 3\nsecond');
  expect({ state, xcom }).toEqual({ state: 'failed', xcom: undefined });
  expect(events.map(({ event }) => event)).toEqual(['task', 'columns', 'row', 'count', 'error', 'message', 'task']);
  expect(server.sessions[0].batches).toEqual(['first\n']);
});

test("the task's database wins over the connection's", async () => {
  const server = await scripted();
  const { events } = await run(server, header('database: Staging', 'a'));
  expect(server.logins).toMatchObject([{ database: 'Staging' }]);
  expect(events[0].server).toMatch(/\/Staging$/);
});

test('a template that fails is never sent', async () => {
  const server = await scripted();
  const { errors, states } = await run(server, header('retries: 2', 'a\nGO\n{{ nothing }}'));
  expect(errors).toMatchObject([{ file: 't.sql', line: 6, number: null, text: expect.stringContaining('nothing') }]);
  expect(states).toEqual(['failed']);
  expect(server.logins).toEqual([]);
});

test('an open transaction is rolled back, and fails the task', async () => {
  const server = await scripted();
  const { state, errors } = await run(server, 'BEGIN TRAN\nGO\nb');
  expect(state).toBe('failed');
  expect(errors).toMatchObject([{ text: expect.stringContaining('left a transaction open, so it was rolled back') }]);
  expect(server.sessions[0].batches.at(-1)).toContain('ROLLBACK');
  expect((await run(server, 'BEGIN TRAN\nGO\nCOMMIT')).state).toBe('success');
});

test.each(['first', '@@TRANCOUNT'])('a connection dropped at %s fails the task, with no second login', async (sql) => {
  const server = await scripted();
  server.on(sql, numbers(1), 'drop');
  const { state, errors } = await run(server, 'first\nGO\nsecond');
  expect(state).toBe('failed');
  expect(errors).toMatchObject([{ text: expect.stringContaining('The connection was lost') }]);
  expect(server.logins).toHaveLength(1);
});

describe("an error's place", () => {
  /** The server blames the line of the batch that holds BAD. */
  async function placeOf(files) {
    const server = await scripted();
    await run(server, files);
    const lines = server.batches.find((sql) => sql.includes('BAD')).split('\n');
    server.on('BAD', { error: 'no', number: 208, line: lines.findIndex((line) => line.includes('BAD')) + 1 });
    const [{ file, line }] = (await run(server, files)).errors;
    return `${file}:${line}`;
  }

  test.each([
    ['a later batch', { 't.sql': 'a\nGO\n\nb\nBAD' }, 't.sql:5'],
    ['a header', { 't.sql': header('retries: 0', 'a\nBAD') }, 't.sql:5'],
    ['a loop', { 't.sql': '{% for i in range(3) %}\na\nGO\n{% endfor %}\nBAD' }, 't.sql:5'],
    ['a dead branch', { 't.sql': '{# a\nb #}{% if false %}\na\n{% endif -%}\n\nBAD' }, 't.sql:6'],
    ['a value of several lines', { 't.sql': 'a\n{{ "a\\nb\\nBAD" }}\nc' }, 't.sql:2'],
    ['an include', { 't.sql': 'a\nGO\n{% include "_i.sql" %}', '_i.sql': 'a\nGO\nb\nBAD' }, '_i.sql:4'],
    ['an indented include', { 't.sql': 'a\n\n  {% include "_i.sql" %}', '_i.sql': 'BAD' }, '_i.sql:1'],
    ['the end of an include', { 't.sql': '{% include "_i.sql" %}\nBAD', '_i.sql': 'a\nb\nc' }, 't.sql:2'],
    ['a macro', { 't.sql': '{% macro m() %}a\nBAD{% endmacro %}\n\n{{ m() }}' }, 't.sql:4'],
    ['the manifest', { 'sqldag.yml': 'tasks:\n  t:\n    sql: BAD' }, 'sqldag.yml:3'],
  ])('through %s', async (_, files, place) => {
    expect(await placeOf(files)).toBe(place);
  });

  const inLoadStep = { capture: 'synthetic_nowait_and_proc_name' };
  test.each([
    [
      'a call',
      '-- EXEC load_step\nEXEC other\nEXEC @s = dbo.[Load_Step]\n\n\nb',
      inLoadStep,
      5,
      '(line 5 of dbo.load_step)',
    ],
    ['the only call', "PRINT 'exec'\nEXEC wrapper", inLoadStep, 4, '(line 5 of dbo.load_step)'],
    ['two calls', '\nb\nEXEC load_step\nEXEC load_step', inLoadStep, 4, 'reached from the batch that starts here)'],
    [
      'a call, unnamed',
      'b\nEXEC p\nc\nd',
      { capture: 'error_in_procedure' },
      4,
      '(line 4 of the code that was called)',
    ],
    ['a trigger', '-- note\nINSERT t', { error: 'no', procedure: 'trg', line: 9 }, 4, '(line 9 of trg, reached from'],
    ['a definition', '-- c\nCREATE PROC p AS\nb', { error: 'no', procedure: 'p', line: 3 }, 5, /^no$/],
    ['no line', '\nb\nc', { error: 'no', line: 0 }, 4, /^no$/],
    ['a line past the end', '\nb\nc', { error: 'no', line: 40 }, 4, /^no$/],
  ])('in a procedure or nowhere: %s', async (_, batch, step, line, text) => {
    const server = await scripted();
    server.on(batch, step);
    const { errors } = await run(server, `a\nGO\n${batch}`);
    expect(errors).toMatchObject([{ file: 't.sql', line, number: 50000 }]);
    expect(errors[0].text).toMatch(text);
  });
});

describe('an error inside a procedure that the pipeline defines', () => {
  const defining = (body) =>
    `{# two\nlines #}DROP PROC IF EXISTS load_step\nGO\n-- note\nCREATE PROC [dbo].[Load_Step] AS\n${body}\nGO\nCREATE PROC x.load_step AS RETURN`;
  const named = { capture: 'synthetic_nowait_and_proc_name' };
  const unnamed = { capture: 'error_in_procedure' };
  const BODY = 'PRINT 3\nPRINT 4\nPRINT 5';

  test.each([
    ['by its name', 'EXEC wrapper', named, { 'p.sql': defining(BODY) }, 'p.sql:8'],
    [
      'in an include',
      'EXEC wrapper',
      named,
      { 'p.sql': '{% include "_p.sql" %}', '_p.sql': defining(BODY) },
      '_p.sql:8',
    ],
    ['by its only call', 'EXEC dbo.load_step', unnamed, { 'p.sql': defining(BODY) }, 'p.sql:9'],
    ['unless that calls on', 'EXEC dbo.load_step', unnamed, { 'p.sql': defining(`${BODY}\nEXEC q`) }, 't.sql:2'],
    ['unless the file is shorter', 'EXEC wrapper', named, { 'p.sql': defining('RETURN') }, 't.sql:2'],
    ['unless two files do', 'EXEC wrapper', named, { 'p.sql': defining(BODY), 'q.sql': defining(BODY) }, 't.sql:2'],
    [
      'unless on another connection',
      'EXEC wrapper',
      named,
      { 'p.sql': header('conn_id: other', defining(BODY)) },
      't.sql:2',
    ],
  ])('points there %s', async (_, call, step, files, place) => {
    const server = await scripted();
    server.on(call, step);
    const [{ file, line, text }] = (await run(server, { ...files, 't.sql': `\n${call}` })).errors;
    expect(`${file}:${line}`).toBe(place);
    expect(text).toMatch(file === 't.sql' ? '(line ' : 'failed inside (in dbo.load_step, reached from t.sql:2)');
  });
});

test.each([
  ['a', 'mdy'],
  [header('dateformat: dmy', 'a'), 'dmy'],
])("a session keeps the login's language and first weekday, and the server's isolation: %j", async (sql, format) => {
  const server = await scripted();
  await run(server, sql);
  const [{ language, setUp }] = server.sessions;
  expect(language).toBe('');
  expect(setUp.filter((line) => /language|date|isolation/.test(line))).toEqual([`set dateformat ${format}`]);
});

describe('stopping', () => {
  test('a cancel stops the statement, later batches and retries', async () => {
    const server = await scripted();
    server.on('first', { print: 'working' }, 'hang');
    const { states, errors } = await run(server, header('retries: 3', 'first\nGO\nsecond'), cancelAt('message'));
    expect(states).toEqual(['running', 'failed']);
    expect(errors).toMatchObject([
      { text: expect.stringMatching(/^The task was cancelled. What it had committed stays/) },
    ]);
    expect(server.sessions).toMatchObject([{ cancelled: true, batches: [expect.stringContaining('first')] }]);
    await vi.waitFor(() => expect(server.sessions[0].closed).toBe(true), PATIENTLY);
  });

  test.each([
    ['finishes the batch', { count: 3 }, 'too_late', 'ran to its end'],
    ['fails the batch', { error: 'no' }, 'stopped', 'may include the statement under way'],
  ])('a cancel says so when the server %s all the same', async (_, last, cancelled, words) => {
    const server = await scripted();
    server.on('first', { print: 'working' }, 'outlastCancel', last);
    const { events, history } = await run(server, 'first\nGO\nsecond', cancelAt('message'));
    expect(events.slice(-2)).toMatchObject([{ text: expect.stringContaining(words) }, { state: 'failed', cancelled }]);
    expect(readRuns(history)).toMatchObject([{ cancelled: true, tasks: [{ state: 'failed', cancelled }] }]);
    expect(server.batches).toHaveLength(1);
  });

  test('a cancel before the login sends nothing', async () => {
    const server = await scripted();
    expect((await run(server, 'a', cancelAt('running'))).errors).toMatchObject([
      { text: 'The task was cancelled. Nothing was sent.' },
    ]);
    expect(server.batches).toEqual([]);
  });

  test('a cancel that the server ignores closes the connection, and says so', async () => {
    const server = await scripted();
    server.on('a', { print: 'working' }, 'ignoreCancel');
    const { errors, events } = await run(server, 'a', cancelAt('message'));
    expect(events.at(-1)).toMatchObject({ state: 'failed', cancelled: 'unconfirmed' });
    expect(errors).toMatchObject([{ text: expect.stringMatching(/cancelled.*may still be running/) }]);
    await vi.waitFor(() => expect(server.sessions[0].closed).toBe(true), PATIENTLY);
  });

  test('execution_timeout stops a statement that has begun to answer, and each try has its own', async () => {
    const server = await scripted();
    server.once('slow', { print: 'working' }, 'hang');
    const { states, errors } = await run(server, header('execution_timeout: 2s\nretries: 1\nretry_delay: 0s', 'slow'));
    expect(errors).toMatchObject([{ text: expect.stringContaining('stopped at its execution_timeout of 2s.') }]);
    expect(states).toEqual(['running', 'up_for_retry', 'running', 'success']);
    expect(server.sessions[0].cancelled).toBe(true);
  });

  test('a timeout too long for a timer does not fire at once', async () => {
    expect((await run(await scripted(), header('execution_timeout: 1000h', 'a'))).state).toBe('success');
  });
});

describe('retries', () => {
  test('render again and start over on a new session, until they run out', async () => {
    const server = await scripted();
    server.on('bad', { error: 'no' });
    const { states } = await run(server, header('retries: 2\nretry_delay: 0s', 'a{{ ti.try_number }}\nGO\nbad'));
    expect(states).toEqual(['running', 'up_for_retry', 'running', 'up_for_retry', 'running', 'failed']);
    expect(server.sessions.map(({ batches }) => batches[0].trim())).toEqual(['a1', 'a2', 'a3']);
  });

  test("wait Airflow's five minutes by default, which a cancel ends", async () => {
    const server = await scripted();
    server.on('bad', { error: 'no' });
    const { events } = await run(server, header('retries: 1', 'bad'), cancelAt('up_for_retry'));
    expect(events.slice(-3)).toMatchObject([
      { state: 'up_for_retry', retry_in: 300 },
      { text: 'The task was cancelled.' },
      { state: 'failed' },
    ]);
  });

  test('are for a server that is down, not for a wrong password', async () => {
    const sql = header('retries: 1\nretry_delay: 0s', 'a');
    const down = await run({ connection: connectionTo(await stoppedPort()) }, sql);
    expect(down).toMatchObject({ errors: { length: 2 }, failure: { cause: 'unreachable' } });
    const refused = await run(await scripted({ password: 'another' }), sql);
    expect(refused).toMatchObject({ states: ['running', 'failed'], failure: { cause: 'login' } });
  });
});

describe('the XCom', () => {
  async function xcomOf(...steps) {
    const server = await scripted();
    server.on('first', ...steps);
    return (await run(server, 'first\nGO\nsecond')).xcom;
  }

  test('is the last result set, with ints, bools, None and text', async () => {
    const last = { columns: ['big', 'ok', 'none', 'text'], rows: [[9007199254740993n, true, null, '7']] };
    expect(await xcomOf(numbers(3), last, { count: 1 })).toBe(
      '[{"big": 9007199254740993, "ok": true, "none": null, "text": "7"}]',
    );
  });

  test('is an empty list for no rows, and absent for no result set', async () => {
    expect(await xcomOf(numbers(3), numbers(0))).toBe('[]');
    expect(await xcomOf({ count: 1 })).toBeUndefined();
  });

  test('names every column, in order', async () => {
    expect(await xcomOf({ capture: 'column_names' })).toBe(
      '[{"a": 1, "column_2": 2, "column_3": 3, "column_4": 4, "2": 5, "1": 6, "constructor": 7, "__proto__": 8, "with space": 9}]',
    );
    expect(await xcomOf({ columns: ['', 'column_1'], rows: [[1, 2]] })).toBe('[{"column_1_": 1, "column_1": 2}]');
  });

  test('has times at six digits, and a seventh that is not 0', async () => {
    expect(JSON.parse(await xcomOf({ capture: 'types_dates' }))[0]).toMatchObject({
      c1: '0001-01-01',
      c4: '12:34:56.000000',
      c9: '2024-12-31 23:30:00.000000 -08:00',
      c10: '1753-01-01 00:00:00.003000',
      c12: '2079-06-06 23:59:00.000000',
    });
    expect(await xcomOf({ capture: 'synthetic_seventh_digit' })).toContain('"9999-12-31 23:59:59.9999999"');
  });

  test('is marked as incomplete past 50 rows, unless another task pulls it by name: then the task fails', async () => {
    expect(JSON.parse(await xcomOf(numbers(51)))).toMatchObject({ sqldag_incomplete: true, total: 51 });
    const server = await scripted();
    const files = { 't.sql': 'first', 'u.sql': '{% include "_i.sql" %}', '_i.sql': "{{ ti.xcom_pull(task_ids='t') }}" };
    server.on('first', numbers(50));
    expect((await run(server, files)).state).toBe('success');
    server.on('first', numbers(51));
    expect(await run(server, files)).toMatchObject({
      state: 'failed',
      errors: [{ text: expect.stringMatching(/50.*51/) }],
    });
  });
});

test('secrets reach the server, but no event', async () => {
  const server = await scripted();
  const result = { columns: ['778899', 'n'], rows: [['key 778899', 1778899]] };
  server.on('778899', { print: `778899 ${PASSWORD}` }, result, { error: `near '778899' or ${PASSWORD}` });
  const { events } = await run(server, {
    'sqldag.yml': 'environments: { dev: { variables: { api_key: "778899" } } }',
    't.sql': '{{ var.value.api_key }}',
  });
  expect(events.slice(1, -1)).toMatchObject([
    { text: '*** ***' },
    { columns: [{ name: '***' }, { name: 'n' }] },
    { values: ['key ***', '1778899'] },
    { rows: 1 },
    { text: "near '***' or ***" },
  ]);
});
