// A table's columns, and the path of one of them.
import { columnsOfTable, tablesOf } from '../../columns';
import type { Pipeline } from '../../project';
import type { Snapshot } from '../snapshot';
import { columnPath } from './path';
import { tableColumns, tasksUsing } from './tables';
import type { ColumnsQuery, ColumnsView, TableRef } from './types';

/** None if the pipeline has no such table. */
export function columnsView(snapshot: Snapshot, { table, column, limit }: ColumnsQuery): ColumnsView | null {
  const { pipeline } = snapshot;
  const id = idOf(pipeline, table);
  if (id === undefined) return null;
  const columns = columnsOfTable(pipeline, id);
  const start = columns.find(({ key }) => key === column?.toLowerCase());
  return {
    table: tableColumns(pipeline, { id, label: table.label }, columns),
    path: start && columnPath(snapshot, start, limit),
  };
}

function idOf(pipeline: Pipeline, { id, label, task }: TableRef): string | undefined {
  const { objects } = tablesOf(pipeline);
  if (id !== undefined) return objects.has(id) ? id : undefined;
  // A model is always named with its schema, and its table may be labelled without.
  const names = [label.toLowerCase(), label.toLowerCase().replace(/^dbo\./, '')];
  const named = [...objects].filter(([, object]) => names.includes(object.label.toLowerCase()));
  return (named.find(([, object]) => tasksUsing(object).includes(task ?? '')) ?? named[0])?.[0];
}
