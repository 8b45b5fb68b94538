import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { OPERATOR_FILES } from '../../server/src/airflow/operators';
import { folderWith, sqldag } from '../support/cli';
import { HAS_GIT } from '../support/prerequisites';
import { contents, generated } from './output';

const withoutOperators = (files: object) => Object.keys(files).filter((file) => !file.startsWith('sqldag_airflow_v2/'));

test('writes the DAG, its templates and the operators, and lists them', async () => {
  const { first, output, generate } = await generated();
  const files = ['dw.py', 'dw_sql/.airflowignore', 'dw_sql/1_a.sql', 'dw_sql/load/b.sql', ...OPERATOR_FILES.keys()];
  expect(first.stdout).toBe(files.map((file) => `Wrote dags/${file}\n`).join(''));
  expect(Object.keys(output()).sort()).toEqual(
    [...files, 'dw_sql/.sqldag-index.json', 'sqldag_airflow_v2/.sqldag-index.json'].sort(),
  );
  expect(await generate()).toMatchObject({ status: 0, stdout: 'dags/dw.py is up to date.\n' });
});

test('gives the same bytes in any place and however the files were saved, with no path or secret', async () => {
  const files = {
    'sqldag.yml':
      'environments:\n  dev:\n    variables: { token: s3cret }\n    connections: { a: { host: db.internal } }\n',
    'README.md': '# One\ntwo\n',
    'a.sql': "/* sqldag\ndoc: |\n  One\n  two\n*/\nSELECT N'ü'\nGO\n",
  };
  const savedAs = (encoding: BufferEncoding) =>
    Object.fromEntries(
      Object.entries(files).map(([name, text]) => [
        name,
        Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, encoding),
      ]),
    );
  const clean = await generated(files);
  expect((await generated(savedAs('utf8'))).output()).toEqual(clean.output());
  expect((await generated(savedAs('utf16le'))).output()).toEqual(clean.output());
  expect(JSON.stringify(clean.output())).not.toMatch(/s3cret|db\.internal/);
  expect(Object.values(clean.output()).join()).not.toContain(path.basename(path.dirname(clean.root)));
});

test("--out is from the working directory, and the manifest's output from the pipeline", async () => {
  const cwd = folderWith({ 'sql/sqldag.yml': 'output: ../airflow', 'sql/a.sql': '' });
  await sqldag(['generate', 'sql'], { cwd });
  await sqldag(['generate', 'sql', '--out', 'other'], { cwd });
  expect(Object.keys(contents(cwd))).toEqual(expect.arrayContaining(['airflow/sql.py', 'other/sql.py']));
});

test.for(['.', 'build', 'load'])('output in the folder %s of the pipeline never becomes tasks', async (out) => {
  const { generate } = await generated();
  await generate('--out', out);
  expect(await generate('--out', out, '--check')).toMatchObject({ status: 0 });
});

test('--check writes nothing, and fails while the output is stale', async () => {
  const { generate, write, output, at } = await generated();
  const before = output();
  expect((await generate('--check')).status).toBe(0);
  write('1_a.sql', 'SELECT 3');
  fs.rmSync(at('load/b.sql'));
  const { status, stdout } = await generate('--check');
  expect(status).toBe(1);
  expect(stdout).toContain('Stale: dags/dw.py\nStale: dags/dw_sql/1_a.sql\nObsolete: dags/dw_sql/load/b.sql\n');
  expect(output()).toEqual(before);
  expect((await generate('--check', '--out', 'absent')).status).toBe(1);
  expect(fs.existsSync(at('absent'))).toBe(false);
});

test('removes what a deleted task left, and keeps the files of others', async () => {
  const { generate, write, output, at } = await generated();
  write('dags/dw_sql/notes.txt', 'mine');
  fs.rmSync(at('load/b.sql'));
  expect((await generate()).stdout).toBe('Wrote dags/dw.py\nRemoved dags/dw_sql/load/b.sql\n');
  expect(fs.existsSync(at('dags/dw_sql/load'))).toBe(false);
  expect(output()['dw_sql/notes.txt']).toBe('mine');
});

