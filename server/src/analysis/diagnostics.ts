// The diagnostics of a pipeline, for the command and the editor alike.
import { compareText, type Diagnostic, finished, groupBy, ifSame, isError, query } from '../base';
import { summaryOf } from '../catalog';
import { CHECKS, type Check, lintBindings, lintBranches, lintTemplates } from '../checks';
import { type Lookups, schemaOf } from '../columns';
import { graphOf } from '../graph';
import { lineageOf } from '../lineage';
import { manifestOf, type Pipeline, type Task, tasksOfFile, traitsOf } from '../project';
import { newRunContext, type RunContext } from '../render';
import { isAllowed, located, tidied } from './tidy';

/** Tasks go through each step this many at a time, so that its code stays in the processor's cache. */
const BATCH = 16;

/** Without a run context the result must depend on the files alone. */
const anyRun = query((pipeline: Pipeline) => newRunContext(pipeline, new Date('2025-01-15T06:00:00Z')), ifSame);

/** Every problem that isn't silenced, by file and place. `capped` leaves those that are to be shown. */
export function checkPipeline(pipeline: Pipeline, context: RunContext = anyRun(pipeline)): Diagnostic[] {
  finished(checkSteps(pipeline, context));
  const found = foundByFile(pipeline, context);
  return [...found.keys()].sort(compareText).flatMap((file) => tidied(found.get(file) ?? []));
}

/** A file's list stays the same object for as long as it holds the same diagnostics. */
export const foundByFile = query(
  (pipeline: Pipeline, context: RunContext): Map<string, Diagnostic[]> => {
    const schema = schemaOf(pipeline);
    const ofTasks = [...pipeline.tasks.values()].flatMap((task) => withBindings(pipeline, task, context, schema));
    return groupBy(pipelineDiagnostics(pipeline).concat(ofTasks), ({ file }) => file);
  },
  (earlier, fresh) => {
    for (const [file, found] of fresh) fresh.set(file, ifSame(earlier.get(file) ?? found, found));
    return fresh;
  },
);

/** What one task's templates and SQL show by themselves. */
export const taskDiagnostics = query((pipeline: Pipeline, task: Task, context: RunContext): Diagnostic[] =>
  shown(pipeline, task, [...lintBranches(pipeline, task), ...lintTemplates(pipeline, task, context)]),
);

function withBindings(pipeline: Pipeline, task: Task, context: RunContext, schema: Lookups | undefined): Diagnostic[] {
  const own = taskDiagnostics(pipeline, task, context);
  const bound = schema ? lintBindings(pipeline, task, schema) : [];
  return bound.length ? own.concat(shown(pipeline, task, bound)) : own;
}

function shown(pipeline: Pipeline, task: Task, found: Diagnostic[]): Diagnostic[] {
  // The param may stand in what a syntax error has left unread.
  const isFollowOn = ({ code }: Diagnostic): boolean =>
    code === 'unknown-param' && manifestOf(pipeline.files).yaml.syntaxErrors.length > 0;
  return found
    .filter((one) => !isAllowed(pipeline, task, one) && !isFollowOn(one))
    .map((one) => located(pipeline, one));
}

/** What a task's file shows with no look at the others, but for what a schema already has of them. */
export function ownDiagnostics(pipeline: Pipeline, file: string, context: RunContext, schema?: Lookups): Diagnostic[] {
  const tasks = tasksOfFile(pipeline, file);
  const ofHeader = traitsOf(pipeline.files, file)?.problems.filter((one) => !isAllowed(pipeline, tasks[0], one)) ?? [];
  return [...ofHeader, ...tasks.flatMap((task) => withBindings(pipeline, task, context, schema))].filter(
    (one) => one.file === file,
  );
}

/** Asks every query of a check, so that a caller can stop in between. Gives the share that is done. */
export function* checkSteps(pipeline: Pipeline, context: RunContext): Generator<number> {
  const tasks = [...pipeline.tasks.values()];
  for (let first = 0; first < tasks.length; first += BATCH) {
    const batch = tasks.slice(first, first + BATCH);
    for (const task of batch) pipeline.template(task.templatePath);
    for (const task of batch) taskDiagnostics(pipeline, task, context);
    for (const task of batch) summaryOf(pipeline, task);
    yield (0.6 * first) / tasks.length;
  }
  const passes = [lineageOf, graphOf, ...CHECKS.map((check) => () => foundBy(pipeline, check))];
  for (const [index, pass] of passes.entries()) {
    pass(pipeline);
    yield 0.6 + (0.1 * index) / passes.length;
  }
  for (let first = 0; first < tasks.length; first += BATCH) {
    const schema = schemaOf(pipeline);
    for (const task of tasks.slice(first, first + BATCH)) lintBindings(pipeline, task, schema);
    yield 0.7 + (0.3 * first) / tasks.length;
  }
}

/** What takes more than one task to tell. */
export function pipelineDiagnostics(pipeline: Pipeline): Diagnostic[] {
  return CHECKS.flatMap((check) => foundBy(pipeline, check));
}

const foundBy = query((pipeline: Pipeline, check: Check): Diagnostic[] => {
  const ownerOf = ({ task = '', file }: Diagnostic) => pipeline.tasks.get(task) ?? tasksByTemplate(pipeline).get(file);
  return (check.pipeline?.(pipeline) ?? [])
    .filter((one) => !isAllowed(pipeline, ownerOf(one), one))
    .map((one) =>
      located(pipeline, isError(one) && warned(pipeline).has(one.code) ? { ...one, severity: 'warning' } : one),
    );
});

const warned = query(({ files }: Pipeline) => new Set<string>(manifestOf(files).keys.warn), ifSame);

const tasksByTemplate = query(
  ({ tasks }: Pipeline) => new Map([...tasks.values()].map((task) => [task.templatePath, task])),
);
