// The params that a folder's templates use, as a first manifest declares them.

import { append, listed } from '../base';
import type { Expression } from '../jinja';
import { type Facts, factsOf, loadedByTask, type Pipeline, paramStep } from '../project';

type Literal = string | number | bigint | boolean | null;

export interface Declaration {
  type?: 'number';
  default?: Literal;
  description: string;
}

interface Use {
  file: string;
  /** The template goes on without it: with `fallback`, if that is a literal. */
  optional?: { fallback?: Literal };
  isNumber?: boolean;
}

const DICT_METHOD = /^(items|keys|values|get)$/;

/**
 * No value is made up, since a run would use it: a param has a default only if its templates agree on one. One that
 * they can do without, but in different ways, stays undeclared.
 */
export function usedParams(pipeline: Pipeline): Map<string, Declaration> {
  const uses = new Map<string, Use[]>();
  for (const task of pipeline.tasks.values()) {
    const note = (name: string, use: Use) => task.params.has(name) || append(uses, name, use);
    for (const { name, file } of task.paramMentions ?? []) note(name, { file });
    for (const path of loadedByTask(pipeline, task)) {
      const template = pipeline.template(path);
      const facts = template && !template.problems.length ? factsOf(template) : undefined;
      const { file } = pipeline.locate({ file: path, span: { start: 0, end: 0 } });
      for (const access of facts?.accesses ?? []) {
        const step = access.root.name === 'dag_run' ? undefined : paramStep(access);
        if (!facts || !step || (step.via === 'attribute' && DICT_METHOD.test(step.name))) continue;
        note(step.name, { file, optional: fallbackOf(step.node, facts), isNumber: isInArithmetic(step.node, facts) });
      }
    }
  }
  const declared = new Map<string, Declaration>();
  for (const [name, all] of uses) {
    const description = `Used by ${listed([...new Set(all.map(({ file }) => file))])}`;
    const [fallback, ...others] = new Set(all.map(({ optional }) => optional?.fallback));
    const type = all.some(({ isNumber }) => isNumber) ? 'number' : undefined;
    if (fallback !== undefined && !others.length) declared.set(name, { default: fallback, description });
    else if (!all.some(({ optional }) => optional)) declared.set(name, { type, description });
  }
  return declared;
}

function fallbackOf(node: Expression, { parents }: Facts): Use['optional'] {
  const parent = parents.get(node);
  if (node.kind === 'call') return { fallback: literalOf(node.args[1]?.value) };
  if (parent?.kind === 'test' && /^(un)?defined$/.test(parent.name.name)) return {};
  const isDefault = parent?.kind === 'filter' && parent.input === node && /^d(efault)?$/.test(parent.name.name);
  return isDefault ? { fallback: literalOf(parent.args[0]?.value) } : undefined;
}

/** A float is left out, since 1.0 would be written as 1. */
function literalOf(node: Expression | undefined): Literal | undefined {
  return (node?.kind === 'constant' || node?.kind === 'string') && typeof node.value !== 'number'
    ? node.value
    : undefined;
}

/** Text can be multiplied, and `%` formats it. */
function isInArithmetic(node: Expression, { parents }: Facts): boolean {
  const parent = parents.get(node);
  if (parent?.kind !== 'binary' || parent.operator === '*' || parent.operator === '%') return false;
  return parent.left.kind === 'constant' || parent.right.kind === 'constant';
}
