import { expect, onTestFinished, test, vi } from 'vitest';
import batchCases from '../cases/batches.json';
import checkCases from '../cases/checks.json';
import filterCases from '../cases/filters.json';
import { CAPTURES, PASSWORD, startTdsServer, type TdsServerOptions, USER } from '../support/tds-server';
import { describeEachAirflow, useProbe } from './probe';

await describeEachAirflow((airflow) => {
  const probe = useProbe(airflow);

  async function serve(options?: TdsServerOptions) {
    const server = await startTdsServer(options);
    onTestFinished(server.close);
    const run = (sql: string, args = {}) => probe.ask('execute', { sql, uri: `${server.uri}?encrypt=false`, ...args });
    return { server, run };
  }
  const numbers = (count: number) => ({ columns: ['n'], rows: Array.from({ length: count }, (_, n) => [n]) });

  test('splits batches as the editor does', async () => {
    for (const { name, sql, batches } of batchCases) expect(await probe.ask('batches', { sql }), name).toEqual(batches);
  });

  test("writes the editor's literals and names", async () => {
    for (const { template, expected, error } of filterCases)
      expect.soft(await probe.ask('render', { template }), template).toEqual({ expected, error });
  });

  test.for([
    ['', ['', '']],
    ['{{ ds }}\r\n-- see a.sql', ['{{ first }}.sql\n-- see a.sql', 'second\n-- see a.sql']],
    ["{% include './parts//a.sql' %}{% include '/empty.sql' %}\n\n", ["N'{{ first }}.sql'\n", "N'second'\n"]],
    ["{% include 'beside.sql' %}", Array(2).fill('not found: beside.sql')],
    ["{% include '../beside.sql' %}", Array(2).fill('not found: ../beside.sql')],
  ])('renders %j inline as it does from a file, and again for a retry', async ([template, expected]) => {
    const includes = { 'parts/a.sql': '{{ ds | sql }}\r\n', 'empty.sql': '' };
    expect(await probe.ask('render_both_ways', { template, includes })).toEqual({ file: expected, inline: expected });
  });

  test('judges checks and branches as the editor does', async () => {
    for (const { name, check, results, failure } of checkCases.checks)
      expect.soft(await probe.ask('judge', { check, results }), name).toBe(failure);
    for (const { name, results, ...expected } of checkCases.branches)
      expect.soft(await probe.ask('branch', { results }), name).toEqual({ case: null, failure: null, ...expected });
  });

  test('failure_threshold counts failures and timeouts in a row, and nothing else', async () => {
    const steps = [
      ['error', ['AirflowSkipException', 1]],
      ['skip', ['AirflowSkipException', 1]],
      ['reschedule', ['AirflowRescheduleException', 1]],
      ['kill', ['OSError', 1, 'killed']],
      ['timeout', ['AirflowSkipException', 2, 'killed']],
      ['error', ['OSError', 3]],
      ['timeout', ['AirflowTaskTimeout', 4]],
      ['success', [null, 0]],
      ['error', ['AirflowSkipException', 1]],
    ];
    const outcomes = await probe.ask('tolerate', { threshold: 2, ends: steps.map(([end]) => end) });
    expect(outcomes).toEqual(steps.map(([, outcome]) => outcome));
  });

  test('sends plain batches, unchanged, on one session', async () => {
    const { server, run } = await serve();
    const outcome = await run("PRINT N'100% %s größe 😀'\nGO 2\nPRINT 2", { database: 'Other' });
    expect(outcome).toMatchObject({ xcom: null });
    expect(server.batches).toEqual(["PRINT N'100% %s größe 😀'\n", "PRINT N'100% %s größe 😀'\n", 'PRINT 2']);
    expect(server.sessions).toMatchObject([{ database: 'Other' }]);
    expect(server.sessions[0].packetTypes).not.toContain(0x03);
  });

  test('logs the SQL, messages, results and counts in order', async () => {
    const { server, run } = await serve();
    const people = {
      columns: ['id', 'name'],
      rows: [
        [1, 'Ann\n\x1b[2J'],
        [20, null],
      ],
    };
    server.on('first', { print: 'one' }, people, { print: 'two' }, { columns: ['none'], rows: [] }, { print: 'three' });
    server.on('second', { count: 7 });
    const { log } = await run('first\nGO\nsecond');
    expect(log.filter((line) => !line.includes('outside of the Task Runner'))).toEqual([
      'SQL of task.sql:\nfirst\nGO\nsecond',
      `Connecting to 127.0.0.1:${server.port}/DW with the connection mssql_default`,
      'one',
      'Result set (2 rows):\nid | name\n---+-------------\n1  | Ann\\n\\x1b[2J\n20 | NULL',
      'two',
      'Result set (0 rows):\nnone\n----',
      'three',
      '7 rows affected',
    ]);
  });

  test.for([
    ['first in its batch', [], []],
    ['after a result set', [numbers(2)], []],
    ['after a count', [{ count: 1 }], []],
    ['before a result set', [{ count: 1 }], [numbers(2), { print: 'on' }]],
    ['between result sets', [numbers(1)], [numbers(2), { count: 1 }]],
  ] as const)('fails on an error %s, and sends no later batch', async ([, before, after]) => {
    const { server, run } = await serve();
    server.on('bad', ...before, { error: 'Boom', severity: 11, line: 2 }, ...after);
    const { error } = await run('good\nGO\n\nbad\nGO\nnever');
    expect(error).toBe('Boom (severity 11, state 1, line 4 of the SQL)');
    expect(server.batches).toEqual(['good\n', '\nbad\n']);
  });

  test('a message below severity 11 fails nothing', async () => {
    const { server, run } = await serve();
    server.on('warn', { print: 'Careful', severity: 9 }, numbers(1));
    const { xcom, log } = await run('warn');
    expect(log).toContain('Careful');
    expect(xcom).toEqual([{ n: 0 }]);
  });

  test('reads the recorded replies', async () => {
    const { server, run } = await serve();
    for (const [capture, { expected, sql }] of Object.entries(CAPTURES)) {
      if (!sql || capture === 'cancel') continue;
      server.once('replay', { capture });
      const { error, log } = await run('replay');
      const messages = (kind: string) => expected.filter((it) => it.event === kind).map((it) => it.message);
      expect.soft(error === undefined, capture).toBe(messages('error').length === 0);
      if (error) expect.soft(error, capture).toContain(messages('error')[0]);
      else
        expect
          .soft(
            log.filter((line) => messages('info').includes(line)),
            capture,
          )
          .toEqual(messages('info'));
    }
  });

  test.for(['types_decimals', 'types_money', 'types_strings_binary', 'non_latin', 'nulls', 'long_nvarchar_max'])(
    'the XCom of %s has the exact text',
    async (capture) => {
      const { run } = await serve();
      const rows = CAPTURES[capture].expected.filter((it) => it.event === 'row').map((it) => it.values);
      const { xcom } = await run(CAPTURES[capture].sql);
      const asText = (value) => (typeof value === 'number' ? String(value) : value);
      expect(xcom.map((row) => Object.values(row).map(asText))).toEqual(rows);
    },
  );

  test('the XCom has ints, bools, floats as text, and times at six digits', async () => {
    const { server, run } = await serve();
    const values = async (capture: string) => Object.values((await run(CAPTURES[capture].sql)).xcom[0]);
    expect(await values('types_dates')).toEqual([
      '0001-01-01',
      '9999-12-31',
      '23:59:59.999999',
      '12:34:56.000000',
      '9999-12-31 23:59:59.999999',
      '0001-01-01 00:00:00.000001',
      '2024-02-29 12:34:56.123457',
      '2024-02-29 01:02:03.123456 +05:30',
      '2024-12-31 23:30:00.000000 -08:00',
      '1753-01-01 00:00:00.003000',
      '9999-12-31 23:59:59.997000',
      '2079-06-06 23:59:00.000000',
    ]);
    expect((await values('types_floats')).slice(2)).toEqual([
      '0.1',
      '1.7976931348623157e+308',
      '-2.2250738585072014e-308',
    ]);
    server.on('names', numbers(3), { columns: ['a', '', 'a'], rows: [[1, true, null]] });
    expect((await run('names\nGO\nPRINT 1')).xcom).toEqual([{ a: 1, column_2: true, column_3: null }]);
  });

  test('keeps 50 rows, and fails past that only when the XCom is pulled', async () => {
    const { server, run } = await serve();
    server.on('fifty', numbers(50));
    server.on('more', numbers(51));
    const { xcom, log } = await run('more');
    expect(xcom).toHaveLength(50);
    expect(log.at(-1)).toMatch(/^Result set \(51 rows, the first 50 shown\):\n.*\n49$/s);
    expect((await run('fifty', { whole_xcom: true })).xcom).toHaveLength(50);
    expect((await run('more', { whole_xcom: true })).error).toContain('its last result set has 51');
  });

  test('memory stays flat over 50 MB of rows', async () => {
    const { server, run } = await serve();
    server.on('big', { columns: ['text'], rows: Array.from({ length: 1000 }, () => ['语'.repeat(1000)]) });
    await run('big');
    server.on('big', { columns: ['text'], rows: Array.from({ length: 25_000 }, () => ['语'.repeat(1000)]) });
    const before = await probe.ask('peak_megabytes');
    expect((await run('big')).log.at(-1)).toContain('25000 rows');
    expect((await probe.ask('peak_megabytes')) - before).toBeLessThan(20);
  });

  test('rolls back an open transaction, and fails', async () => {
    const { server, run } = await serve();
    expect((await run('BEGIN TRAN')).error).toBe('The task left a transaction open, so it was rolled back.');
    expect(server.batches).toEqual(['BEGIN TRAN', 'ROLLBACK TRANSACTION']);
    expect(await run('BEGIN TRAN\nGO\nCOMMIT')).not.toHaveProperty('error');
  });

  test.for([[[]], [[{ print: 'so far' }]], [[numbers(3)]]] as const)(
    'fails when the connection drops',
    async ([before]) => {
      const { server, run } = await serve();
      server.on('cut', ...before, 'drop');
      expect((await run('cut\nGO\nnever')).error).toBe('The connection to the server was lost.');
    },
  );

  test('a kill cancels the query and fails the task', async () => {
    const { server, run } = await serve();
    server.on('slow', { print: 'started' }, 'hang');
    const running = run('slow\nGO\nnever');
    await vi.waitUntil(() => server.batches.length > 0, 60_000);
    probe.signal('SIGTERM');
    expect((await running).error).toBe('The task was cancelled.');
    expect(server.sessions).toMatchObject([{ cancelled: true, batches: ['slow\n'] }]);
  });

  test('a timeout cancels the query', async () => {
    const { server, run } = await serve();
    server.on('slow', 'hang');
    const running = run('slow\nGO\nnever');
    await vi.waitUntil(() => server.batches.length > 0, 60_000);
    probe.signal('SIGALRM');
    expect(await running).toMatchObject({ timeout: true });
    expect(server.sessions).toMatchObject([{ cancelled: true, batches: ['slow\n'] }]);
  });

  test('takes the address as Microsoft writes it, where a port beats an instance', async () => {
    const { server, run } = await serve();
    const host = `tcp:127.0.0.1\\REPORTS, ${server.port}`;
    const uri = JSON.stringify({
      conn_type: 'mssql',
      host,
      login: USER,
      password: PASSWORD,
      extra: { encrypt: false },
    });
    expect(await run('PRINT 1', { uri })).not.toHaveProperty('error');
    expect(server.batches).toEqual(['PRINT 1']);
  });

  test('text cut in the middle of a character fails nothing', async () => {
    const { server, run } = await serve();
    server.on(
      'LEFT',
      { print: 'a\ud83d' },
      { columns: ['cut'], rows: [['a\ud83d'], ['\ude00b'], ['a\0b']] },
      numbers(1),
    );
    const { error, xcom } = await run('LEFT');
    expect({ error, xcom }).toEqual({ xcom: [{ n: 0 }] });
  });

  test('refuses a connection with no login', async () => {
    const { server, run } = await serve();
    expect((await run('x', { uri: `mssql://127.0.0.1:${server.port}` })).error).toContain('has no login');
  });

  test('names a server that is down', async () => {
    const { server, run } = await serve();
    await server.close();
    expect((await run('x')).error).toMatch(new RegExp(`^Can't connect to 127.0.0.1:${server.port}/DW: .*refused`));
  });

  test('names the cause of a failed login, and never the password', async () => {
    const { server, run } = await serve({ tls: true });
    const wrong = await run('x', { uri: `mssql://etl:wrong-secret@127.0.0.1:${server.port}?trustServerCertificate=1` });
    expect(wrong.error).toContain("Login failed for user 'etl'.");
    expect(wrong.error).not.toContain('certificate');
    expect(JSON.stringify(wrong)).not.toContain('wrong-secret');
  });

  test.for([
    { tls: true, extras: '', error: /trustServerCertificate=true/ },
    { tls: true, extras: '?TrustServerCertificate=yes' },
    { tls: false, extras: '?trustServerCertificate=true', error: /encrypt=false/ },
    { tls: false, extras: '?encrypt=maybe', error: /encrypt must be true or false/ },
    { tls: false, extras: '?encrypt=false&authentication=entra-service-principal', error: /only sql and ntlm/ },
    { tls: false, extras: '?encrypt=false&ApplicationIntent=ReadOnly', error: /the extra ApplicationIntent/ },
  ])('with TLS $tls and the extras $extras', async ({ tls, extras, error }) => {
    const { server, run } = await serve({ tls });
    const outcome = await run('PRINT 1', { uri: server.uri + extras });
    expect(outcome.error ?? 'none').toMatch(error ?? /^none$/);
    expect(server.logins).toHaveLength(error ? 0 : 1);
  });
});
