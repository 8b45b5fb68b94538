// The package of operators in an output folder, beside what other builds wrote there.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { generate as generateHere } from '../../server/src/airflow';
import { OPERATOR_FILES, REVISION } from '../../server/src/airflow/operators';
import { hash } from '../../server/src/airflow/output/output-index';
import { openPipeline } from '../../server/src/disk';
import { sqldag } from '../support/cli';
import { ROOT } from '../support/prerequisites';
import { contents, PIPELINE, releasedOutput, workspace } from './output';

const PACKAGE = 'sqldag_airflow_v2';
const INIT = `${PACKAGE}/__init__.py`;
const V1 = 'sqldag_airflow_v1.py';

function site(files: Record<string, string>) {
  const made = workspace(files);
  const generate = (root: string, options = {}) =>
    generateHere(made.at(root), openPipeline(made.at(root)).pipeline, { out: made.at('dags'), ...options });
  /** As the build with this REVISION would leave them: with another session.py, and one module more. */
  const writeOperatorsOf = (revision: number) => {
    const files = new Map(OPERATOR_FILES)
      .set(INIT, `REVISION = ${revision}\n`)
      .set(`${PACKAGE}/session.py`, '# Another\n')
      .set(`${PACKAGE}/more.py`, '');
    for (const [file, text] of files) made.write(`dags/${file}`, text);
    const sha256 = Object.fromEntries([...files].map(([file, text]) => [file, hash(Buffer.from(text))]));
    made.write(`dags/${PACKAGE}/.sqldag-index.json`, JSON.stringify({ sha256 }));
  };
  return { ...made, generate, writeOperatorsOf };
}

const modulesIn = (folder: string) => Object.entries(contents(folder)).filter(([file]) => file.endsWith('.py'));

test("the command writes the source's modules byte for byte, and leaves a team's .airflowignore alone", async () => {
  const { generate, at, output } = workspace({ ...PIPELINE, 'dags/.airflowignore': 'drafts' });
  await generate();
  expect(modulesIn(at(`dags/${PACKAGE}`))).toEqual(modulesIn(path.join(ROOT, 'server/src/airflow/runtime')));
  expect(output()['.airflowignore']).toBe('drafts');
});

test('a change to the operators raises REVISION in __init__.py, or an older build would undo it', () => {
  expect({ revision: REVISION, sha256: hash(Buffer.from(JSON.stringify([...OPERATOR_FILES]))) }).toEqual({
    revision: 3,
    sha256: 'f90f2d4e1c904bf6bc9d70c424528780c8809683c2664239b7e32ecc6a37df77',
  });
});

test('the operators of an earlier build are replaced whole, though the DAG that brought them is gone', () => {
  const { generate, output, at, writeOperatorsOf } = site(PIPELINE);
  generate('.');
  const current = output();
  writeOperatorsOf(REVISION - 1);
  expect(generate('.', { check: true })).toMatchObject({
    written: [INIT, `${PACKAGE}/session.py`],
    removed: [`${PACKAGE}/more.py`],
  });
  for (const name of ['dw.py', 'dw_sql']) fs.rmSync(at(`dags/${name}`), { recursive: true });
  generate('.');
  expect(output()).toEqual(current);
});

test('the operators of a later build are never touched, and are not stale', () => {
  const { generate, at, write, writeOperatorsOf } = site(PIPELINE);
  generate('.');
  writeOperatorsOf(REVISION + 1);
  fs.rmSync(at(`dags/${PACKAGE}/advice.py`));
  const later = contents(at(`dags/${PACKAGE}`));
  expect(generate('.', { check: true })).toMatchObject({ written: [], removed: [] });
  write('1_a.sql', 'SELECT 3');
  expect(generate('.', { force: true })).toMatchObject({ written: ['dw_sql/1_a.sql'] });
  expect(contents(at(`dags/${PACKAGE}`))).toEqual(later);
});

test('a DAG of 0.1.0 keeps its files and its operators beside a new one', () => {
  const { generate, output } = site({ ...releasedOutput(), 'new/a.sql': '' });
  const before = output();
  expect(generate('new')).toMatchObject({ removed: [] });
  expect(output()).toMatchObject(before);
});

