// The columns and objects that a typed name means.

import { closestName } from '../../base';
import type { DataObject } from '../../catalog';
import type { Pipeline } from '../../project';
import { bracketed, nameKey, nameParts } from '../../tsql';
import { OTHERS } from '../lineage/cells';
import { tablesOf } from '../lineage/tables';
import { columnLineageOf } from '../lineage/task';
import { columnsOfTable } from '../lineage/trace';
import { schemaOf } from '../schema';
import { subjectOf } from './outputs';
import type { Subject } from './types';

/** A name may leave out its database, and its schema where only one fits. */
export function subjectsNamed(pipeline: Pipeline, name: string): Subject[] | { problem: string } {
  const parts = (nameParts(name) ?? name.split('.')).map(nameKey);
  const objects = [...tablesOf(pipeline).objects].filter(([, object]) => object.name);
  const named = (typed: string[]) => {
    const fitting = objects.filter(([, object]) => fits(object, typed));
    const exact = fitting.filter(([, { database }]) => database === typed.slice(0, -2).join('.'));
    return typed.length > 1 && exact.length ? exact : fitting;
  };
  const whole = named(parts);
  const owners = whole.length || parts.length < 2 ? whole : named(parts.slice(0, -1));
  const labels = [...new Set(owners.map(([, { schema, name: last }]) => `${schema}.${last}`))];
  if (labels.length > 1)
    return { problem: `'${name}' could mean ${owners.map(([, { label }]) => label).join(' or ')}. Add the schema.` };
  if (whole.length) return whole.map(([table, { label }]) => ({ table, tableLabel: label }));

  const key = parts.at(-1) ?? '';
  const columns = owners
    .flatMap(([table]) => columnsOfTable(pipeline, table))
    .filter((column) => column.key !== OTHERS);
  const found = columns.filter((column) => nameKey(column.key) === key);
  if (found.length) return found.map(subjectOf);
  const [owner] = owners;
  if (!owner)
    return {
      problem: `No task names '${name}'. ${adviceFor(
        parts,
        objects.map(([, object]) => object),
      )}`,
    };
  const [table, object] = owner;
  const { open, target } = schemaOf(pipeline).finalObject(object);
  const meant = target && named(target.map(nameKey)).find(([, { kind }]) => kind !== 'synonym');
  if (meant) return subjectsNamed(pipeline, [...target, key].map((part) => part && bracketed(part)).join('.'));
  const nearest = closestName(
    key,
    columns.map((column) => column.name),
  );
  // A `*` may pass on a column that no task names.
  if (open && (!nearest || hasGaps(pipeline, table)))
    return [{ table, tableLabel: object.label, column: { name: key, key } }];
  const advice = nearest ? ` Did you mean '${object.label}.${nearest}'?` : '';
  const typed = nameParts(name)?.at(-1) ?? key;
  const fact = open ? `No task names '${object.label}.${typed}'.` : `${object.label} has no column '${typed}'.`;
  return { problem: fact + advice };
}

/** Some task that uses the table has values that can't be followed. */
function hasGaps(pipeline: Pipeline, table: string): boolean {
  return tablesOf(pipeline)
    .tasksAt(table)
    .flatMap((id) => pipeline.tasks.get(id) ?? [])
    .some((task) => {
      const { writes, conditions, viewConditions, unknownResults } = columnLineageOf(pipeline, task);
      const sources = writes.flatMap(({ edges }) => edges.map(({ from }) => from));
      const inViews = viewConditions.flatMap((view) => view.sources);
      return [...sources, ...conditions, ...inViews, ...unknownResults].some(({ kind }) => kind === 'unknown');
    });
}

function fits(object: DataObject, typed: string[]): boolean {
  const [name, schema, database] = typed.toReversed();
  if (name !== object.name || (schema && schema !== object.schema) || typed.length > 4) return false;
  // The name of a connection's own database isn't known.
  return !database || !object.database || object.database === typed.slice(0, -2).join('.');
}

function adviceFor(parts: string[], objects: DataObject[]): string {
  const labels = objects.map(({ label }) => label);
  const nearestTo = (typed: string[]): string | undefined => {
    if (typed.length !== 1) return closestName(typed.join('.'), labels);
    const nearest = closestName(
      typed.join(),
      objects.map(({ name }) => name),
    );
    return objects.find(({ name }) => name === nearest)?.label;
  };
  const owner = parts.length > 1 ? nearestTo(parts.slice(0, -1)) : undefined;
  const nearest = parts.length > 2 ? (owner ? `${owner}.${parts.at(-1)}` : nearestTo(parts)) : nearestTo(parts);
  return nearest ? `Did you mean '${nearest}'?` : 'Write it as schema.table or schema.table.column.';
}
