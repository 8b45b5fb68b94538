// The tasks that run code of which not even the tables are known.
import { type FileSpan, query } from '../../base';
import { type DataObject, spanOf } from '../../catalog';
import { lineageOf } from '../../lineage';
import type { Pipeline } from '../../project';
import { UNKNOWN } from '../../tsql';
import { tablesOf } from '../lineage/tables';
import { columnLineageOf } from '../lineage/task';

export interface Unread {
  why: string;
  at: FileSpan;
  /** Its columns could be followed, though its tables weren't. */
  hasColumns: boolean;
  /** It is no mere function. */
  mayWrite: boolean;
}

/** A task that declares its tables is taken at its word. */
export const unreadTasksOf = query((pipeline: Pipeline): Map<string, Unread> => {
  const tables = tablesOf(pipeline);
  const found = new Map<string, Unread>();
  const unfollowedIn = (id: string) => {
    const task = pipeline.tasks.get(id);
    return task && !task.declared ? columnLineageOf(pipeline, task).unfollowed[0] : undefined;
  };
  for (const { task, cause, at } of lineageOf(pipeline).unknowns) {
    // A name of which a part is known has its lookalikes.
    if (found.has(task) || (cause === 'name' && !tables.usesBy(task).some(({ object }) => object.name === UNKNOWN)))
      continue;
    const first = unfollowedIn(task);
    const why = first?.why ?? (cause === 'dynamic' ? 'its SQL is in a variable' : "some of what it runs can't be read");
    found.set(task, {
      why,
      at: first ?? spanOf(pipeline, at),
      hasColumns: !first && cause === 'dynamic',
      mayWrite: true,
    });
  }
  for (const object of tables.objects.values()) {
    if (object.kind || object.onServer) continue;
    for (const { task, role } of [...object.uses, ...object.guesses]) {
      const first = role === 'call' && !found.get(task)?.mayWrite ? unfollowedIn(task) : undefined;
      if (first) found.set(task, { why: first.why, at: first, hasColumns: false, mayWrite: isProcedure(object) });
    }
  }
  return found;
});

function isProcedure({ mentions }: DataObject): boolean {
  return mentions.length === 0 || mentions.some(({ runsProcedure }) => runsProcedure);
}
