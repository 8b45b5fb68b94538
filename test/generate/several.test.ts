import fs from 'node:fs';
import { expect, test } from 'vitest';
import { contents, workspace } from './output';

const REPOSITORY = {
  'teams/sales/sqldag.yml': 'output: ../../dags',
  'teams/sales/a.sql': 'SELECT 1',
  'teams/sales/mart/sqldag.yml': 'output: ../../../dags',
  'teams/sales/mart/b.sql': 'SELECT 2',
  'stock/sqldag.yml': 'output: ../dags',
  'stock/c.sql': 'SELECT 3',
  'node_modules/other/sqldag.yml': '',
  'node_modules/other/d.sql': '',
};

const dagsIn = (files: object) => Object.keys(files).filter((file) => /^\w+\.py$/.test(file));

test('one call generates every pipeline under a folder', async () => {
  const { generate, output, write } = workspace(REPOSITORY);
  const { status, stdout, stderr } = await generate();
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(dagsIn(output())).toEqual(['mart.py', 'sales.py', 'stock.py']);
  expect(stdout.match(/sqldag_airflow_v2.session\.py/g)).toHaveLength(1);
  expect((await generate('--check')).status).toBe(0);

  write('stock/c.sql', 'SELECT 4');
  expect(await generate('--check')).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^Stale: dags\/stock_sql\/c\.sql\ndags\/sales\.py is up to date\.\n/),
  });
});

test("a pipeline's folder stands for those inside it too, and for no other", async () => {
  const { generate, at } = workspace(REPOSITORY);
  await generate('teams/sales', '--out', 'out');
  expect(dagsIn(contents(at('out')))).toEqual(['mart.py', 'sales.py']);
});

test('a stray script above the pipelines makes no DAG, and is mentioned', async () => {
  const { generate, output } = workspace({ ...REPOSITORY, 'scratch/try.sql': 'SELECT {{' });
  expect(await generate()).toMatchObject({ status: 0, stderr: expect.stringContaining('Left out 1 SQL file') });
  expect(dagsIn(output())).not.toContain('demo.py');
});

test.for(['sales', 'SALES'])('refuses the dag_id %s beside sales, and names both folders', async (id) => {
  const { generate, at } = workspace({ ...REPOSITORY, 'stock/sqldag.yml': `dag_id: ${id}\noutput: ../dags` });
  const { status, stderr } = await generate('--force');
  expect(status).toBe(1);
  expect(stderr).toContain('duplicate dag_id');
  expect(stderr).toContain(`${id} in ${at('stock')}, and sales in ${at('teams/sales')}`);
  expect(fs.existsSync(at('dags'))).toBe(false);
});

test.for([
  ['teams/sales/mart/b.sql', '{{ absent }}', /mart.b\.sql:1:4: /],
  ['dags/mart.py', 'mine', /mart\.py was edited/],
] as const)('what stops one pipeline leaves the output of all as it was: %s', async ([file, text, message]) => {
  const { generate, output, write } = workspace(REPOSITORY);
  await generate();
  write('stock/c.sql', 'SELECT 4');
  write(file, text);
  const before = output();
  expect(await generate()).toEqual({ status: 1, stdout: '', stderr: expect.stringMatching(message) });
  expect(output()).toEqual(before);
});

test.for(['dags', 'dags/sales', 'dags/dags/sales'])('finds a pipeline in %s, where output would go', async (place) => {
  const { generate, at } = workspace({ [`${place}/sqldag.yml`]: 'dag_id: sales', [`${place}/a.sql`]: '' });
  await generate('--out', 'out');
  expect(dagsIn(contents(at('out')))).toEqual(['sales.py']);
});

test('refuses the dag_id that another pipeline has generated, until that one lets go of it', async () => {
  const { generate, output, write } = workspace({
    'x/etl/sqldag.yml': 'output: ../../dags',
    'x/etl/a.sql': '',
    'y/etl/sqldag.yml': 'output: ../../dags',
    'y/etl/b.sql': '',
  });
  await generate('x/etl');
  const before = output();
  expect(await generate('y/etl')).toMatchObject({ status: 1, stderr: expect.stringContaining('duplicate dag_id') });
  expect(output()).toEqual(before);
  write('x/etl/sqldag.yml', 'output: ../../dags\ndag_id: other');
  expect((await generate()).status).toBe(0);
  expect(Object.keys(output()).filter((file) => file.endsWith('.sql'))).toEqual(['etl_sql/b.sql', 'other_sql/a.sql']);
  expect(dagsIn(output())).toEqual(['etl.py', 'other.py']);
  expect((await generate('--check')).status).toBe(0);
});

test('two pipelines can swap their ids', async () => {
  const manifest = (id: string) => `output: ../dags\ndag_id: ${id}`;
  const files = { 'x/sqldag.yml': manifest('one'), 'x/a.sql': 'x', 'y/sqldag.yml': manifest('two'), 'y/a.sql': 'y' };
  const { generate, output, write } = workspace(files);
  await generate();
  write('x/sqldag.yml', manifest('two'));
  write('y/sqldag.yml', manifest('one'));
  expect((await generate()).status).toBe(0);
  expect(output()).toMatchObject({ 'one_sql/a.sql': 'y', 'two_sql/a.sql': 'x' });
  expect((await generate('--check')).status).toBe(0);
});
