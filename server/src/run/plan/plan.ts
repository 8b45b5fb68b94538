// From what the user chose to the tasks that will run.
import { capped, checkPipeline } from '../../analysis';
import { type Diagnostic, memoized } from '../../base';
import { CODES, stopsPipeline } from '../../checks';
import { MANIFEST } from '../../config';
import { awaitedSetups, graphOf } from '../../graph';
import { doesNothing, type Pipeline, sendsSql, settingAt, standInTask, type Task, tasksOfFile } from '../../project';
import { readConnId, readMaxActiveTasks, readRetries, valueIn } from '../../render';
import type { TaskStatus } from '../history/records';
import type { PeekScript } from '../peek/script';
import { peekingTask } from '../peek/task';
import { createScheduler, type ScheduledTask, type SchedulerStep } from '../scheduler/scheduler';
import { neighbours, reachedFrom } from './edges';
import { type PlanError, type PlannedTask, planError, type RunPlan, type RunSelection } from './types';

export interface PlannedRun {
  selection: RunSelection;
  plan: RunPlan;
  nodes: ScheduledTask[];
  /** Those of the plan, by id. */
  tasks: Map<string, Task>;
  /** The DAG's `max_active_tasks`. */
  mostAtOnce?: number;
  /** For a resume: the ids of the records that it goes on from. */
  resumes?: Set<string>;
  /** For a peek that isn't refused. */
  peek?: PeekScript;
}

type Variables = ReadonlyMap<string, string>;

export interface PlanOptions {
  passOver?: boolean;
  /** What references are read from. */
  variables?: Variables;
  /** How the tasks stand under the run's id. */
  statuses?: Map<string, TaskStatus>;
}

export function planRun(pipeline: Pipeline, selection: RunSelection, options: PlanOptions = {}): PlannedRun {
  const { passOver = false, statuses = new Map<string, TaskStatus>(), variables = new Map() } = options;
  if (selection.kind === 'span') return planSpan(pipeline, selection, variables);
  const chosen = chosenIds(pipeline, selection, statuses);
  const kept = new Map(
    [...(selection.kind === 'resume' ? statuses : [])].flatMap(([id, { state, skips, passedOver }]) => {
      const isKept = !chosen.has(id) && pipeline.tasks.has(id) && (state === 'success' || state === 'skipped');
      return isKept ? [[id, { state: passedOver ? 'success' : state, skips }] as const] : [];
    }),
  );

  const [after, before] = [reachedFrom(pipeline, 'downstream', chosen), reachedFrom(pipeline, 'upstream', chosen)];
  // A task in a cycle still runs by name.
  const isAwaited = (id: string): boolean => kept.has(id) || (chosen.size > 1 && after.has(id) && before.has(id));
  const awaitedIn = memoized((ids: string[]) => ids.filter(isAwaited));
  const ordered = graphOf(pipeline)
    .sorted()
    .order.filter((id) => chosen.has(id) || isAwaited(id))
    .flatMap((id) => pipeline.tasks.get(id) ?? []);
  const actionOf = (task: Task): ScheduledTask['action'] => {
    if (!chosen.has(task.id)) return 'bridge';
    if (task.operator === undefined) return 'run';
    return passOver || doesNothing(task) ? 'pass_over' : 'hold';
  };
  const setupsOf = awaitedSetups(graphOf(pipeline));
  const nodes = ordered.map((task): ScheduledTask => {
    const { triggerRule: rule, failureThreshold } = task.settings;
    const retries = valueIn(readRetries(task.settings, variables));
    const upstream = neighbours(pipeline, 'upstream', task.id).map(awaitedIn);
    const action = actionOf(task);
    const { role, failsRun } = task.settings;
    const roles = { isTeardown: role === 'teardown', failsRun, setups: setupsOf(task.id).filter(isAwaited) };
    return { id: task.id, upstream, rule, retries, failureThreshold, action, ...roles, kept: kept.get(task.id) };
  });

  const tasks = ordered.filter(({ id }) => chosen.has(id));
  const errors = selectionErrors(pipeline, selection, tasks, statuses);
  if (tasks.length > 1 || selection.kind === 'all') errors.unshift(...pipelineErrors(pipeline, tasks));
  errors.push(...unreadSettings(pipeline, tasks, variables));
  const most = readMaxActiveTasks(pipeline.settings, variables);
  if ('problem' in most && tasks.length > 1) errors.push(planError(most.problem));
  const heldBy = holders(nodes);
  const plan: RunPlan = {
    tasks: tasks.map((task) => plannedTask(task, heldBy.get(task.id), variables)),
    connIds: connIdsOf(tasks, variables),
    kept: Object.fromEntries([...kept].map(([id, { state }]) => [id, state])),
    ...(selection.kind === 'resume' && changedSince(pipeline, tasks, statuses)),
    errors,
  };
  return { selection, plan, nodes, mostAtOnce: valueIn(most), tasks: new Map(tasks.map((task) => [task.id, task])) };
}

