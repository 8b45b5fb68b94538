// What only whole runs show: Airflow's own timeouts, variables and skips.
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { folderWith } from '../support/cli';
import { PASSWORD, startTdsServer } from '../support/tds-server';
import { useDatabase } from './dags-test';
import { DRIVERS, OUTER_VERSIONS } from './operator-drivers';
import { describeEachAirflow, generateInto, useProbe } from './probe';

const bashThatWorksOn = (day: number, version: string) => ({
  operator: `airflow.${version.startsWith('2') ? '' : 'providers.standard.'}operators.bash.BashOperator`,
  args: { bash_command: `test {{ params.day }} = ${day}` },
});

const manifest = (version: string) => ({
  dag_id: 'tolerant',
  airflow: version,
  params: { day: 1 },
  defaults: { failure_threshold: 1 },
  tasks: {
    twice: { sql: 'EXEC {{ "fails" if params.day < 3 else "works" }}' },
    now_and_then: { sql: 'EXEC {{ "works" if params.day == 2 else "fails" }}', conn_id: 'odbc' },
    slow: { sql: 'EXEC {{ "hangs" if params.day == 1 else "fails" }}', conn_id: 'odbc', execution_timeout: '5s' },
    check: { sql: 'SELECT {{ params.day }}', conn_id: 'odbc', check: { type: 'value', pass_value: 2 } },
    branch: { sql: 'SELECT {{ params.day }}', conn_id: 'odbc', branch: { if_true: [], if_false: ['other'] } },
    other: { sql: 'EXEC works' },
    bash: bashThatWorksOn(3, version),
    bash_now_and_then: bashThatWorksOn(2, version),
  },
});

await describeEachAirflow((airflow) => {
  useDatabase(airflow);
  const probe = useProbe(airflow, 'run_probe');

  test.skipIf(DRIVERS.length < 2)('failure_threshold counts from one run to the next', async () => {
    const server = await startTdsServer();
    onTestFinished(server.close);
    server.on('fails', { error: 'Not today' });
    server.on('hangs', 'hang');
    server.on(/^SELECT [13]/, { columns: ['n'], rows: [['neither']] });
    server.on(/^SELECT 2/, { columns: ['n'], rows: [[2]] });
    const root = folderWith({ 'sqldag.yml': stringify(manifest(airflow.version)) });
    const folder = path.join(airflow.home, 'dags', 'tolerant');
    await generateInto(folder, root);
    await probe.ask('load', { folder });
    const env = {
      AIRFLOW_CONN_MSSQL_DEFAULT: `${server.uri}?encrypt=false`,
      AIRFLOW_CONN_ODBC: `${server.uri.replace('mssql', 'odbc')}?encrypt=false&driver=FreeTDS`,
    };

    const states: Record<string, unknown[]> = {};
    let logs = '';
    for (const day of [1, 2, 3]) {
      const { tasks, log } = await probe.ask('run', {
        dag_id: 'tolerant',
        date: `2025-03-0${day}`,
        conf: { day },
        env,
      });
      for (const [id, state] of Object.entries(tasks)) states[id] = [...(states[id] ?? []), state];
      logs += log;
    }
    expect(states, logs).toEqual({
      twice: ['skipped', 'failed', 'success'],
      now_and_then: ['skipped', 'success', 'skipped'],
      slow: ['skipped', 'failed', 'failed'],
      check: ['skipped', 'success', 'skipped'],
      branch: ['skipped', 'success', 'skipped'],
      other: ['skipped', 'skipped', 'skipped'],
      bash: ['skipped', 'failed', 'success'],
      bash_now_and_then: ['skipped', 'success', 'skipped'],
    });
    expect(server.sessions.filter(({ cancelled }) => cancelled)).toMatchObject([{ batches: ['EXEC hangs'] }]);
    expect(logs).toContain('Failure 1 of the 1 that failure_threshold allows');
    expect(logs).not.toContain(PASSWORD);
    expect(logs).not.toContain('cannot be called outside');
  });
}, OUTER_VERSIONS);
