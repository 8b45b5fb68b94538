import { unfaithful } from '../problem';
import { type Dict, fromData } from '../values/collections';
import { isTrue, toList } from '../values/protocols';
import { asText, type Value } from '../values/value';
import type { Run } from './state';

/** The evaluator has already turned a task's literal name into its id, as the generated templates have it. */
export function xcomPull(
  run: Run,
  taskIds: Value,
  dagId: Value,
  key: Value,
  includesPrior: Value,
  fallback: Value,
  options: Dict,
): Value {
  for (const option of options.names()) unfaithful(`xcom_pull() with '${option}'`);
  if (isTrue(includesPrior) || (dagId !== null && dagId !== run.context.dagId)) {
    unfaithful('xcom_pull() from another run or DAG');
  }
  if (taskIds === null) unfaithful('xcom_pull() with no task', "which task it reads depends on Airflow's version");
  const name = asText(key) ?? unfaithful('xcom_pull() with a key that is not text');
  const id = asText(taskIds);
  if (id !== undefined) {
    const value = stored(run, id, name);
    // Airflow 3 takes the default but, for a task that is not mapped, never uses it.
    return value === undefined ? (run.isAirflow3 ? null : fallback) : value;
  }
  if (!run.isAirflow3)
    unfaithful('xcom_pull() of several tasks in Airflow 2', 'it gives a lazy object; pull one at a time');
  return toList(taskIds).map(
    (item) => stored(run, asText(item) ?? unfaithful("A task's id that is not text"), name) ?? null,
  );
}

function stored(run: Run, taskId: string, key: string): Value | undefined {
  const data = run.context.xcoms.get(taskId)?.get(key);
  if (data !== undefined) return fromData(data);
  const subject = key === 'return_value' ? `The XCom of '${taskId}'` : `The XCom '${key}' of '${taskId}'`;
  run.requireComplete(subject, 'run that task first, or give it a value in the run context');
  return undefined;
}
