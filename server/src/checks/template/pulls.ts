// An xcom_pull whose task name is computed gives no edge, and Airflow doesn't resolve a bare name in it.

import { type Diagnostic, diagnostic, type FileSpan } from '../../base';
import { graphOf, reachOf } from '../../graph';
import { describe, type Expression, type NodeOf, type Value } from '../../jinja';
import type { Pipeline, Task } from '../../project';

/** Whether `node` is the `task_ids` of an xcom_pull, and is not written out. */
export function isComputedPull({ callee, args }: NodeOf<'call'>, node: Expression): boolean {
  if (callee.kind !== 'attribute' || callee.name.name !== 'xcom_pull') return false;
  const argument = args.find((one, index) => (one.kind === 'keyword' ? one.name.name === 'task_ids' : index === 0));
  return argument?.value === node && node.kind !== 'string' && node.kind !== 'list' && node.kind !== 'tuple';
}

/** Judges one value that a render gave it. */
export function computedPull(pipeline: Pipeline, task: Task, at: FileSpan, value: Value): Diagnostic[] {
  if (pipeline.lone) return [];
  const { precedes } = reachOf(graphOf(pipeline));
  return [value].flat().flatMap((item) => {
    const name = describe(item).text ?? '';
    const id = pipeline.resolveTask(name);
    if (id === undefined || id === task.id || (id === name && precedes(id, task.id))) return [];
    const message =
      id === name
        ? `${task.id} pulls the XCom of ${id}, which may not have run: a computed name gives no edge. Add it to 'depends_on'.`
        : `A computed name must be a full id, or Airflow finds no XCom. Use '${id}', not '${name}'.`;
    return [diagnostic('computed-pull', at, message)];
  });
}
