import { type FileSpan, startOf } from '../base';
import type { DataObject, Role } from '../catalog';
import { type Pipeline, tasksOfFile } from '../project';
import { paramsOf } from '../render';
import { sqlDefinition, sqlReferences } from './columns/navigation';
import type { FileOffset } from './snapshot';
import { type Occurrence, occurrenceAt, occurrencesOf } from './symbols';
import { mentionSpans, objectsAt } from './tables';

export function definition(pipeline: Pipeline, at: FileOffset): { origin: FileSpan; targets: FileSpan[] } | undefined {
  const origin = occurrenceAt(pipeline, at);
  if (origin) return { origin, targets: declarationsOf(pipeline, origin) };
  const found = objectsAt(pipeline, at);
  if (!found) return sqlDefinition(pipeline, at);
  return { origin: found.origin, targets: placesNaming(pipeline, found.objects, (role) => role === 'create') };
}

/** At the very start of a file, those of its task and of the file itself. */
export function references(pipeline: Pipeline, at: FileOffset, withDeclarations: boolean): FileSpan[] {
  const named = occurrenceAt(pipeline, at);
  const objects = named ? undefined : objectsAt(pipeline, at)?.objects;
  if (objects) return placesNaming(pipeline, objects, (role) => withDeclarations || role !== 'create');
  const inSql = named ? undefined : sqlReferences(pipeline, at, withDeclarations);
  if (inSql) return inSql;
  const origins = named ? [named] : at.offset === 0 ? namesOfFile(pipeline, at.file) : [];
  return origins
    .flatMap((origin) => occurrencesOf(pipeline, origin))
    .filter(({ declares }) => withDeclarations || !declares);
}

/** A file that several tasks share is there once. */
function placesNaming(pipeline: Pipeline, objects: DataObject[], counts: (role: Role) => boolean): FileSpan[] {
  const mentions = objects.flatMap((object) => mentionSpans(pipeline, object)).filter(({ role }) => counts(role));
  return [...new Map(mentions.map(({ file, span }) => [`${file}:${span.start}`, { file, span }])).values()];
}

function namesOfFile(pipeline: Pipeline, file: string): Occurrence[] {
  const tasks = tasksOfFile(pipeline, file).map(({ id }): Occurrence => ({ kind: 'task', id, ...startOf(file) }));
  return [...tasks, { kind: 'file', id: file, ...startOf(file) }];
}

function declarationsOf(pipeline: Pipeline, origin: Occurrence): FileSpan[] {
  const { kind, id } = origin;
  if (kind === 'task') return [pipeline.tasks.get(id)?.declaration ?? []].flat();
  if (kind === 'file' && pipeline.text(id) !== undefined) return [startOf(id)];
  if (kind === 'file' || kind === 'folder') {
    return [...pipeline.tasks.values()].flatMap(({ file }) => (file?.startsWith(`${id}/`) ? [startOf(file)] : []));
  }
  // A task's own param wins over the pipeline's.
  const nearest =
    kind === 'param'
      ? tasksOfFile(pipeline, origin.file).flatMap((task) => paramsOf(pipeline, task).get(id) ?? [])
      : [];
  if (nearest.length) return [...new Set(nearest)].map(({ declaration }) => declaration);
  return occurrencesOf(pipeline, origin).filter(({ declares }) => declares);
}
