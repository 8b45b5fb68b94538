// What a task reads and writes, as plain data for another tool.
import { compareText, query } from '../../base';
import { type DataObject, objectKindOf } from '../../catalog';
import { fillsTable, namedDatabaseOf } from '../../lineage';
import { databaseInGraph, type Pipeline, type Task } from '../../project';
import { nameKey, UNKNOWN } from '../../tsql';
import { OTHERS } from './cells';
import { tablesOf } from './tables';
import { columnLineageOf } from './task';
import type { StoredColumn } from './types';

/** `database` is '' for the one that the task runs in. */
export type TableName = [database: string, schema: string, name: string];

export interface LineageReport {
  inputs: TableName[];
  /** Each source of a column is a column of an input, which is given by its index. */
  outputs: { table: TableName; columns: Record<string, [input: number, column: string][]> }[];
}

/** Temporary tables, the server's own views and what lies on a linked server are left out. */
export const lineageReportOf = query((pipeline: Pipeline, task: Task, hasColumns: boolean): LineageReport => {
  const { objects, usesBy } = tablesOf(pipeline);
  const names = new Map<string, TableName>();
  const [read, written] = [new Set<string>(), new Set<string>()];
  const add = (to: Set<string>, id: string, name: TableName | undefined): boolean => {
    if (!name || name.join().includes(UNKNOWN) || /^(sys|information_schema)$/i.test(name[1])) return false;
    names.set(id, name);
    to.add(id);
    return true;
  };
  const nameOf = ({ table, tableLabel }: Pick<StoredColumn, 'table' | 'tableLabel'>) => {
    const object = objects.get(table);
    return object ? objectName(pipeline, task, object) : dynamicName(task, table, tableLabel);
  };

  for (const { id, object, use, isGuess } of usesBy(task.id)) {
    const to = isGuess ? undefined : use.role === 'read' ? read : fillsTable(pipeline, use) ? written : undefined;
    if (to) add(to, id, objectName(pipeline, task, object));
  }
  const { writes = [], reads = [], rowsChanged = [] } = hasColumns ? columnLineageOf(pipeline, task) : {};
  // Those in dynamic SQL may be known only here.
  for (const column of reads) if (!objects.has(column.table)) add(read, column.table, nameOf(column));
  for (const table of rowsChanged) if (!objects.has(table.table)) add(written, table.table, nameOf(table));
  const sources = new Map<string, Map<string, StoredColumn[]>>();
  for (const { column, edges } of writes) {
    if (!add(written, column.table, nameOf(column)) || column.name === OTHERS) continue;
    const from = edges.flatMap(({ from }) =>
      from.kind === 'column' && add(read, from.table, nameOf(from)) && from.name !== OTHERS ? [from] : [],
    );
    if (from.length) sources.set(column.table, (sources.get(column.table) ?? new Map()).set(column.name, from));
  }

  const inputs = [...read].sort(compareText);
  const indexes = new Map(inputs.map((id, index) => [id, index]));
  const columnsOf = (id: string) =>
    Array.from(sources.get(id) ?? [], ([name, from]) => [name, from.map((one) => [indexes.get(one.table), one.name])]);
  return {
    inputs: inputs.map((id) => names.get(id) as TableName),
    outputs: [...written]
      .sort(compareText)
      .map((id) => ({ table: names.get(id) as TableName, columns: Object.fromEntries(columnsOf(id)) })),
  };
});

function objectName(pipeline: Pipeline, task: Task, object: DataObject): TableName | undefined {
  const kind = objectKindOf(object) ?? 'table';
  if (object.server || !object.name || (kind !== 'table' && kind !== 'view')) return undefined;
  const [name = '', schema = ''] = object.parts.toReversed();
  const database = namedDatabaseOf(pipeline, object) ?? '';
  return [nameKey(database) === nameKey(databaseInGraph(task)) ? '' : database, schema, name];
}

/** Its id has the parts in lower case, and its label their spelling. */
function dynamicName(task: Task, id: string, label: string): TableName | undefined {
  const [, , database = '', schema = '', name = ''] = id.split('\n');
  const spelt = (part: string): string => label.split('.').findLast((one) => nameKey(one) === part) ?? part;
  const isOwn = database === nameKey(databaseInGraph(task));
  // A linked server's name comes before the database's.
  if (!name || (!isOwn && database.includes('.'))) return undefined;
  return [isOwn ? '' : spelt(database), spelt(schema), spelt(name)];
}
