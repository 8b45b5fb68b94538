import path from 'node:path';
import { expect, test } from 'vitest';
import { generate } from '../../server/src/airflow';
import { openPipeline } from '../../server/src/disk';
import { upstreamIds } from '../../server/src/pipeline';
import { ACCEPTED, ACCEPTED_ON_3 } from '../generate/limits';
import { kinds, NAMES, NESTED, randomPipelines, SETTINGS, SETTINGS_DOC, TRICKY } from '../generate/pipelines';
import { folderWith, sqldag, WAREHOUSE } from '../support/cli';
import { describeEachAirflow, generateInto, useProbe } from './probe';

await describeEachAirflow((airflow) => {
  const probe = useProbe(airflow);

  /** The output goes below the top of the DAG folder, where Python doesn't look by itself. */
  async function load(root: string) {
    const folder = folderWith({});
    await generateInto(path.join(folder, 'team', 'dw'), root);
    const { errors, warnings, dags } = await probe.ask('load', { folder });
    expect(errors).toEqual([]);
    // Airflow is retiring the key itself; it is passed on only when the manifest has it.
    expect(warnings.filter((text) => !/Setting email\w* on a task is deprecated/.test(text))).toEqual([]);
    const graph = JSON.parse((await sqldag(['graph', root, '--json'])).stdout);
    expect(Object.keys(dags)).toEqual([graph.dag_id]);

    const dag = dags[graph.dag_id];
    const { pipeline } = openPipeline(root);
    expect(Object.keys(dag.tasks).sort()).toEqual(graph.tasks.map(({ id }) => id).sort());
    for (const { id, conn_id, trigger_rule, upstream } of graph.tasks) {
      const group = pipeline.tasks.get(id)?.group ?? null;
      expect(dag.tasks[id], id).toMatchObject({ conn_id, trigger_rule, group });
      expect(dag.tasks[id].upstream.toSorted(), id).toEqual(upstream.toSorted());
    }
    expect(Object.keys(dag.tooltips).sort()).toEqual([...pipeline.groups.keys()].sort());
    expect(Object.keys(dag.params)).toEqual([...pipeline.params.keys()]);
    return dag;
  }

  test('loads the example', async () => {
    const dag = await load(WAREHOUSE);
    expect(dag.tasks.fail_run.trigger_rule).toBe('one_failed');
    expect(dag.params.full_reload).toMatchObject({ repr: 'False', type: 'boolean' });
    expect(dag.params.max_order_amount).toMatchObject({ repr: '10000', type: 'integer', minimum: 1 });
  });

  test('loads checks, branches and other operators', async () => {
    const { tasks } = await load(folderWith(kinds(airflow.version)));
    expect(tasks.extended).toMatchObject({ pool: 'etl', conn_id: null });
    // So that a skipped task is skipped again when it is cleared.
    if (airflow.version !== '2.7.3') expect([tasks.pick.can_skip, tasks.ask.can_skip]).toEqual([true, true]);
    await load(path.join(WAREHOUSE, '../source_changes'));
  });

  test('loads names that Python or the DAG file has other uses for', async () => {
    const { tasks } = await load(folderWith(NAMES));
    expect(tasks['upper.DAG'].upstream).toEqual(['None', 'sys', 'upstream']);
    expect(tasks.file.upstream).toEqual(['ﬁle']);
  });

  test('loads nested groups, edges into them, and a long chain', async () => {
    const { tasks } = await load(folderWith(NESTED));
    expect(tasks.t.upstream).toEqual(['r', 's']);
    expect(tasks['long.45_step'].upstream).toEqual(['long.44_step']);
  });

  test('gets every setting, and any text as it was written', async () => {
    const dag = await load(folderWith(SETTINGS));
    expect(dag).toMatchObject({
      description: TRICKY,
      doc: `${SETTINGS_DOC}\n`,
      start: '2025-01-31T05:30:00+00:00',
      interval: ['2025-07-09T04:30:00+00:00', '2025-07-10T04:30:00+00:00'],
      catchup: true,
      max_active_runs: 3,
      tags: ['b', `it's "a"`],
      tooltips: { group: TRICKY },
      params: {
        [TRICKY]: { text: TRICKY },
        nested: { repr: "{'rows': [1, 2.5, None, True], 'empty': {}}" },
        big: { repr: '9007199254740993' },
        size: { repr: '5', type: ['integer', 'null'], minimum: 1, description: TRICKY, enum: [5, 6, null] },
      },
    });
    const defaults = {
      conn_id: 'warehouse',
      database: 'DW',
      trigger_rule: 'none_failed',
      retries: 2,
      retry_delay: 90,
      execution_timeout: 7200,
      owner: TRICKY,
      email: null,
      email_on_failure: false,
      email_on_retry: false,
      depends_on_past: true,
      doc: 'Shared',
      params: { shared: { repr: '1' }, size: { repr: '5' } },
    };
    expect(dag.tasks.plain).toMatchObject(defaults);
    expect(dag.tasks['group.inner']).toMatchObject({ ...defaults, retries: 0 });
    expect(dag.tasks.own).toMatchObject({
      conn_id: 'other',
      database: TRICKY,
      trigger_rule: 'all_success',
      retries: 7,
      retry_delay: 86_400,
      execution_timeout: 5400,
      owner: 'me',
      email: ['a@example.com'],
      email_on_failure: true,
      email_on_retry: true,
      depends_on_past: false,
      doc: TRICKY,
      params: { shared: { repr: '1' }, size: { text: 'own', type: 'string' } },
    });
  });

  test('loads what is just inside its limits', async () => {
    const folder = folderWith({});
    const cases = [...ACCEPTED, ...(airflow.version.startsWith('3') ? ACCEPTED_ON_3 : [])];
    for (const [index, [manifest, file = 'a.sql']] of cases.entries()) {
      const parent = folderWith({ [`case_${index}/sqldag.yml`]: manifest, [`case_${index}/${file}`]: '' });
      const { root, pipeline } = openPipeline(path.join(parent, `case_${index}`));
      expect(generate(root, pipeline, { out: folder })).not.toHaveProperty('refusal');
    }
    const { errors, dags } = await probe.ask('load', { folder });
    expect(errors).toEqual([]);
    expect(Object.keys(dags)).toHaveLength(cases.length);
  });

  test('gives random pipelines, all in one folder, the edges of their graphs', async () => {
    const folder = folderWith({});
    const expected = {};
    for (const files of randomPipelines(200)) {
      const { root, pipeline } = openPipeline(folderWith(files));
      if (pipeline.diagnostics.some(({ severity }) => severity === 'error')) continue;
      expect(generate(root, pipeline, { out: folder })).not.toHaveProperty('refusal');
      expected[pipeline.dagId] = Object.fromEntries(upstreamIds(pipeline));
    }
    expect(Object.keys(expected).length).toBeGreaterThan(40);
    const { errors, warnings, dags } = await probe.ask('load', { folder });
    expect([...errors, ...warnings]).toEqual([]);
    const upstreams = ({ tasks }) => Object.fromEntries(Object.keys(tasks).map((id) => [id, tasks[id].upstream]));
    expect(Object.fromEntries(Object.keys(dags).map((id) => [id, upstreams(dags[id])]))).toEqual(expected);
  });
});
