import { checkAirflowLimits } from './airflow-limits';
import { CODES } from './codes';
import { newRunContext } from './context';
import { dataHazards } from './data/hazards';
import { isError, located } from './diagnostic';
import { lintParams, lintTask } from './lint';
import { lintBranches } from './lint/branches';
import type { Diagnostic, Pipeline, RunContext, Task } from './model';
import { compareText } from './names';
import { hiddenFailures } from './outcome';

/** Without a run context the result must depend on the files alone. */
const ANY_DAY = new Date('2025-01-15T06:00:00Z');

/** Every problem that isn't silenced, by file and place. */
export function checkPipeline(
  pipeline: Pipeline,
  context: RunContext = newRunContext(pipeline, ANY_DAY),
): Diagnostic[] {
  const tasks = [...pipeline.tasks.values()];
  const owners = new Map(tasks.map((task) => [task.templatePath, task]));
  const general = [
    ...pipeline.diagnostics,
    ...checkAirflowLimits(pipeline),
    ...lintParams(pipeline),
    ...lintBranches(pipeline),
    ...hiddenFailures(pipeline),
    ...dataHazards(pipeline),
  ];
  const found = [
    ...general.filter((one) => !isAllowed(pipeline, pipeline.tasks.get(one.task ?? '') ?? owners.get(one.file), one)),
    ...tasks.flatMap((task) => lintTask(pipeline, task, context).filter((one) => !isAllowed(pipeline, task, one))),
  ];
  // A tag that fails names no table either, which is no news.
  const errors = found.filter(isError);
  const isEcho = ({ code, file, span }: Diagnostic): boolean =>
    code === 'unknown-tables' &&
    errors.some((error) => error.file === file && span.start <= error.span.start && error.span.start < span.end);
  const distinct = new Map(
    found.filter((one) => !isEcho(one)).map((one) => [`${one.file}:${one.span.start}:${one.code}:${one.message}`, one]),
  );
  return [...distinct.values()]
    .map((one) => located(pipeline, one))
    .sort((a, b) => compareText(a.file, b.file) || a.span.start - b.span.start);
}

/** The header of a file that is no task, such as one of macros, speaks for that file. */
export function isAllowed(pipeline: Pipeline, task: Task | undefined, { code, file }: Diagnostic): boolean {
  if ('fixed' in CODES[code]) return false;
  return [pipeline.allow, task?.allow, pipeline.yaml(file)?.dataAt(['allow'])].flat().includes(code);
}
