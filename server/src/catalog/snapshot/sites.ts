// An object of the snapshot as the sites that its DDL would give in a task.
import { startOf } from '../../base';
import { type BareEffect, nameParts, type Tie, UNKNOWN } from '../../tsql';
import type { Site } from '../sites';
import { LINKED_SERVER, type ServerForeignKey, type ServerObject, type ServerUse, SNAPSHOT } from './format';
import type { Entry } from './snapshot';

export interface ServerSites {
  /** For a trigger, it has the table as its target. */
  definition: Site;
  /** What happens when it is used. */
  sites: Site[];
  /** Its parents, and its history table. */
  ties: Site[];
}

export function serverSitesOf({ database, schema, name }: Entry, object: ServerObject): ServerSites {
  const { kind, target, events, uses = [], foreignKeys = [], history } = object;
  const own = database ? [database, schema, name] : [schema, name];
  const named = (written: string, conditional = false) => {
    const parts = nameParts(written) ?? [written];
    if (parts.length === 4 && parts[0] === LINKED_SERVER) parts[0] = UNKNOWN;
    return { parts: database && parts.length === 2 ? [database, ...parts] : parts, database, conditional };
  };
  const site = (effect: BareEffect): Site => ({
    at: startOf(SNAPSHOT),
    effect,
    conditional: effect.conditional,
    ownSchema: schema,
  });
  const need = (written: string, tie?: Tie): Site => site({ ...named(written), kind: 'need', tie });

  const definition = site({ parts: own, database, conditional: false, ...CREATES, object: kind, events });
  const sites = uses.map((use) => site(effectOf(use, named(use.name, use.conditional))));
  if (target !== undefined && kind === 'trigger') definition.target = need(target);
  if (target !== undefined && kind === 'synonym') sites.push(need(target));
  const ties = foreignKeys.map((key) => need(key.parent, { kind: 'foreign key', table: own, passes: passesOf(key) }));
  if (history !== undefined)
    ties.push(need(history, { kind: 'history', table: own, passes: { delete: 'insert', update: 'insert' } }));
  return { definition, sites, ties };
}

const CREATES = { kind: 'create', alters: false, deferred: true } as const;

function effectOf(use: ServerUse, named: Pick<BareEffect, 'parts' | 'database' | 'conditional'>): BareEffect {
  const { action, kind, aside, literal } = use;
  switch (action) {
    case 'read':
      return { ...named, kind: action, foreignKey: false, aside: aside || undefined };
    case 'call':
      return { ...named, kind: action, keepsCode: false, bare: false, avoidable: false };
    case 'need':
      return { ...named, kind: action, object: kind };
    case 'create':
      return { ...named, ...CREATES, object: kind ?? 'table' };
    default:
      return { ...named, kind: 'write', verb: action, object: kind ?? 'table', literal };
  }
}

function passesOf({ onDelete, onUpdate }: ServerForeignKey): Tie['passes'] {
  return {
    ...(onDelete && { delete: onDelete === 'cascade' ? 'delete' : 'update' }),
    ...(onUpdate && { update: 'update' }),
  };
}