export function tasksInGroup({ tasks, groups }: Pipeline, id: string): string[] {
  const isInside = (group?: string): boolean =>
    group !== undefined && (group === id || isInside(groups.get(group)?.parent));
  return [...tasks.values()].filter(({ group }) => isInside(group)).map((task) => task.id);
}

function chosenIds(
  pipeline: Pipeline,
  selection: Exclude<RunSelection, { kind: 'span' }>,
  statuses: Map<string, TaskStatus>,
): Set<string> {
  if (selection.kind === 'all') return new Set(pipeline.tasks.keys());
  if (selection.kind === 'group') return new Set(tasksInGroup(pipeline, selection.group));
  const named = selection.tasks ?? [];
  if (selection.kind === 'tasks') {
    const above = selection.upstream ? reachedFrom(pipeline, 'upstream', named) : [];
    return new Set([...named, ...above, ...(selection.downstream ? reachedFrom(pipeline, 'downstream', named) : [])]);
  }
  const unfinished = [...statuses].filter(([, { state }]) => state !== 'success' && state !== 'skipped');
  const cleared = reachedFrom(pipeline, 'downstream', [...named, ...unfinished.map(([id]) => id)]);
  // A resume never reaches past what was asked for under this run id.
  return new Set([...named, ...[...cleared].filter((id) => statuses.has(id))]);
}

function changedSince(
  pipeline: Pipeline,
  tasks: Task[],
  statuses: Map<string, TaskStatus>,
): Pick<RunPlan, 'added' | 'gone'> {
  const added = tasks.map(({ id }) => id).filter((id) => statuses.get(id)?.added);
  const gone = [...statuses].flatMap(([id, { state }]) => (state === 'success' && !pipeline.tasks.has(id) ? id : []));
  return added.length > 0 ? { added, gone } : {};
}

function planSpan(
  pipeline: Pipeline,
  selection: Extract<RunSelection, { kind: 'span' }>,
  variables: Variables,
): PlannedRun {
  const { file, peek } = selection;
  const sharing = tasksOfFile(pipeline, file);
  const owner = sharing.find(({ id }) => id === selection.task) ?? sharing[0] ?? standInTask(pipeline, file);
  const plain = { model: undefined, check: undefined, branch: undefined, operator: undefined };
  const task = peek ? peekingTask(pipeline, { ...selection, peek }) : { ...owner, ...plain, scriptPath: file };
  const errors = peek || pipeline.template(file) ? [] : [planError(`${file} is no template of this pipeline.`)];
  errors.push(...unreadSettings(pipeline, [task], variables));
  // A run meets these when its task is prepared, which a peek's never is.
  if (peek) errors.push(...task.settingErrors.map((error) => placedError(pipeline, error)));
  return {
    selection,
    plan: { tasks: [plannedTask(task, undefined, variables)], connIds: connIdsOf([task], variables), kept: {}, errors },
    nodes: [{ id: task.id, upstream: [], rule: 'always', action: 'run' }],
    tasks: new Map([[task.id, task]]),
  };
}

