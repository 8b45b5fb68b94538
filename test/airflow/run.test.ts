import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { splitBatches } from '../../server/src/tsql/syntax/batches';
import { ownBatches } from '../run/transaction-cases';
import { folderWith, sqldag, WAREHOUSE } from '../support/cli';
import { PASSWORD, startTdsServer } from '../support/tds-server';
import { useDagsTest } from './dags-test';
import { OUTER_VERSIONS } from './operator-drivers';
import { describeEachAirflow, generateInto } from './probe';
import { everyTemplate } from './templates';

const DATE = '2025-03-01T06:00:00+00:00';

/** The batches of each task that ran SQL, by `sqldag render`. */
async function previews(root: string, context: object, neverRun: string[]) {
  const contextFile = path.join(folderWith({ 'context.json': JSON.stringify(context) }), 'context.json');
  const previewed: Record<string, string[]> = {};
  for (const { id, file, conn_id } of JSON.parse((await sqldag(['graph', root, '--json'])).stdout).tasks) {
    if (neverRun.includes(id) || conn_id === null) continue;
    const target = path.join(root, file ?? 'sqldag.yml');
    const { status, stdout, stderr } = await sqldag(['render', target, '--task', id, '--context', contextFile]);
    expect(status, stderr).toBe(0);
    previewed[id] = splitBatches(stdout).flatMap(({ text, repeat }) => Array(repeat).fill(text));
  }
  return previewed;
}

function sentTo({ sessions }) {
  return sessions.map(({ batches }) => ownBatches(batches)).toSorted();
}

// The versions between these two have their runs in parity.test.ts.
await describeEachAirflow((airflow) => {
  const dagsTest = useDagsTest(airflow);

  test('a run sends the server exactly what `sqldag render` prints, and a late error fails it', async () => {
    const server = await startTdsServer();
    onTestFinished(server.close);
    server.on('FROM people', { columns: ['id', 'name'], rows: [[1, 'Zoë']] });
    server.on('EXEC gate', { print: 'Checking rows' }, { columns: ['bad'], rows: [[3]] }, { error: 'Too many' });
    const counted = { columns: ['n'], rows: [[3]] };
    server.on('FROM counted', counted);
    server.on('AS date)', counted, { columns: ['n'], rows: [[4]] });
    server.on('FROM limits', { columns: ['n'], rows: [[2]] });
    server.on('AS pass_value', { columns: ['n'], rows: [['two']] });
    server.on('EXEC flaky', { error: 'Not today' });
    const root = folderWith(everyTemplate(airflow.version));
    await generateInto(path.join(airflow.home, 'dags'), root);

    const conf = { part: 'two' };
    const env = { AIRFLOW_CONN_MSSQL_DEFAULT: `${server.uri}?encrypt=false`, AIRFLOW_VAR_DAYS: '90' };
    const { runId, state, tasks, log } = await dagsTest('rendered', { date: DATE, conf, env });
    const unsuccessful = Object.entries(tasks).filter(([, taskState]) => taskState !== 'success');
    expect(Object.fromEntries(unsuccessful), log).toEqual({
      'failing.1_gate': 'failed',
      'failing.2_never': 'upstream_failed',
      unequal: 'failed',
      not_picked: 'skipped',
      not_asked: 'skipped',
      joined: 'skipped',
    });
    expect(state).toBe('failed');
    expect(log).toMatch(/EXEC gate.*Checking rows.*Result set \(1 row\).*Too many/s);
    expect(log).toContain("The value check failed: expected 'two', got 3 in n.");
    expect(log).toContain('Failure 1 of the 1 that failure_threshold allows');
    expect(log).toContain("given two 0:01:30 [{'days': '90'}] namespace(days='90') ");
    expect(log).toMatch(/Connecting to \S+\/DW_90 .*The transaction was committed/s);
    expect(log).not.toContain(PASSWORD);
    // A frame of the traceback, as Python or as rich draws it.
    expect(stripVTControlCharacters(log)).toMatch(/session\.py\D+\d+,? in send[^a-z]+driver\.send\(batch, reader\)/);

    const xcoms = {
      'xcom.source': { return_value: [{ id: 1, name: 'Zoë' }] },
      'xcom.tuples': { return_value: [[1, 'Zoë']] },
    };
    const context = { run_id: runId, logical_date: DATE, conf, variables: { days: '90' }, xcoms };
    const previewed = await previews(root, context, ['failing.2_never', 'not_picked', 'not_asked']);
    expect(sentTo(server)).toEqual(Object.values(previewed).toSorted());

    const saved = ["\n\n\nSELECT N'größe € 2025-03-01'\n-- a lone CR\nPRINT 1"];
    expect(previewed).toMatchObject({
      utf8_bom: saved,
      utf16: saved,
      utf16_be: saved,
      ansi: saved,
      'xcom.reader': ["SELECT [{'id': 1, 'name': 'Zoë'}], 'Zoë'"],
      includes: ["SELECT 'two 20250301'\n", "SELECT N'ü 2025-03-01', N'O''Neil'"],
    });
  });

  // Runs are slow, and slowest on Airflow 3.
  if (airflow.version !== '2.7.3') return;

  test('a run of the example sends exactly what `sqldag render` prints', async () => {
    const server = await startTdsServer();
    onTestFinished(server.close);
    await generateInto(path.join(airflow.home, 'dags'), WAREHOUSE);
    const conf = { full_reload: true, note: "O'Neil's größe 😀" };
    const env = { AIRFLOW_CONN_WAREHOUSE: `${server.uri}?encrypt=false` };
    const { runId, state, log } = await dagsTest('sales_dw', { date: DATE, conf, env });
    expect(state, log).toBe('success');
    const previewed = await previews(WAREHOUSE, { run_id: runId, logical_date: DATE, conf }, ['fail_run']);
    expect(sentTo(server)).toEqual(Object.values(previewed).toSorted());
  });
}, OUTER_VERSIONS);
