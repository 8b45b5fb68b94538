// How a path is to be written once files have moved.
import { insidePath, isAbove, type TextEdit } from '../base';
import { type KeyPath, MANIFEST } from '../config';
import { fileNamed, type Pipeline, repositoryPath, searchNamesOf, searchPathOf } from '../project';
import type { Occurrence } from './symbols';

/** Of a file or a folder, from the pipeline's root. */
export interface Move {
  from: string;
  to: string;
}

/** Where each path goes. */
export type Moved = (path: string) => string;

export function movedBy(moves: Move[]): Moved {
  return (path) => {
    const move = moves.find(({ from }) => path === from || path.startsWith(`${from}/`));
    return move ? move.to + path.slice(move.from.length) : path;
  };
}

/** What is written leads to the file afterwards too. */
export const KEPT = Symbol('kept');

/** Gives what finds the file of a name afterwards, in the way that it was found if that can be; undefined if nothing does. */
export function namesAfter(pipeline: Pipeline, moves: Move[]) {
  const { files } = pipeline;
  const moved = movedBy(moves);
  const movedBack = movedBy(moves.map(({ from, to }) => ({ from: to, to: from })));
  const folders = searchPathOf(files).map(moved);
  const exists = (path: string): boolean =>
    moved(movedBack(path)) === path && (pipeline.text(movedBack(path)) ?? pipeline.template(path)) !== undefined;
  return ({ id, file, span, inYaml }: Occurrence): string | typeof KEPT | undefined => {
    const to = moved(id);
    if (to === id && !folders.length) return KEPT;
    if (repositoryPath(files, to) !== to) return to === id ? KEPT : undefined;
    const typed = pipeline.text(file)?.slice(span.start, span.end) ?? '';
    const written = insidePath(inYaml ? typed : typed.replace(/^\/+/, ''));
    const isMissing = pipeline.text(id) === undefined;
    const leadsThere = (name: string): boolean => isMissing || fileNamed(files, name, exists, folders) === to;
    if (written === undefined || isMissing ? to === id : leadsThere(written)) return KEPT;
    const [own, searched] = [isAbove(to) ? [] : [to], searchNamesOf(files, to, folders)];
    const names = written === undefined ? own : written === id ? [...own, ...searched] : [...searched, ...own];
    return names.find(leadsThere) ?? (inYaml && isAbove(to) ? to : undefined);
  };
}

export function whyUnnamed({ files }: Pipeline, from: string, to: string): string {
  if (!searchPathOf(files).length) return `${from} would be outside the pipeline.`;
  return searchNamesOf(files, to).length
    ? `${from} would be hidden by another file of its name.`
    : `${from} would be outside the pipeline and its 'search_path'.`;
}

export function searchPathEdits(pipeline: Pipeline, moved: Moved): TextEdit[] {
  const written = pipeline.yaml(MANIFEST)?.dataAt(['search_path']);
  const places = Array.isArray(written) ? written.map((_, index) => ['search_path', index]) : [['search_path']];
  return places.flatMap((place) => editAt(pipeline, place, moved));
}

/** For a pipeline whose own folder moves. `moved` gives each outer path as it is from there. */
export function outerPathEdits(pipeline: Pipeline, moved: Moved): TextEdit[] {
  const yaml = pipeline.yaml(MANIFEST);
  const entries = yaml?.dataAt(['tasks']);
  const places = [...(entries instanceof Map ? entries.keys() : [])].map((entry) => ['tasks', entry, 'file']);
  return [...searchPathEdits(pipeline, moved), ...places.flatMap((place) => editAt(pipeline, place, moved))];
}

function editAt(pipeline: Pipeline, place: KeyPath, moved: Moved): TextEdit[] {
  const yaml = pipeline.yaml(MANIFEST);
  const written = yaml?.dataAt(place);
  const path = typeof written === 'string' ? repositoryPath(pipeline.files, written) : undefined;
  if (!yaml || !path || moved(path) === path) return [];
  return [pathEdit(pipeline, { ...yaml.valueAt(place), inYaml: true }, moved(path) || '.')];
}

/** A file's name can hold anything, so it is escaped for the quotes that it stands in. */
export function pathEdit(
  pipeline: Pipeline,
  { file, span, inYaml }: Omit<Occurrence, 'kind' | 'id'>,
  path: string,
): TextEdit {
  const quote = pipeline.text(file)?.[span.start - 1] ?? '';
  if (quote === '"' || (quote === "'" && !inYaml)) return { file, span, text: path.replaceAll(quote, `\\${quote}`) };
  if (quote === "'") return { file, span, text: path.replaceAll("'", "''") };
  return {
    file,
    span,
    text: /^(\.\.(\/|$)|[\p{L}\p{N}_])[\p{L}\p{N}_./*-]*$/u.test(path) ? path : JSON.stringify(path),
  };
}
