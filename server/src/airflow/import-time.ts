// Whether Airflow can be expected to read a DAG in the time that it allows. docs/performance.md has the measurements.
import type { OutputForm } from '../config';
import { graphOf } from '../graph';
import type { Pipeline } from '../project';

/** CPU seconds, the slower of Airflow 2.7 and 3.3. Airflow gives every task a copy of each of the DAG's params. */
const COSTS = {
  running: { task: 3e-4, param: 3e-5, edge: 9e-6 },
  serializing: { task: 5e-4, param: 5e-4, edge: 6e-6 },
};
/** What `sqldag build` takes for a task. */
const BUILDING = 2e-3;
/** Airflow's defaults. */
const TIMEOUTS = { dagbag_import_timeout: 30, dag_file_processor_timeout: 50 };
/** The same work has taken twice as long on a busy machine. */
const MARGIN = 2;

export function sizeWarning(pipeline: Pipeline, form: OutputForm): string | undefined {
  const tasks = pipeline.tasks.size;
  const params = [...pipeline.tasks.values()].reduce((sum, task) => sum + task.params.size + pipeline.params.size, 0);
  const edges = graphOf(pipeline).links.reduce((sum, { from, to }) => sum + from.tasks.length * to.tasks.length, 0);
  const seconds = (cost: typeof COSTS.running) => tasks * cost.task + params * cost.param + edges * cost.edge;
  const importing = seconds(COSTS.running) + (form === 'parse_time' ? tasks * BUILDING : 0);
  const whole = importing + seconds(COSTS.serializing);
  const needs = { dagbag_import_timeout: importing, dag_file_processor_timeout: whole };
  const tight = Object.entries(TIMEOUTS).filter(([name, limit]) => MARGIN * needs[name as keyof typeof needs] > limit);
  if (tight.length === 0) return undefined;
  const [taskCount, paramCount, edgeCount] = [tasks, pipeline.params.size, edges].map((it) => it.toLocaleString('en'));
  const limits = tight.map(([name, limit]) => `${name} (${limit} seconds)`).join(' and ');
  return (
    `${pipeline.dagId} may be too large for Airflow (tasks: ${taskCount}, params: ${paramCount}, edges: ${edgeCount}). ` +
    `Each parse will take about ${Math.round(whole)} CPU seconds, and twice that on a busy machine. ` +
    `Split the pipeline, or raise ${limits}.`
  );
}
