import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { flat } from '../../server/src/airflow/dag/python';
import { dataCode } from '../../server/src/airflow/dag/values';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { isError } from '../../server/src/base/diagnostic';
import { FORMATS } from '../../server/src/cli/graph-formats';
import { openPipeline } from '../../server/src/disk/open';
import { parseData } from '../../server/src/jinja';
import type { Pipeline } from '../../server/src/project/pipeline';
import { renderTask } from '../../server/src/render';
import REFERENCES from '../cases/references.json';
import { ACCEPTED, ACCEPTED_ON_3 } from '../generate/limits';
import { releasedOutput } from '../generate/output';
import {
  kinds,
  NAMES,
  NESTED,
  randomPipelines,
  SETTINGS,
  SETTINGS_DOC,
  SETTINGS_MANIFEST,
  TRICKY,
} from '../generate/pipelines';
import { VALUES, WHOLE_ENVIRONMENT, whole } from '../generate/shapes';
import { execute } from '../support/airflow';
import { EXAMPLES, folderWith, sqldag } from '../support/cli';
import { type Files, fixture, pipelineOf } from '../support/fixture';
import { hostilePipelines } from './hostile';
import { describeEachAirflow, generateEach, generateInto, useProbe } from './probe';
import { everyTemplate } from './templates';

/** SQLDAG_SEED tries other hostile pipelines. */
const SEED = process.env.SQLDAG_SEED ?? '1';

const withLf = (text: string) => text.replace(/\r\n?/g, '\n');
const isSound = (pipeline: Pipeline) => !checkPipeline(pipeline).some(isError);
const RANDOM = randomPipelines(200).map(pipelineOf).filter(isSound);

/** `graph` is what `sqldag graph --json` prints. */
function expectGraph(dag, graph) {
  expect(Object.keys(dag.tasks).sort()).toEqual(graph.tasks.map(({ id }) => id).sort());
  for (const { id, conn_id, trigger_rule, group, upstream } of graph.tasks) {
    expect(dag.tasks[id], id).toMatchObject({ conn_id, trigger_rule, group });
    expect(dag.tasks[id].upstream.toSorted(), id).toEqual(upstream.toSorted());
  }
  expect(Object.keys(dag.tooltips).sort()).toEqual(graph.groups.map(({ id }) => id).sort());
}

