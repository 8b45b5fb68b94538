// Where the objects that the folder's DDL leaves behind are not those of the snapshot.

import { compareText, type FilePosition } from '../../base';
import {
  addressOf,
  type DataObject,
  type ObjectMention,
  positionOf,
  type ServerObject,
  snapshotOf,
  sqlTypeOf,
} from '../../catalog';
import { schemaOf } from '../../columns';
import { lineageOf } from '../../lineage';
import type { Pipeline, Task } from '../../project';
import { isBuiltIn, nameKey, type SqlObject, type SqlType } from '../../tsql';

/** Its place is the object's name where the folder creates it. */
export type Difference = FilePosition & { text: string };

export function differencesOf(pipeline: Pipeline): Difference[] {
  const [snapshot, schema] = [snapshotOf(pipeline), schemaOf(pipeline)];
  const textsOf = (object: DataObject, { site, task: id }: ObjectMention): string[] => {
    const { label, connId, kind, uses } = object;
    const task = pipeline.tasks.get(id) as Task;
    const address = addressOf(task, site.effect);
    const read = snapshot?.databaseAt(connId, address.database);
    if (!read || !kind) return [];
    const missing = [`The ${kind} ${label} is not on the server${read.complete ? '' : ", or the login can't see it"}.`];
    if (kind === 'trigger' || kind === 'sequence') {
      // A trigger lies in the schema of its table. One on a database has no table, and is in no snapshot.
      const home = kind === 'trigger' ? site.target && addressOf(task, site.target.effect) : address;
      const isKept = uses.every((use) => use.verb !== 'drop' || use.task === id);
      return home && isKept && !snapshot?.entryAt(connId, { ...home, name: address.name }) ? missing : [];
    }
    const made = schema.definedByFolder(schema.idOf(object));
    const served =
      object.onServer ?? (site.effect.parts.at(-2) ? undefined : snapshot?.entryAt(connId, { ...address, schema: '' }));
    if (!made || !served) return made ? missing : [];
    const isDeclared = !task.model && !uses.some(({ verb }) => verb === 'into');
    return served.described ? compared(object, made, served.described, isDeclared) : [];
  };
  const found = lineageOf(pipeline).objects.flatMap((object) => {
    const creation = object.mentions.findLast(({ role, within }) => role === 'create' && !within);
    if (!creation || !object.name) return [];
    return textsOf(object, creation).map((text) => ({ ...positionOf(pipeline, creation.at), text }));
  });
  return found.sort((a, b) => compareText(a.file, b.file) || a.line - b.line);
}

/** Unless it `isDeclared`, a query gives its columns, and only their names are sure. */
function compared({ label }: DataObject, made: SqlObject, served: ServerObject, isDeclared: boolean): string[] {
  if (made.kind !== served.kind) return [differs(label, `a ${made.kind}`, `a ${served.kind}`)];
  const hasTypes = isDeclared && (made.kind === 'table' || made.kind === 'type');
  const columns = paired(made.columns, served.columns ?? [], {
    subject: (name) => `${label}.${name}`,
    mayLack: ({ doubt }) => doubt !== undefined || !served.columns,
    mayHaveMore: ({ hidden }) => made.open || hidden === true,
    both({ type, notNull, filled, doubt }, other) {
      if (!hasTypes || doubt || !type) return [];
      // These are NOT NULL without saying so, or may be.
      const isImplied =
        notNull === undefined || type.name === 'sysname' || filled === 'rowversion' || filled === 'generated';
      return [
        typesOf(type, other.type),
        isImplied ? undefined : [notNull, other.notNull].map((is) => (is ? 'NOT NULL' : 'NULL')),
      ];
    },
  });
  const parameters = paired(made.parameters ?? [], served.parameters ?? [], {
    subject: (name) => `The parameter ${name} of ${label}`,
    mayLack: () => false,
    mayHaveMore: () => !made.parameters,
    both: ({ type, output, optional }, other) => [
      type && typesOf(type, other.type),
      [output, other.output].map((is) => (is ? 'OUTPUT' : 'input')),
      type && isBuiltIn(type) && other.default !== 'unknown'
        ? [optional, other.default].map((is) => (is ? 'optional' : 'required'))
        : undefined,
    ],
  });
  const [own, others] = [made.parameters, served.parameters].map(
    (all) => all?.map(({ name }) => name).join(', ') ?? '',
  );
  if (made.parameters && !parameters.length && nameKey(own ?? '') !== nameKey(others ?? ''))
    parameters.push(differs(`The order of the parameters of ${label}`, own, others));
  return [...columns, ...parameters];
}

interface Pairing<Own, Other> {
  subject(name: string): string;
  /** We can't be sure that the server lacks it. */
  mayLack(own: Own): boolean;
  /** We can't be sure that the folder lacks it. */
  mayHaveMore(other: Other): boolean;
  /** Each trait in words, here and on the server. */
  both(own: Own, other: Other): (string[] | undefined)[];
}

function paired<Own extends { name: string }, Other extends { name: string }>(
  owns: Own[],
  others: Other[],
  { subject, mayLack, mayHaveMore, both }: Pairing<Own, Other>,
): string[] {
  const left = new Map(others.map((other) => [nameKey(other.name), other]));
  const found = owns.flatMap((own) => {
    const other = left.get(nameKey(own.name));
    left.delete(nameKey(own.name));
    if (!other) return mayLack(own) ? [] : `${subject(own.name)} is not on the server.`;
    return both(own, other).flatMap(([here, there] = []) =>
      here === there ? [] : differs(subject(own.name), here, there),
    );
  });
  const extra = [...left.values()].filter((other) => !mayHaveMore(other));
  return [...found, ...extra.map(({ name }) => `${subject(name)} is only on the server.`)];
}

function differs(subject: string, here = '', there = ''): string {
  return `${subject} is ${here} here, and ${there} on the server.`;
}

function typesOf(own: SqlType, other: string): string[] | undefined {
  return isBuiltIn(own) && !own.sizes.some(Number.isNaN) ? [own, sqlTypeOf(other)].map(asStored) : undefined;
}

/** With the sizes that the server gives a type which has none. */
function asStored({ name, sizes }: SqlType): string {
  const [first, second] = sizes;
  if (name === 'sysname') return 'nvarchar(128)';
  if (name === 'float') return first !== undefined && first <= 24 ? 'real' : name;
  if (name === 'decimal' || name === 'numeric') return `${name}(${first ?? 18},${second ?? 0})`;
  if (/^(time|datetime2|datetimeoffset)$/.test(name)) return `${name}(${first ?? 7})`;
  return /char$|binary$/.test(name) ? `${name}(${first === Infinity ? 'max' : first})` : name;
}
