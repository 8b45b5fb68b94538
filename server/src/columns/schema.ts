// The objects of the database as each task finds them, from the folder's DDL and models, and the server's snapshot.

import { append, memoized, once, query } from '../base';
import { type Address, type DataObject, type Snapshot, scanOf, snapshotOf } from '../catalog';
import { type Graph, graphOf, reachOf } from '../graph';
import { type Lineage, lineageOf } from '../lineage';
import type { Pipeline, Task } from '../project';
import {
  type Definition,
  type Home,
  isComputed,
  type Lookup,
  loosened,
  nameKey,
  type SqlObject,
  unknownObject,
} from '../tsql';
import { type Change, History } from './history';
import { addressOf, homeAt, idOf } from './homes';

/** It never changes and reads no files, so the editor can keep one while the next is worked out. */
export interface Schema {
  /** Stands for this schema, without keeping it in memory. */
  stamp: symbol;
  /** The objects as they are when the task starts. It need not be one of the pipeline's. */
  lookupFor(task: Task): Lookup;
  /** The tasks that create, alter or drop the object with this `home.id`. */
  definersOf(id: string): string[];
  /** What the object is once every task has run, leaving the snapshot out. */
  definedByFolder(id: string): SqlObject | undefined;
  /** The same with the snapshot. */
  finalObject(object: DataObject): SqlObject;
  idOf(object: DataObject): string;
}

interface Sources {
  definitions: Map<Task, Definition[]>;
  graph: Graph;
  lineage: Pick<Lineage, 'ownDatabases' | 'objects'>;
  snapshot: Snapshot | undefined;
}

/** Before anything is known of the other files. */
export const NO_SCHEMA: Pick<Schema, 'lookupFor'> = {
  lookupFor: (task) => (parts, database) =>
    unknownObject(homeAt(task.settings.connId, addressOf(task, parts, database), undefined, parts.length > 2)),
};

export const schemaOf = query((pipeline: Pipeline): Schema => schemaFrom(sourcesOf(pipeline)));

const sourcesOf = query(
  (pipeline: Pipeline): Sources => {
    const definitions = new Map<Task, Definition[]>();
    for (const task of pipeline.tasks.values()) definitions.set(task, scanOf(pipeline, task).definitions);
    return { definitions, graph: graphOf(pipeline), lineage: lineageOf(pipeline), snapshot: snapshotOf(pipeline) };
  },
  (earlier, fresh) => {
    const isSame = (['graph', 'lineage', 'snapshot'] as const).every((key) => earlier[key] === fresh[key]);
    return isSame && [...fresh.definitions].every(([task, own]) => earlier.definitions.get(task) === own)
      ? earlier
      : fresh;
  },
);

