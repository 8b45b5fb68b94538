import { CODES, compareText, type Diagnostic, type FileSpan, groupBy, isError } from '../base';
import {
  checkAirflowLimits,
  dataHazards,
  hiddenFailures,
  lintBranches,
  lintParams,
  lintTask,
  type ParamsUsed,
  paramsUsedIn,
} from '../checks';
import type { Pipeline, Task } from '../project';
import { newRunContext, type RunContext } from '../render';

/** Without a run context the result must depend on the files alone. */
const ANY_DAY = new Date('2025-01-15T06:00:00Z');

/** Tasks go through each step this many at a time: the step's code stays in the processor's cache, and their trees die young. */
const BATCH = 32;

/** Every problem that isn't silenced, by file and place. */
export function checkPipeline(
  pipeline: Pipeline,
  context: RunContext = newRunContext(pipeline, ANY_DAY),
): Diagnostic[] {
  const used: ParamsUsed = new Map();
  const ofTasks = new Map<Task, Diagnostic[]>();
  const tasks = [...pipeline.tasks.values()];
  for (let first = 0; first < tasks.length; first += BATCH) {
    const batch = tasks.slice(first, first + BATCH);
    const templates = batch.map(({ templatePath }) => pipeline.template(templatePath));
    for (const [index, { templatePath }] of batch.entries()) used.set(templatePath, paramsUsedIn(templates[index]));
    for (const task of batch) ofTasks.set(task, taskProblems(pipeline, task, context));
    for (const task of batch) pipeline.finishWith(task);
  }
  const lists = [
    graphProblems(pipeline),
    paramProblems(pipeline, used),
    ...tasks.map((task) => ofTasks.get(task) ?? []),
  ];
  const byFile = groupBy(lists.flat(), ({ file }) => file);
  return [...byFile.keys()].sort(compareText).flatMap((file) => tidied(byFile.get(file) ?? []));
}

/** They follow from the plan and the tasks' footprints. */
export function graphProblems(pipeline: Pipeline): Diagnostic[] {
  return shown(pipeline, [
    ...pipeline.diagnostics,
    ...checkAirflowLimits(pipeline),
    ...lintBranches(pipeline),
    ...hiddenFailures(pipeline),
    ...dataHazards(pipeline),
  ]);
}

/** They follow from the plan and the params that each template uses. */
export function paramProblems(pipeline: Pipeline, used?: ParamsUsed): Diagnostic[] {
  return shown(pipeline, lintParams(pipeline, used));
}

export function taskProblems(pipeline: Pipeline, task: Task, context: RunContext): Diagnostic[] {
  return shownFor(pipeline, task, lintTask(pipeline, task, context));
}

function shownFor(pipeline: Pipeline, task: Task, found: Diagnostic[]): Diagnostic[] {
  return found.filter((one) => !isAllowed(pipeline, task, one)).map((one) => located(pipeline, one));
}

/** Leaves out what is silenced, and moves the rest to where the user finds it. */
export function shown(pipeline: Pipeline, found: Diagnostic[]): Diagnostic[] {
  if (!found.length) return found;
  const owners = new Map<string, Task>();
  for (const task of pipeline.tasks.values()) owners.set(task.templatePath, task);
  return found
    .filter((one) => !isAllowed(pipeline, pipeline.tasks.get(one.task ?? '') ?? owners.get(one.file), one))
    .map((one) => located(pipeline, one));
}

/** The header of a file that is no task, such as one of macros, speaks for that file. */
export function isAllowed(pipeline: Pipeline, task: Task | undefined, { code, file }: Diagnostic): boolean {
  if ('fixed' in CODES[code]) return false;
  if (pipeline.allow.includes(code) || task?.allow.includes(code)) return true;
  const own = pipeline.yaml(file)?.dataAt(['allow']);
  return Array.isArray(own) ? own.includes(code) : own === code;
}

/** One file's problems in order, each once. */
export function tidied(found: Diagnostic[]): Diagnostic[] {
  const sorted = isRising(found) ? found : distinct(found.toSorted((a, b) => a.span.start - b.span.start));
  // A tag that fails names no table either, which is no news.
  const errors = sorted.filter(isError);
  let next = 0;
  return sorted.filter(({ code, span }) => {
    if (code !== 'unknown-tables') return true;
    while ((errors[next]?.span.start ?? Infinity) < span.start) next++;
    return (errors[next]?.span.start ?? Infinity) >= span.end;
  });
}

function isRising(found: Diagnostic[]): boolean {
  return found.every(({ span }, index) => index === 0 || span.start > (found[index - 1] as Diagnostic).span.start);
}

function distinct(sorted: Diagnostic[]): Diagnostic[] {
  return [...new Map(sorted.map((one) => [`${one.span.start}:${one.code}:${one.message}`, one])).values()];
}

/** Moves a diagnostic on a task that is written in the manifest to where the user finds it. */
export function located({ locate }: Pipeline, found: Diagnostic): Diagnostic {
  const stays = (at: FileSpan): boolean => locate(at).file === at.file;
  if (stays(found) && (found.fixes ?? []).every(({ edits }) => edits.every(stays))) return found;
  const fixes = found.fixes?.map(({ title, edits }) => ({
    title,
    edits: edits.map((edit) => ({ ...edit, ...locate(edit) })),
  }));
  return { ...found, ...locate(found), ...(fixes && { fixes }) };
}
