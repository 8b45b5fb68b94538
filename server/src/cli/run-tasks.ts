import path from 'node:path';
import { groupBy, messageOf } from '../base';
import { changesBetween, impactOf } from '../columns';
import { isFolder, type Opened, pathFrom, pipelineAt } from '../disk';
import { type Pipeline, tasksOfFile } from '../project';
import { environmentOf } from '../render';
import {
  createRecorder,
  estimatePlans,
  historyFolder,
  planError,
  planOnDisk,
  type RunOutcome,
  type RunPlan,
  type RunSelection,
  readRuns,
  recordsOf,
  runPlan,
  secretFilter,
  statusesOf,
  tasksInGroup,
} from '../run';
import { findConnection } from '../sqlserver';
import { fileIn, openFile, openFolder } from './open';
import { findTask, type RunOptions, UsageError } from './options';
import { failIfMisread, printable, printLines } from './output';
import { confirmProtected, rehearse } from './rehearse';
import { measuredPrinter, measuringOf } from './run-measuring';
import { createPrinter, errorLine, type Printer } from './run-printer';
import { type CurrentRun, currentRun, demandRenamedParams, demandSecrets } from './run-state';

/** Does `sqldag run`, and gives its exit status. */
export async function runTasks(target: string, options: RunOptions): Promise<number> {
  if (options.dir !== undefined && isFolder(target)) throw new UsageError('--dir goes with a .sql file.');
  const file = options.output === undefined ? undefined : (await import('./run-output')).outputTo(options.output);
  const opened = isFolder(target) ? openFolder(target) : openFile(target, options.dir, { mustChoose: true });
  const { root, pipeline } = opened;
  const selection = selectionOf(opened, target, options);
  if (selection.kind === 'tasks' && selection.tasks.length === 0 && options.since !== undefined)
    return failIfMisread(opened) ? 1 : nothingToRun(options.since, options);
  const history = historyFolder(pipeline.lone ? target : root);
  const run = currentRun({ root, history, pipeline }, options, options.newRun || selection.kind === 'all');
  const environment = environmentOf(pipeline, run.context);
  const measuring = measuringOf(options);
  if (environment?.protected && !options.yes && measuring.plans !== 'estimated') {
    if (options.rehearse) await confirmProtected(environment.name);
    else throw new UsageError(`The environment ${environment.name} is protected. Add --yes to run there.`);
  }
  const request = { context: run.context, selection, passOver: options.passOver };
  const { planned, context, statuses } = await planOnDisk(opened, history, request);
  if (options.resume && statuses.size === 0) {
    const which = options.runId === undefined ? 'run' : `run ${options.runId}`;
    const last = readRuns(history).find((record) => record.context.environment === environment?.name);
    const advice = last
      ? `The last in the history is ${last.context.runId}, which --run-id chooses.`
      : "Runs are kept by the pipeline's path: if its folder has moved, move it back to resume.";
    throw new UsageError(`There is no ${which} to resume${environment ? ` in ${environment.name}` : ''}. ${advice}`);
  }

  const { plan } = planned;
  const cancelled = new AbortController();
  const printer = createPrinter(root, plan, options.json ?? false, () => cancelled.abort());
  if (plan.errors.length > 0) return refuse(root, plan, context.runId, printer);
  if (!options.param) demandRenamedParams(pipeline, run);
  demandSecrets(pipeline, run, options.resume ? undefined : [...planned.tasks.values()]);

  const connect = (connId: string) => findConnection(connId, environment, process.env, root);
  const measured = measuredPrinter(printer, options);
  if (measuring.plans === 'estimated') {
    printer.note(`Estimating plans${environment ? ` in ${environment.name}` : ''}. Nothing is executed.`);
    cancelOnSignals(cancelled, printer);
    const outcome = await estimatePlans(
      { pipeline, planned, context, connect, signal: cancelled.signal },
      measured.event,
    );
    return exitStatus(outcome) || Number(measured.isPlanLost());
  }
  if (options.rehearse) {
    for (const line of [...runInWords(run, environment?.name, true), ...planInWords(plan)]) printer.note(line);
    cancelOnSignals(cancelled, printer);
    return exitStatus(
      await rehearse(
        { pipeline, planned, context, connect, measuring },
        options,
        { ...printer, event: measured.event },
        cancelled,
      ),
    );
  }
  const logins = plan.connIds.map(connect).flatMap((found) => ('connection' in found ? found.connection : []));
  const filter = secretFilter(pipeline, context, logins);
  run.begin(filter);
  for (const line of [...runInWords(run, environment?.name), ...planInWords(plan)]) printer.note(line);
  const recorded = { pipeline, planned, context, filter, missing: run.missing, startsOver: options.newRun };
  const recorder = createRecorder(history, recorded, printer.note);
  if ('refusal' in recorder)
    return refuse(root, { ...plan, errors: [planError(recorder.refusal)] }, context.runId, printer);

  cancelOnSignals(cancelled, printer);
  const job = { pipeline, planned, context, parallel: options.parallel, recorder, signal: cancelled.signal, connect };
  const output = file?.before({ ...printer, event: measured.event }, options.json ?? false);
  const { state, failed } = await runPlan({ ...job, measuring }, (output ?? measured).event);
  try {
    run.end();
  } catch (error) {
    printer.note(messageOf(error));
  }
  const isSaved = await (output?.end(plan, cancelled.signal) ?? true);
  if (failed.some(({ unfaithful }) => unfaithful)) {
    const now = statusesOf(recordsOf(readRuns(history), context.runId, environment?.name), [...pipeline.tasks.keys()]);
    const lost = [...now].flatMap(([id, { xcomWithheld }]) => (xcomWithheld && !planned.tasks.has(id) ? id : []));
    for (const id of lost)
      printer.note(`The XCom of ${id} wasn't kept, for a secret in it or a full disk. To pull it, add --task ${id}.`);
  }
  return exitStatus({ state, failed }) || Number(measured.isPlanLost() || !isSaved);
}

