// The file that a task's `file` names.
import { type Diagnostic, diagnostic, insidePath, misspelling } from '../../base';
import type { Mention } from '../../config';
import type { PipelineFiles } from '../files/inputs';
import type { Listing } from '../files/listing';
import { fileNamed, isReached, repositoryPath, searchPathOf, whyRefused } from '../files/search-path';
import { searchedNamesOf } from '../files/searched';
import { outlineAmongAll } from '../files/traits';

/** A path with `..` in it starts at the pipeline's folder, and any other is searched for. Undefined if there is none. */
export function taskFileNamed(files: PipelineFiles, typed: string): string | undefined {
  const exists = (path: string): boolean => isReached(files, path) && outlineAmongAll(files, path) !== undefined;
  const name = insidePath(typed);
  const path = name === undefined ? repositoryPath(files, typed) : fileNamed(files, name, exists);
  return path && exists(path) ? path : undefined;
}

export function noTaskFile(files: PipelineFiles, mention: Mention, { sqlFiles }: Listing): Diagnostic {
  const { name, ...at } = mention;
  if (repositoryPath(files, name) === undefined) return diagnostic('invalid-value', at, whyRefused(files, name));
  if (insidePath(name) === undefined)
    return diagnostic('invalid-value', at, `There is no file '${name}'. Its path starts at the pipeline's folder.`);
  const searched = searchPathOf(files).length ? " or a folder of 'search_path'" : '';
  const message = `There is no file '${name}' inside the pipeline${searched}.`;
  return misspelling('invalid-value', mention, [...sqlFiles, ...searchedNamesOf(files)], message);
}
