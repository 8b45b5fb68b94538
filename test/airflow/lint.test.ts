import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { exporterScript } from '../../server/src/import';
import { kinds, NAMES, NESTED, SETTINGS } from '../generate/pipelines';
import { EVERY_FORM } from '../generate/schedules';
import { whole } from '../generate/shapes';
import { airflowPython, execute, lintPython } from '../support/airflow';
import { EXAMPLES, folderWith, sqldag } from '../support/cli';
import { CACHE, ROOT } from '../support/prerequisites';

const python = await lintPython();
const newestAirflow = await airflowPython('3.3.2');
const OPERATORS = path.join(ROOT, 'server/src/airflow/runtime');
const EXPORTER = path.join(ROOT, 'server/src/import/written/exporter');
const STUBS = path.join(CACHE, 'mypy', 'stubs');

async function expectClean(...args: string[]) {
  const { status, stdout, stderr } = await execute(python ?? '', ['-m', ...args], { env: { PYTHONPATH: STUBS } });
  expect(status, stdout + stderr).toBe(0);
}

/** As people run it, and for Python 3.8, on which Airflow 2.7 runs. */
async function expectRuffClean(paths: string[], ...rules: string[]) {
  const options = ['--isolated', '--no-cache', ...paths];
  await expectClean('ruff', 'check', ...options);
  await expectClean('ruff', 'check', '--target-version=py38', ...rules, ...options);
  await expectClean('ruff', 'format', '--diff', ...options);
}

describe.skipIf(!python)('Python', () => {
  test('the operators pass ruff', async () => {
    await expectRuffClean([OPERATORS], '--extend-select=E,W,B,UP,SIM,RUF,I');
  });

  test.skipIf(!newestAirflow)('the operators pass mypy --strict', async () => {
    // pyodbc installs its types where mypy doesn't look for them.
    const types = path.join(newestAirflow ?? '', '../../lib/python3.11/site-packages/pyodbc.pyi');
    fs.cpSync(types, path.join(STUBS, 'pyodbc-stubs', '__init__.pyi'));
    const cache = `--cache-dir=${path.join(CACHE, 'mypy')}`;
    await expectClean('mypy', '--strict', cache, `--python-executable=${newestAirflow}`, OPERATORS);
  });

  test('the exporter passes ruff and mypy --strict, in its modules and as one script', async () => {
    const options = ['--isolated', '--no-cache', '--line-length=120', '--target-version=py38'];
    const script = path.join(folderWith({ 'export_dag.py': exporterScript() }), 'export_dag.py');
    await expectClean('ruff', 'check', ...options, '--extend-select=E,W,B,UP,SIM,RUF,I', EXPORTER);
    await expectClean('ruff', 'format', '--diff', ...options, EXPORTER);
    // It finds a name that two modules define, or that one uses too early.
    await expectClean('mypy', '--strict', `--cache-dir=${path.join(CACHE, 'mypy')}`, script);
  });

  test.for([[[]], [['--inline']], [['--form', 'task_group']]])(
    'DAGs generated with %j pass ruff and its formatter',
    async ([flags]) => {
      const out = folderWith({});
      for (const root of [
        ...EXAMPLES,
        ...[EVERY_FORM, NAMES, NESTED, SETTINGS, kinds('3'), whole('3')].map(folderWith),
      ])
        expect(await sqldag(['generate', root, '--out', out, ...flags])).toMatchObject({ status: 0 });
      await expectRuffClean([out]);
    },
  );
});
