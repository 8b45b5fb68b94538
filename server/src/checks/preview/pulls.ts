// An xcom_pull whose task name is computed gives no edge, and Airflow doesn't resolve a bare name in it.

import { type Diagnostic, reporter } from '../../base';
import { graphOf, reachOf } from '../../graph';
import { describe } from '../../jinja';
import type { Check, PreviewSubject } from '../check';

const { codes, diagnostic } = reporter({
  'computed-pull': { severity: 'warning' },
});

export const computedPulls: Check = {
  codes,
  preview: (subject) => subject.computedPulls.flatMap((pull) => computedPull(subject, pull)),
};

/** Judges one value that a render gave it. */
function computedPull(
  { pipeline, task }: PreviewSubject,
  { value, ...at }: PreviewSubject['computedPulls'][number],
): Diagnostic[] {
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
