// Which object a name means, by the same rules as the tables' lineage.

import { type Address, type DataObject, databaseKey } from '../catalog';
import { databaseInGraph, type Task } from '../project';
import type { Home } from '../tsql';
import { nameKey } from '../tsql';

/** Its schema is '' where none is written. */
export function addressOf(task: Task, parts: string[], database: string | undefined): Address {
  return {
    server: parts.at(-4),
    database: parts.at(-3) || (database ?? databaseInGraph(task)),
    schema: parts.at(-2) ?? '',
    name: parts.at(-1) ?? '',
  };
}

/** With `showsDatabase`, the label has it. */
export function homeAt(
  connId: string,
  address: Address,
  ownDatabase: string | undefined,
  showsDatabase: boolean,
): Home {
  const { server, database, name } = address;
  if (name.startsWith('#')) return { kind: 'temporary', id: nameKey(name), label: name, parts: [name] };
  const schema = address.schema || 'dbo';
  const key = databaseKey({ ...address, schema }, ownDatabase);
  const id = idOf({ connId, database: key, schema: nameKey(schema), name: nameKey(name) });
  const label = [server, showsDatabase && key && database, schema, name].filter(Boolean).join('.');
  return { kind: 'stored', id, label, parts: server ? [server, database, schema, name] : [database, schema, name] };
}

export function idOf({
  connId,
  database,
  schema,
  name,
}: Pick<DataObject, 'connId' | 'database' | 'schema' | 'name'>): string {
  return `\n${connId}\n${database}\n${schema}\n${name}`;
}
