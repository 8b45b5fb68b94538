import type { Expression, FileSpan, Span, Template, TemplateContext } from '../../jinja';
import type { Facts } from '../facts';
import type { Param, Pipeline, Task } from '../model';

/** One template, as one task uses it. */
export interface Subject {
  pipeline: Pipeline;
  task: Task;
  file: string;
  template: Template;
  facts: Facts;
  params: Map<string, Param>;
  context: TemplateContext;
  /** The task's own template and all that it loads. */
  family: Facts[];
  /** The Python types that each expression had in the task's render. One in a branch not taken has no entry. */
  types: Map<Expression, Set<string>>;
}

export function at({ file }: Subject, span: Span): FileSpan {
  return { file, span };
}

export function textOf({ template }: Subject, { start, end }: Span): string {
  return template.text.slice(start, end);
}
