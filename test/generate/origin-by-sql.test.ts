// `generate --out` over what 0.1.0 wrote there, whose index names no pipeline.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { generate } from '../../server/src/airflow';
import { hash } from '../../server/src/airflow/output/output-index';
import { openPipeline } from '../../server/src/disk';
import { workspace } from './output';

type Tasks = Record<string, string>;

function releasedOutput(tasks: Tasks, inline: boolean): Tasks {
  const operators = Object.entries(tasks).map(
    ([name, sql]) => `    SqlOperator(task_id="${name}", ${inline ? `sql="""${sql}"""` : `file="${name}.sql"`})`,
  );
  const files = [
    [
      'etl.py',
      `from sqldag_airflow_v1 import DAG, SqlOperator\n\nwith DAG(dag_id="etl") as dag:\n${operators.join('\n')}\n`,
    ],
    ['sqldag_airflow_v1.py', 'operators'],
    ...(inline ? [] : Object.entries(tasks).map(([name, sql]) => [`etl_sql/${name}.sql`, sql])),
  ];
  const sha256 = Object.fromEntries(files.map(([file, text]) => [file, hash(Buffer.from(text))]));
  files.push(['etl_sql/.sqldag-index.json', JSON.stringify({ sha256 })]);
  return Object.fromEntries(files.map(([file, text]) => [`dags/${file}`, text]));
}

const SETUP = "IF SCHEMA_ID('log') IS NULL EXEC ('CREATE SCHEMA log')";
const LOAD = 'INSERT INTO fin.Ledger SELECT Id FROM src.Rows';
const FINANCE = { setup: SETUP, load: LOAD, close: 'UPDATE fin.Periods SET Closed = 1' };

describe.each([false, true])('with inline %s', (inline) => {
  function upgrade(old: Tasks, tasks: Tasks) {
    const sources = Object.entries(tasks).map(([name, sql]) => [`etl/${name}.sql`, sql]);
    const { at, output } = workspace({ ...releasedOutput(old, inline), ...Object.fromEntries(sources) });
    const run = (force = false) => generate(at('etl'), openPipeline(at('etl')).pipeline, { out: at('dags'), force });
    return { run, output, at };
  }

  test.each<[string, Tasks, Tasks]>([
    ['nothing changed', FINANCE, FINANCE],
    ['its only task edited', { load: LOAD }, { load: `${LOAD} WHERE Id > 0` }],
    ['one of two tasks edited', { one: 'SELECT 1', two: 'SELECT 2' }, { one: 'SELECT 3', two: 'SELECT 2' }],
    ['tasks added', { load: LOAD }, FINANCE],
    ['tasks removed', FINANCE, { load: LOAD }],
    ['a task renamed', FINANCE, { setup: SETUP, load: LOAD, finish: FINANCE.close }],
  ])('the same pipeline goes through with %s', (_, old, tasks) => {
    expect(upgrade(old, tasks).run()).toMatchObject({ written: expect.arrayContaining(['etl.py']) });
  });

  test.each<[string, Tasks, Tasks]>([
    ['other tasks', FINANCE, { people: 'DELETE hr.People' }],
    ['the same name for other SQL', { a: 'SELECT 11 a' }, { a: 'SELECT 2 a' }],
    ['a script in common', FINANCE, { setup: SETUP, people: 'DELETE hr.People' }],
    [
      'the same names for other tables',
      FINANCE,
      { setup: SETUP, load: LOAD.replace('fin', 'hr'), close: 'UPDATE hr.Periods SET Closed = 1' },
    ],
  ])('another pipeline with %s is refused, unless forced', (_, old, tasks) => {
    const { run, output } = upgrade(old, tasks);
    const before = output();
    expect(run()).toMatchObject({ refusal: expect.stringContaining("doesn't say which pipeline") });
    expect(output()).toEqual(before);
    expect(run(true)).not.toHaveProperty('refusal');
  });

  test('a DAG that was deleted has no claim', () => {
    const { run, at } = upgrade(FINANCE, { people: 'DELETE hr.People' });
    fs.rmSync(at('dags/etl.py'));
    expect(run()).not.toHaveProperty('refusal');
  });
});
