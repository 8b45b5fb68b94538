// Against the server of SQLDAG_TEST_CONN, in a database that the suite makes and drops.
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { MODELS, WAREHOUSE } from '../support/cli';
import { useDagsTest } from './dags-test';
import { type Airflow, describeEachAirflow, generateInto, useProbe } from './probe';

const SERVER = process.env.SQLDAG_TEST_CONN;

if (SERVER) await describeEachAirflow((airflow) => liveSuite(airflow, SERVER));
else test.skip('Airflow on a live server needs SQLDAG_TEST_CONN', () => expect(SERVER).toBeDefined());

function liveSuite(airflow: Airflow, server: string) {
  const probe = useProbe(airflow);
  const dagsTest = useDagsTest(airflow);
  const database = `sqldag_airflow_${crypto.randomUUID().slice(0, 8)}`;
  const uri = Object.assign(new URL(server), { pathname: `/${database}` }).href;
  const run = (sql: string) => probe.ask('execute', { sql, uri });
  async function rows(sql: string, on = uri) {
    const { error, xcom } = await probe.ask('execute', { sql, uri: on });
    expect(error).toBeUndefined();
    return xcom;
  }
  beforeAll(async () => void (await rows(`CREATE DATABASE ${database}`, server)));
  afterAll(async () => void (await rows(`DROP DATABASE ${database}`, server)));

  test('the example loads the warehouse twice over, and a failed gate fails the run and closes its batch', async () => {
    await generateInto(path.join(airflow.home, 'dags'), WAREHOUSE);
    const env = { AIRFLOW_CONN_WAREHOUSE: uri };
    const unsuccessful = ({ tasks }) => Object.fromEntries(Object.entries(tasks).filter(([, it]) => it !== 'success'));

    const note = "O'Neil's größe 😀";
    const green = await dagsTest('sales_dw', { date: '2025-04-01', conf: { note }, env });
    expect(unsuccessful(green), green.log).toEqual({ fail_run: 'skipped' });
    expect(green.state).toBe('success');
    expect(green.log).toContain('The warehouse passed the quality gate');
    expect(await rows('SELECT COUNT(*) AS n FROM dw.FactSales')).toEqual([{ n: 10 }]);

    const again = await dagsTest('sales_dw', { date: '2025-04-02', env });
    expect(unsuccessful(again), again.log).toEqual({ fail_run: 'skipped' });
    expect(await rows('SELECT COUNT(*) AS n FROM dw.FactSales')).toEqual([{ n: 10 }]);

    const red = await dagsTest('sales_dw', { date: '2025-04-03', conf: { max_order_amount: 100 }, env });
    expect(unsuccessful(red), red.log).toEqual({
      quality_gate: 'failed',
      'publish.01_monthly_report': 'upstream_failed',
      'publish.02_watermarks': 'upstream_failed',
      end_run: 'upstream_failed',
    });
    expect(red.state).toBe('failed');
    expect(red.log).toMatch(/SqlError.*An order is above max_order_amount/);
    expect(await rows('SELECT RunId, Status, Note FROM etl.Batch ORDER BY BatchId')).toEqual([
      { RunId: green.runId, Status: 'Succeeded', Note: note },
      { RunId: again.runId, Status: 'Succeeded', Note: 'Routine load' },
      { RunId: red.runId, Status: 'Failed', Note: 'Routine load' },
    ]);
  });

  test('the models are built, and built again', async () => {
    await generateInto(path.join(airflow.home, 'dags'), MODELS);
    const env = { AIRFLOW_CONN_WAREHOUSE: uri };
    for (const [date, big_spender, n] of [
      ['2025-04-01', 200, 1],
      ['2025-04-02', 10, 2],
    ]) {
      const { state, log } = await dagsTest('shop_models', { date, conf: { big_spender }, env });
      expect(state, log).toBe('success');
      expect(await rows('SELECT COUNT(*) AS n FROM mart.customer_value WHERE IsBigSpender = 1')).toEqual([{ n }]);
    }
  });

  test('batches share a session, and each statement commits', async () => {
    await rows('CREATE TABLE dbo.Kept (n int)');
    const { error } = await run(`CREATE TABLE #t (n int); INSERT #t VALUES (1)
GO
INSERT dbo.Kept SELECT n FROM #t; SELECT n FROM #t;
THROW 50000, N'Late', 1;
GO
INSERT dbo.Kept VALUES (2)`);
    expect(error).toBe('Late (severity 16, state 1, line 4 of the SQL)');
    expect((await run('BEGIN TRANSACTION; INSERT dbo.Kept VALUES (3)')).error).toContain('left a transaction open');
    expect(await rows('SELECT n FROM dbo.Kept')).toEqual([{ n: 1 }]);
  });
}