await describeEachAirflow((airflow) => {
  const probe = useProbe(airflow, 'dag_probe');
  const isAirflow2 = airflow.version.startsWith('2');

  async function loadFolder(folder: string) {
    const { errors, warnings, dags } = await probe.ask('load', { folder });
    expect([...errors, ...warnings]).toEqual([]);
    return dags;
  }

  /** The output goes below the top of the DAG folder, where Python doesn't look by itself. */
  async function loadAll(all: Pipeline[], inline = false) {
    const folder = folderWith({});
    generateEach(all, { out: path.join(folder, 'team', 'dw'), inline });
    const dags = await loadFolder(folder);
    expect(Object.keys(dags).sort()).toEqual(all.map(({ dagId }) => dagId).sort());
    for (const pipeline of all) {
      expectGraph(dags[pipeline.dagId], JSON.parse(FORMATS.json(pipeline).join('')));
      expect(Object.keys(dags[pipeline.dagId].params).sort()).toEqual([...pipeline.params.keys()].sort());
    }
    return dags;
  }

  /** With `--inline` and without, which must give the same DAGs and the same SQL. */
  async function loadBothForms(all: Pipeline[]) {
    const forms = [];
    for (const inline of [true, false]) {
      const dags = await loadAll(all, inline);
      for (const dag_id of Object.keys(dags)) dags[dag_id].sql = await probe.ask('render', { dag_id });
      forms.push(dags);
    }
    expect(forms[0]).toEqual(forms[1]);
    return forms[1];
  }

  async function load(files: Files) {
    const pipeline = pipelineOf(files);
    return (await loadBothForms([pipeline]))[pipeline.dagId];
  }

  // First, since a module may warn only when it is first imported.
  test('loads every example, as the command generates it', async () => {
    const folder = folderWith({});
    for (const root of EXAMPLES) await generateInto(folder, root);
    const dags = await loadFolder(folder);
    expect(Object.keys(dags)).toHaveLength(EXAMPLES.length);
    for (const root of EXAMPLES) {
      const graph = JSON.parse((await sqldag(['graph', root, '--json'])).stdout);
      expectGraph(dags[graph.dag_id], graph);
    }

    const pipelines = EXAMPLES.map((root) => openPipeline(root).pipeline);
    const { tasks, params, doc, sql } = (await loadBothForms(pipelines)).sales_dw;
    expect(tasks.fail_run.trigger_rule).toBe('one_failed');
    expect(params.full_reload).toMatchObject({ repr: 'False', type: 'boolean' });
    expect(params.max_order_amount).toMatchObject({ repr: '10000', type: 'integer', minimum: 1 });
    expect(doc).toMatch(/## Tables written\n.*`dw\.FactSales`/s);
    expect(sql.start_run).toContain("N'Routine load'");
  });

  test('would report an import error, a deprecated call, and one inside a module beside the DAG', async () => {
    const deprecated = isAirflow2
      ? 'from airflow.utils.dates import days_ago; days_ago(1)'
      : 'from airflow.utils.task_group import TaskGroup';
    const beside = 'import sys, os; sys.path.append(os.path.dirname(__file__)); import beside';
    const files = { 'a.py': deprecated, 'b.py': beside, 'c.py': 'import airflow.absent' };
    const dagFiles = Object.entries(files).map(([name, code]) => [name, `# An airflow DAG\n${code}`]);
    const folder = folderWith({ ...Object.fromEntries(dagFiles), 'beside.py': deprecated, '.airflowignore': 'beside' });
    expect(await probe.ask('load', { folder })).toMatchObject({
      errors: [expect.stringContaining('airflow.absent')],
      warnings: expect.arrayContaining(
        [/a\.py.*deprecated/, /beside\.py.*deprecated/].map((it) => expect.stringMatching(it)),
      ),
    });
  });

  test('loads a DAG of 0.1.0 beside a new one and a house template of 0.1.0, and takes no operator for a DAG', async () => {
    const root = folderWith({
      ...releasedOutput(),
      'style/dag.py.j2': `{% extends "sqldag/dag.py.j2" %}
{% block imports %}from sqldag_airflow_v1 import (AirflowSkipException, BaseOperator, CronDataIntervalTimetable, Param,
  ParamBranchOperator, SkipMixin, SqlBranchOperator, SqlCheckOperator, TaskGroup, Variable, extended, variable){% endblock %}`,
    });
    const folder = path.join(root, 'dags');
    const pipeline = pipelineOf({ 'sqldag.yml': 'dag_id: new', 'a.sql': 'SELECT 1' });
    generateEach([pipeline], { out: folder, templates: path.join(root, 'style') });
    expect(Object.keys(await loadFolder(folder)).sort()).toEqual(['new', 'old']);
    expect(await probe.ask('render', { dag_id: 'old' })).toEqual({ load: 'SELECT 90 AS days' });
    for (const syntax of ['regexp', 'glob'])
      expect(await probe.ask('dag_files', { folder, syntax })).toEqual(['new.py', 'old.py', 'sqldag_airflow_v1.py']);
  });

  test('loads inline output from a zip', async () => {
    const [out, folder] = [folderWith({}), folderWith({})];
    generateEach([pipelineOf({ 'sqldag.yml': 'dag_id: zipped', 'a.sql': 'SELECT 1' })], { out, inline: true });
    await execute(airflow.python, ['-m', 'zipfile', '-c', path.join(folder, 'dags.zip'), ...fs.readdirSync(out)], {
      cwd: out,
    });
    expect(Object.keys(await loadFolder(folder))).toEqual(['zipped']);
    expect(await probe.ask('render', { dag_id: 'zipped' })).toEqual({ a: 'SELECT 1' });
  });

  test('loads checks, branches and other operators', async () => {
    const { tasks } = await load(kinds(airflow.version));
    expect(tasks.extended).toMatchObject({ pool: 'etl', conn_id: null });
    // So that a skipped task is skipped again when it is cleared.
    if (!isAirflow2) expect([tasks.pick.can_skip, tasks.ask.can_skip]).toEqual([true, true]);
  });

  test('loads templates of every form', async () => {
    const { sql } = await load(everyTemplate(airflow.version));
    expect(sql.includes).toBe("SELECT 'one'\nGO\nSELECT N'ü 2025-03-01', N'O''Neil'");
  });

  test('renders files of the search path as the preview does', async () => {
    const files = {
      'sqldag.yml': `search_path: [../sql, ../..]
params: { part: { enum: [one, two], default: two } }
tasks:
  found: { file: found.sql, check: { type: threshold, min_threshold: SELECT 0 } }
  above: { file: ../../x.sql }
  hidden: { file: ../sql/_own.sql, materialize: view }`,
      '_own.sql': 'SELECT 0',
      '../sql/_own.sql': 'SELECT 1 AS n',
      '../sql/found.sql':
        "{% extends 'lib/base.j2' %}{% block b %}{% include 'lib/' ~ params.part ~ '.sql' %}{% endblock %}",
      '../../lib/base.j2': "{% include '_own.sql' %} + {% block b %}{% endblock %}",
      '../../lib/two.sql': '2',
      '../../x.sql': "SELECT {% include 'lib/two.sql' %}",
    };
    const { pipeline, snapshot } = fixture(files);
    const previews = [...pipeline.tasks.values()].map((task) => [
      task.id,
      renderTask(pipeline, task, snapshot.context).sql,
    ]);
    const { sql } = await load(files);
    expect(sql).toEqual(Object.fromEntries(previews));
    expect(sql.found).toContain('SELECT 0 + 2');
  });

  test('loads names that Python or the DAG file has other uses for', async () => {
    const { tasks } = await load(NAMES);
    expect(tasks['upper.DAG'].upstream).toEqual(['None', 'sys', 'upstream']);
    expect(tasks.file.upstream).toEqual(['ﬁle']);
  });

  test('loads nested groups, edges into them, and a long chain', async () => {
    const { tasks } = await load(NESTED);
    expect(tasks.t.upstream).toEqual(['r', 's']);
    expect(tasks['long.45_step'].upstream).toEqual(['long.44_step']);
  });

  test('gets every setting, and any text as it was written', async () => {
    const dag = await load(SETTINGS);
    expect(dag).toMatchObject({
      description: TRICKY,
      doc: `${SETTINGS_DOC}\n`,
      start: '2025-01-31T05:30:00+00:00',
      timezone: 'Europe/Berlin',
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
    expect(await probe.ask('manual_intervals', { dag_id: 'settings', times: ['2025-07-10T12:00Z'] })).toEqual([
      ['2025-07-09T04:30:00+00:00', '2025-07-10T04:30:00+00:00'],
    ]);
    const shared = { repr: '1' };
    const defaults = {
      ...SETTINGS_MANIFEST.defaults,
      retry_delay: 90,
      execution_timeout: 7200,
      email: null,
      params: { shared, size: { repr: '5' } },
    };
    expect(dag.tasks.plain).toMatchObject(defaults);
    expect(dag.tasks['group.inner']).toMatchObject({ ...defaults, retries: 0 });
    const { sql, depends_on, ...own } = SETTINGS_MANIFEST.tasks.own;
    expect(dag.tasks.own).toMatchObject({
      ...own,
      retry_delay: 86_400,
      execution_timeout: 5400,
      params: { shared, size: { text: 'own', type: 'string' } },
    });
  });

  test('places a Bash clean-up before a Docker job, with their arguments and failure_threshold', async () => {
    const { tasks } = await load({
      'sqldag.yml': `
dag_id: others
defaults: { email: [team@example.com], email_on_retry: false }
flow: [clean_up >> job]
tasks:
  clean_up:
    operator: airflow.${isAirflow2 ? '' : 'providers.standard.'}operators.bash.BashOperator
    failure_threshold: 1
    args: { bash_command: 'echo "$FOLDER {{ ds }}"; exit $STATUS', env: { FOLDER: { $variable: folder }, STATUS: { $variable: status } } }
  job:
    operator: airflow.providers.docker.operators.docker.DockerOperator
    failure_threshold: 2
    execution_timeout: 15m
    args:
      image: reports:latest
      command: export --day {{ ds }}
      max_retry_delay: { $duration: 10m }
      private_environment: { TOKEN: { $variable: token } }
      mounts: [{ $object: docker.types.Mount, source: { $variable: folder }, target: /data, type: bind }]
  notify:
    operator: airflow.${isAirflow2 ? '' : 'providers.standard.'}operators.empty.EmptyOperator`,
    });
    const mail = { email: ['team@example.com'], email_on_retry: false };
    expect(tasks).toMatchObject({
      clean_up: mail,
      job: { ...mail, upstream: ['clean_up'], execution_timeout: 900, max_retry_delay: 600 },
      notify: mail,
    });

    const run = (task_id: string, times: number, status: string, attributes = []) => {
      const variables = { folder: '/srv/it {{ x }}', token: 's3cret', status };
      return probe.ask('execute', { dag_id: 'others', task_id, variables, attributes, times });
    };
    const [skipped, failed] = [{ raised: 'AirflowSkipException' }, { raised: 'AirflowException' }];
    expect(await run('clean_up', 1, '0')).toEqual([{ returned: '/srv/it {{ x }} 2025-03-01' }]);
    expect(await run('clean_up', 2, '3')).toEqual([skipped, failed]);
    const given = {
      image: 'reports:latest',
      command: 'export --day 2025-03-01',
      _private_environment: { TOKEN: 's3cret' },
      mounts: [{ Source: '/srv/it {{ x }}', Target: '/data', Type: 'bind', ReadOnly: false }],
    };
    expect(await run('job', 3, '', Object.keys(given))).toEqual(
      [skipped, skipped, { raised: 'OSError' }].map((end) => ({ ...end, ...given })),
    );
  });

  test('gets a whole DAG as the manifest states it', async () => {
    const pipeline = pipelineOf(whole(airflow.version[0]));
    await probe.ask('set_environment', { variables: WHOLE_ENVIRONMENT });
    const folder = folderWith({});
    generateEach([pipeline], { out: folder });
    const { whole: dag } = await loadFolder(folder);
    const graph = JSON.parse(FORMATS.json(pipeline).join(''));
    expectGraph(dag, { ...graph, tasks: graph.tasks.map((task) => ({ ...task, conn_id: task.conn_id && 'dw_prod' })) });
    expect(dag.params).toMatchObject({ stage: { repr: "'prod'" }, limit: { repr: '5', type: 'integer' } });
    expect(dag.tasks['in.orders']).toMatchObject({ owner: 'data', pool: 'warehouse', retries: 4 });
    expect(dag.tasks.set.email).toEqual(['a@example.com', 'prod@example.com']);
    expect(await probe.ask('render', { dag_id: 'whole' })).toMatchObject({ 'in.set.v1.2': "PRINT '<< ds >> prod'" });
    const expected = {
      "stored.task_group.children['in'].ui_color": "'#fff'",
      '[it.task_id for it in stored.tasks if it.is_setup]': "['set']",
      '[it.task_id for it in stored.tasks if it.is_teardown and it.on_failure_fail_dagrun]': "['tidy']",
      "[it['label'] for it in (stored.edge_info['set']['in.orders'], stored.edge_info['last.downstream_join_id']['tidy'])]":
        "['ready', 'done']",
      "[(it.operator.task_id, it.key) for it in tasks['in.count'].op_args]": "[('inner.größe', 'rows')]",
      "tasks['last.each'].expand_input.value['op_args'].operator.task_id": "'last.sets'",
      "len(tasks['last.sets'].expand_input.value)": '2',
      ...Object.fromEntries(
        VALUES.map(([, repr], at) => [`tasks['values'].op_args[${at}]`, expect.stringContaining(repr)]),
      ),
    };
    expect(await probe.ask('evaluate', { dag_id: 'whole', expressions: Object.keys(expected) })).toEqual(expected);
  });

  test('reads references as a local run does', async () => {
    const variables = Object.fromEntries(
      Object.entries(REFERENCES.variables).map(([name, text]) => [
        name.startsWith('env:') ? name.slice(4) : `AIRFLOW_VAR_${name.toUpperCase()}`,
        text,
      ]),
    );
    await probe.ask('set_environment', { variables: { ...variables, AIRFLOW_CONN_FILES: 'fs://nas:445?path=/in' } });
    const codes = REFERENCES.cases.map(({ reference }) => flat(dataCode(parseData(JSON.stringify(reference)))));
    expect(await probe.ask('read_references', { codes })).toEqual(
      REFERENCES.cases.map(({ value, problem }) =>
        problem ? { problem: expect.stringContaining(problem) } : { value },
      ),
    );
  });

  test('masks a secret that a reference reads, also as SQL quotes it', async () => {
    await probe.ask('set_environment', {
      variables: {
        AIRFLOW_VAR_ERP_PWD: "first'one",
        AIRFLOW_VAR_ERP: '{"pwd": "second\'one", "host": "third\'one"}',
        ERP_TOKEN: "fourth'one",
        AIRFLOW_CONN_ERP: 'fs://me:fifth%27one@nas',
      },
    });
    const reads = [
      'read_variable("erp_pwd")',
      'read_variable("erp", is_json=True, path=["pwd"])',
      'read_variable("erp", is_json=True)["host"]',
      'read_environment("ERP_TOKEN")',
      'read_connection("erp", "password")',
    ];
    const codes = reads.map((read) => `masks.hidden(masks.in_quotes(${read}))`);
    expect(await probe.ask('read_references', { codes })).toEqual(
      ['***', '***', "third''one", '***', '***'].map((value) => ({ value })),
    );
  });

  test('loads what is just inside its limits', async () => {
    const cases = [...ACCEPTED, ...(isAirflow2 ? [] : ACCEPTED_ON_3)].map(([manifest, file = 'a.sql'], index) => {
      const parent = folderWith({ [`case_${index}/sqldag.yml`]: manifest, [`case_${index}/${file}`]: '' });
      return openPipeline(path.join(parent, `case_${index}`)).pipeline;
    });
    await loadAll(cases);
  });

  test('gives random pipelines, all in one folder, the edges of their graphs', async () => {
    expect(RANDOM.length).toBeGreaterThan(40);
    await loadAll(RANDOM);
  });

  test('gets the names and texts of random hostile pipelines as they were written', async () => {
    const all = hostilePipelines(`${SEED} ${airflow.version}`, 16, airflow.version).map((it) => ({
      ...it,
      pipeline: pipelineOf(it.files),
    }));
    const sound = all.filter(({ pipeline }) => isSound(pipeline));
    expect(sound.length).toBeGreaterThan(8);
    const dags = await loadBothForms(sound.map(({ pipeline }) => pipeline));
    const texts = (params: object) =>
      Object.fromEntries(
        Object.entries(params).map(([name, it]) => [
          name,
          typeof it === 'string' ? { text: it } : { text: it.default, description: it.description },
        ]),
      );
    for (const { manifest, files, tasks, pipeline } of sound) {
      const { description, tags, params, folders } = manifest;
      const dag = dags[manifest.dag_id];
      expect(dag).toMatchObject({ description, tags, params: texts(params), doc: withLf(files['README.md']) });
      for (const { id, folder } of pipeline.groups.values()) expect(dag.tooltips[id]).toBe(folders[folder].tooltip);
      for (const { id, file } of pipeline.tasks.values()) {
        const { keys, printed } = tasks.find((task) => task.path === file);
        expect(dag.tasks[id], id).toMatchObject({ ...keys, params: texts(keys.params) });
        expect(dag.sql[id], id).toBe(` PRINT ${withLf(printed)};`);
      }
    }
  });
});
