// Which object a name means: letter case, the default schema, USE, and the task's connection and database.

import { groupBy, memoized } from '../base';
import { databaseInGraph, type Task } from '../project';
import { type BareEffect, nameKey, UNKNOWN } from '../tsql';
import { type Address, addressOf, isStorage } from './address';
import type { DataObject } from './objects';
import { type Effects, isKnown, type Site } from './sites';
import type { Snapshot } from './snapshot/snapshot';

export interface Catalog {
  /** Those with a name that depends on the run too. */
  objects: DataObject[];
  /** By connection, the database that the pipeline creates and works in. */
  ownDatabases: Map<string, string>;
  objectAt(task: Task, site: Site): DataObject;
  /** The database and schema that a name lies in, as far as the pipeline creates them. */
  containersOf(task: Task, site?: Site): DataObject[];
}

interface Creation {
  task: Task;
  site: Site;
  effect: Extract<BareEffect, { kind: 'create' }>;
}

export function catalogOf(summaries: Map<Task, Effects>, snapshot?: Snapshot): Catalog {
  const creations: Creation[] = [];
  summaries.forEach(({ sites }, task) => {
    for (const site of sites)
      if (site.effect.kind === 'create' && !site.guessed) creations.push({ task, site, effect: site.effect });
  });
  const ownDatabases = ownDatabasesOf(summaries, creations);
  const fold = memoized(nameKey);
  const databaseOf = (connId: string, address: Address): string => databaseKey(address, ownDatabases.get(connId));
  const schemas = memoized((_connId: string) =>
    memoized((_database: string) => memoized((_schema: string) => new Map<string, DataObject>())),
  );
  const schemaOf = ({ settings: { connId } }: Task, address: Address): Map<string, DataObject> =>
    schemas(connId)(databaseOf(connId, address))(fold(address.schema));

  const objects: DataObject[] = [];
  const objectOf = (task: Task, address: Address, { effect, spelling }: Site): DataObject => {
    const schema = schemaOf(task, address);
    const name = fold(address.name);
    // Two unknown values are taken for one only where they are written alike.
    const key = spelling === undefined ? name : `${name}\n${fold(spelling)}`;
    const { connId } = task.settings;
    const known = schema.get(key);
    const onServer =
      known?.onServer ?? snapshot?.entryAt(connId, address, 'object' in effect && effect.object === 'type');
    if (known) {
      known.onServer = onServer;
      return known;
    }
    const object: DataObject = {
      connId,
      server: fold(address.server ?? ''),
      database: databaseOf(connId, address),
      schema: fold(address.schema),
      name,
      label: labelOf(address, effect),
      parts: [address.server ?? '', address.database, address.schema, address.name].filter(Boolean),
      onServer,
      mentions: [],
      uses: [],
      guesses: [],
      lookalikes: [],
      children: [],
    };
    schema.set(key, object);
    objects.push(object);
    return object;
  };
  for (const { task, site, effect } of creations) objectOf(task, addressOf(task, effect), site).kind ??= effect.object;
  const created = (task: Task, address: Address): DataObject | undefined => {
    const object = schemaOf(task, address).get(fold(address.name));
    return object?.kind && object;
  };
  const hasContainers = creations.some(({ effect }) => effect.object === 'database' || effect.object === 'schema');

  return {
    objects,
    ownDatabases,
    objectAt(task, site) {
      const { effect, body } = site;
      const address = addressOf(task, effect);
      if (!address.name || effect.parts.at(-2)) return objectOf(task, address, site);
      // A procedure, view or model looks in its own schema first.
      const ownSchema = body ? addressOf(task, body.effect).schema : site.ownSchema;
      const made = (ownSchema && created(task, { ...address, schema: ownSchema })) || created(task, address);
      if (made) return made;
      const entryIn = (schema: string) => snapshot?.entryAt(task.settings.connId, { ...address, schema });
      const entry = (ownSchema && entryIn(ownSchema)) || entryIn('');
      return objectOf(task, entry ? { ...address, schema: entry.schema } : address, site);
    },
    containersOf(task, site) {
      if (!hasContainers) return [];
      const { server, database, schema, name }: Address = site
        ? addressOf(task, site.effect)
        : { database: databaseInGraph(task), schema: '', name: '' };
      if (server) return [];
      const outer = (schema || !site) && database && created(task, { database, schema: '', name: '' });
      const inner = name && created(task, { database, schema, name: '' });
      return [outer, inner].filter((container) => typeof container === 'object');
    },
  };
}

/** As a `DataObject` has it. */
export function databaseKey({ server, database, schema }: Address, ownDatabase: string | undefined): string {
  const name =
    server === undefined && !database ? '' : nameKey(server === undefined ? database : `${server}.${database}`);
  return name === ownDatabase && nameKey(schema) ? '' : name;
}

/** By connection: a pipeline that creates one database works in it, whether a file says USE or not. */
function ownDatabasesOf(summaries: Map<Task, Effects>, creations: Creation[]): Map<string, string> {
  const databases = creations.filter(({ site, effect }) => effect.object === 'database' && isKnown(site));
  const own = new Map<string, string>();
  for (const [connId, made] of groupBy(databases, ({ task }) => task.settings.connId)) {
    const [name, other] = new Set(made.map(({ task, effect }) => nameKey(addressOf(task, effect).database)));
    if (name !== undefined && other === undefined) own.set(connId, name);
  }
  // A task that reaches into it from the connection's database shows that the two differ.
  for (const [task, { sites }] of own.size ? summaries : []) {
    const name = own.get(task.settings.connId);
    if (name === undefined || task.settings.database) continue;
    const addresses = sites
      .filter((site) => isKnown(site) && !site.guessed && !site.effect.database)
      .map(({ effect }) => addressOf(task, effect));
    const named = new Set(addresses.filter((one) => one.name).map((one) => nameKey(one.database)));
    if (named.has('') && named.has(name)) own.delete(task.settings.connId);
  }
  return own;
}

function labelOf({ server, database, schema, name }: Address, effect: BareEffect): string {
  const { parts } = effect;
  if (isStorage(effect)) return parts.join('.').replaceAll(UNKNOWN, '…');
  return [
    server,
    parts.length > 2 || !schema ? database : '',
    parts.length === 1 && schema === UNKNOWN && name ? '' : schema,
    name,
  ]
    .filter(Boolean)
    .join('.')
    .replaceAll(UNKNOWN, '…');
}