test('the operators of 0.1.0 go with the last DAG that imports them', () => {
  const { generate, output, at } = site({ ...releasedOutput(), 'dags/__pycache__/old.pyc': 'sqldag_airflow_v1' });
  expect(generate('old', { check: true })).toMatchObject({ removed: [V1] });
  expect(output()).toHaveProperty([V1]);
  expect(generate('old')).toMatchObject({ removed: [V1] });
  fs.rmSync(at('dags/__pycache__'), { recursive: true });
  generate('old', { out: at('fresh') });
  expect(output()).toEqual(contents(at('fresh')));
});

test.for([
  ['team/by_hand.py', 'from sqldag_airflow_v1 import SqlOperator'],
  ['factory.yml', 'operator: sqldag_airflow_v1.SqlOperator'],
  ['packaged.zip', ''],
  [V1, '# Patched'],
])('they stay, even with force, for %s', ([file, text]) => {
  const { generate, output } = site({ ...releasedOutput(), [`dags/${file}`]: text });
  expect(generate('old', { force: true })).toMatchObject({ removed: [] });
  expect(output()).toHaveProperty([V1]);
});

test.skipIf(process.platform === 'win32')('they stay for a link, which can lead to more DAGs', () => {
  const { generate, at } = site(releasedOutput());
  fs.symlinkSync(at('old'), at('dags/linked'));
  expect(generate('old')).toMatchObject({ removed: [] });
});

test('the package goes once no DAG is for Airflow, unless it holds work or is newer', () => {
  const { generate, at, write, writeOperatorsOf } = site({ 'a/a.sql': '', 'b/b.sql': '', 'other/dag.txt.j2': '' });
  const other = { templates: at('other') };
  for (const root of ['a', 'b']) generate(root);
  expect(generate('a', other)).toHaveProperty('removed', ['a.py', 'a_sql/.airflowignore']);
  write(`dags/${PACKAGE}/mine.py`, '');
  expect(generate('b', other)).toHaveProperty('removed', ['b.py', 'b_sql/.airflowignore']);
  fs.rmSync(at(`dags/${PACKAGE}/mine.py`));
  writeOperatorsOf(REVISION + 1);
  expect(generate('b', other)).toHaveProperty('removed', []);
  writeOperatorsOf(REVISION);
  fs.mkdirSync(at(`dags/${PACKAGE}/__pycache__`));
  expect(generate('b', other)).toHaveProperty('removed', [PACKAGE]);
  expect(fs.readdirSync(at('dags'))).toEqual(['a.txt', 'a_sql', 'b.txt', 'b_sql']);
});

test.skipIf(process.platform === 'win32')('an upgrade that is killed leaves the DAG its operators', async () => {
  const { root, generate, at, output } = site({
    ...releasedOutput(),
    'kill.cjs': `const fs = require('fs'), { renameSync } = fs;
      fs.renameSync = (from, to) => to.endsWith('session.py') ? process.kill(process.pid, 'SIGKILL') : renameSync(from, to);`,
  });
  const env = { NODE_OPTIONS: `--require "${at('kill.cjs')}"` };
  await sqldag(['generate', 'old', '--out', 'dags'], { cwd: root, env });
  expect(Object.keys(output())).toEqual(expect.arrayContaining([V1, `${PACKAGE}/.airflowignore`]));
  expect(output()['old.py']).toContain('from sqldag_airflow_v1');
  expect(generate('old')).toMatchObject({ written: expect.arrayContaining([INIT]), removed: [V1] });
});

test.for([
  [
    'from sqldag_airflow_v1 import DAG, SqlOperator',
    'from sqldag_airflow_v2 import Param\nfrom sqldag_airflow_v2 import DAG,',
  ],
  ['from sqldag_airflow_v1 import (\n  DAG,\n  Param,\n)', '"""Ours."""\nfrom sqldag_airflow_v2 import (\n'],
  ['from airflow import DAG', 'from airflow.sdk import Param\nfrom airflow import DAG'],
])('a house template with its own %j gets the operators and names that it needs', ([imports, expected]) => {
  const { generate, output } = site({
    'sqldag.yml': 'dag_id: dw\nairflow: "3.1"\ntemplates: style\nparams: { days: 90 }',
    'a.sql': '',
    'style/dag.py.j2': `"""Ours."""\n${imports}\n{{ py.call("DAG", **dag.arguments) }}`,
  });
  generate('.');
  expect(output()['dw.py']).toContain(expected);
  expect(INIT in output()).toBe(imports.includes('sqldag'));
});
