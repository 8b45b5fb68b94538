import path from 'node:path';
import { openPipeline } from '../disk';
import { environmentOf, type Pipeline } from '../pipeline';
import { groupBy } from '../pipeline/collections';
import { findConnection } from '../run/connections';
import type { Plan, Selection } from '../run/events';
import { historyFolder } from '../run/history';
import { planRun, tasksInGroup } from '../run/plan';
import { createRecorder, standingsIn } from '../run/recorder';
import { type RunJob, runPlan } from '../run/run';
import { findTask, UsageError } from './options';
import type { RunOptions } from './run';
import { createPrinter, errorLine, type Printer } from './run-printer';
import { currentRun } from './run-state';

/** Does `sqldag run`, and gives its exit status. */
export async function runTasks(dir: string, options: RunOptions): Promise<number> {
  const { root, pipeline } = openPipeline(dir);
  const selection = selectionOf(pipeline, options);
  if (selection.kind === 'all' && !pipeline.lone && path.resolve(dir) !== root) {
    throw new UsageError(
      `${dir} is only a part of the pipeline ${root}. Name that folder to run it all, or add --task.`,
    );
  }
  const folder = historyFolder(pipeline.lone ? dir : root);
  const run = currentRun(root, folder, pipeline, options);
  const { context } = run;
  const environment = environmentOf(pipeline, context);
  if (environment?.protected && !options.yes) {
    throw new UsageError(`The environment ${environment.name} is protected. Add --yes to run there.`);
  }
  const standings = options.resume ? standingsIn(folder, pipeline, context) : undefined;
  if (standings?.size === 0) {
    const which = options.runId === undefined ? 'run' : `run ${options.runId}`;
    throw new UsageError(`There is no ${which} to resume${environment ? ` in ${environment.name}` : ''}.`);
  }

  const planned = planRun(pipeline, selection, { passOver: options.passOver, standings });
  const { plan } = planned;
  const cancelled = new AbortController();
  const printer = createPrinter(root, plan, options.json ?? false, () => cancelled.abort());
  if (plan.errors.length > 0) return refuse(root, plan, context.runId, printer);

  printer.note(run.begin(printer.note));
  for (const line of planInWords(plan)) printer.note(line);
  cancelOnSignals(cancelled, printer);
  const connect = (connId: string) => findConnection(connId, environment, process.env);
  const job: RunJob = {
    pipeline,
    planned,
    context,
    parallel: options.parallel,
    recorder: createRecorder(folder, { pipeline, planned, context, connect, startsOver: options.newRun }, printer.note),
    signal: cancelled.signal,
    connect,
    onXcom: run.keepXcom,
  };
  const { state, failed } = await runPlan(job, printer.event).finally(run.end);
  if (failed.length > 0) return failed.every(({ unfaithful }) => unfaithful) ? 3 : 1;
  return state === 'success' ? 0 : 1;
}

function selectionOf(pipeline: Pipeline, { task, upstream, downstream, resume, newRun }: RunOptions): Selection {
  const tasks = task?.flatMap((name) => tasksNamed(pipeline, name));
  if (resume && (newRun || upstream))
    throw new UsageError(`--resume can't go with ${newRun ? '--new-run' : '--upstream'}.`);
  if (resume) return { kind: 'resume', tasks };
  if (tasks) return { kind: 'tasks', tasks, upstream, downstream };
  if (upstream || downstream) throw new UsageError(`--${upstream ? 'upstream' : 'downstream'} needs a --task.`);
  return { kind: 'all' };
}

/** An exact id wins over a bare name, and a task over a group. */
function tasksNamed(pipeline: Pipeline, name: string): string[] {
  if (pipeline.groups.has(name)) return tasksInGroup(pipeline, name);
  const [group, ...namesakes] = [...pipeline.groups.values()].filter((one) => one.name === name);
  const isGroup = group && namesakes.length === 0 && ![...pipeline.tasks.values()].some((one) => one.name === name);
  return isGroup ? tasksInGroup(pipeline, group.id) : [findTask(pipeline, name).id];
}

/** Resuming a run that has nothing left to do is no failure. */
function refuse(root: string, { tasks, kept, errors }: Plan, runId: string, printer: Printer): number {
  const isDone = tasks.length === 0 && Object.keys(kept).length > 0;
  for (const error of errors) printer.note(isDone ? error.text : errorLine(root, { ...error, number: null }));
  if (tasks.length > 1)
    printer.note('Several tasks run only in a pipeline without errors. Mend them, or run one task at a time.');
  printer.event({ event: 'run', run_id: runId, state: isDone ? 'success' : 'failed' });
  return isDone ? 0 : 1;
}

function planInWords({ tasks }: Plan): string[] {
  const heldBy = groupBy(tasks, (task) => task.heldBy);
  return tasks.flatMap(({ id, operator, action }) => {
    if (operator === undefined) return [];
    if (action === 'pass_over') return `${id} is for ${operator}, which can't run here.`;
    const held = (heldBy.get(id) ?? []).map((other) => other.id).filter((other) => other !== id);
    const effect = held.length > 0 ? `, so it holds back ${held.join(', ')}` : '';
    return `${id} is for ${operator}, which can't run here${effect}. --pass-over counts it as a success.`;
  });
}

function cancelOnSignals(cancelled: AbortController, printer: Printer): void {
  const cancel = () => {
    // With our listeners gone, a second signal ends the process.
    process.off('SIGINT', cancel).off('SIGTERM', cancel);
    printer.note('Cancelling. Press Ctrl+C again to quit without waiting for the server.');
    cancelled.abort();
  };
  process.on('SIGINT', cancel).on('SIGTERM', cancel);
}
