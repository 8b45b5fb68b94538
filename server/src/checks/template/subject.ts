import { type FileSpan, lastIndexAtOrBefore, type Span } from '../../base';
import type { Param } from '../../config';
import type { Expression, Template, TemplateContext } from '../../jinja';
import type { Facts, Pipeline, Task } from '../../project';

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
  /** Each name and printed expression that the task's render got to, with the Python types that it printed. */
  types: Map<Expression, string[]>;
}

export function at({ file }: Subject, span: Span): FileSpan {
  return { file, span };
}

/** Whether a syntax problem starts from `first` to `last`. */
export function hasProblemIn({ problems }: Template, first: number, last: number): boolean {
  return (problems[lastIndexAtOrBefore(problems, last, ({ span }) => span.start)]?.span.start ?? -1) >= first;
}

export function textOf({ template }: Subject, { start, end }: Span): string {
  return template.text.slice(start, end);
}
