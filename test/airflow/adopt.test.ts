// From a written DAG to a manifest, and on to a generated DAG that real Airflow loads.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, sqldag } from '../support/cli';
import { ROOT } from '../support/prerequisites';
import { describeEachAirflow, generateInto, useProbe } from './probe';

function copyOf(folder: string): string {
  const root = folderWith({});
  fs.cpSync(path.join(ROOT, folder), root, { recursive: true });
  return root;
}

await describeEachAirflow(
  (airflow) => {
    const { python, version, home, env } = airflow;
    const probe = useProbe(airflow, 'dag_probe');

    /** What Airflow makes of the pipeline's DAG, with the team's modules at hand. */
    async function load(cwd: string, pipeline: string) {
      const out = folderWith({});
      await generateInto(out, path.join(cwd, pipeline));
      fs.cpSync(path.join(cwd, 'dags/company'), path.join(home, 'company'), { recursive: true });
      const { errors, dags } = await probe.ask('load', { folder: out });
      expect(errors).toEqual([]);
      return dags;
    }

    test('the example is adopted, lacks an edge, compares equal, and loads once it is generated', async () => {
      const cwd = copyOf('examples/airflow_repository');
      const options = { cwd, env: { ...env, AIRFLOW_VAR_REPORTS_SCHEMA: 'not_to_be_written' } };
      const adopted = await sqldag(['adopt', 'dags/sales.py', '--python', python], options);
      expect(adopted).toMatchObject({ status: 0, stderr: '' });
      expect(adopted.stdout.match(/: (warning|error|info): .*/g)).toEqual([
        ": warning: report reads dw.Orders, which load.orders writes, and doesn't wait for it. [missing-edge]",
      ]);
      const isThree = version.startsWith('3.');
      const guide = /```yaml\n(# Adopted.*?)```/s.exec(
        fs.readFileSync(path.join(ROOT, 'docs/existing-dags.md'), 'utf8'),
      );
      const shown = guide?.[1] ?? '';
      expect(fs.readFileSync(path.join(cwd, 'pipelines/sales/sqldag.yml'), 'utf8')).toBe(
        isThree ? shown.replace('"2.11"', '"3.3"').replace('\nstart_date', '\ntimetable: trigger$&') : shown,
      );

      const compared = await sqldag(
        ['compare', 'pipelines/sales', 'dags/sales.py', '--python', python, '--strict'],
        options,
      );
      expect(compared).toMatchObject({ status: 0, stdout: expect.stringMatching(/^No difference in 8 tasks/) });

      const { sales } = await load(cwd, 'pipelines/sales');
      expect(sales.tasks['load.orders']).toMatchObject({
        upstream: ['load.customers'],
        retries: 2,
        conn_id: 'warehouse',
      });
      const expected = {
        'type(dag.timetable).__name__': isThree ? "'CronTriggerTimetable'" : "'CronDataIntervalTimetable'",
        'dag.dagrun_timeout.seconds': '7200',
        "[tasks[it].transaction for it in ('create_tables', 'report')]": '[False, True]',
        "tasks['extract.orders'].parameters": "{'day': '{{ ds }}'}",
        "'page_on_call' in repr(tasks['report'].on_failure_callback)": 'True',
      };
      expect(await probe.ask('evaluate', { dag_id: 'sales', expressions: Object.keys(expected) })).toEqual(expected);
    });
  },
  ['2.11.2', '3.3.2'],
);
