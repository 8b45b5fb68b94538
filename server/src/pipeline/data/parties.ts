import type { DataObject, Use } from './model';

/** The tasks that have to do with one object, each with the use that shows it best. */
export interface Parties {
  creators: Map<string, Use>;
  /** The creators that make it only if it is missing, and so do nothing once another has run. */
  guarded: Set<string>;
  /** Those that change its rows or columns. Dropping it is no such change. */
  writers: Map<string, Use>;
  /** Those that read it, and neither write nor create it. */
  readers: Map<string, Use>;
  /** Those that don't create it and fail or do nothing without it. */
  dependants: Map<string, Use>;
}

export function partiesOf({ uses }: DataObject): Parties {
  const creators = byTask(uses.filter(({ role }) => role === 'create'));
  const others = uses.filter(({ task }) => !creators.has(task));
  const changers = byTask(others.filter(({ role }) => role === 'write'));
  const dependent = others.filter(({ verb, conditional }) => verb !== 'drop' || !conditional);
  const droppers = byTask(uses.filter(({ verb }) => verb === 'drop'));
  const certain = byTask(uses.filter(({ role, conditional }) => role === 'create' && !conditional));
  return {
    creators,
    guarded: new Set([...creators.keys()].filter((task) => !certain.has(task) && !droppers.has(task))),
    writers: byTask(uses.filter(({ role, verb }) => role === 'write' && verb !== 'drop')),
    readers: byTask(others.filter(({ task, role }) => role === 'read' && !changers.has(task))),
    dependants: byTask(dependent.toSorted((a, b) => Number(a.conditional) - Number(b.conditional))),
  };
}

export function byTask(uses: Use[]): Map<string, Use> {
  const found = new Map<string, Use>();
  for (const use of uses) if (!found.has(use.task)) found.set(use.task, use);
  return found;
}

/** Such as `reads stg.Orders through load.orders`. */
export function inWords(object: DataObject, { role, verb, through }: Use): string {
  const action = verb === 'truncate' || verb === 'drop' || verb === 'alter' ? verb : role;
  const kind = object.kind === 'database' || object.kind === 'schema' ? `the ${object.kind} ` : '';
  return `${action}s ${kind}${object.label}${through ? ` through ${through.label}` : ''}`;
}
