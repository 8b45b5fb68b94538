// The operators apart from a server. The editor is held to the same cases.
import { expect, test } from 'vitest';
import batchCases from '../cases/batches.json';
import breakOutCases from '../cases/break-outs.json';
import checkCases from '../cases/checks.json';
import connectionCases from '../cases/connections.json';
import databaseCases from '../cases/databases.json';
import adviceCases from '../cases/date-advice.json';
import failureCases from '../cases/failures.json';
import filterCases from '../cases/filters.json';
import parameterCases from '../cases/parameters.json';
import secretCases from '../cases/secrets.json';
import tupleCases from '../cases/xcom-tuples.json';
import xcomCases from '../cases/xcoms.json';
import { kinds } from '../generate/pipelines';
import { STOPPING_CASES } from '../run/transaction-cases';
import { folderWith, sqldag, WAREHOUSE } from '../support/cli';
import { describeEachAirflow, generateInto, useProbe } from './probe';

await describeEachAirflow((airflow) => {
  const probe = useProbe(airflow);

  test('parsing a DAG opens no file, database or socket, and loads no driver', async () => {
    const folder = folderWith({});
    await generateInto(folder, folderWith(kinds(airflow.version)));
    expect(await sqldag(['generate', WAREHOUSE, '--inline', '--out', folder])).toMatchObject({ status: 0 });
    const { tasks, ...found } = await probe.ask('io_of_parsing', { folder });
    expect(found).toEqual({ io: [], drivers: [] });
    expect(tasks).toBeGreaterThan(20);
  });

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

  test('refuses the values that the editor refuses', async () => {
    for (const { refused, sql, ...run } of breakOutCases) {
      const expected = refused ? { refused: expect.stringContaining(`Nothing was run. ${refused}`) } : { sql };
      expect.soft(await probe.ask('render_run', run), JSON.stringify(run)).toMatchObject(expected);
    }
  });

  test.for([
    ['{{ s | sql }}', "N'***'"],
    ['{{ s | ident }}', '[***]'],
    ['{{ s | sql | sql }}', "N'***'"],
    ['{{ s | ident | sql }}', "N'***'"],
    [`'{{ s | replace("'", "''") }}'`, "'***'"],
    ['{{ s | tojson | sql }}', "N'***'"],
    ['{{ [s, 1] | sql }}', "N'***', 1"],
  ])('masks a secret that is written as %s', async ([written, logged]) => {
    const secret = `it's]\\\n<${crypto.randomUUID()}`;
    for (const [read, values] of [
      ['var.value.api_key', { variables: { api_key: secret } }],
      ['var.json.login.password', { variables: { login: JSON.stringify({ password: secret }) } }],
      ['params.token', { conf: { token: secret } }],
      ["ti.xcom_pull('up')[0].access_token", { xcom: [{ access_token: secret }] }],
    ] as const) {
      const template = `{% set s = ${read} %}${written}`;
      expect.soft(await probe.ask('render_run', { template, ...values }), read).toMatchObject({ logged });
    }
  });

  test('masks the params and columns that the editor masks', async () => {
    for (const { name, value, shown } of secretCases) {
      // Airflow masks such a name by itself.
      if (shown === value && /token|password/i.test(name)) continue;
      const param = { template: `{{ params['${name}'] }}`, conf: { [name]: value } };
      const column = { template: `{{ ti.xcom_pull('up')[0]['${name}'] }}`, xcom: [{ [name]: value }] };
      // A value with a secret inside may be masked whole.
      const allowed = shown.includes('***') ? [shown, '***'] : [shown];
      for (const run of [column, param])
        expect.soft(allowed, name).toContain((await probe.ask('render_run', run)).logged);
    }
  });

  test('masks a secret in an error of Jinja, and in a logged result', async () => {
    const run = { template: "{{ {'a': 1}[params.pwd] }}", conf: { pwd: `Zq9'sEcr\\et"]77x` } };
    expect(await probe.ask('render_run', run)).toEqual({ failed: "'dict object' has no attribute '***'" });
    const columns = ['id', 'AccessKey'].map((name) => ({ name, type: 'nvarchar' }));
    expect(await probe.ask('logged_result', { columns, rows: [['a', 'k-1234']] })).toMatch(/a +\| \*\*\*$/);
  });

  test('masks no other value', async () => {
    const run = { template: '{{ var.value.name | sql }}', variables: { name: "O'Neil" } };
    expect(await probe.ask('render_run', run)).toMatchObject({ logged: "N'O''Neil'" });
  });

  test('fills placeholders as the editor does, and as pymssql does where that is safe', async () => {
    for (const { name, sql, parameters, placeholders, sent, refused, pymssql } of parameterCases) {
      const expected = refused ? { refused: expect.stringContaining(`Nothing was run. ${refused}`) } : { sent };
      expect.soft(await probe.ask('with_parameters', { sql, parameters, placeholders }), name).toMatchObject(expected);
      if (!name.includes('?'))
        expect.soft(await probe.ask('by_pymssql', { sql, parameters }), name).toBe(pymssql ?? sent);
    }
  });

  test("leaves the DAG's own filter named sql only where the pipeline declares it", async () => {
    const ask = (sql: string, dag_filters: string[]) => probe.ask('with_own_filter', { sql, dag_filters });
    expect(await ask("{{ 'a' | sql }} {{ 'a' | sqldag_sql }} {{ 'a' | ident }}", ['sql'])).toBe("A N'a' [a]");
    expect(await ask("{{ 'a' | sql }}", [])).toBe("N'a'");
  });

  test('a parameter stays text in a DAG that renders native objects', async () => {
    const parameters = JSON.stringify(['{{ a }}', "'x'", '{% macro m() %}0.50{% endmacro %}{{ m() }}']);
    const run = { sql: 'SELECT %s, %s, %s, {{ 1 }}', parameters, context: { a: '1.10' }, native: true };
    expect((await probe.ask('with_parameters', run)).sent).toBe("SELECT N'1.10', N'''x''', N'0.50', 1");
  });

  test('masks a parameter that is a secret, and guards one that is joined into dynamic SQL', async () => {
    const context = { params: { name: "O'Neil", token: "it's-77x" } };
    const ask = (sql: string, values: object) =>
      probe.ask('with_parameters', { sql, parameters: JSON.stringify(values), context });
    expect((await ask('SELECT %(password)s', { password: "hunter'22" })).logged).toBe("SELECT N'***'");
    expect((await ask('SELECT {{ params.token | sql }}, ?', ['{{ params.token }}'])).logged).not.toContain('77x');
    const { refused } = await ask("EXEC (N'SELECT ''' + %s + '''')", ['{{ params.name }}']);
    expect(refused).toMatch(/The param 'name' holds a quote.*inside dynamic SQL.*leave out \| sql/);
  });

  test("gives the editor's advice on dates", async () => {
    for (const { advice, ...error } of adviceCases) expect.soft(await probe.ask('date_advice', error)).toBe(advice);
  });

  test('judges checks and branches as the editor does', async () => {
    for (const { name, check, results, failure } of checkCases.checks)
      expect.soft(await probe.ask('judge', { check, results }), name).toBe(failure);
    for (const { name, results, ...expected } of checkCases.branches)
      expect.soft(await probe.ask('branch', { results }), name).toEqual({ case: null, failure: null, ...expected });
    for (const { json, case: text } of checkCases.params)
      expect.soft(await probe.ask('follows_case', { value: json, case: text }), json).toEqual(['chosen']);
  });

  test("gives the editor's XComs", async () => {
    for (const { name, columns, rows, json } of xcomCases)
      expect.soft(await probe.ask('xcom_json', { columns, rows }), name).toBe(json);
  });

  test("gives the editor's tuples, once Airflow has stored them", async () => {
    const naive = airflow.version === '2.7.3' ? '+00:00' : '';
    const template = '{{ it.__class__.__name__ }} {{ it }}';
    const cells = tupleCases.cells.map(({ pulled, ...it }) => ({
      ...it,
      template,
      expected: pulled.replace('{naive}', naive),
    }));
    const row = { type: 'int', text: '1', template: '{{ row }}', expected: airflow.version < '3' ? '[1]' : '(1,)' };
    for (const { expected, ...asked } of [...cells, ...tupleCases.uses, row])
      expect.soft(await probe.ask('pulled_tuple', asked)).toBe(expected);
  });

  test("stops a transaction's batch at its first error as the editor does", async () => {
    for (const { sql, sent } of STOPPING_CASES) expect.soft(await probe.ask('stopping_at_error', { sql })).toBe(sent);
  });

  test("renders a task's database as the editor does", async () => {
    // Airflow 3 asks its supervisor for a variable that isn't in the environment.
    for (const { template, db, name, error } of databaseCases.filter((one) => one.error !== 'absent')) {
      const outcome = await probe.ask('render_run', { template: 'SELECT 1', database: template, variables: { db } });
      expect.soft(outcome, template).toEqual(error ? { refused: expect.stringContaining(error) } : { database: name });
    }
  });

  test('reads connections as the editor does', async () => {
    for (const { expected, ...fields } of connectionCases) {
      const uri = JSON.stringify({ conn_type: 'mssql', login: 'etl', password: 'secret', ...fields });
      expect.soft(await probe.ask('read_connection', { uri }), uri).toEqual(expected);
    }
  });

  test('counts failures as the editor does', async () => {
    for (const { name, threshold, tries } of failureCases) {
      const outcomes = await probe.ask('tolerate', { threshold, ends: tries.map(({ end }) => end) });
      const stateAfter = (raised) => (raised === 'AirflowSkipException' ? 'skipped' : raised ? 'failed' : 'success');
      const actual = outcomes.map(([raised, count]) => ({ state: stateAfter(raised), count }));
      expect.soft(tries, name).toMatchObject(actual);
    }
  });

  test("failure_threshold doesn't count skips or reschedules, and kills a timeout that it tolerates", async () => {
    const steps = [
      ['error', ['AirflowSkipException', 1]],
      ['skip', ['AirflowSkipException', 1]],
      ['reschedule', ['AirflowRescheduleException', 1]],
      ['timeout', ['AirflowSkipException', 2, 'killed']],
      ['timeout', ['AirflowTaskTimeout', 3]],
    ];
    const outcomes = await probe.ask('tolerate', { threshold: 2, ends: steps.map(([end]) => end) });
    expect(outcomes).toEqual(steps.map(([, outcome]) => outcome));
  });
});
