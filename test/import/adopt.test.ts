// Where an adopted manifest is written, and how it finds the repository's files.
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { generate } from '../../server/src/airflow';
import { checkPipeline } from '../../server/src/analysis';
import { adopt } from '../../server/src/import';
import type { WrittenDag } from '../../server/src/import/written';
import { folderWith, sqldag } from '../support/cli';
import { edited, pipelineOf } from '../support/fixture';
import { adopted, ORDERS, PYTHON, SEARCHING } from './adopted';
import { exportOf, operator } from './written-dags';

describe('the manifest', () => {
  test.for([
    [undefined, 'pipelines/sales', ['../../include/sql'], undefined],
    ['.', '', ['include/sql'], 'generated_dags'],
    ['dags', 'dags', ['../include/sql'], '../generated_dags'],
    ['include/sql', 'include/sql', undefined, undefined],
  ] as const)('in %s finds the SQL, and generates outside dags/', ([out, place, searchPath, output]) => {
    const { root, folder, keys, sql, errors } = adopted(SEARCHING, { out });
    expect([folder, keys.search_path, keys.output]).toEqual([path.join(root, place), searchPath, output]);
    expect([sql(), errors]).toEqual(['SELECT 2', []]);
  });

  const MOUNTED = { ...SEARCHING, files: [{ ...ORDERS, path: '../../../sql/orders.sql', text: 'SELECT\r\n2' }] };
  test.for([
    ['by its text', MOUNTED, { 'a/orders.sql': 'SELECT 3', 'b/orders.sql': 'SELECT\n2' }, 'SELECT\n2', /^$/],
    ['though it has changed', MOUNTED, { 'a/orders.sql': 'SELECT 3' }, 'SELECT 3', /another text than Airflow loaded/],
    ['as a copy', MOUNTED, {}, 'SELECT\n2', /not in the repository/],
    [
      "though Airflow doesn't",
      { ...SEARCHING, files: [] },
      { 'a/orders.sql': 'SELECT 3' },
      'SELECT 3',
      /taken to be ..\/..\/a\/orders.sql/,
    ],
    ['or fails', { ...SEARCHING, files: [] }, {}, expect.stringMatching(/^RAISERROR/), /can't find orders.sql/],
    [
      'behind a namesake',
      SEARCHING,
      { 'pipelines/sales/orders.sql': 'SELECT 3', 'include/sql/orders.sql': 'SELECT 2' },
      'SELECT 2',
      /^$/,
    ],
  ] as const)('finds a file %s', ([, dag, files, text, left]) => {
    const { sql, unsettled, errors } = adopted(dag as Partial<WrittenDag>, { files });
    expect([sql(), errors]).toEqual([text, []]);
    expect(unsettled.join()).toMatch(left);
  });

  test('lists a path of this machine', () => {
    const root = folderWith({ 'dags/sales.py': '' });
    const exported = exportOf({ tasks: [operator('a', PYTHON, { args: { op_args: [path.join(root, 'data')] } })] });
    const asInEditor = path.join(root.replace(/^C:/, 'c:'), 'dags/sales.py');
    const { unsettled } = adopt(asInEditor, exported, exported.dags[0]);
    expect(unsettled).toEqual([expect.stringMatching(/^Task a: args.op_args has a path of this machine/)]);
  });

  test.for([
    ['aux', 'dag_aux'],
    ['sales.', 'sales_'],
  ])('puts the DAG %s in a folder that Windows allows', ([id, name]) => {
    const root = folderWith({ 'dags/sales.py': '' });
    const exported = exportOf({ id, tasks: [operator('a', PYTHON, {})] });
    const { folder, pipeline } = adopt(path.join(root, 'dags/sales.py'), exported, exported.dags[0]);
    expect([path.basename(folder), pipeline.dagId]).toEqual([name, id]);
  });

  test('is not generated until it is settled, which a quick fix notes', () => {
    const reads = ['stage', 'size'].map((name) => ({ source: 'variable', name, steers: true }) as const);
    const { folder, pipeline, text } = adopted({}, { exported: { reads } });
    expect(generate(folder, pipeline, { force: true })).toMatchObject({
      refusal: expect.stringMatching(/2 things to settle.*stage/s),
    });
    const allowing = pipelineOf({ 'sqldag.yml': `${text}allow: [unsettled]\n` });
    const found = checkPipeline(allowing).filter(({ code }) => code === 'unsettled');
    expect(found.map(({ severity }) => severity)).toEqual(['warning', 'warning']);
    const edits = found.flatMap(({ fixes }) => fixes?.[0].edits ?? []);
    expect(checkPipeline(pipelineOf(edited({ 'sqldag.yml': text }, edits)))).toEqual([]);
  });
});

test('the command reads an export, replaces nothing unasked, and exits with 1 if it left something behind', async () => {
  const json = (dag: Partial<WrittenDag>) => JSON.stringify(exportOf({ ...SEARCHING, ...dag }));
  const cwd = folderWith({ 'dags/sales.py': '', 'include/sql/orders.sql': 'SELECT 2' });
  const exports = folderWith({ 'a.json': json({}), 'b.json': json({ subclass: 'x.\x1b[2JDag' }) });
  const run = (name: string, ...flags: string[]) => sqldag(['adopt', path.join(exports, name), ...flags], { cwd });
  const manifest = () => fs.readFileSync(path.join(cwd, 'pipelines/sales/sqldag.yml'), 'utf8');
  expect(await run('a.json')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Wrote pipelines.sales.sqldag.yml: 1 task\./),
  });
  expect(await run('b.json')).toMatchObject({ status: 2, stderr: expect.stringMatching(/exists already.*--force/) });
  expect(manifest()).not.toContain('unsettled');
  expect(await run('b.json', '--force')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/Left behind.*\n.*x\.\\x1b\[2JDag/),
  });
  expect(manifest()).toContain('unsettled');
  expect(await run('a.json', '--out', exports)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("couldn't reach"),
  });
});
