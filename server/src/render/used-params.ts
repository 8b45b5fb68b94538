import type { Template } from '../jinja';
import { type Access, factsOf, paramStep } from '../project';

/** Undefined when it may use any. */
export function paramsUsedIn(template: Template | undefined): string[] | undefined {
  // A broken tag hides what it uses, and a warning that comes and goes with typing is noise.
  if (!template || template.problems.length) return undefined;
  const used: string[] = [];
  for (const access of factsOf(template).accesses) {
    if (takesAllParams(access)) return undefined;
    const step = paramStep(access);
    if (step) used.push(step.name);
  }
  return used;
}

function takesAllParams(access: Access): boolean {
  const step = paramStep(access);
  if (!step) return /^(params|(dag|task)\.params)$/.test(access.path);
  return step.via === 'attribute' && /^(items|keys|values|get)$/.test(step.name);
}
