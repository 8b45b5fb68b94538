import { describe, expect, test } from 'vitest';
import { maskedSql, secretMasker } from '../../server/src/render';
import { renderTask } from '../../server/src/render/task';
import secretCases from '../cases/secrets.json';
import { fixture } from '../support/fixture';
import { PASSWORD } from '../support/tds-server';
import { setUp } from './command';

function masked(sql, context, manifest = '') {
  const { pipeline, snapshot } = fixture({ 't.sql': sql, 'u.sql': '', 'sqldag.yml': manifest }, context);
  const rendering = renderTask(pipeline, pipeline.tasks.get('t'), snapshot.context);
  expect(rendering.problems).toEqual([]);
  return maskedSql(rendering, secretMasker(pipeline, snapshot.context));
}

describe('masking', () => {
  const SECRET = 'it\'s "ü" <a]\\\nb>';

  test.each([
    ['{{ params.pwd }}', '***'],
    ['{{ params.pwd | sql }}', "N'***'"],
    ['{{ params.pwd | ident }}', '[***]'],
    ['{{ params.pwd | tojson }}', '"***"'],
    ['{{ macros.json.dumps(params.pwd) | sql }}', 'N\'"***"\''],
    ['{{ [params.pwd] }}', "['***']"],
  ])('hides %s', (sql, shown) => {
    expect(masked(sql, { params: { pwd: JSON.stringify(SECRET) } })).toBe(shown);
  });

  test("hides a param's default, a key inside a param, a short secret in quotes and an XCom's column", () => {
    const pull = "{% set row = ti.xcom_pull(task_ids='u')[0] %}{{ row.id }} {{ row.AccessToken }}";
    const sql = `{{ params.api_key }} {{ params.login.user }} {{ params.login.password }} {{ [params.pwd, 'abc'] | sql }} ${pull}`;
    const context = {
      params: { login: '{"user": "etl", "password": "p-1234"}', pwd: '"ab"' },
      xcoms: { u: { return_value: '[{"id": 7, "AccessToken": "t-1234"}]' } },
    };
    expect(masked(sql, context, 'params: { api_key: k-1234 }')).toBe("*** etl *** N'***', N'abc' 7 ***");
  });

  test.each(secretCases)('shows $value in $name as $shown', ({ name, value, shown }) => {
    expect(masked(`{{ params['${name}'] }}`, { params: { [name]: JSON.stringify(value) } })).toBe(shown);
    const xcoms = { u: { return_value: JSON.stringify([{ [name]: value }]) } };
    expect(masked(`{{ ti.xcom_pull('u')[0]['${name}'] }}`, { xcoms })).toBe(shown);
  });

  test.each([
    ['token_table', '"dbo.Tokens"'],
    ['SecretaryEmail', '"a@b.example"'],
    ['PasswordChangedAt', '"2025-01-01"'],
    ['max_tokens', '4096'],
    ['tokens', '12'],
    ['reset_password', 'true'],
  ])('leaves the param %s alone', (name, json) => {
    expect(masked(`{{ params.${name} | tojson }}`, { params: { [name]: json } })).toBe(json);
  });
});

test('render masks secrets, says so, and prints them on request', async () => {
  const { call } = await setUp({
    'sqldag.yml': 'params: { pwd: none }\nenvironments: { dev: { variables: { api_key: k-1234 } } }',
    't.sql': '{{ var.value.api_key | sql }} {{ params.pwd | sql }}',
    'open.sql': 'SELECT 1',
    'c.json': '{"variables": {"api_key": "k-5678"}, "conf": {"pwd": "p-5678"}}',
  });
  const hidden = { status: 0, stdout: "N'***' N'***'", stderr: expect.stringContaining('--show-secrets') };
  expect(await call('render t.sql --param pwd=p-1234')).toEqual(hidden);
  expect(await call('render t.sql --context c.json')).toEqual(hidden);
  expect(await call('render t.sql --show-secrets')).toEqual({ status: 0, stdout: "N'k-1234' N'none'", stderr: '' });
  expect(await call('render open.sql')).toEqual({ status: 0, stdout: 'SELECT 1', stderr: '' });
});

test("check masks a secret in a template's error", async () => {
  const { call } = await setUp({
    'sqldag.yml': JSON.stringify({ params: { api_token: `Zq9'sEcr\\et"]77x` } }),
    't.sql': "SELECT {{ {'a': 1}[params.api_token] }}",
  });
  const { stdout, stderr } = await call('check');
  expect(stdout + stderr).toContain("has no key '***'");
  expect(stdout + stderr).not.toContain('sEcr');
});

