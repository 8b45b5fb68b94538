// Adopts an export in a repository of its own. test/airflow/adopt.test.ts starts from a DAG's file.
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { exactRendering } from '../../server/src/analysis';
import { isError } from '../../server/src/base';
import { type AdoptOptions, adopt } from '../../server/src/import';
import type { DagExport, WrittenDag } from '../../server/src/import/written';
import type { Task } from '../../server/src/project';
import { folderWith } from '../support/cli';
import { RUN } from '../support/fixture';
import { exportOf, sqlTask } from './written-dags';

export const PYTHON = 'airflow.operators.python.PythonOperator';
export const ORDERS = { name: 'orders.sql', path: '../include/sql/orders.sql', text: 'SELECT 2' };
export const SEARCHING = {
  tasks: [sqlTask('a', 'orders.sql')],
  files: [ORDERS],
  searchPath: [{ written: '/x', path: '../include/sql' }],
};

interface Setting extends AdoptOptions {
  /** The repository's, in place of the DAG's `files` where the export says that they are. */
  files?: Record<string, string>;
  exported?: Partial<DagExport>;
}

export function adopted(dag: Partial<WrittenDag>, { files, exported: more, out }: Setting = {}) {
  const exported = exportOf(dag, more);
  const own = Object.fromEntries((dag.files ?? []).map((file) => [path.join('dags', file.path), file.text]));
  const root = folderWith({ 'dags/sales.py': '', ...(files ?? own) });
  const result = adopt(path.join(root, 'dags/sales.py'), exported, exported.dags[0], {
    out: out === undefined ? undefined : path.join(root, out),
  });
  const { pipeline, diagnostics } = result;
  const text = fs.readFileSync(result.manifest, 'utf8');
  function sql(id = 'a', variables = {}) {
    const rendered = exactRendering(pipeline, pipeline.tasks.get(id) as Task, { ...RUN, variables });
    return 'rendering' in rendered ? rendered.rendering.sql : rendered.errors[0].message;
  }
  const errors = diagnostics.filter(isError).map(({ code }) => code);
  return { ...result, root, text, keys: parse(text), sql, errors };
}
