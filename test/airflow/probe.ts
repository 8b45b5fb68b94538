import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import type { Readable } from 'node:stream';
import { afterAll, beforeAll, describe, expect } from 'vitest';
import { type GenerateOptions, generateAll } from '../../server/src/airflow';
import { OPERATOR_FILES, OPERATOR_PACKAGE } from '../../server/src/airflow/operators';
import { TRIGGER_RULES } from '../../server/src/config/settings';
import type { Pipeline } from '../../server/src/project';
import { AIRFLOW_VERSIONS, type AirflowRelease, airflowPython, airflowVariables } from '../support/airflow';
import { sqldag } from '../support/cli';

export interface Airflow {
  version: AirflowRelease;
  python: string;
  home: string;
  env: Record<string, string>;
}

/** Declares the suite once for each version of Airflow, with a home of its own. */
export async function describeEachAirflow(
  suite: (airflow: Airflow) => void,
  versions: readonly AirflowRelease[] = AIRFLOW_VERSIONS,
) {
  for (const version of versions) {
    const python = await airflowPython(version);
    describe.skipIf(!python)(`Airflow ${version}`, () => {
      const home = path.join(fs.realpathSync(os.tmpdir()), `sqldag-airflow-${crypto.randomUUID()}`);
      beforeAll(() => void fs.mkdirSync(path.join(home, 'dags'), { recursive: true }));
      afterAll(() => fs.rmSync(home, { recursive: true, force: true }));
      suite({ version, python: python ?? '', home, env: airflowVariables(home) });
    });
  }
}

export function rulesOf(version: string) {
  return TRIGGER_RULES.filter((rule) => rule !== 'all_done_min_one_success' || version >= '3.1');
}

/** For pipelines in memory, and many of them. */
export function generateEach(pipelines: Pipeline[], options: GenerateOptions & { out: string }) {
  const all = pipelines.map((pipeline) => ({ root: pipeline.dagId, pipeline }));
  expect(generateAll(all, options)).not.toHaveProperty('refusal');
}

export async function generateInto(out: string, root: string) {
  expect(await sqldag(['generate', root, '--out', out])).toMatchObject({ status: 0, stderr: '' });
}

/** Keeps probe.py running for a suite, since importing Airflow takes seconds. */
export function useProbe({ python, home, env }: Airflow, module = 'operator_probe') {
  let child: ReturnType<typeof spawn>;
  let replies: AsyncIterator<string>;
  let stderr = '';
  beforeAll(() => {
    fs.mkdirSync(path.join(home, OPERATOR_PACKAGE), { recursive: true });
    for (const [file, text] of OPERATOR_FILES) fs.writeFileSync(path.join(home, file), text);
    child = spawn(python, [path.join(import.meta.dirname, 'probe.py'), home, module], {
      env: { ...process.env, ...env },
      stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
    });
    child.stderr?.on('data', (text) => {
      stderr += text;
    });
    replies = readline.createInterface(child.stdio[3] as Readable)[Symbol.asyncIterator]();
  });
  afterAll(async () => {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  });
  return {
    async ask(name: string, args: object = {}) {
      child.stdin?.write(`${JSON.stringify([name, args])}\n`);
      const line = await replies.next();
      const reply = line.done ? { crash: `Python ended.\n${stderr}` } : JSON.parse(line.value);
      if (reply.crash) throw new Error(reply.crash);
      return reply.value;
    },
    signal: (name: NodeJS.Signals) => child.kill(name),
  };
}
