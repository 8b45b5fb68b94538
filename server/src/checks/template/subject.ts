import { type FileSpan, lastIndexAtOrBefore, type Span, weaklyMemoized } from '../../base';
import type { Node, Template } from '../../jinja';
import type { Facts, TaskReference } from '../../project';
import type { TemplateSubject } from '../check';

export function at({ file }: TemplateSubject, span: Span): FileSpan {
  return { file, span };
}

/** Whether a syntax problem starts from `first` to `last`. */
export function hasProblemIn({ problems }: Template, first: number, last: number): boolean {
  return (problems[lastIndexAtOrBefore(problems, last, ({ span }) => span.start)]?.span.start ?? -1) >= first;
}

export function textOf({ template }: TemplateSubject, { start, end }: Span): string {
  return template.text.slice(start, end);
}

export function isGuarded({ family }: TemplateSubject, path: string): boolean {
  return family.some((facts) => guardedIn(facts).has(path));
}

export const guardedIn = weaklyMemoized(guardedPaths);

/** Such a tag has its error, and its words may not be meant as names. */
export function isInBrokenTag({ template, facts }: TemplateSubject, node: Node): boolean {
  if (!template.problems.length) return false;
  let tag = node;
  for (let outer = facts.parents.get(tag); outer && tag.kind !== 'output'; outer = facts.parents.get(tag)) tag = outer;
  const { start, end } = tag.span;
  return tag.kind === 'output' && hasProblemIn(template, start, end - 1);
}

/** The paths that a template tests for before it uses them. */
function guardedPaths({ accesses, parents }: Facts): Set<string> {
  const paths = new Set<string>();
  for (const { node, path, steps } of accesses) {
    const parent = parents.get(node);
    const isTested = parent?.kind === 'test' && /^(un)?defined$/.test(parent.name.name);
    const hasDefault = parent?.kind === 'filter' && /^d(efault)?$/.test(parent.name.name);
    if (((isTested || hasDefault) && parent.input === node) || steps.at(-1)?.via === 'get') paths.add(path);
    else if (parent?.kind === 'compare' && parent.first.kind === 'string') paths.add(`${path}.${parent.first.value}`);
  }
  return paths;
}

/** A name that gives no table may be meant as a param, or as something that the template tests for. */
export function meansTask(subject: TemplateSubject, name: string, { object }: TaskReference): boolean {
  return object !== undefined || !(isGuarded(subject, name) || subject.params.has(name));
}
