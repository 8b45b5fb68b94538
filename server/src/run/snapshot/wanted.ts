// What the folder's files name, and so what a snapshot starts from.

import { addressOf, isKnown, summaryOf } from '../../catalog';
import { databaseInGraph, type Pipeline, sendsSql, type Task } from '../../project';
import { nameKey } from '../../tsql';

export interface WantedName {
  /** '' for the connection's own. */
  database: string;
  /** Where to look, in order. '' is the login's default schema. */
  schemas: string[];
  name: string;
  isType: boolean;
}

export interface Wanted {
  /** The databases that its tasks log in to, as the graph names them, each with one such task. */
  logins: Map<string, Task>;
  /** In lower case. The server may not have them yet. */
  createdDatabases: Set<string>;
  names: WantedName[];
}

/** By connection. It owes nothing to an earlier snapshot. */
export function wantedBy(pipeline: Pipeline): Map<string, Wanted> {
  const tasks = [...pipeline.tasks.values()];
  const all = new Map<string, Wanted>();
  for (const task of tasks.filter(sendsSql)) {
    const { connId } = task.settings;
    const wanted = all.get(connId) ?? { logins: new Map(), createdDatabases: new Set(), names: [] };
    all.set(connId, wanted);
    wanted.logins.set(databaseInGraph(task), task);
  }
  for (const task of tasks) {
    const wanted = all.get(task.settings.connId);
    for (const { effect, body, ownSchema } of wanted ? summaryOf(pipeline, task).sites.filter(isKnown) : []) {
      const { server, database, schema, name } = addressOf(task, effect);
      const kind = 'object' in effect ? effect.object : undefined;
      if (effect.kind === 'create' && kind === 'database') wanted?.createdDatabases.add(nameKey(database));
      if (server || !name) continue;
      const schemas = effect.parts.at(-2)
        ? [schema]
        : schemasFor(body ? addressOf(task, body.effect).schema : ownSchema);
      wanted?.names.push({ database, schemas, name, isType: kind === 'type' });
    }
  }
  return all;
}

/** Where the server looks for a name with no schema. `own` is that of the view or routine which has the name. */
export function schemasFor(own: string | undefined): string[] {
  return [...(own ? [own] : []), '', 'dbo'];
}
