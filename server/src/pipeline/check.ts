import { newRunContext } from './context';
import { located } from './diagnostic';
import type { Diagnostic, Pipeline, RunContext, Task } from './model';
import { compareText } from './names';
import { renderTask } from './render';
import { problemDiagnostic } from './render-problems';

/** Without a run context the result must depend on the files alone. */
const ANY_DAY = new Date('2025-01-15T06:00:00Z');

/** Every problem that isn't silenced, by file and place. */
export function checkPipeline(
  pipeline: Pipeline,
  context: RunContext = newRunContext(pipeline, ANY_DAY),
): Diagnostic[] {
  const found = [...pipeline.diagnostics];
  for (const task of pipeline.tasks.values()) found.push(...checkTask(pipeline, task, context));
  const distinct = new Map(found.map((one) => [`${one.file}:${one.span.start}:${one.code}:${one.message}`, one]));
  return [...distinct.values()]
    .map((one) => located(pipeline, one))
    .sort((a, b) => compareText(a.file, b.file) || a.span.start - b.span.start);
}

function checkTask(pipeline: Pipeline, task: Task, context: RunContext): Diagnostic[] {
  if (!pipeline.template(task.templatePath)) return [];
  return renderTask(pipeline, task, context).problems.map((problem) => problemDiagnostic(pipeline, problem));
}
