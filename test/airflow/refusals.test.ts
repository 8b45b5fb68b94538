// What a local run refuses, in whole runs of Airflow.
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { folderWith } from '../support/cli';
import { CAPTURES, startTdsServer } from '../support/tds-server';
import { useDatabase } from './dags-test';
import { OUTER_VERSIONS } from './operator-drivers';
import { describeEachAirflow, generateInto, useProbe } from './probe';

const SECRET = "hunter's-two]";

await describeEachAirflow((airflow) => {
  useDatabase(airflow);
  const probe = useProbe(airflow, 'run_probe');
  const bash = `airflow.${airflow.version.startsWith('2') ? '' : 'providers.standard.'}operators.bash.BashOperator`;

  async function deploy(manifest: object, files = {}) {
    const server = await startTdsServer();
    onTestFinished(server.close);
    const dag_id = `dag_${server.port}`;
    const folder = path.join(airflow.home, 'dags', dag_id);
    const root = folderWith({ 'sqldag.yml': stringify({ dag_id, airflow: airflow.version, ...manifest }), ...files });
    await generateInto(folder, root);
    const env = {
      AIRFLOW_CONN_MSSQL_DEFAULT: `${server.uri}?encrypt=false`,
      AIRFLOW_VAR_API_KEY: SECRET,
      AIRFLOW_VAR_NAME: "O'Neil",
    };
    let day = 0;
    async function run(conf: object) {
      await probe.ask('load', { folder });
      return probe.ask('run', { dag_id, date: `2025-03-0${++day}`, conf, env });
    }
    return { server, run };
  }

  test("a param takes only values of its default's type", async () => {
    const { server, run } = await deploy({
      params: { days: 90, full: false, ids: [1], cfg: { n: 1 } },
      tasks: { purge: { sql: 'EXEC purge {{ params.days }}, {{ params.own }}', params: { own: 1, full: null } } },
    });
    // A task's own param is checked when it starts. Airflow 2's `DAG.test` then waits for it for ever.
    const ofTask = airflow.version.startsWith('2') ? [] : [{ own: '1 OR 1=1' }];
    const inside = [{ ids: ['1) OR (1=1'] }, { cfg: { n: '0 OR 1=1' } }];
    for (const conf of [{ days: '90 OR 1=1' }, { full: 'false' }, ...inside, ...ofTask]) {
      const ended = await run(conf).then(
        ({ state, log }) => `${state} ${log}`,
        (error) => `failed ${error}`,
      );
      expect(ended).toMatch(/^failed .*is not of type/s);
    }
    expect(server.batches).toEqual([]);
    expect(await run({ days: 30, cfg: { n: 1.5, more: 'x' } })).toMatchObject({ state: 'success' });
    expect(server.batches).toEqual(['EXEC purge 30, 1']);
  });

  test('no value breaks out, no pull gets a part, and no secret is logged', async () => {
    const after = (depends_on: string, sql: string) => ({ depends_on, sql });
    const { server, run } = await deploy(
      {
        params: { who: 'me', source: 'many' },
        allow: ['unknown-column'],
        tasks: {
          many: { sql: 'SELECT many' },
          named: { sql: 'SELECT many' },
          few: { sql: 'SELECT few' },
          mark: { sql: CAPTURES.synthetic_seventh_digit.sql },
          by_param: { sql: "DELETE t WHERE Name = '{{ params.who }}'" },
          by_conf: { sql: "DELETE t WHERE Name = '{{ dag_run.conf.who | trim }}'" },
          by_variable: { sql: "DELETE t WHERE Name = '{{ var.value.name | trim }}'" },
          by_xcom: { sql: "DELETE t WHERE Name = '{{ ti.xcom_pull('few')[0].name | upper }}'" },
          computed: after('many', 'LOAD {{ ti.xcom_pull(params.source) | length }}'),
          listed: after('many', 'LOAD {% for rows in ti.xcom_pull([params.source]) %}{{ rows | length }}{% endfor %}'),
          other: {
            depends_on: 'many',
            operator: bash,
            args: { bash_command: ': {{ ti.xcom_pull(params.source) | length }}' },
          },
          other_named: { depends_on: 'named', operator: bash, args: { bash_command: ": {{ ti.xcom_pull('named') }}" } },
          escaped: {
            sql: "EXEC p {{ params.who | sql }}, {{ var.value.api_key | sql }}, {{ ti.xcom_pull('mark')[0].d | sql }}",
          },
        },
      },
      { 'plain.sql': "/* sqldag\r\njinja: false\r\ndateformat: dmy\r\n*/PRINT 'a\r\nb{\rc'\r\nPRINT [d\r\n]\r\n" },
    );
    server.on('SELECT many', { columns: ['n'], rows: Array.from({ length: 80 }, (_, n) => [n]) });
    server.on('SELECT few', { columns: ['name'], rows: [["O'Neil"]] });
    server.on('EXEC p', { print: SECRET });

    const { state, tasks, log } = await run({ who: "x' OR 'a'='a" });
    const endedAs = (end: string) =>
      Object.keys(tasks)
        .filter((id) => tasks[id] === end)
        .sort();
    expect([state, endedAs('success'), endedAs('upstream_failed')], log).toEqual([
      'failed',
      ['escaped', 'few', 'many', 'mark', 'plain'],
      ['other_named'],
    ]);
    expect(server.batches.filter((sql) => !sql.startsWith('SELECT')).sort()).toEqual([
      "\n\n\nPRINT 'a\r\nb{\rc'\nPRINT [d\r\n]",
      "EXEC p N'x'' OR ''a''=''a', N'hunter''s-two]', N'9999-12-31 23:59:59.9999999'",
    ]);
    expect(server.sessions.filter(({ setUp }) => setUp.includes('set dateformat dmy'))).toHaveLength(1);
    for (const source of ["The param 'who'", "The variable 'name'", "The XCom of 'few'"])
      expect(log).toContain(`Nothing was run. ${source} holds a quote`);
    expect(log).toContain("The XCom of 'many' is not its whole result");
    expect(log).toContain("N'***'");
    expect(log).not.toContain('s-two');
  });
}, OUTER_VERSIONS);
