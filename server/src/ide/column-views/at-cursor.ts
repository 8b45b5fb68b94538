// Which stored column to follow from a place in a file.
import type { FileSpan } from '../../base';
import { boundRenderings, type ColumnWrite, schemaOf } from '../../columns';
import { sourceSpanOf } from '../../jinja';
import { lineageOf } from '../../lineage';
import { type Pipeline, type Task, tasksOfFile } from '../../project';
import type { Column, Input } from '../../tsql';
import { touches } from '../cursor';
import type { FileOffset, Snapshot } from '../snapshot';
import { referencesAt } from '../sql/cursor';
import { lineageOfTask } from './path';
import type { ColumnRef } from './types';

/** The one that is named there; or else those that the value there ends up in; or else those that it is made from. */
export function storedColumnsAt({ pipeline }: Snapshot, at: FileOffset): ColumnRef[] {
  const tasks = tasksOfFile(pipeline, at.file);
  const renderings = tasks.flatMap((task) => boundRenderings(pipeline, task, schemaOf(pipeline)));
  const found = referencesAt(renderings, at).flatMap(({ reference: { target }, rendering }) =>
    target.kind === 'column' || target.kind === 'variable' ? [{ target, rendering }] : [],
  );
  const targets = found.map(({ target }) => target);
  const named = storedAmong(targets);
  if (named.length) return named;

  // An alias lies outside its expression, and a variable or a temporary table gets its values elsewhere.
  const values = found.flatMap(({ target, rendering }) => {
    const span = target.kind === 'column' && target.value?.span;
    return (span && sourceSpanOf(rendering.pieces, span)) || [];
  });
  const labels = targets.flatMap((target) => {
    if (target.kind === 'variable') return target.key;
    return target.home ? `${target.home.label}.${target.name}`.toLowerCase() : [];
  });
  const isMeant = ({ file, span, label = '' }: FileSpan & { label?: string }) =>
    values.some((value) => value.file === file && value.span.start >= span.start && value.span.end <= span.end) ||
    (file === at.file && (touches(span, at.offset) || labels.includes(label.toLowerCase())));
  const ends = writesBy(pipeline, tasks)
    .filter(({ places, edges }) => places.some(isMeant) || edges.some(({ steps }) => steps().some(isMeant)))
    .map(({ column }) => ({ table: { id: column.table, label: column.tableLabel }, column: column.name }));
  return ends.length ? distinct(ends) : storedAmong(withInputs(targets));
}

/** Of these tasks, and of those that call the routines which they define. */
function writesBy(pipeline: Pipeline, tasks: Task[]): ColumnWrite[] {
  const own = new Set(tasks.map(({ id }) => id));
  const routines = lineageOf(pipeline).objects.filter(
    ({ kind, mentions }) =>
      (kind === 'procedure' || kind === 'function') &&
      mentions.some(({ task, role }) => role === 'create' && own.has(task)),
  );
  const callers = routines.flatMap(({ uses }) => uses.map(({ task }) => task));
  return [...new Set([...own, ...callers])].flatMap((id) => lineageOfTask(pipeline, id)?.writes ?? []);
}

function withInputs(starts: Input[]): Input[] {
  const all = new Set(starts);
  for (const one of all) if (one.kind === 'column') for (const input of one.value?.inputs ?? []) all.add(input);
  return [...all];
}

function storedAmong(inputs: Input[]): ColumnRef[] {
  const columns = inputs.filter((input): input is Column => input.kind === 'column');
  return distinct(
    columns.flatMap(({ home, name }) =>
      home?.kind === 'stored' ? [{ table: { id: home.id, label: home.label }, column: name }] : [],
    ),
  );
}

function distinct(refs: ColumnRef[]): ColumnRef[] {
  return [...new Map(refs.map((ref) => [`${ref.table.id}\n${ref.column.toLowerCase()}`, ref])).values()];
}
