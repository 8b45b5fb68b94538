// Rows from a short description, and what an import makes of them.
import { parse } from 'yaml';
import { checkPipeline } from '../../server/src/analysis/diagnostics';
import { upstreamIds } from '../../server/src/graph/task-graph';
import { noteText, planImport } from '../../server/src/import';
import { renderTask } from '../../server/src/render/task';
import { RUN } from '../support/fixture';

const numbered = (rows) => rows.map((row, index) => ({ id: String(index + 1), ...row }));

/**
 * One DAG. A task is its name, or columns of `task` and `dag_task` with `template` as text. A link is
 * `[parent, child, depth]`, where tasks count from 1.
 */
export function rowsOf({ tasks = ['a'], links = [], schedules = ['@daily'], start = '(2024, 1, 1)', template } = {}) {
  const all = tasks.map((task) => (typeof task === 'string' ? { name: task } : task));
  const templates = [template, ...all.map((task) => task.template)];
  return {
    template: numbered(templates.map((text) => ({ template_src: text }))).filter((row) => row.template_src),
    dag: numbered([{ dag_id: 'demo', dag_start_date: start, id_template: '1' }]),
    task: numbered(all.map(({ name = 'a', cmd = 'EXEC p' }, at) => ({ name, cmd, id_template: String(at + 2) }))),
    dag_task: numbered(
      all.map((task, at) => ({
        ...{ id_dag: '1', id_task: String(at + 1), airflow_conn: 'dw', config: null, active: true },
        ...task,
      })),
    ),
    seq_dag_task: numbered(
      links.map(([parent, child, depth = 1]) => ({ parent: `${parent}`, child: `${child}`, depth: `${depth}` })),
    ),
    schedule: numbered(
      schedules.map((one) => ({ id_dag: '1', active: true, ...(typeof one === 'string' ? { execute_at: one } : one) })),
    ),
  };
}

export function imported(description?, dag = planImport(rowsOf(description)).dags[0]) {
  const { files, pipeline, notes } = dag.contents();
  return {
    pipeline,
    files: [...files.keys()].filter((name) => name !== 'sqldag.yml'),
    manifest: parse(files.get('sqldag.yml')),
    notes: notes.map(noteText),
    edges: [...upstreamIds(pipeline)].flatMap(([id, parents]) => parents.map((parent) => `${parent} ${id}`)).sort(),
    errors: checkPipeline(pipeline).flatMap(({ severity, code }) => (severity === 'error' ? [code] : [])),
    sql: (id = 'a') => renderTask(pipeline, pipeline.tasks.get(id), RUN).sql.trim(),
  };
}
