import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { folderWith, sqldag } from '../support/cli';

export const PIPELINE = { 'sqldag.yml': 'dag_id: dw', '1_a.sql': 'SELECT 1', 'load/b.sql': 'SELECT 2' };

const RELEASED = path.join(import.meta.dirname, '../cases/released-output');

/** The pipeline `old/`, and in `dags/` what 0.1.0 generated from it. */
export function releasedOutput(): Record<string, string> {
  const operators = 'dags/sqldag_airflow_v1.py';
  const { [`${operators}.gz`]: _, 'README.md': __, ...files } = contents(RELEASED);
  return { ...files, [operators]: gunzipSync(fs.readFileSync(path.join(RELEASED, `${operators}.gz`))).toString() };
}

/** Every file below a folder, with its text. */
export function contents(folder: string): Record<string, string> {
  const names = fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort();
  const files = names.filter((name) => fs.statSync(path.join(folder, name)).isFile());
  return Object.fromEntries(
    files.map((name) => [name.replaceAll('\\', '/'), fs.readFileSync(path.join(folder, name), 'utf8')]),
  );
}

export function workspace(files: Record<string, string | Uint8Array>) {
  const root = folderWith(files);
  const generate = async (...args: string[]) => {
    const { stdout, ...rest } = await sqldag(['generate', ...args], { cwd: root });
    return { ...rest, stdout: stdout.replaceAll('\\', '/') };
  };
  const at = (name: string) => path.join(root, name);
  const write = (name: string, text: string) => fs.writeFileSync(at(name), text);
  return { root, generate, at, write, output: () => contents(at('dags')) };
}

export async function generated(files: Record<string, string | Uint8Array> = PIPELINE) {
  const made = workspace(files);
  const first = await made.generate();
  expect(first).toMatchObject({ status: 0, stderr: '' });
  return { ...made, first };
}
