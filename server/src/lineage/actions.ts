// What follows from one thing that a task does: a call runs a body, a write fires triggers.

import { type DataObject, objectKindOf, type Use } from '../catalog';
import type { WriteVerb } from '../tsql';
import { NOTHING, type Program, type Reference, roleOf } from './program';

const CHANGES_ROWS = new Set<WriteVerb | undefined>(['insert', 'update', 'delete', 'merge']);

/** One thing that a running task does. */
export interface Action extends Pick<Use, 'role' | 'verb' | 'minor'> {
  reference: Reference;
  /** It is only named by a view that is being defined, so nothing follows from it. */
  dormant: boolean;
  /** It, or something on the way to it, may not be so. */
  guessed: boolean;
}

export function changesRows(verb: WriteVerb | undefined): boolean {
  return CHANGES_ROWS.has(verb);
}

/** What follows from an action on its object, and what would if that is one of its lookalikes. */
export function allConsequences(program: Program, action: Action): Action[] {
  const { reference, role, dormant } = action;
  if (dormant) return [];
  const own = consequences(program, action, reference.object);
  for (const other of role === 'create' ? [] : reference.object.lookalikes)
    for (const next of consequences(program, action, other)) own.push({ ...next, guessed: true });
  return own;
}

/** Defining a procedure or view is not running it: its body belongs to whoever calls or reads it. */
function consequences({ bodies, triggers, followers }: Program, action: Action, object: DataObject): Action[] {
  if (!bodies.has(object) && !triggers.has(object) && !followers.has(object)) return [];
  const { role, verb, minor } = action;
  const { effect } = action.reference.site;
  const body = (bodies.get(object) ?? NOTHING).references.map(actionOf);
  const alike = (inner: Action): Action => ({ ...inner, role, verb, minor });
  if (role === 'create') {
    return effect.kind === 'create' && !effect.deferred && object.kind !== 'synonym'
      ? body.map((inner) => ({ ...inner, role: 'need', verb: undefined, minor: undefined, dormant: true }))
      : [];
  }
  if (role === 'write' && !changesRows(verb)) return [];
  if (objectKindOf(object) === 'synonym') return body.map(alike);
  if (role === 'need') return [];
  if (role !== 'write') return body;
  const fires = (event: string): boolean => verb === 'merge' || verb === event;
  const fired = (triggers.get(object) ?? [])
    .filter(({ site: { effect: trigger } }) => trigger.kind === 'create' && trigger.events?.some(fires))
    .map((reference): Action => ({ ...actionOf(reference), role: 'call' }));
  // Whether a change reaches another table depends on the rows and the columns.
  const passed = (followers.get(object) ?? []).flatMap(({ reference, passes }) =>
    Object.entries(passes)
      .filter(([event]) => fires(event))
      .map(([, result]): Action => ({ ...actionOf(reference), role: 'write', verb: result, guessed: true })),
  );
  const tables = body.filter((inner) => inner.role === 'read');
  // Which table a write through a join reaches depends on its columns.
  const reached = tables.map((table) => ({ ...alike(table), guessed: table.guessed || tables.length > 1 }));
  return [...fired, ...passed, ...reached];
}

export function actionOf(reference: Reference): Action {
  const { effect } = reference.site;
  const verb = effect.kind === 'write' ? effect.verb : undefined;
  const minor = effect.kind === 'write' ? effect.literal === 'guarded' : effect.kind === 'read' && effect.aside;
  return {
    reference,
    role: roleOf(reference.site),
    verb,
    minor: minor || undefined,
    dormant: false,
    guessed: reference.guessed,
  };
}
