import { checkAirflowLimits } from './airflow-limits';
import { CODES } from './codes';
import { newRunContext } from './context';
import { located } from './diagnostic';
import { lintParams, lintTask } from './lint';
import type { Diagnostic, Pipeline, RunContext, Task } from './model';
import { compareText } from './names';

/** Without a run context the result must depend on the files alone. */
const ANY_DAY = new Date('2025-01-15T06:00:00Z');

/** Every problem that isn't silenced, by file and place. */
export function checkPipeline(
  pipeline: Pipeline,
  context: RunContext = newRunContext(pipeline, ANY_DAY),
): Diagnostic[] {
  const tasks = [...pipeline.tasks.values()];
  const owners = new Map(tasks.map((task) => [task.templatePath, task]));
  const general = [...pipeline.diagnostics, ...checkAirflowLimits(pipeline), ...lintParams(pipeline)];
  const found = [
    ...general.filter((one) => !isAllowed(pipeline, owners.get(one.file), one)),
    ...tasks.flatMap((task) => lintTask(pipeline, task, context).filter((one) => !isAllowed(pipeline, task, one))),
  ];
  const distinct = new Map(found.map((one) => [`${one.file}:${one.span.start}:${one.code}:${one.message}`, one]));
  return [...distinct.values()]
    .map((one) => located(pipeline, one))
    .sort((a, b) => compareText(a.file, b.file) || a.span.start - b.span.start);
}

/** The header of a file that is no task, such as one of macros, speaks for that file. */
function isAllowed(pipeline: Pipeline, task: Task | undefined, { code, file }: Diagnostic): boolean {
  if ('fixed' in CODES[code]) return false;
  return [pipeline.allow, task?.allow, pipeline.yaml(file)?.dataAt(['allow'])].flat().includes(code);
}
