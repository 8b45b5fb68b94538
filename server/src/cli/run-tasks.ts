import { openPipeline } from '../disk';
import {
  checkPipeline,
  environmentOf,
  isError,
  type Pipeline,
  type RunContext,
  sortTasks,
  type Task,
} from '../pipeline';
import { errorEvent } from '../run/attempt';
import { findConnection } from '../run/connections';
import { runTask, type TaskOutcome } from '../run/task';
import { findTask, UsageError } from './options';
import { formatDiagnostic } from './output';
import type { RunOptions } from './run';
import { createPrinter, type Printer } from './run-printer';
import { currentRun } from './run-state';

/** Does `sqldag run`, and gives its exit status. */
export async function runTasks(dir: string, options: RunOptions): Promise<number> {
  const unbuilt = (['upstream', 'downstream', 'resume'] as const).find((flag) => options[flag]);
  if (unbuilt) throw new UsageError(`--${unbuilt} is not supported yet. Name each task with --task.`);
  if (!options.task) {
    throw new UsageError(
      'Running a whole pipeline is not supported yet. Name each task with --task; `sqldag graph` lists them.',
    );
  }
  const { root, pipeline } = openPipeline(dir);
  const tasks = inGraphOrder(pipeline, options.task);
  const run = currentRun(root, pipeline, options);
  const environment = environmentOf(pipeline, run.context);
  if (environment?.protected && !options.yes) {
    throw new UsageError(`The environment ${environment.name} is protected. Add --yes to run there.`);
  }

  const cancelled = new AbortController();
  const printer = createPrinter(root, options.json ?? false, () => cancelled.abort());
  const end = (status: number): number => {
    printer.event({ event: 'run', run_id: run.context.runId, state: status === 0 ? 'success' : 'failed' });
    return status;
  };

  const errors = tasks.length > 1 ? checkPipeline(pipeline).filter(isError) : [];
  if (errors.length > 0) {
    for (const error of errors) printer.note(formatDiagnostic(pipeline, error, root));
    printer.note('Several tasks run only in a pipeline without errors. Mend them, or run one task at a time.');
    return end(1);
  }

  printer.note(run.begin());
  cancelOnSignals(cancelled, printer);
  for (const [index, task] of tasks.entries()) {
    const outcome = await runWithConnection(
      { pipeline, task, context: run.context, signal: cancelled.signal },
      printer,
    );
    run.keepXcom(task.id, outcome.xcom);
    if (outcome.state === 'success') continue;
    const left = tasks.slice(index + 1).map(({ id }) => id);
    if (left.length > 0) printer.note(`Not run: ${left.join(', ')}`);
    return end(outcome.unfaithful ? 3 : 1);
  }
  return end(0);
}

function inGraphOrder(pipeline: Pipeline, names: string[]): Task[] {
  const { order } = sortTasks([...pipeline.tasks.keys()], pipeline.links);
  const chosen = new Set(names.map((name) => findTask(pipeline, name)));
  return [...chosen].sort((a, b) => order.indexOf(a.id) - order.indexOf(b.id));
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

async function runWithConnection(
  job: { pipeline: Pipeline; task: Task; context: RunContext; signal: AbortSignal },
  printer: Printer,
): Promise<TaskOutcome> {
  const { pipeline, task, context } = job;
  const found = findConnection(task.settings.connId, environmentOf(pipeline, context), process.env);
  if ('connection' in found) return runTask({ ...job, ...found }, printer.event);
  printer.event(errorEvent(task, found.error));
  printer.event({ event: 'task', task: task.id, state: 'failed' });
  return { state: 'failed' };
}
