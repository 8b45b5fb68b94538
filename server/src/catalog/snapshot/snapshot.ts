// Finds what the server had under a name when the snapshot was taken.

import type { FileSpan } from '../../base';
import { type Home, nameKey, nameParts, type SqlObject } from '../../tsql';
import type { Address } from '../address';
import { type ServerDatabase, type ServerKind, type ServerObject, SNAPSHOT, type SnapshotFile } from './format';
import { sqlObjectOf } from './sql-object';

/** An object of the server. Its `database` is '' for the connection's own. */
export interface Entry extends Address {
  /** Its key in the file, such as `stg.[Order Lines]`. */
  key: string;
  kind: ServerKind;
  /** Undefined if only its name is known. */
  described: ServerObject | undefined;
  within: SnapshotDatabase;
}

export interface SnapshotDatabase extends ServerDatabase {
  /** By `keyOf`. */
  entries: Map<string, Entry>;
  typeEntries: Map<string, Entry>;
}

/** It never changes. */
export class Snapshot {
  readonly databases: SnapshotDatabase[];
  private readonly byName: Map<string, SnapshotDatabase>;

  constructor(
    file: SnapshotFile,
    private readonly text = '',
  ) {
    this.databases = file.databases.map(indexed);
    this.byName = new Map(this.databases.map((one) => [`${one.connection}\n${nameKey(one.database ?? '')}`, one]));
  }

  /** Undefined if it wasn't read. */
  databaseAt(connId: string, database: string): SnapshotDatabase | undefined {
    return this.byName.get(`${connId}\n${nameKey(database)}`);
  }

  /** Any spelling will do. An empty schema is the login's default, and then dbo. */
  entryAt(connId: string, { server, database, schema, name }: Address, isType = false): Entry | undefined {
    const within = server ? undefined : this.databaseAt(connId, database);
    const entries = isType ? within?.typeEntries : within?.entries;
    if (!within || !entries) return undefined;
    return (
      entries.get(keyOf(schema || (within.defaultSchema ?? 'dbo'), name)) ?? entries.get(keyOf(schema || 'dbo', name))
    );
  }

  /** Undefined for a synonym, and where no more than the name is known. `homeOf` is asked for its parents too. */
  objectAt(connId: string, address: Address, homeOf: (address: Address) => Home): SqlObject | undefined {
    const entry = this.entryAt(connId, address) ?? this.entryAt(connId, address, true);
    if (!entry?.described || entry.kind === 'synonym') return undefined;
    return sqlObjectOf(entry.described, homeOf(entry), (parent) => homeOf(addressIn(entry, parent)));
  }

  /** What the name stands for, if it is a synonym. */
  synonymTarget(connId: string, address: Address): Address | undefined {
    const entry = this.entryAt(connId, address);
    const target = entry?.kind === 'synonym' ? entry.described?.target : undefined;
    return entry && target !== undefined ? addressIn(entry, target) : undefined;
  }

  /** Where the file lists it; the start, if that can't be told. */
  placeOf({ within, key }: Entry): FileSpan {
    let from = 0;
    for (let before = this.databases.indexOf(within); before >= 0; before--)
      from = this.text.indexOf('"connection":', from) + 1;
    const quoted = JSON.stringify(key);
    const start = this.text.indexOf(`${quoted}:`, from) + 1;
    return { file: SNAPSHOT, span: { start, end: start && start + quoted.length - 2 } };
  }
}

/** A name that an object of the snapshot gives. Its schema is '' if it has none. */
export function addressIn({ database }: Address, written: string): Address {
  const parts = nameParts(written) ?? [written];
  return {
    server: parts.at(-4),
    database: parts.at(-3) || database,
    schema: parts.at(-2) ?? '',
    name: parts.at(-1) ?? '',
  };
}

function keyOf(schema: string, name: string): string {
  return `${nameKey(schema)}\n${nameKey(name)}`;
}

function indexed(read: ServerDatabase): SnapshotDatabase {
  const within: SnapshotDatabase = { ...read, entries: new Map(), typeEntries: new Map() };
  const add = (entries: Map<string, Entry>, key: string, kind: ServerKind, described?: ServerObject): void => {
    const [name = '', schema = 'dbo'] = nameParts(key)?.reverse() ?? [];
    // Where letter case tells two objects apart, we can't tell which one a name means.
    const twin = entries.get(keyOf(schema, name));
    if (twin) twin.described = undefined;
    else
      entries.set(keyOf(schema, name), { database: read.database ?? '', schema, name, key, kind, described, within });
  };
  for (const [key, object] of Object.entries(read.objects)) add(within.entries, key, object.kind, object);
  for (const [key, kind] of Object.entries(read.others ?? {})) add(within.entries, key, kind);
  for (const [key, type] of Object.entries(read.types ?? {})) add(within.typeEntries, key, 'type', type);
  return within;
}
