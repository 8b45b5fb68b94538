// What a task's settings add to its SQL: the object that it materializes, and its `reads` and `writes`.

import type { Model, Task } from '../project';
import { type Effect, nameParts } from '../tsql';
import type { Site } from './scan';

const NOWHERE = { start: 0, end: 0 };

export function modelSites(task: Task, { kind, schema, name }: Model, sites: Site[]): Site[] {
  const named = { parts: [schema, name], span: NOWHERE, conditional: false };
  const site = (effect: Effect): Site => ({ ...task.declaration, conditional: false, effect });
  const creation = site({ ...named, kind: 'create', object: kind, alters: false, deferred: false, statement: NOWHERE });
  const replacement = site({ ...named, kind: 'write', verb: 'drop', object: kind });
  return [
    creation,
    replacement,
    ...sites.map((own) => ({ ...own, ownSchema: schema, body: kind === 'view' ? creation : own.body })),
  ];
}

export function declaredSites({ declared }: Task): Site[] {
  return (declared ?? []).map(({ role, name, file, span }): Site => {
    const named = { parts: nameParts(name) ?? [name], span, conditional: false };
    const effect: Effect =
      role === 'read'
        ? { ...named, kind: role, foreignKey: false }
        : { ...named, kind: role, verb: 'insert', object: 'table' };
    return { file, span, conditional: false, effect };
  });
}
