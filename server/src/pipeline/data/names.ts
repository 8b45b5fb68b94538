// Which object a name means: letter case, the default schema, USE, and the task's connection and database.
import { type Effect, UNKNOWN } from '../../tsql/script';
import type { Task } from '../model';
import type { DataObject } from './model';
import type { Site } from './scanned';

export interface Directory {
  objects: Map<string, DataObject>;
  objectAt(task: Task, site: Site): DataObject;
  /** The database and schema that a name lies in, as far as the pipeline creates them. */
  containersOf(task: Task, site?: Site): DataObject[];
}

/** As written, from the outside in. */
interface Address {
  server?: string;
  database: string;
  schema: string;
  name: string;
}

export function directoryOf(sitesByTask: Map<Task, Site[]>): Directory {
  const creations = [...sitesByTask].flatMap(([task, sites]) =>
    sites.flatMap((site) => (site.effect.kind === 'create' ? [{ task, site, kind: site.effect.object }] : [])),
  );
  const createdDatabases = new Map<string, Set<string>>();
  for (const { task, site, kind } of creations) {
    const { connId } = task.settings;
    const name = folded(addressOf(task, site.effect).database);
    if (kind === 'database') createdDatabases.set(connId, (createdDatabases.get(connId) ?? new Set()).add(name));
  }

  // A task that reaches into it from the connection's database shows that the two differ.
  for (const [task, sites] of sitesByTask) {
    const created = createdDatabases.get(task.settings.connId);
    const outside = created && !task.settings.database ? sites.filter(({ effect }) => !effect.database) : [];
    const databases = new Set(
      outside.map(({ effect }) => addressOf(task, effect)).flatMap((one) => (one.name ? folded(one.database) : [])),
    );
    if (databases.has('') && [...databases].some((name) => created?.has(name)))
      createdDatabases.delete(task.settings.connId);
  }

  const objects = new Map<string, DataObject>();
  const identify = ({ settings: { connId } }: Task, address: Address) => {
    const [database, schema, name] = [
      folded([address.server ?? [], address.database].flat().join('.')),
      folded(address.schema),
      folded(address.name),
    ];
    // A pipeline that creates one database works in it, whether a file says USE or not.
    const created = createdDatabases.get(connId);
    const isOwn = schema && created?.size === 1 && created.has(database);
    const identity = { connId, database: isOwn ? '' : database, schema, name };
    return { identity, key: Object.values(identity).join('\0') };
  };
  const objectOf = (task: Task, address: Address, effect: Effect): DataObject => {
    const { identity, key } = identify(task, address);
    const object = objects.get(key) ?? {
      ...identity,
      label: labelOf(address, effect),
      parts: Object.values(address).filter(Boolean),
      mentions: [],
      uses: [],
    };
    objects.set(key, object);
    return object;
  };
  for (const { task, site, kind } of creations) objectOf(task, addressOf(task, site.effect), site.effect).kind ??= kind;
  const created = (task: Task, address: Address): DataObject | undefined => {
    const object = objects.get(identify(task, address).key);
    return object?.kind && object;
  };

  return {
    objects,
    objectAt(task, { effect, body }) {
      const address = addressOf(task, effect);
      // A procedure or view looks in its own schema first.
      const ownSchema = body && address.name && !effect.parts.at(-2) && addressOf(task, body.effect).schema;
      return (ownSchema && created(task, { ...address, schema: ownSchema })) || objectOf(task, address, effect);
    },
    containersOf(task, site) {
      const { server, database, schema, name }: Address = site
        ? addressOf(task, site.effect)
        : { database: task.settings.database ?? '', schema: '', name: '' };
      if (server) return [];
      const outer = (schema || !site) && database && created(task, { database, schema: '', name: '' });
      const inner = name && created(task, { database, schema, name: '' });
      return [outer || [], inner || []].flat();
    },
  };
}

function addressOf({ settings }: Task, effect: Effect): Address {
  const [last = '', schema, named, server] = effect.parts.toReversed();
  const kind = 'object' in effect ? effect.object : undefined;
  const current = effect.database ?? settings.database ?? '';
  if (kind === 'database') return { database: last, schema: '', name: '' };
  if (kind === 'schema') return { database: current, schema: last, name: '' };
  return { server, database: named || current, schema: schema || 'dbo', name: last };
}

function labelOf({ server, database, schema, name }: Address, { parts }: Effect): string {
  return [server, parts.length > 2 || !schema ? database : '', schema, name]
    .filter(Boolean)
    .join('.')
    .replaceAll(UNKNOWN, '…');
}

/** As SQL Server's usual collations compare names. */
function folded(name: string): string {
  return name.normalize('NFC').toLowerCase().trimEnd();
}
