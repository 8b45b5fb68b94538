// Declarations of params that do nothing, or not what they seem to.

import { type Diagnostic, diagnostic } from '../../base';
import type { Param } from '../../config';
import type { Data, Template } from '../../jinja';
import { type Access, factsOf, type Pipeline, paramStep } from '../../project';

export type ParamsUsed = Map<string, string[] | undefined>;

/** `known` has `paramsUsedIn` of some templates, which then needn't be parsed. */
export function lintParams(pipeline: Pipeline, known?: ParamsUsed): Diagnostic[] {
  const declared = new Set(pipeline.params.values());
  for (const { params } of pipeline.tasks.values()) for (const param of params.values()) declared.add(param);
  if (!declared.size) return [];
  const used = usedNames(pipeline, known);
  return [...declared].flatMap((param) => [
    ...(used && !used.has(param.name) ? [unused(param)] : []),
    ...holdsTemplate(param),
  ]);
}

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

/** Undefined when any param may be in use. */
function usedNames(pipeline: Pipeline, known?: ParamsUsed): Set<string> | undefined {
  const used = new Set<string>();
  for (const task of pipeline.tasks.values()) for (const { name } of task.paramMentions ?? []) used.add(name);
  for (const path of pipeline.templatePaths()) {
    const names = known?.has(path) ? known.get(path) : paramsUsedIn(pipeline.template(path));
    if (!names) return undefined;
    for (const name of names) used.add(name);
  }
  return used;
}

function takesAllParams(access: Access): boolean {
  const step = paramStep(access);
  if (!step) return /^(params|(dag|task)\.params)$/.test(access.path);
  return step.via === 'attribute' && /^(items|keys|values|get)$/.test(step.name);
}

function unused({ name, declaration }: Param): Diagnostic {
  return diagnostic('unused-param', declaration, `No template uses the param '${name}'.`);
}

function holdsTemplate({ name, declaration, default: value }: Param): Diagnostic[] {
  const holds = (data: Data | undefined): boolean =>
    typeof data === 'string'
      ? hasBetween(data, '{{', '}}') || hasBetween(data, '{%', '%}')
      : (data instanceof Map || Array.isArray(data)) && [...data.values()].some(holds);
  const message = `A param's value is not rendered, so the tag in '${name}' reaches the SQL as it is. Move it to the template.`;
  return holds(value) ? [diagnostic('template-in-param', declaration, message)] : [];
}

function hasBetween(text: string, opener: string, closer: string): boolean {
  return text.includes(opener) && text.lastIndexOf(closer) > text.indexOf(opener) + opener.length;
}
