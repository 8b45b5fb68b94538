// Declarations of params that do nothing, or not what they seem to.

import { type Diagnostic, ifSame, query, reporter } from '../../base';
import type { Param } from '../../config';
import type { Data } from '../../jinja';
import { type Pipeline, templatePaths } from '../../project';
import { paramsUsedIn } from '../../render';
import type { Check } from '../check';

const { codes, diagnostic } = reporter({
  'unused-param': { severity: 'warning' },
  'template-in-param': { severity: 'warning' },
});

export const params: Check = { codes, pipeline: lintParams };

function lintParams(pipeline: Pipeline): Diagnostic[] {
  const declared = new Set(pipeline.params.values());
  for (const { params } of pipeline.tasks.values()) for (const param of params.values()) declared.add(param);
  if (!declared.size) return [];
  const used = usedNames(pipeline);
  return [...declared].flatMap((param) => [
    ...(used && !used.has(param.name) ? [unused(param)] : []),
    ...holdsTemplate(param),
  ]);
}

/** Undefined when any param may be in use. */
function usedNames(pipeline: Pipeline): Set<string> | undefined {
  // A Python task is given every param.
  if ([...pipeline.tasks.values()].some(({ args }) => args?.has('python_callable'))) return undefined;
  const used = new Set<string>();
  for (const task of pipeline.tasks.values()) for (const { name } of task.paramMentions ?? []) used.add(name);
  for (const path of templatePaths(pipeline)) {
    const names = paramsUsedAt(pipeline, path);
    if (!names) return undefined;
    for (const name of names) used.add(name);
  }
  return used;
}

const paramsUsedAt = query((pipeline: Pipeline, path: string) => paramsUsedIn(pipeline.template(path)), ifSame);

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
