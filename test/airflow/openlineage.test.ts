// Runs with Airflow's own OpenLineage provider, which writes its events to a file.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { DIST, folderWith } from '../support/cli';
import { startTdsServer } from '../support/tds-server';
import { useDatabase } from './dags-test';
import { describeEachAirflow, generateInto, useProbe } from './probe';

const SECRET = "hunter's-two";
const SQL = `SELECT Id, Net + Tax AS Gross INTO #work FROM stg.Orders WHERE Code = {{ var.value.api_key | sql }}
INSERT Archive.dw.Größen (Id, Total) SELECT Id, Gross FROM #work WHERE Id <> %(key)s`;
/** Only Airflow 2.7's command loads these defaults of the provider's. */
const UNSET = { AIRFLOW__OPENLINEAGE__CONFIG_PATH: '', AIRFLOW__OPENLINEAGE__DISABLED_FOR_OPERATORS: '' };
const HOST = `import os, sys, pendulum
sys.path.append(os.path.dirname(__file__))
from grouped_group import grouped_group
from sqldag_airflow_v2 import DAG

with DAG("grouped", schedule=None, start_date=pendulum.datetime(2025, 1, 1)):
    grouped_group("inner")
`;

await describeEachAirflow(
  (airflow) => {
    const file = path.join(airflow.home, 'events.jsonl');
    const transport = JSON.stringify({ type: 'file', log_file_path: file, append: true });
    const command = { SQLDAG_COMMAND: `'${process.execPath}' '${DIST}/cli.js'`, SQLDAG_CACHE: airflow.home };
    useDatabase(airflow);
    const probe = useProbe(
      { ...airflow, env: { ...airflow.env, ...UNSET, ...command, AIRFLOW__OPENLINEAGE__TRANSPORT: transport } },
      'run_probe',
    );

    // The oldest client ignores `append`, and writes a file for each event.
    const lines = () =>
      fs
        .readdirSync(airflow.home)
        .filter((name) => name.startsWith('events.'))
        .flatMap((name) => fs.readFileSync(path.join(airflow.home, name), 'utf8').split('\n').filter(Boolean));
    const eventsOf = (job: string) =>
      lines()
        .map((line) => JSON.parse(line))
        .filter((event) => event.job.name === job);

    test.each([
      ['by_file', '', 'by_file.größen'],
      ['inline', 'inline: true', 'inline.größen'],
      ['built', 'form: parse_time', 'built.größen'],
      ['grouped', 'inline: true\nform: task_group', 'grouped.inner.größen'],
    ])('a task of the DAG %s reports its tables, columns and masked SQL', async (dag_id, keys, job) => {
      const server = await startTdsServer();
      onTestFinished(server.close);
      const folder = path.join(airflow.home, 'dags', dag_id);
      const manifest = `dag_id: ${dag_id}\ndefaults: { announce: true, database: "{{ var.value.db }}" }\ntasks: { größen: { parameters: { key: "{{ var.value.api_key }}" } } }\n${keys}`;
      await generateInto(folder, folderWith({ 'sqldag.yml': manifest, 'größen.sql': SQL }));
      if (dag_id === 'grouped') fs.writeFileSync(path.join(folder, 'host.py'), HOST);
      expect((await probe.ask('load', { folder })).errors).toEqual([]);
      const env = {
        AIRFLOW_CONN_MSSQL_DEFAULT: `${server.uri}?encrypt=false`,
        AIRFLOW_VAR_API_KEY: SECRET,
        AIRFLOW_VAR_DB: 'Sales',
      };
      const { state, log } = await probe.ask('run', { dag_id, date: '2025-03-01', conf: {}, env });
      expect(state, log).toBe('success');
      expect(server.batches.join().match(/hunter''s-two/g)).toHaveLength(2);
      await vi.waitFor(
        () =>
          expect(
            eventsOf(job)
              .map(({ eventType }) => eventType)
              .sort(),
            log,
          ).toEqual(['COMPLETE', 'START']),
        10_000,
      );

      const namespace = `mssql://127.0.0.1:${server.port}`;
      const from = (...fields: string[]) => ({
        inputFields: fields.map((field) => ({ namespace, name: 'Sales.stg.Orders', field })),
      });
      const columnLineage = { fields: { Id: from('Id'), Total: from('Net', 'Tax') } };
      for (const event of eventsOf(job)) {
        expect(event).toMatchObject({
          inputs: [{ namespace, name: 'Sales.stg.Orders' }],
          outputs: [{ namespace, name: 'Archive.dw.Größen', facets: { columnLineage } }],
        });
      }
      const { job: ended } = eventsOf(job).find(({ eventType }) => eventType === 'COMPLETE');
      expect(ended.facets.sql.query).toBe(SQL.replace(/\{\{.*\}\}/, "N'***'"));
      expect(lines().join()).not.toMatch(/s-two|p@ss/);
    });
  },
  ['2.7.3', '2.11.2', '3.3.2'],
);