function exitStatus({ state, failed }: RunOutcome): number {
  if (failed.length > 0) return failed.every(({ unfaithful }) => unfaithful) ? 3 : 1;
  return state === 'success' ? 0 : 1;
}

function selectionOf(opened: Opened, target: string, options: RunOptions): RunSelection {
  const { root, pipeline } = opened;
  const { task, since, upstream, downstream, resume, newRun } = options;
  if (resume && (newRun || upstream || since !== undefined))
    throw new UsageError(`--resume can't go with ${newRun ? '--new-run' : upstream ? '--upstream' : '--since'}.`);
  const isWhole = pipeline.lone || pathFrom(root, path.resolve(target)) === '';
  const file = isWhole || isFolder(target) ? undefined : fileIn(opened, target);
  const named = task?.flatMap((name) => tasksNamed(pipeline, name));
  if (file && named) demandOneOfFile(pipeline, file, named);
  if (resume) return { kind: 'resume', tasks: named };
  if (since !== undefined) {
    if (!isWhole) throw new UsageError(`--since takes a whole pipeline, so name its folder, ${root}.`);
    return {
      kind: 'tasks',
      tasks: [...new Set([...affectedSince(opened, since), ...(named ?? [])])],
      upstream,
      downstream,
    };
  }
  if (named) return { kind: 'tasks', tasks: named, upstream, downstream };
  if (file && /\.sql$/i.test(file)) return selectionOfFile(pipeline, file, options);
  if (upstream || downstream) throw new UsageError(`--${upstream ? 'upstream' : 'downstream'} needs a --task.`);
  if (isWhole) return { kind: 'all' };
  if (pathFrom(root, path.resolve(target)) === undefined)
    throw new UsageError(`${target} has SQL of the pipeline ${root}. Name that folder to run it all, or add --task.`);
  throw new UsageError(
    `${target} is only a part of the pipeline ${root}. Name that folder to run it all, or add --task.`,
  );
}

/** Beside a task's file, `--task` chooses among its tasks. With none of them, the file that was named would not run. */
function demandOneOfFile(pipeline: Pipeline, file: string, named: string[]): void {
  const own = tasksOfFile(pipeline, file).map(({ id }) => id);
  if (own.length === 0 || named.some((id) => own.includes(id))) return;
  throw new UsageError(
    `--task names no task of ${file}, which has ${own.join(', ')}. To run others, name the pipeline's folder.`,
  );
}

function affectedSince(opened: Opened, ref: string): string[] {
  const earlier = pipelineAt(opened, ref);
  const { tasks } = impactOf(opened.pipeline, [], { earlier, changes: changesBetween(earlier, opened.pipeline) });
  return tasks.map(({ task }) => task);
}

function nothingToRun(ref: string, { json }: RunOptions): number {
  printLines([`No change since ${printable(ref)} affects a task, so nothing runs.`], process.stderr);
  if (json) printLines([JSON.stringify({ event: 'run', run_id: null, state: 'success' })]);
  return 0;
}

