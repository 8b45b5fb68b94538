// One column's lineage across the pipeline. Only the tasks that name the tables on the way are bound.
import { append, weaklyMemoized } from '../../base';
import type { Use } from '../../catalog';
import type { Pipeline } from '../../project';
import { schemaOf } from '../schema';
import { OTHERS } from './cells';
import { tablesOf } from './tables';
import { columnLineageOf } from './task';
import type { ColumnEdge, ColumnLineage, ColumnTrace, StoredColumn } from './types';

type ColumnId = Pick<StoredColumn, 'table' | 'key'>;

export function traceColumn(pipeline: Pipeline, column: ColumnId): ColumnTrace {
  return { upstream: traced(pipeline, column, 'to'), downstream: traced(pipeline, column, 'from') };
}

/** Those that are defined, in their order. Where they aren't all known, those that tasks name follow. */
export function columnsOfTable(pipeline: Pipeline, table: string): StoredColumn[] {
  const tables = tablesOf(pipeline);
  const object = tables.objects.get(table);
  if (!object) return [];
  const { columns, open } = schemaOf(pipeline).finalObject(object);
  const found = new Map<string, StoredColumn>();
  for (const { name, key } of columns) found.set(key, { kind: 'column', table, tableLabel: object.label, name, key });
  for (const { writes, reads } of open ? lineagesOf(pipeline, tables.tasksAt(table)) : [])
    for (const column of [...writes.map((write) => write.column), ...reads])
      if (column.table === table && !found.has(column.key)) found.set(column.key, column);
  return [...found.values()];
}

/** A task's edges that start or end at a column. `*` may be any column. */
export function edgesAt(lineage: ColumnLineage, end: 'from' | 'to', { table, key }: ColumnId): ColumnEdge[] {
  const keyOf = (edge: ColumnEdge): string => (edge[end] as StoredColumn).key;
  const ofTable = edgesByTable(lineage)[end].get(table) ?? [];
  return key === OTHERS ? ofTable : ofTable.filter((edge) => keyOf(edge) === key || keyOf(edge) === OTHERS);
}

function traced(pipeline: Pipeline, start: ColumnId, near: 'from' | 'to'): ColumnEdge[] {
  const tables = tablesOf(pipeline);
  const counts = ({ role }: Use): boolean => near === 'from' || role === 'write' || role === 'create';
  const edges = new Set<ColumnEdge>();
  const reached = new Map([[`${start.table}\n${start.key}`, start]]);
  for (const column of reached.values()) {
    for (const lineage of lineagesOf(pipeline, tables.tasksAt(column.table, counts))) {
      for (const edge of edgesAt(lineage, near, column)) {
        const far = near === 'from' ? edge.to : edge.from;
        edges.add(edge);
        if (far.kind === 'column') reached.set(`${far.table}\n${far.key}`, far);
      }
    }
  }
  return [...edges];
}

function lineagesOf(pipeline: Pipeline, ids: string[]): ColumnLineage[] {
  return ids.flatMap((id) => pipeline.tasks.get(id) ?? []).map((task) => columnLineageOf(pipeline, task));
}

const edgesByTable = weaklyMemoized(({ writes, computed }: ColumnLineage) => {
  const [from, to] = [new Map<string, ColumnEdge[]>(), new Map<string, ColumnEdge[]>()];
  for (const { edges } of [...writes, ...computed]) {
    for (const edge of edges) {
      append(to, edge.to.table, edge);
      if (edge.from.kind === 'column') append(from, edge.from.table, edge);
    }
  }
  return { from, to };
});
