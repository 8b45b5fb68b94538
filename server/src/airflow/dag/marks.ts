// The statements that follow a DAG's edges: setups, teardowns and the labels of edges.
import { edgeLabels } from '../../config';
import { idNamed, manifestOf, type Pipeline } from '../../project';
import { call, type PythonCode, string } from './python';

export interface Mark {
  /** The tasks and groups that it names. */
  ids: string[];
  code(variableOf: (id: string) => string): PythonCode;
}

/** They come last, since `>>` passes over a group's teardowns. */
export function marksOf(pipeline: Pipeline): Mark[] {
  const roles = [...pipeline.tasks.values()].flatMap(({ id, settings: { role, failsRun } }): Mark | [] => {
    const failing = failsRun ? 'True' : undefined;
    if (!role) return [];
    return { ids: [id], code: (named) => call(`${named(id)}.as_${role}`, [], [['on_failure_fail_dagrun', failing]]) };
  });
  const labels = edgeLabels(manifestOf(pipeline.files).yaml, []).map(({ from, to, label }): Mark => {
    const ids = [from, to].map(({ name }) => idNamed(pipeline, name));
    return { ids, code: (named) => call('label_edge', [...ids.map(named), string(label)]) };
  });
  return [...roles, ...labels];
}