test.for([
  ['dw.py', 'was edited after it was generated'],
  ['sqldag_airflow_v2/session.py', 'was edited after it was generated'],
  ['dw_sql/load/b.sql', 'was edited after it was generated'],
  ['dw_sql/c.sql', 'was not written by SQL DAG'],
])('needs --force to lose a change to %s', async ([file, why]) => {
  const { generate, write, output, at } = await generated();
  write(`dags/${file}`, 'mine');
  write('c.sql', 'SELECT 3');
  fs.rmSync(at('load/b.sql'));
  const before = output();
  const { status, stderr } = await generate();
  expect(status).toBe(1);
  expect(stderr).toContain(`${file} ${why}`);
  expect(stderr).toContain('--force');
  expect(output()).toEqual(before);
  expect((await generate('--force')).status).toBe(0);
  expect(Object.values(output())).not.toContain('mine');
});

test('CRLF from a checkout is no edit', async () => {
  const { generate, write, output } = await generated();
  for (const [file, text] of Object.entries(output())) write(`dags/${file}`, text.replaceAll('\n', '\r\n'));
  expect((await generate('--check')).status).toBe(0);
  write('c.sql', '');
  expect((await generate()).status).toBe(0);
});

test('a damaged index vouches for nothing, and an edited one has no say outside its templates', async () => {
  const { generate, write, output, at } = await generated();
  const index = JSON.parse(output()['dw_sql/.sqldag-index.json']);
  const sum = index.sha256['dw_sql/1_a.sql'];
  write(
    'dags/dw_sql/.sqldag-index.json',
    JSON.stringify({ sha256: { '../1_a.sql': sum, 'dw_sql/../../1_a.sql': sum } }),
  );
  expect((await generate('--force')).status).toBe(0);
  expect(fs.existsSync(at('1_a.sql'))).toBe(true);

  write('dags/dw_sql/.sqldag-index.json', '<<<<<<< HEAD');
  write('1_a.sql', 'SELECT 3');
  expect((await generate()).stderr).toContain('dw_sql/1_a.sql was not written by SQL DAG');
});

test('pipelines share an output folder', async () => {
  const { at, output, generate } = await generated();
  const before = output();
  const other = await sqldag(['generate', folderWith({ 'a.sql': '' }), '--out', at('dags')]);
  expect(other.status).toBe(0);
  expect(output()).toMatchObject({ ...before, 'demo_sql/a.sql': '' });
  expect((await generate('--check')).status).toBe(0);
});

test.for([
  ['1_a.sql', 'SELECT 1\nSELECT {{ params.absent }}', /1_a\.sql:2:\d+: .*absent/],
  ['1_a.sql', 'SELECT {% if %}', /1_a\.sql:1:/],
  ['sqldag.yml', 'dag_id: dw\nflow: [b >> 1_a >> b]', /sqldag\.yml:2:.*wait for each other/],
  ['sqldag.yml', 'dag_id: dw\nexclude: ["**"]', /There is no task/],
  ['sqldag.yml', 'dag_id: [', /sqldag\.yml:1:/],
  ['sqldag.yml', 'dag_id: sqldag_airflow_v2', /Choose another dag_id/],
] as const)('an error in %s leaves the old output whole: %s', async ([file, text, message]) => {
  const { generate, write, output } = await generated();
  const before = output();
  write('load/b.sql', 'SELECT 3');
  write(file, text);
  expect(await generate('--force')).toEqual({ status: 1, stdout: '', stderr: expect.stringMatching(message) });
  expect(output()).toEqual(before);
});

