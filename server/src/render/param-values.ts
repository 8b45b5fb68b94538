// The values, other than their defaults, that a run may give to the params and variables of a task.

import type { Param } from '../config';
import { type Data, LIMITS, type Rendering } from '../jinja';
import { factsOf, type Pipeline, type Task } from '../project';
import { UNKNOWN } from '../tsql';
import { paramsOf } from './context';
import { paramsUsedIn } from './used-params';

/**
 * Every combination of the values that are listed, as far as the limits of one render allow: `first` shows what each
 * costs. A param that may be anything, or has too many values, is unknown text.
 */
export function otherParamValues(
  pipeline: Pipeline,
  task: Task,
  path: string,
  first: Rendering[],
): Map<string, Data>[] {
  const total = (measure: (rendering: Rendering) => number): number =>
    first.reduce((sum, one) => sum + measure(one), 0);
  const most = Math.min(
    LIMITS.branchRenderings / first.length,
    LIMITS.steps / total(({ steps }) => steps),
    LIMITS.outputLength / total(({ sql }) => sql.length),
  );
  let combinations = [new Map<string, Data>()];
  for (const param of usedParams(pipeline, task, path)) {
    const listed = listedValues(param);
    const unknown = unknownIn(param.default ?? null);
    // A task's own param is how tasks that share a file differ, and no run is meant to change it.
    if (!listed && (task.params.has(param.name) || param.keywords.has('const') || unknown === undefined)) continue;
    const values = listed && listed.length * combinations.length <= Math.max(1, most) ? listed : [unknown ?? UNKNOWN];
    combinations = combinations.flatMap((others) => values.map((value) => new Map(others).set(param.name, value)));
  }
  return combinations.filter(({ size }) => size);
}

/** Each variable that the template names, as unknown text. */
export function unknownVariables(pipeline: Pipeline, path: string): Map<string, string> {
  const accesses = pipeline.loadedWith(path).flatMap((file) => {
    const template = pipeline.template(file);
    return template ? factsOf(template).accesses : [];
  });
  const names = accesses.flatMap(
    ({ path: written, steps }) => (written.startsWith('var.value.') && steps[1]?.name) || [],
  );
  return new Map(names.map((name) => [name, UNKNOWN]));
}

function usedParams(pipeline: Pipeline, task: Task, path: string): Param[] {
  const names = pipeline.loadedWith(path).map((file) => paramsUsedIn(pipeline.template(file)));
  return [...paramsOf(pipeline, task).values()].filter(({ name }) =>
    names.some((used) => used?.includes(name) ?? true),
  );
}

function listedValues({ keywords }: Param): Data[] | undefined {
  const [own, items] = [keywords.get('enum'), keywords.get('items')];
  if (Array.isArray(own) && own.length) return own;
  const ofItems = items instanceof Map ? items.get('enum') : undefined;
  return Array.isArray(ofItems) ? [ofItems] : undefined;
}

/** A value of the same shape whose text and numbers are unknown. None for what is no part of a name. */
function unknownIn(value: Data): Data | undefined {
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [key, unknownIn(item) ?? item]));
  return ['string', 'bigint', 'number'].includes(typeof value) ? UNKNOWN : undefined;
}
