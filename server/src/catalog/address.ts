// Where a name says that its object lies.
import { databaseInGraph, type Task } from '../project';
import { type BareEffect, STORAGE_KINDS, UNKNOWN } from '../tsql';

/** As written, from the outside in. */
export interface Address {
  server?: string;
  database: string;
  schema: string;
  name: string;
}

/** What they hold is mostly the server's own. */
export const SYSTEM_DATABASES = /^(master|model|msdb|tempdb)$/i;

export function addressOf(task: Task, effect: BareEffect): Address {
  const { parts } = effect;
  const last = parts.at(-1) ?? '';
  const kind = 'object' in effect ? effect.object : undefined;
  const current = effect.database ?? databaseInGraph(task);
  if (kind === 'database') return { database: last, schema: '', name: '' };
  if (kind === 'schema') return { database: current, schema: last, name: '' };
  if (isStorage(effect)) return { database: current, schema: `${kind} ${last}`, name: '' };
  // A value at the start of a bare name may hold the schema too.
  if (parts.length === 1 && last.startsWith(UNKNOWN)) return { database: current, schema: UNKNOWN, name: last };
  return { server: parts.at(-4), database: parts.at(-3) || current, schema: parts.at(-2) || 'dbo', name: last };
}

export function isStorage(effect: BareEffect): boolean {
  return 'object' in effect && STORAGE_KINDS.some((kind) => kind === effect.object);
}
