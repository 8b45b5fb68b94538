// The tasks and columns downstream of some columns, tables or changed tasks.
import type { Use } from '../../catalog';
import type { Pipeline } from '../../project';
import { tablesOf } from '../lineage/tables';
import type { TaskChange } from './changes';
import { outputsOf } from './outputs';
import { rerunsFor } from './reruns';
import { Spread } from './spread';
import type { Impact, Subject } from './types';

export interface Since {
  earlier: Pipeline;
  changes: TaskChange[];
}

export function impactOf(pipeline: Pipeline, subjects: Subject[], since?: Since): Impact {
  const spread = new Spread(pipeline);
  for (const subject of subjects) spread.reach(subject, true);
  for (const change of since?.changes ?? []) addChange(spread, pipeline, since?.earlier ?? pipeline, change);
  spread.finish();
  for (const { task, ...reason } of since ? rerunsFor(pipeline, [...spread.tasks.values()]) : [])
    spread.list(task, reason);
  return spread.result();
}

/** The end of a sentence about the task. */
export function changeInWords({ kind, earlier }: TaskChange): string {
  return {
    added: 'it is new',
    removed: 'it is gone',
    renamed: `it was ${earlier?.id}`,
    sql: 'its SQL has changed',
    settings: 'its settings have changed',
    order: 'it waits for other tasks than it did',
    operation: 'its settings have changed, but none that bears on data',
  }[kind];
}

function addChange(spread: Spread, pipeline: Pipeline, earlier: Pipeline, change: TaskChange): void {
  const task = pipeline.tasks.get(change.task);
  const reason = task && { isCertain: true, why: changeInWords(change), at: pipeline.locate(task.declaration) };
  if (reason && change.kind === 'operation') {
    spread.list(change.task, reason);
    return;
  }
  if (reason) spread.affect(change.task, reason, outputsOf(pipeline, task, change.kept));
  // What it no longer writes differs too.
  for (const output of change.earlier ? outputsOf(earlier, change.earlier, change.kept) : []) {
    spread.reach(output, !output.isGuess, change.task);
    if (output.isRedefined) addFormerUsers(spread, pipeline, earlier, output);
  }
}

/** What a task wrote through a procedure, trigger, view or synonym that has changed or gone, it may no longer write. */
function addFormerUsers(spread: Spread, pipeline: Pipeline, earlier: Pipeline, { table }: Subject): void {
  const object = tablesOf(earlier).objects.get(table);
  if (!object?.kind || object.kind === 'table') return;
  const why = `it used ${object.label}, which has changed`;
  const mayWrite = ({ role, verb }: Use): boolean =>
    role === 'call' || (role === 'write' && verb !== 'drop' && verb !== 'alter');
  for (const id of new Set(object.uses.filter(mayWrite).map(({ task }) => task))) {
    const [then, now] = [earlier.tasks.get(id), pipeline.tasks.get(id)];
    if (!then || !now) continue;
    const isStillUsed = tablesOf(pipeline)
      .usesBy(id)
      .some((one) => one.id === table && mayWrite(one.use));
    if (!isStillUsed) spread.affect(id, { isCertain: true, why, at: pipeline.locate(now.declaration) });
    for (const output of outputsOf(earlier, then)) spread.reach(output, !output.isGuess, id);
  }
}