function selectionErrors(
  pipeline: Pipeline,
  selection: Exclude<RunSelection, { kind: 'span' }>,
  tasks: Task[],
  statuses: Map<string, TaskStatus>,
): PlanError[] {
  const gone = ('tasks' in selection ? (selection.tasks ?? []) : []).filter((id) => !pipeline.tasks.has(id));
  if (gone.length > 0) return gone.map((id) => planError(`The pipeline no longer has the task '${id}'.`));
  const isLost = ([id, { state }]: [string, TaskStatus]): boolean =>
    !pipeline.tasks.has(id) && state !== 'success' && state !== 'skipped';
  const [lost] = selection.kind === 'resume' && !selection.tasks?.length ? [...statuses].filter(isLost) : [];
  const advice = 'Resume from the task that took its place, or start a new run.';
  if (lost) return [planError(`'${lost[0]}' didn't succeed in this run, and the pipeline no longer has it. ${advice}`)];
  if (tasks.length > 0) return [];
  if (selection.kind === 'group') return [planError(`The pipeline no longer has the group '${selection.group}'.`)];
  if (selection.kind !== 'resume') return [planError('There is no task to run.')];
  const why = statuses.size > 0 ? 'no task of this run failed or was left out' : 'no task has run under this run id';
  return [planError(`There is nothing to resume: ${why}.`)];
}

/** A mistake in SQL stops only a run that would send it among other tasks. */
function pipelineErrors(pipeline: Pipeline, tasks: Task[]): PlanError[] {
  const filesOf = ({ file = MANIFEST, scriptPath }: Task): string[] => [file, ...pipeline.loadedWith(scriptPath)];
  const sent = new Set(tasks.length > 1 ? tasks.flatMap(filesOf) : []);
  const stops = (found: Diagnostic): boolean =>
    stopsPipeline(found) && (!CODES[found.code]?.serverJudges || sent.has(found.file));
  return capped(checkPipeline(pipeline).filter(stops)).map((error) => placedError(pipeline, error));
}

function placedError(pipeline: Pipeline, { file, span, message, code }: Diagnostic): PlanError {
  const at = pipeline.position(file, span.start);
  return { text: `${message} [${code}]`, file: at.file, line: at.line };
}

/** The tasks that stay unrun even if all others succeed, each with a task for another operator that causes it. */
function holders(nodes: ScheduledTask[]): Map<string, string> {
  const heldBy = new Map<string, string>();
  if (!nodes.some(({ action }) => action === 'hold')) return heldBy;
  const succeeding = nodes.map(
    (node): ScheduledTask => (node.action === 'run' ? { ...node, action: 'pass_over' } : node),
  );
  const steps: SchedulerStep[] = createScheduler(succeeding, { parallel: 1, whole: false }).begin();
  const ended = new Set(steps.flatMap((step) => (step.step === 'end' ? step.task : [])));
  const holderIn = memoized((ids: string[]) => ids.map((id) => heldBy.get(id)).find(Boolean));
  for (const { id, upstream, action, kept } of nodes) {
    const holder = action === 'hold' ? id : upstream.map(holderIn).find(Boolean);
    if (holder && !kept && !ended.has(id)) heldBy.set(id, holder);
  }
  return heldBy;
}

function plannedTask(task: Task, heldBy: string | undefined, variables: Variables): PlannedTask {
  const { id, operator, settings } = task;
  return {
    id,
    ...(sendsSql(task) && { connId: valueIn(readConnId(settings, variables)), database: settings.database }),
    operator: doesNothing(task) ? undefined : operator,
    action: heldBy ? 'held' : operator === undefined ? 'run' : 'pass_over',
    heldBy,
  };
}

function connIdsOf(tasks: Task[], variables: Variables): string[] {
  return [...new Set(tasks.filter(sendsSql).flatMap(({ settings }) => valueIn(readConnId(settings, variables)) ?? []))];
}

/** Each once, however many tasks share it. */
function unreadSettings(pipeline: Pipeline, tasks: Task[], variables: Variables): PlanError[] {
  const errors = new Map<string, PlanError>();
  for (const task of tasks.filter(({ settings, operator }) => settings.references && !operator)) {
    const reads = [
      ['conn_id', sendsSql(task) ? readConnId(task.settings, variables) : undefined],
      ['retries', readRetries(task.settings, variables)],
    ] as const;
    for (const [key, read] of reads) {
      if (!read || 'value' in read) continue;
      const { file, span } = settingAt(pipeline, task, key);
      errors.set(read.problem, { text: read.problem, file, line: pipeline.position(file, span.start).line });
    }
  }
  return [...errors.values()];
}
