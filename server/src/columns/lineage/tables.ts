// The tables' lineage by the ids that columns use. It tells which tasks are worth binding for a column.
import { append, query } from '../../base';
import type { DataObject, Use } from '../../catalog';
import { lineageOf } from '../../lineage';
import type { Pipeline } from '../../project';
import { schemaOf } from '../schema';

export interface TableUse {
  id: string;
  object: DataObject;
  use: Use;
  isGuess: boolean;
}

export interface Tables {
  objects: Map<string, DataObject>;
  usesBy(task: string): TableUse[];
  /** The tasks with dynamic SQL, whose tables may be known only once its variables are followed. */
  dynamic: string[];
  /** Those, and the tasks that use it. */
  tasksAt(id: string, counts?: (use: Use) => boolean): string[];
}

export const tablesOf = query((pipeline: Pipeline): Tables => {
  const { idOf } = schemaOf(pipeline);
  const lineage = lineageOf(pipeline);
  const objects = new Map<string, DataObject>();
  const byTask = new Map<string, TableUse[]>();
  for (const object of new Set([...lineage.objects, ...lineage.doubtful])) {
    const id = idOf(object);
    objects.set(id, object);
    for (const use of object.uses) append(byTask, use.task, { id, object, use, isGuess: false });
    for (const use of object.guesses) append(byTask, use.task, { id, object, use, isGuess: true });
  }
  const dynamic = [...new Set(lineage.unknowns.flatMap(({ task, cause }) => (cause === 'dynamic' ? task : [])))];
  return {
    objects,
    dynamic,
    usesBy: (task) => byTask.get(task) ?? [],
    tasksAt(id, counts = () => true) {
      const users = (objects.get(id)?.uses ?? []).filter(counts).map(({ task }) => task);
      return [...new Set([...users, ...dynamic])];
    },
  };
});

export function changesValues({ verb }: Use): boolean {
  return verb === 'insert' || verb === 'into' || verb === 'update' || verb === 'merge' || verb === 'switch';
}