function schemaFrom({ definitions, graph, lineage, snapshot }: Sources): Schema {
  const homeIn = ({ settings: { connId } }: Task, address: Address, showsDatabase: boolean): Home =>
    homeAt(connId, address, lineage.ownDatabases.get(connId), showsDatabase);
  const homeOf = (task: Task, parts: string[], database: string | undefined): Home =>
    homeIn(task, addressOf(task, parts, database), parts.length > 2);
  const index = once(() => indexed(definitions, lineage.objects, homeOf));

  const served = new Map<string, SqlObject | undefined>();
  const onServer = (connId: string, address: Address, home: Home): SqlObject => {
    if (!snapshot || home.kind !== 'stored') return unknownObject(home);
    const key = `${home.id}\n${address.schema === ''}`;
    if (!served.has(key)) {
      const target = snapshot.synonymTarget(connId, address);
      const homeFor = (at: Address) =>
        homeAt(
          connId,
          at,
          lineage.ownDatabases.get(connId),
          nameKey(at.database) !== nameKey(address.database) || home.label.split('.').length > 2,
        );
      const synonym = target && { ...unknownObject(home), kind: 'synonym' as const, target: homeFor(target).parts };
      served.set(key, synonym ?? snapshot.objectAt(connId, address, homeFor));
    }
    return served.get(key) ?? unknownObject(home);
  };

  const historyOver = (initial: (change: Change) => SqlObject) =>
    once(() => new History({ precedes, homeOf, lookupAt, initial }, index().changes));
  const history = historyOver(({ task, home }) =>
    onServer(task.settings.connId, addressOf(task, home.parts, undefined), home),
  );
  const ownHistory = historyOver(({ home }) => unknownObject(home));
  const precedes = (earlier: string, later: string): boolean =>
    graph.tasks.has(later) && reachOf(graph).precedes(earlier, later);

  const loose = memoized(loosened);
  const flagged = memoized((object: SqlObject): SqlObject => ({ ...object, isAlteredByCalls: true }));
  function lookupAt(task: Task, position: number): Lookup {
    const { connId } = task.settings;
    return (parts, database, later) => {
      const address = addressOf(task, parts, database);
      const home = homeIn(task, address, parts.length > 2);
      const { alteredByCalls, looseNames, refreshes } = index();
      let found = onServer(connId, address, home);
      if (home.kind === 'stored') found = history().objectAt(found, { task, index: position, later });
      const isLoose =
        looseNames.size > 0 && ['', nameKey(address.name)].some((name) => looseNames.has(`${connId}\n${name}`));
      if ((isLoose && found.kind === 'table' && !found.certain) || (found.hasStar && refreshes.has(connId)))
        found = loose(found);
      return alteredByCalls.has(home.id) ? flagged(found) : found;
    };
  }

  return {
    stamp: Symbol(),
    lookupFor: (task) => lookupAt(task, 0),
    definersOf: (id) => [...new Set(index().definers.get(id))],
    definedByFolder(id) {
      const home = index().changes.get(id)?.[0]?.home;
      const found = home && (snapshot ? ownHistory : history)().finalObject(unknownObject(home));
      return found?.kind ? found : undefined;
    },
    finalObject(object) {
      const { connId, server, database, schema, name, label } = object;
      const home: Home = { kind: 'stored', id: idOf(object), label, parts: [database, schema, name] };
      return history().finalObject(onServer(connId, { server: server || undefined, database, schema, name }, home));
    },
    idOf,
  };
}

/** Sorts the definitions by their objects. */
function indexed(
  definitions: Sources['definitions'],
  objects: DataObject[],
  homeOf: (task: Task, parts: string[], database: string | undefined) => Home,
) {
  const changes = new Map<string, Change[]>();
  const definers = new Map<string, string[]>();
  const alteredByCalls = new Set<string>();
  /** By connection, the names of tables that SQL made at run time may alter. An empty one stands for all. */
  const looseNames = new Set<string>();
  /** The connections on which views are refreshed. */
  const refreshes = new Set<string>();
  const uncalled = once(() => new Set(objects.filter(isUncalled).map(idOf)));
  for (const [task, own] of definitions) {
    own.forEach((definition, index) => {
      const { parts, database, routine, verb, sql } = definition;
      const name = parts?.at(-1) ?? '';
      if (verb === 'refresh') refreshes.add(task.settings.connId);
      if (!parts || parts.some(isComputed)) {
        const altersColumns = verb === 'loosen' || (verb === 'alter' && /\b(ADD(?!\s+CONSTRAINT)|COLUMN)\b/i.test(sql));
        if (altersColumns && !(routine && uncalled().has(homeOf(task, routine, database).id)))
          looseNames.add(`${task.settings.connId}\n${isComputed(name) ? '' : nameKey(name)}`);
        return;
      }
      const home = homeOf(task, parts, database);
      if (routine && verb !== 'drop') alteredByCalls.add(home.id);
      if (home.kind !== 'stored') return;
      append(changes, home.id, { task, index, definition, home });
      append(definers, home.id, task.id);
    });
  }
  for (const [id, all] of changes) if (all.length > 1) changes.set(id, withoutRepeats(all));
  return { changes, definers, alteredByCalls, looseNames, refreshes };
}

function isUncalled({ kind, uses, guesses }: DataObject): boolean {
  return kind === 'procedure' && ![...uses, ...guesses].some(({ role }) => role === 'call');
}

/** Any number of tasks may create a table if it is missing, in the same words, as with a macro. */
function withoutRepeats(changes: Change[]): Change[] {
  const [first] = changes as [Change];
  const isRepeat = ({ definition: { verb, sql, conditional } }: Change): boolean =>
    verb === 'create' && conditional && sql === first.definition.sql;
  return changes.every(isRepeat) ? [first] : changes;
}