/** A file that is no task runs as a selection of all its text would, and leaves no state or XCom. */
function selectionOfFile(pipeline: Pipeline, file: string, { upstream, downstream }: RunOptions): RunSelection {
  const tasks = tasksOfFile(pipeline, file).map(({ id }) => id);
  if (tasks.length > 1) throw new UsageError(`Choose a task of ${file} with --task. It has ${tasks.join(', ')}.`);
  if (tasks.length > 0) return { kind: 'tasks', tasks, upstream, downstream };
  if (upstream || downstream) throw new UsageError(`${file} is no task, so nothing comes before or after it.`);
  return { kind: 'span', file, span: { start: 0, end: pipeline.text(file)?.length ?? 0 } };
}

/** An exact id wins over a bare name, and a task over a group. */
export function tasksNamed(pipeline: Pipeline, name: string): string[] {
  if (pipeline.groups.has(name)) return tasksInGroup(pipeline, name);
  const [group, ...namesakes] = [...pipeline.groups.values()].filter((one) => one.name === name);
  const isGroup = group && namesakes.length === 0 && ![...pipeline.tasks.values()].some((one) => one.name === name);
  return isGroup ? tasksInGroup(pipeline, group.id) : [findTask(pipeline, name).id];
}

/** Resuming a run that has nothing left to do is no failure. */
function refuse(root: string, { tasks, kept, errors }: RunPlan, runId: string, printer: Printer): number {
  const isDone = tasks.length === 0 && Object.keys(kept).length > 0;
  for (const error of errors) printer.note(isDone ? error.text : errorLine(root, { ...error, number: null }));
  if (tasks.length > 1 && errors.some(({ file }) => file !== null))
    printer.note('Several tasks run only in a pipeline without errors. One task needs only its own files to be sound.');
  printer.event({ event: 'run', run_id: runId, state: isDone ? 'success' : 'failed' });
  return isDone ? 0 : 1;
}

function runInWords(
  { context, isContinued, carried, unused, file }: CurrentRun,
  environment: string | undefined,
  isRehearsal = false,
): string[] {
  const params = Object.keys(context.params);
  const facts = [
    `${isRehearsal ? 'Rehearsing' : isContinued ? 'Continuing' : 'Starting'} run ${context.runId}`,
    `logical date ${context.logicalDate}`,
    ...(environment ? [`environment ${environment}`] : []),
    ...(params.length > 0 ? [`overriding ${params.join(', ')}`] : []),
  ];
  return [
    facts.join(', '),
    ...(carried.length > 0 ? [`Carried over from an earlier call: ${carried.join(', ')}`] : []),
    ...(unused.length > 0 ? [`Dropped, since no param or template takes it: ${unused.join(', ')}`] : []),
    ...(file && !isRehearsal
      ? [`Later calls with --task or --resume continue this run, which is saved in ${file}`]
      : []),
  ];
}

function planInWords({ tasks, repeats = [], added = [], gone = [] }: RunPlan): string[] {
  const again = repeats.map((id) => `${id} runs again, though it may have committed: it was cut off on its way.`);
  const heldBy = groupBy(tasks, (task) => task.heldBy);
  const others = tasks.flatMap(({ id, operator, action }) => {
    if (operator === undefined) return [];
    if (action === 'pass_over') return `${id} is for ${operator}, which can't run here.`;
    const held = (heldBy.get(id) ?? []).map((other) => other.id).filter((other) => other !== id);
    const effect = held.length > 0 ? `, so it holds back ${held.join(', ')}` : '';
    return `${id} is for ${operator}, which can't run here${effect}. --pass-over counts it as a success.`;
  });
  const changes = [
    added.length > 0 && `New since this run began, and will run: ${added.join(', ')}.`,
    gone.length > 0 &&
      `Succeeded, but no longer in the pipeline: ${gone.join(', ')}. If a new task is one of these renamed, its work is repeated.`,
  ];
  return [...again, ...changes.filter((line) => line !== false), ...others];
}

export function cancelOnSignals(cancelled: AbortController, printer: Pick<Printer, 'note'>): void {
  const cancel = () => {
    printer.note('Cancelling. Press Ctrl+C again to quit without waiting for the server.');
    cancelled.abort();
    // With our listeners gone, a second signal ends the process. By now `--output` has removed its drafts.
    process.off('SIGINT', cancel).off('SIGTERM', cancel);
  };
  process.on('SIGINT', cancel).on('SIGTERM', cancel);
}
