// Where a pipeline reaches beyond its own folder. A file is known by its real path from that folder, which may begin
// with `../`. A name is what a template loads it by.
import {
  type Diagnostic,
  diagnostic,
  ifSame,
  insidePath,
  isAbove,
  isWithin,
  messageOf,
  parentOf,
  query,
  weaklyMemoized,
} from '../../base';
import type { PipelineFiles } from './inputs';
import { manifestOf } from './source';

/** Jinja's loaders take no `..`, so a file that no search folder has is named `_sqldag_above/2/sql/a.sql`. */
const ABOVE = '_sqldag_above/';
const NAME_ABOVE = /^_sqldag_above\/([1-9]\d?)\/(.+)$/s;

/** The folders of `search_path` that may be read, in order. */
export const searchPathOf = query((files: PipelineFiles): string[] => {
  const written = manifestOf(files).keys.search_path ?? [];
  return [...new Set(written.flatMap((folder) => repositoryPath(files, folder) || []))];
}, ifSame);

/** The search folders and the files of tasks that lie outside the pipeline's folder. Nothing else there is a template. */
export const outerPathsOf = query((files: PipelineFiles): Set<string> => {
  const entries = Object.values(manifestOf(files).keys.tasks ?? {});
  const named = entries.flatMap(({ file }) => (file?.includes('..') && repositoryPath(files, file)) || []);
  return new Set([...searchPathOf(files), ...named].filter(isAbove));
}, ifSame);

/** Whether a template can lie at this path. */
export function isReached(files: PipelineFiles, path: string): boolean {
  if (!isAbove(path)) return insidePath(path) === path;
  if (repositoryPath(files, path) !== path) return false;
  return outerPathsOf(files).has(path) || searchPathOf(files).some((folder) => isWithin(folder, path));
}

/** Whether a change to a file or folder outside the pipeline's folder can bear on the pipeline. */
export function isAffectedBy(files: PipelineFiles, path: string): boolean {
  return withFoldersOf(outerPathsOf(files)).has(path) || isReached(files, path);
}

const withFoldersOf = weaklyMemoized((paths: Set<string>) => {
  const all = new Set(paths);
  for (const path of all) all.add(parentOf(path));
  return all;
});

/** A path as typed, as the shortest from the pipeline's folder. Undefined if it leaves the repository, or is hidden there. */
export function repositoryPath({ options }: PipelineFiles, typed: string): string | undefined {
  const inside = insidePath(typed);
  if (inside !== undefined || /^([\\/]|[A-Za-z]:)/.test(typed)) return inside;
  const home = options.repository?.place.split('/').filter(Boolean) ?? [];
  const parts = [...home];
  for (const part of typed.split(/[\\/]/)) {
    if (part === '..' && parts.pop() === undefined) return undefined;
    if (!/^\.{0,2}$/.test(part)) parts.push(part);
  }
  const shared = home.findIndex((part, index) => part !== parts[index]);
  if (shared < 0) return parts.slice(home.length).join('/');
  const rest = parts.slice(shared);
  return rest.some((part) => part.startsWith('.'))
    ? undefined
    : [...home.slice(shared).map(() => '..'), ...rest].join('/');
}

/** Why `repositoryPath` refuses a path, and what to do. */
export function whyRefused({ options }: PipelineFiles, typed: string): string {
  if (/^([\\/]|[A-Za-z]:)/.test(typed)) return `'${typed}' is an absolute path. Write it from the pipeline's folder.`;
  if (/(^|[\\/])\.(?!\.?([\\/]|$))/.test(typed))
    return `'${typed}' is hidden, and outside the pipeline's folder nothing hidden is read.`;
  const advice = options.repository?.isGuessed
    ? " With no git, that is taken to begin at most three folders up, and below a folder such as Downloads. Run 'git init' at its top."
    : '';
  return `'${typed}' leads outside the repository.${advice}`;
}

/**
 * The file that a name loads: that of the pipeline's own folder, or else of the first search folder that has one. With
 * none, it is the name itself.
 */
export function fileNamed(
  files: PipelineFiles,
  name: string,
  exists: (path: string) => boolean,
  folders = searchPathOf(files),
): string {
  const [, levels, rest] = (name.startsWith(ABOVE) && NAME_ABOVE.exec(name)) || [];
  if (levels) return '../'.repeat(Number(levels)) + rest;
  if (!folders.length || !name || insidePath(name) !== name || exists(name)) return name;
  for (const folder of folders) {
    const path = repositoryPath(files, `${folder}/${name}`);
    if (path && exists(path)) return path;
  }
  return name;
}

/** The names that the search folders give a path, be they hidden by another file or not. */
export function searchNamesOf(files: PipelineFiles, path: string, folders = searchPathOf(files)): string[] {
  const home = files.options.repository?.place ?? '';
  const fromTop = (one: string): string[] => {
    const parts = home ? home.split('/') : [];
    for (const part of one.split('/')) part === '..' ? parts.pop() : parts.push(part);
    return parts;
  };
  return folders.flatMap((folder) =>
    isWithin(folder, path) ? fromTop(path).slice(fromTop(folder).length).join('/') || [] : [],
  );
}

/** A name that loads this file. */
export function nameOfFile(files: PipelineFiles, path: string, exists: (path: string) => boolean): string {
  if (!isAbove(path)) return path;
  const name = searchNamesOf(files, path).find((one) => fileNamed(files, one, exists) === path);
  return name ?? path.replace(/^(\.\.\/)+/, (up) => `${ABOVE}${up.length / 3}/`);
}

export function searchPathProblems(files: PipelineFiles): Diagnostic[] {
  const { keys, yaml } = manifestOf(files);
  return (keys.search_path ?? []).flatMap((typed, index) => {
    const folder = repositoryPath(files, typed);
    const why = folder === undefined ? whyRefused(files, typed) : whyUnlisted(files, folder, typed);
    return why ? diagnostic('invalid-value', yaml.itemAt(['search_path'], index), why) : [];
  });
}

function whyUnlisted(files: PipelineFiles, folder: string, typed: string): string | undefined {
  try {
    files.list(folder);
    return undefined;
  } catch (error) {
    return `Can't search '${typed}': ${messageOf(error)}. Write a folder's path from the pipeline's folder.`;
  }
}
