import fs from 'node:fs';
import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { generate, generateFiles } from '../../server/src/airflow';
import { openPipeline } from '../../server/src/disk';
import { headerSchema, manifestSchema } from '../../server/src/pipeline/schema';
import { folderWith, WAREHOUSE } from '../support/cli';
import { KIND_TASKS, otherOperator, SETTINGS_MANIFEST } from './pipelines';

const filesOf = (root: string) => generateFiles(openPipeline(root).pipeline);

test("the example's DAG", async () => {
  // Its README follows.
  const [dag] = filesOf(WAREHOUSE).get('sales_dw.py')?.split('\ndag.doc_md') ?? [];
  await expect(dag).toMatchFileSnapshot('sales_dw.py.snap');
});

test('the pipeline whose settings are read back from Airflow has every key that concerns Airflow', () => {
  const missing = (schema: { shape: object }, keys: object) =>
    Object.keys(schema.shape).filter((key) => !(key in keys));
  const local = ['airflow', 'output', 'encoding', 'exclude', 'data_edges', 'environments', 'allow'];
  expect(missing(manifestSchema, SETTINGS_MANIFEST)).toEqual(local);
  const taskKeys = Object.assign({}, SETTINGS_MANIFEST.tasks.own, otherOperator('3'), ...Object.values(KIND_TASKS));
  expect(missing(headerSchema, taskKeys)).toEqual([
    'enabled',
    'jinja',
    'reads',
    'writes',
    'materialize',
    'schema',
    'allow',
  ]);
});

test('only a task whose XCom another pulls has to keep all of its rows', () => {
  const root = folderWith({
    'in/pulled.sql': '',
    'other.sql': '',
    'reader.sql': "{% include '_part.sql' %}",
    '_part.sql': "{{ ti.xcom_pull(task_ids='pulled') }}",
  });
  const files = filesOf(root);
  expect(files.get('demo.py')?.match(/file="[^"]+",\s+whole_xcom=True/g)).toEqual([
    expect.stringContaining('in/pulled'),
  ]);
  expect(files.get('demo_sql/_part.sql')).toBe("{{ ti.xcom_pull(task_ids='in.pulled') }}");
});

test('ships only the templates that a task can load', () => {
  const root = folderWith({
    'a.sql': "{% include '_used.sql' %}",
    '_used.sql': '',
    '_unused.sql': '',
    'off.sql': '/* sqldag\nenabled: false\n*/',
    '.env': '',
  });
  expect([...filesOf(root).keys()].filter((file) => /(\.sql|\.env)$/.test(file))).toEqual([
    'demo_sql/_used.sql',
    'demo_sql/a.sql',
  ]);
});

test('a disk that fills up leaves the old output whole, and no draft', () => {
  const root = folderWith({ 'a.sql': 'old', 'b.sql': 'old' });
  const run = () => generate(root, openPipeline(root).pipeline);
  run();
  const before = fs.readdirSync(root, { recursive: true });
  for (const name of ['a.sql', 'b.sql']) fs.writeFileSync(path.join(root, name), 'new');
  const full = Object.assign(new Error('ENOSPC: no space left on device'), { syscall: 'write' });
  const { writeFileSync } = fs;
  const spy = vi.spyOn(fs, 'writeFileSync').mockImplementationOnce(writeFileSync);
  spy.mockImplementationOnce(() => {
    throw full;
  });
  const outcome = run();
  spy.mockRestore();
  expect(outcome).toEqual({ refusal: expect.stringContaining('no space left'), forceable: false });
  expect(fs.readdirSync(root, { recursive: true })).toEqual(before);
  expect(fs.readFileSync(path.join(root, 'dags/demo_sql/a.sql'), 'utf8')).toBe('old');
});
