import type { DataObject } from '../../catalog';
import { type StoredColumn, schemaOf, tablesOf } from '../../columns';
import type { Pipeline } from '../../project';
import { typeText } from '../../tsql';
import type { TableColumns } from './types';

/** These columns of a table, in its own order and with their types. `label` serves if only dynamic SQL names it. */
export function tableColumns(
  pipeline: Pipeline,
  { id, label }: Pick<TableColumns, 'id' | 'label'>,
  columns: StoredColumn[],
): TableColumns {
  const object = tablesOf(pipeline).objects.get(id);
  const final = object && schemaOf(pipeline).finalObject(object);
  const defined = new Map(final?.columns.map((column, index) => [column.key, { ...column, index }]));
  const rank = ({ key }: StoredColumn) => defined.get(key)?.index ?? defined.size + (key === '*' ? 1 : 0);
  return {
    id,
    label: object?.label ?? label,
    task: object && tasksUsing(object)[0],
    kind: final?.kind === 'view' ? 'view' : 'table',
    isOpen: final?.open ?? true,
    columns: columns
      .toSorted((a, b) => rank(a) - rank(b))
      .map(({ name, key }) => {
        const { type, filled } = defined.get(key) ?? {};
        return { name, type: type && typeText(type), filled };
      }),
  };
}

/** Those that read or write it come first, since the graph's tables have those. */
export function tasksUsing({ uses, mentions }: DataObject): string[] {
  return [...uses.filter(({ role }) => role === 'read' || role === 'write'), ...mentions].map(({ task }) => task);
}
