import { weaklyMemoized } from '../base';
import { allUses, type DataObject, type Use } from '../catalog';
import type { Pipeline } from '../project';
import { addsRows } from './program';

/** The tasks that have to do with one object, each with the use that shows it best. */
export interface Roles {
  creators: Map<string, Use>;
  /** The creators that make it only if it is missing, and so do nothing once another has run. */
  guarded: Set<string>;
  /** Those that change its rows or columns. Dropping it is no such change. */
  writers: Map<string, Use>;
  /** Those that read it, and neither write it nor are needed to create it. */
  readers: Map<string, Use>;
  /** Where some task creates it: the others, if they fail or do nothing without it. */
  dependants: Map<string, Use>;
}

const creates = ({ role }: Use): boolean => role === 'create';
const drops = ({ verb }: Use): boolean => verb === 'drop';
const NOT_CREATED = creationOf([]);

export function rolesOf({ uses }: Pick<DataObject, 'uses'>): Roles {
  const { creators, guarded, dependants } = uses.some(creates) ? creationOf(uses) : NOT_CREATED;
  const writers = byTask(uses, ({ role, verb }) => role === 'write' && verb !== 'drop');
  const droppers = uses.some(drops) ? byTask(uses, drops) : undefined;
  // The one task that creates a table and then looks at it is still its deploy script.
  const isReader = (task: string): boolean =>
    !writers.has(task) && !droppers?.has(task) && (!creators.has(task) || (guarded.has(task) && creators.size > 1));
  const readers = byTask(uses, ({ task, role }) => role === 'read' && isReader(task));
  return { creators, guarded, writers, readers, dependants };
}

function creationOf(uses: Use[]): Pick<Roles, 'creators' | 'guarded' | 'dependants'> {
  const creators = byTask(uses, creates);
  const guarded = new Set(creators.keys());
  for (const use of uses) if ((creates(use) && !use.conditional) || drops(use)) guarded.delete(use.task);
  const dependent = uses.filter((use) => !creators.has(use.task) && !(drops(use) && use.conditional));
  return {
    creators,
    guarded,
    dependants: byTask(dependent.sort((a, b) => Number(a.conditional) - Number(b.conditional))),
  };
}

/** The tasks that do to a table, under any name, what bears on its foreign keys. */
export const changesOf = weaklyMemoized(
  (object: DataObject): Record<'filling' | 'referring' | 'removing' | 'onlyRemoving', Map<string, Use>> => {
    const uses = allUses(object);
    const filling = byTask(uses, ({ verb }) => addsRows(verb));
    const referring = byTask(uses, ({ verb }) => addsRows(verb) || verb === 'update');
    const creating = byTask(uses, creates);
    const removing = byTask(uses, ({ verb }) => verb === 'delete' || verb === 'truncate' || verb === 'drop');
    const onlyRemoving = new Map([...removing].filter(([task]) => !referring.has(task) && !creating.has(task)));
    return { filling, referring, removing, onlyRemoving };
  },
);

/** Each task's first use, of those that count. */
export function byTask(uses: Use[], counts: (use: Use) => boolean = () => true): Map<string, Use> {
  const found = new Map<string, Use>();
  for (const use of uses) if (counts(use) && !found.has(use.task)) found.set(use.task, use);
  return found;
}

/** Such as `reads stg.Orders through load.orders`. */
export function inWords(object: DataObject, { role, verb, through }: Use): string {
  const action = verb === 'truncate' || verb === 'drop' || verb === 'alter' ? verb : role;
  const kind = object.kind && !object.name ? `the ${object.kind} ` : '';
  return `${action}s ${kind}${object.label}${through ? ` through ${through.label}` : ''}`;
}

/** The task changes the object's rows, itself or through a procedure. A model fills what it creates. */
export function fillsTable({ tasks }: Pipeline, { role, verb, task }: Use): boolean {
  return role === 'write' ? verb !== 'drop' && verb !== 'alter' : role === 'create' && !!tasks.get(task)?.model;
}
