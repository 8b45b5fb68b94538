// Whole runs under `airflow dags test`.
import fs from 'node:fs';
import path from 'node:path';
import { beforeAll, expect } from 'vitest';
import { execute } from '../support/airflow';
import type { Airflow } from './probe';

const LAST_RUN = `
import json, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
run = db.execute("SELECT run_id, state FROM dag_run WHERE dag_id = ? ORDER BY id DESC", sys.argv[2:]).fetchone()
tasks = run and db.execute("SELECT task_id, state FROM task_instance WHERE dag_id = ? AND run_id = ?", (sys.argv[2], run[0]))
print(json.dumps(run and {"runId": run[0], "state": run[1], "tasks": dict(tasks)}))`;

/** Airflow 3.1 builds its API server anew for each task, which takes seconds. Later versions keep it, as this does. */
const AIRFLOW_3_1 = `
import functools
from airflow.__main__ import main
from airflow.sdk.execution_time import supervisor
supervisor.in_process_api_server = functools.cache(supervisor.in_process_api_server)
main()`;

/** Gives a suite an empty database. Making one takes seconds, so a copy is kept in the Python environment. */
export function useDatabase({ python, home, env }: Airflow) {
  beforeAll(async () => {
    const [kept, own] = [path.resolve(python, '../../empty-airflow.db'), path.join(home, 'airflow.db')];
    if (fs.existsSync(kept)) return fs.copyFileSync(kept, own);
    const { status, stderr } = await execute(python, ['-m', 'airflow', 'db', 'migrate'], { cwd: home, env });
    expect(status, stderr).toBe(0);
    const draft = `${kept}.${crypto.randomUUID()}`;
    fs.copyFileSync(own, draft);
    fs.renameSync(draft, kept);
  });
}

/** Returns the function that runs a DAG of `<home>/dags`. */
export function useDagsTest(installed: Airflow) {
  const { version, python, home, env } = installed;
  useDatabase(installed);
  const command = version === '3.1.8' ? ['-c', AIRFLOW_3_1] : ['-m', 'airflow'];
  const airflow = (args: string[], variables = {}) =>
    execute(python, [...command, ...args], { cwd: home, env: { ...env, ...variables } });
  return async (dagId: string, run: { date: string; conf?: object; env: Record<string, string> }) => {
    const conf = JSON.stringify(run.conf ?? {});
    const { stdout, stderr } = await airflow(['dags', 'test', dagId, run.date, '--conf', conf], run.env);
    const log = stdout + stderr;
    const last = await execute(python, ['-c', LAST_RUN, path.join(home, 'airflow.db'), dagId]);
    const outcome = JSON.parse(last.stdout);
    expect(outcome, log).not.toBeNull();
    return { ...outcome, log };
  };
}
