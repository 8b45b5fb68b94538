// All that a task writes.
import type { Pipeline, Task } from '../../project';
import { tablesOf } from '../lineage/tables';
import { columnLineageOf } from '../lineage/task';
import type { StoredColumn } from '../lineage/types';
import type { Subject } from './types';

export interface Output extends Subject {
  isGuess: boolean;
}

/** `kept` are the objects whose definitions are as they were. Without it, the task's SQL hasn't changed. */
export function outputsOf(pipeline: Pipeline, task: Task, kept?: Set<string>): Output[] {
  const { writes, rowsChanged } = columnLineageOf(pipeline, task);
  const uses = tablesOf(pipeline).usesBy(task.id);
  const withColumns = new Set(writes.map(({ column }) => column.table));
  const outputs: Output[] = [];
  const onlyDefined = new Set<string>();
  for (const { id, object, use, isGuess } of uses) {
    const defines = use.role === 'create' || use.verb === 'drop' || use.verb === 'alter';
    if (!object.name || (!defines && use.role !== 'write')) continue;
    const hasRows = object.kind === undefined || object.kind === 'table' || object.kind === 'view';
    if (defines && object.kind === 'view' && kept?.has(id)) onlyDefined.add(id);
    // With the same SQL, a table that is made only if it is missing is left as it is.
    const isLeft = !hasRows || (use.conditional && object.kind === 'table');
    if (defines && (kept ? kept.has(id) : isLeft)) continue;
    // An UPDATE leaves the rows and the other columns as they are.
    if (use.verb === 'update' && withColumns.has(id)) continue;
    outputs.push({ table: id, tableLabel: object.label, isGuess, isRedefined: defines && kept !== undefined });
  }
  // The tables' lineage doesn't see into SQL that is in a variable.
  if (tablesOf(pipeline).dynamic.includes(task.id))
    for (const table of rowsChanged) outputs.push({ ...table, isGuess: false });
  for (const { column } of writes)
    if (!onlyDefined.has(column.table)) outputs.push({ ...subjectOf(column), isGuess: false });
  return outputs;
}

export function subjectOf({ table, tableLabel, name, key }: StoredColumn): Subject {
  return { table, tableLabel, column: { name, key } };
}
