import { query } from '../base';
import type { DataObject } from '../catalog';
import { databasePattern } from '../config';
import type { Pipeline } from '../project';
import { nameKey } from '../tsql';
import { lineageOf } from './lineage';

/** The database that an object lies in, as the files spell it. Undefined if only the connection or a run can tell. */
export function namedDatabaseOf(pipeline: Pipeline, { connId, database, parts }: DataObject): string | undefined {
  const key = database || lineageOf(pipeline).ownDatabases.get(connId);
  if (!key || databasePattern(key) !== key) return undefined;
  const written = parts.at(-3);
  return written !== undefined && nameKey(written) === key ? written : (spellingsOf(pipeline).get(key) ?? key);
}

const spellingsOf = query((pipeline: Pipeline) => {
  const databases = lineageOf(pipeline).objects.filter(({ kind }) => kind === 'database');
  return new Map(databases.map(({ database, parts }) => [database, parts.at(-1)]));
});
