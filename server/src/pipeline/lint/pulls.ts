// An xcom_pull whose task name is computed gives no edge, and Airflow doesn't resolve a bare name in it.
import { describe, type Expression, type Value } from '../../jinja';
import { diagnostic } from '../diagnostic';
import { factsOf } from '../facts';
import { graphOf } from '../graph';
import type { Diagnostic, Pipeline, Task } from '../model';
import { reachOf } from '../reach';

/** Judges one value that a render gave an expression. */
export function computedPull(
  pipeline: Pipeline,
  task: Task,
  file: string,
  node: Expression,
  value: Value,
): Diagnostic[] {
  const template =
    node.kind === 'string' || node.kind === 'list' || node.kind === 'tuple' ? undefined : pipeline.template(file);
  const call = template && factsOf(template).parents.get(node);
  if (call?.kind !== 'call' || call.callee.kind !== 'attribute' || call.callee.name.name !== 'xcom_pull') return [];
  const argument = call.args.find((one, index) =>
    one.kind === 'keyword' ? one.name.name === 'task_ids' : index === 0,
  );
  if (argument?.value !== node || pipeline.lone) return [];
  const { precedes } = reachOf(graphOf(pipeline));
  return [value].flat().flatMap((item) => {
    const name = describe(item).text ?? '';
    const id = pipeline.resolveTask(name);
    if (id === undefined || id === task.id || (id === name && precedes(id, task.id))) return [];
    const message =
      id === name
        ? `${task.id} pulls the XCom of ${id}, which may not have run: a computed name gives no edge. Add it to 'depends_on'.`
        : `A computed name must be a full id, or Airflow finds no XCom. Use '${id}', not '${name}'.`;
    return [diagnostic('computed-pull', { file, span: node.span }, message)];
  });
}
