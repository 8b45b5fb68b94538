// What is sound in a pipeline, but would stop Airflow from importing its DAG.
import { diagnostic } from './diagnostic';
import type { Diagnostic, Pipeline } from './model';

export function checkAirflowLimits(pipeline: Pipeline): Diagnostic[] {
  return [...checkRequiredParams(pipeline), ...checkTasks(pipeline)];
}

function checkRequiredParams({ params, settings }: Pipeline): Diagnostic[] {
  const { major, minor } = settings.airflow;
  const needer = settings.schedule ? 'a DAG with a schedule' : major === 2 && minor === 7 ? 'Airflow 2.7' : undefined;
  if (!needer) return [];
  return [...params.values()]
    .filter((param) => param.default === undefined)
    .map(({ name, declaration }) =>
      diagnostic('invalid-param', declaration, `Give '${name}' a default: ${needer} needs one for every param.`),
    );
}

function checkTasks({ tasks, settings }: Pipeline): Diagnostic[] {
  const { major, minor } = settings.airflow;
  const found: Diagnostic[] = [];
  for (const { id, name, group, declaration, settings: own } of tasks.values()) {
    if (own.triggerRule === 'all_done_min_one_success' && (major < 3 || minor < 1)) {
      const message = `'${id}' has the trigger rule ${own.triggerRule}, which Airflow ${major}.${minor} lacks.`;
      found.push(diagnostic('invalid-value', declaration, message));
    }
    if (group && /^(up|down)stream_join_id$/.test(name)) {
      found.push(
        diagnostic('duplicate-id', declaration, `Airflow keeps the id '${id}' for its group. Rename the task.`),
      );
    }
  }
  return found;
}
