import fs from 'node:fs';
import { expect, test } from 'vitest';
import { buildDag } from '../../server/src/airflow';
import { sizeWarning } from '../../server/src/airflow/import-time';
import { folderWith } from '../support/cli';
import { pipelineOf } from '../support/fixture';
import { generated, PIPELINE, workspace } from './output';

const own = (output: Record<string, string>) => Object.keys(output).filter((file) => !file.startsWith('sqldag_'));
const INDEX = 'dw_sql/.sqldag-index.json';

test('each form takes the place of the one before, and is stale only when its own files would change', async () => {
  const { generate, write, output, at } = await generated();
  const asDag = output();
  const isStale = async () => (await generate('--check')).status === 1;

  write('sqldag.yml', 'dag_id: dw\nform: task_group');
  expect(await isStale()).toBe(true);
  await generate();
  const sql = ['dw_sql/.airflowignore', INDEX, 'dw_sql/1_a.sql', 'dw_sql/load/b.sql'];
  expect(own(output())).toEqual(['dw_group/.airflowignore', 'dw_group/__init__.py', ...sql]);
  const module = output()['dw_group/__init__.py'];
  write('dags/dw_group/__init__.py', `${module}# Mine\n`);
  expect((await generate('--form', 'parse_time')).stderr).toContain('dw_group/__init__.py was edited');
  write('dags/dw_group/__init__.py', module);

  write('sqldag.yml', 'dag_id: dw\nform: parse_time');
  await generate();
  expect(own(output())).toEqual(['dw.py', INDEX]);
  expect(output()['dw.py']).toContain('\ndag = dag_from_folder(__file__, "..")\n');
  write('new.sql', 'SELECT 3');
  expect(await isStale()).toBe(false);

  fs.rmSync(at('new.sql'));
  await generate('--form', 'dag');
  expect(output()).toEqual(asDag);
});

test("a task group has a house's header and tasks, and says what of the manifest it leaves out", async () => {
  const { generate, output } = workspace({
    ...PIPELINE,
    'sqldag.yml': `dag_id: dw\ntemplates: _house\nschedule: "@daily"\nstart_date: 2025-01-01
dag_args: { on_failure_callback: { $import: company.alerts.page }, jinja_environment_kwargs: { trim_blocks: false } }`,
    '_house/dag.py.j2': '{% extends "sqldag/dag.py.j2" %}{% block header %}# Ours, as {{ dag.form }}{% endblock %}',
    '_house/task.py.j2': '{{ py.statement(py.call(task.operator, pool="dw", **task.arguments), depth=task.depth) }}',
  });
  expect(await generate('--form', 'task_group')).toMatchObject({
    status: 0,
    stderr:
      'warning: dw is a task group, which has no schedule or dag_args.on_failure_callback. Set that in the DAG that calls it.\n',
  });
  const module = output()['dw_group/__init__.py'];
  expect(module).toMatch(/^# Ours, as task_group\n.*jinja_environment_kwargs=.*\n {8}SqlOperator\(pool="dw"/s);
  expect(module).not.toMatch(/company|pendulum|Timetable/);
});

test.for<[Record<string, string>, string[], string]>([
  [{ ...PIPELINE, '_h/dag.py.j2': 'dag = 1' }, ['--form', 'task_group', '--templates', '_h'], 'writes no task group'],
  [{ ...PIPELINE, '_h/dag.yaml.j2': 'a: 1' }, ['--form', 'task_group', '--templates', '_h'], 'writes .yaml'],
  [PIPELINE, ['--form', 'parse_time', '--inline'], "reads 'inline' and 'templates' from sqldag.yml"],
  [{ 'a.sql': 'SELECT 1' }, ['--form', 'parse_time'], 'needs a sqldag.yml'],
  [
    { 'a-b/sqldag.yml': '', 'a-b/a.sql': 'SELECT 1', 'a_b/sqldag.yml': '', 'a_b/a.sql': 'SELECT 2' },
    ['--form', 'task_group', '--out', 'dags'],
    'duplicate dag_id',
  ],
])('%j with %j is refused', async ([files, flags, message]) => {
  const { generate, at } = workspace(files);
  expect(await generate(...flags)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  expect(fs.existsSync(at('dags'))).toBe(false);
});

test('a DAG is called too large by its tasks, params and edges together', () => {
  const warning = (tasks: number, params: number) => {
    const declared = Array.from({ length: params }, (_, index) => `p${index}: 1`);
    const files = Array.from({ length: tasks }, (_, index) => [`${1 + (index % 2)}_stage/t${index}.sql`, 'PRINT 1']);
    return sizeWarning(pipelineOf({ 'sqldag.yml': `params: { ${declared} }`, ...Object.fromEntries(files) }), 'dag');
  };
  expect(warning(200, 20)).toBeUndefined();
  expect(warning(200, 300)).toMatch(/\(tasks: 200, params: 300, edges: 10,000\).* 32 CPU .*raise dag_file_processor/);
  expect(warning(2800, 0)).toMatch(/edges: 1,960,000.*raise dagbag_import_timeout \(30 seconds\) and dag_file/);
});

const GUARDED = {
  'sqldag.yml': 'params: { days: 7 }',
  'a.sql': 'EXEC a {% include "_part.sql" %}',
  '_part.sql': '1',
  'b.sql': 'EXEC b {{ params.days }}',
  'c.sql': 'EXEC c',
};

test.for<[Record<string, string>, string]>([
  [{ 'c.sql': 'EXEC c 2' }, 'c'],
  [{ '_part.sql': '2' }, 'a'],
  [{ 'sqldag.yml': 'params: { days: 8 }' }, 'b'],
  [{ 'sqldag.yml': 'params: { days: 7 }\ndefaults: { conn_id: other }' }, 'a,b,c'],
  [{ 'sqldag.yml': 'params: { days: 7 }\ntasks: { c: { transaction: true } }' }, 'c'],
  [
    { 'sqldag.yml': 'params: { days: { default: 7, description: Kept } }\ndefaults: { retries: 3 }\nflow: [a >> c]' },
    '',
  ],
])('for a run of a parse-time DAG, %j changes the tasks [%s]', ([change, ids]) => {
  const [before, after] = [GUARDED, { ...GUARDED, ...change }].map((files) => {
    const built = buildDag(folderWith(files));
    return 'refusal' in built ? expect.fail(built.refusal) : built.fingerprints;
  });
  expect(['a', 'b', 'c'].filter((id) => before[id] !== after[id]).join()).toBe(ids);
});
