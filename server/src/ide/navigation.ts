import type { FileSpan } from '../jinja';
import { type Pipeline, paramsOf, tasksOfFile } from '../pipeline';
import { startOf } from '../pipeline/diagnostic';
import type { FileOffset } from './snapshot';
import { type Occurrence, occurrenceAt, occurrencesOf } from './symbols';

export function definition(pipeline: Pipeline, at: FileOffset): { origin: FileSpan; targets: FileSpan[] } | undefined {
  const origin = occurrenceAt(pipeline, at);
  return origin && { origin, targets: declarationsOf(pipeline, origin) };
}

/** At the very start of a file, those of its task and of the file itself. */
export function references(pipeline: Pipeline, at: FileOffset, withDeclarations: boolean): FileSpan[] {
  const named = occurrenceAt(pipeline, at);
  const origins = named ? [named] : at.offset === 0 ? namesOfFile(pipeline, at.file) : [];
  return origins
    .flatMap((origin) => occurrencesOf(pipeline, origin))
    .filter(({ declares }) => withDeclarations || !declares);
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
