// From a written DAG to a manifest, and on to a generated DAG that real Airflow loads.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadExport } from '../../server/src/import';
import { folderWith, sqldag } from '../support/cli';
import { ROOT } from '../support/prerequisites';
import { describeEachAirflow, generateInto, useProbe } from './probe';

const EXAMPLE = 'examples/airflow_repository';
const CASES = 'test/cases/written';

function copyOf(folder: string): string {
  const root = folderWith({});
  fs.cpSync(path.join(ROOT, folder), root, { recursive: true });
  return root;
}

await describeEachAirflow(
  (airflow) => {
    const { python, version, home, env } = airflow;
    beforeAll(() => {
      for (const folder of [EXAMPLE, CASES])
        fs.cpSync(path.join(ROOT, folder, 'dags/company'), path.join(home, 'modules/company'), { recursive: true });
    });
    const probe = useProbe({ ...airflow, env: { ...env, PYTHONPATH: path.join(home, 'modules') } }, 'dag_probe');

    /** What Airflow makes of the pipeline's DAG. */
    async function load(cwd: string, pipeline: string) {
      const out = folderWith({});
      await generateInto(out, path.join(cwd, pipeline));
      const { errors, dags } = await probe.ask('load', { folder: out });
      expect(errors).toEqual([]);
      return dags;
    }

    test('the example is adopted, lacks an edge, compares equal, and loads once it is generated', async () => {
      const cwd = copyOf(EXAMPLE);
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

    test('so is a DAG with much else in it', async () => {
      const cwd = copyOf(CASES);
      fs.writeFileSync(
        path.join(cwd, 'carried.json'),
        JSON.stringify(
          await loadExport(path.join(cwd, 'dags/carried.py'), { python, env: { ...process.env, ...env } }),
        ),
      );
      const adopted = await sqldag(['adopt', 'carried.json'], { cwd });
      const manifest = path.join(cwd, 'pipelines/carried/sqldag.yml');
      const text = fs.readFileSync(manifest, 'utf8');
      expect([adopted.status, parse(text).unsettled]).toEqual([
        1,
        [expect.stringMatching(/^dag_args.template_searchpath has a path/)],
      ]);
      const compared = await sqldag(['compare', 'pipelines/carried', 'carried.json'], { cwd });
      expect(compared).toMatchObject({ status: 0, stdout: expect.stringMatching(/^No difference in 14 tasks/) });

      fs.writeFileSync(manifest, text.replace(/^unsettled:.*?\n\n/ms, ''));
      const { carried } = await load(cwd, 'pipelines/carried');
      expect(carried.tasks.several).toMatchObject({
        group: 'load.bare',
        upstream: ['load.01.dashes'],
        retries: 0,
        pool: 'dw',
      });
      const expected = {
        "tasks['say'].get_template_env().get_template('say.sh').render(ds=1)": "'echo 1'",
        "tasks['plain'].python_callable.__module__": "'company.flows'",
        "tasks['each'].partial_kwargs['conn_id']": "'warehouse'",
        "dag.params.get_param('days').resolve('any text')": "'any text'",
      };
      expect(await probe.ask('evaluate', { dag_id: 'carried', expressions: Object.keys(expected) })).toEqual(expected);
    });
  },
  ['2.11.2', '3.3.2'],
);