test('a path that is in the way leaves the old output whole', async () => {
  const { generate, write, output, at } = await generated();
  write('1_a.sql', 'SELECT 3');
  write('z.sql', '');
  fs.mkdirSync(at('dags/dw_sql/z.sql'));
  const before = output();
  expect((await generate('--force')).stderr).toContain('dw_sql/z.sql is a folder, where a file must go');
  expect(output()).toEqual(before);
  const { status, stderr } = await generate('--out', '1_a.sql');
  expect(status).toBe(1);
  expect(stderr).toMatch(/^Can't write to .*1_a\.sql:\n[^\n]+\n$/);
  expect(stderr).not.toMatch(/ENOTDIR|EEXIST/);
});

test('a template that cannot be previewed is still generated', async () => {
  const { output } = await generated({ 'a.sql': "SELECT '{{ macros.uuid.uuid4() }}'" });
  expect(output()['demo_sql/a.sql']).toBe("SELECT '{{ macros.uuid.uuid4() }}'");
});

test.for(['absent', 'a.sql'])('%s is no pipeline', async (target) => {
  const cwd = folderWith({ 'a.sql': '' });
  expect(await sqldag(['generate', target], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(target),
  });
  expect(Object.keys(contents(cwd))).toEqual(['a.sql']);
});

test('--inline makes the DAG the only file to review, and removes the copies', async () => {
  const { generate, output, write } = await generated();
  expect((await generate('--inline')).stdout).toContain('Removed dags/dw_sql/load/b.sql\n');
  const inline = output();
  expect(withoutOperators(inline)).toEqual(['dw.py', 'dw_sql/.sqldag-index.json']);
  expect(inline['dw.py']).toContain('SqlOperator(task_id="b", sql="SELECT 2")');
  expect((await generate('--check')).status).toBe(1);
  write('sqldag.yml', 'dag_id: dw\ninline: true');
  expect((await generate('--check')).status).toBe(0);
});

test("without --inline, the DAG doesn't grow with the SQL", async () => {
  const { generate, output, write } = await generated();
  const before = output()['dw.py'];
  write('1_a.sql', 'SELECT 1;\n'.repeat(1000));
  expect((await generate()).stdout).toBe('Wrote dags/dw_sql/1_a.sql\n');
  expect(output()['dw.py']).toBe(before);
});

test('the DAG of a former dag_id is stale, and is removed', async () => {
  const { generate, output, write } = await generated();
  write('sqldag.yml', 'dag_id: sales');
  expect((await generate('--check')).stdout).toContain('Obsolete: dags/dw.py\n');
  await generate();
  expect(withoutOperators(output()).filter((file) => !file.startsWith('sales'))).toEqual([]);
});

test.runIf(HAS_GIT)('git merges the output of two branches, and a conflict left in the index is stale', async () => {
  const { generate, output, write, at } = await generated();
  const INDEX = 'dw_sql/.sqldag-index.json';
  const indexWith = async (a: string, b: string) => {
    write('1_a.sql', a);
    write('load/b.sql', b);
    await generate();
    return output()[INDEX] ?? '';
  };
  write('base', await indexWith('', ''));
  write('ours', await indexWith('SELECT 1', ''));
  write('theirs', await indexWith('', 'SELECT 2'));
  const merged = execFileSync('git', ['merge-file', '-p', at('ours'), at('base'), at('theirs')], { encoding: 'utf8' });
  expect(merged).toBe(await indexWith('SELECT 1', 'SELECT 2'));

  write(`dags/${INDEX}`, `<<<<<<< HEAD\n${merged}`);
  expect(await generate('--check')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`Stale: dags/${INDEX}`),
  });
  await generate();
  expect(output()[INDEX]).toBe(merged);
});

test.skipIf(process.platform === 'win32')('Ctrl+C between two files waits for the rest', async () => {
  const { root, generate, write, at } = await generated();
  write('1_a.sql', 'SELECT 3');
  write('load/b.sql', 'SELECT 4');
  write(
    'interrupt.cjs',
    `const fs = require('fs'), { renameSync } = fs;
     fs.renameSync = (...args) => { renameSync(...args); process.kill(process.pid, 'SIGINT'); };`,
  );
  await sqldag(['generate'], { cwd: root, env: { NODE_OPTIONS: `--require "${at('interrupt.cjs')}"` } });
  expect((await generate('--check')).status).toBe(0);
});

test('drafts that a killed process left are cleared away, but not those of one at work', async () => {
  const { generate, write, at } = await generated();
  for (const name of ['old', 'new']) fs.mkdirSync(at(`dags/.sqldag-drafts-${name}`));
  fs.utimesSync(at('dags/.sqldag-drafts-old'), 0, 0);
  write('1_a.sql', 'SELECT 3');
  await generate();
  expect(fs.readdirSync(at('dags')).filter((name) => name.startsWith('.'))).toEqual(['.sqldag-drafts-new']);
});
