// What a DAG costs Airflow, in CPU seconds. It uses the environments that `npm test` makes.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { BENCH } from './processes.mjs';
import { writeLayers, writeStages } from './workloads.mjs';

const CLI = path.join(BENCH, '../dist/cli.js');
const CACHE = process.env.SQLDAG_TEST_CACHE ?? path.join(os.homedir(), '.cache', 'sqldag');
const VERSIONS = ['2.7.3', '3.3.2'];

/** @type {import('./parts.mjs').Part} */
export async function* importTime(scratch) {
  const withParams = writeLayers(path.join(scratch, 'params'), 2000);
  const more = Array.from({ length: 20 }, (_, index) => `  p${index}: ${index}\n`).join('');
  const manifest = path.join(withParams, 'sqldag.yml');
  writeFileSync(manifest, readFileSync(manifest, 'utf8') + more);
  for (const [work, folder] of Object.entries({
    '20,000 tasks': writeLayers(path.join(scratch, 'import'), 20_000),
    '2,000 tasks with 22 params': withParams,
    'two stages of 1,000': writeStages(path.join(scratch, 'import-stages'), 1000),
  })) {
    const file = generated(folder, 'dag');
    for (const version of VERSIONS) {
      const figures = parsed(version, scratch, file, '--serialize');
      yield {
        work: `Importing ${work}, Airflow ${version}`,
        measured: `${seconds(figures.import)}; ${seconds(figures.serialize)} more to serialize`,
        target: '30 s',
        holds: figures.import < 30,
      };
    }
  }
}

/** @type {import('./parts.mjs').Part} */
export async function* parseTime(scratch) {
  const folder = writeLayers(path.join(scratch, 'parse-time'), 200);
  const [plain, built] = [generated(folder, 'dag'), generated(folder, 'parse_time')];
  for (const version of VERSIONS) {
    const home = path.join(scratch, version);
    const cold = parsed(version, home, built).import;
    /** @param {string} file */
    const median = (file) => [1, 2, 3].map(() => parsed(version, home, file).import).sort((a, b) => a - b)[1] ?? 0;
    const [base, cached] = [median(plain), median(built)];
    yield {
      work: `An unchanged parse-time DAG of 200 tasks, Airflow ${version}`,
      measured: `${seconds(cached)}, where the generated DAG takes ${seconds(base)}; ${seconds(cold)} after a change`,
      target: '0.2 s more',
      holds: cached - base < 0.2,
    };
  }
}

/** @type {(folder: string, form: string) => string} */
function generated(folder, form) {
  const out = `${folder}-${form}`;
  execFileSync(process.execPath, [CLI, 'generate', folder, '--form', form, '--out', out], { stdio: 'ignore' });
  return path.join(out, 'workload.py');
}

/** @type {(version: string, home: string, ...args: string[]) => { import: number, serialize: number }} */
function parsed(version, home, ...args) {
  const python = path.join(CACHE, `airflow-${version}`, 'bin/python');
  if (!existsSync(python)) throw new Error(`There is no ${python}. \`npm test -- --project airflow\` makes it.`);
  const command = `'${process.execPath}' '${CLI}'`;
  const own = { AIRFLOW_HOME: path.join(home, version), SQLDAG_CACHE: home, SQLDAG_COMMAND: command };
  const env = { ...process.env, ...own, PYTHONDONTWRITEBYTECODE: '', PYTHONWARNINGS: 'ignore' };
  const output = execFileSync(python, [path.join(BENCH, 'parse_dag.py'), ...args], { env, encoding: 'utf8' });
  return JSON.parse(output.trim().split('\n').at(-1) ?? '');
}

/** @param {number} time */
const seconds = (time) => `${time.toFixed(time < 2 ? 2 : 1)} s`;