describe('the saved run and the history', () => {
  const files = {
    'sqldag.yml': 'params: { db_password: none, login: {}, note: x }\nallow: [sql-syntax]',
    '1_sign_in.sql': 'sign in {{ params.db_password }}',
    '2_load.sql': "load {{ ti.xcom_pull(task_ids='1_sign_in')[0].access_token }}",
    '3_count.sql': 'count {{ params.note }}',
  };

  test('hold no secret of a param or an XCom, wherever it turns up', async () => {
    const { server, run, stored } = await setUp(files);
    server.on('sign in', { print: 'p-1234 t-1234 n-1234' }, { columns: ['access_token'], rows: [['t-1234']] });
    server.on('load', { print: 'with t-1234' }, { columns: ['echo'], rows: [['t-1234']] });
    server.on('count', { columns: ['TokenName'], rows: [['Bitcoin']] });
    const given = `--param db_password=p-1234 --param login={"password":"n-1234"} --param note=${PASSWORD}`;
    const { status, stdout, stderr } = await run(given);
    expect(status).toBe(0);
    expect(server.batches.slice(0, 2)).toEqual(['sign in p-1234', 'load t-1234']);
    expect(stdout).toContain('with ***');
    for (const secret of ['p-1234', 'n-1234', PASSWORD]) expect(stdout + stderr).not.toContain(secret);
    for (const secret of ['p-1234', 'n-1234', 't-1234', PASSWORD]) expect(stored()).not.toContain(secret);
    expect(stored()).toContain('Bitcoin');
  });

  test('ask for a secret param again where it is used, and never take its default', async () => {
    const { server, run } = await setUp(files);
    await run('--task 1_sign_in --param db_password=p-1234');
    expect((await run('--task 3_count')).status).toBe(0);
    expect(await run('--task 1_sign_in')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("'db_password'"),
    });
    await run('--task 1_sign_in --param db_password=p-5678');
    expect(server.batches).toEqual(['sign in p-1234', 'count x', 'sign in p-5678']);
  });

  test('still ask for it in an earlier run whose last call had no need of it', async () => {
    const { run } = await setUp(files);
    await run('--task 1_sign_in --run-id r1 --param db_password=p-1234');
    await run('--task 3_count');
    await run('--task 3_count --new-run');
    expect((await run('--task 1_sign_in --run-id r1')).stderr).toContain("'db_password', which isn't kept");
  });

  test('refuse a resume with a context file that lacks such an XCom', async () => {
    const { server, call } = await setUp({
      ...files,
      'c.json': '{"run_id": "r1"}',
      'given.json': '{"run_id": "r1", "xcoms": {"1_sign_in": {"return_value": [{"access_token": "t-5678"}]}}}',
    });
    server.on('sign in', { columns: ['access_token'], rows: [['t-1234']] });
    server.once('load', { error: 'no' });
    await call('run --context c.json');
    const { stdout, stderr } = await call('run --resume --context c.json');
    expect(stdout + stderr).toContain("it held a secret, so it wasn't kept");
    expect(server.batches).toHaveLength(2);
    await call('run --resume --context given.json');
    expect(server.batches[2]).toBe('load t-5678');
  });

  test('hold no password of a connection string, and no cell that a failed check shows', async () => {
    const { server, run, stored } = await setUp({
      'sqldag.yml': 'params: { target: x }',
      'gate.sql': '/* sqldag\ncheck: { type: value, pass_value: abc }\n*/ gate {{ params.target | sql }}',
    });
    server.on('gate', { columns: ['access_token'], rows: [['t-1234']] });
    expect((await run('--param target=Server=x;Password=p-1234')).status).toBe(1);
    expect(stored()).toContain('got *** in access_token');
    expect(stored()).not.toMatch(/[pt]-1234/);
  });

  test('keep the other cells of an XCom, and refuse each way to read the secret one', async () => {
    const reads = [
      'row.PageToken',
      "row['PageToken'] | default('')",
      "row.get('PageToken')",
      'row.PageToken is defined',
      'row | tojson',
      'row',
      'row.values() | list',
      'dict(row)',
      'row.copy()',
      "row.pop('PageToken')",
      "[row] | map(attribute='PageToken') | first",
    ];
    const pulling = (read) => `{% set row = ti.xcom_pull('open')[0] %}use {{ ${read} }}`;
    const { server, run, call, stored } = await setUp({
      'sqldag.yml': '',
      'open.sql': 'open',
      'use.sql': pulling('row.BatchId'),
      ...Object.fromEntries(reads.map((read, at) => [`read${at}.sql`, pulling(read)])),
    });
    server.on('open', { columns: ['BatchId', 'PageToken'], rows: [[7, 'page-00017']] });
    await run('--task open');
    expect((await run('--task use')).status).toBe(0);
    const advice = "The column 'PageToken' in the XCom of 'open' cannot be previewed faithfully: it held a secret";
    const { stdout, stderr } = await run(reads.map((_, at) => `--task read${at}`).join(' '));
    expect(stdout + stderr).toContain(advice);
    expect(server.batches).toEqual(['open', 'use 7']);
    expect(await call('render read0.sql --continue')).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('add --task open'),
    });
    expect(stored()).not.toContain('page-00017');
  });

  test("refuse a pull of an XCom that they didn't keep, and say how to get it", async () => {
    const { server, run } = await setUp(files);
    server.on('sign in', { columns: ['access_token'], rows: [['t-1234']] });
    server.once('load', { error: 'no' });
    await run('');
    const { status, stdout, stderr } = await run('--resume');
    expect([status, stdout + stderr]).toEqual([3, expect.stringContaining('add --task 1_sign_in')]);
    expect((await run('--resume --task 1_sign_in')).status).toBe(0);
    expect(server.batches.filter((sql) => sql.startsWith('load'))).toEqual(['load t-1234', 'load t-1234']);
  });
});
