// The templates that the search folders hold.
import { baseName, ifSame, parentOf, query } from '../../base';
import { listTemplateFiles } from './discover';
import type { PipelineFiles, SourceFiles } from './inputs';
import { repositoryPath, searchPathOf } from './search-path';
import { manifestOf } from './source';

/** By name. Of two with one name, only the first is ever loaded. */
export const searchedNamesOf = query(
  (files: PipelineFiles) => [...new Set(searchPathOf(files).flatMap((folder) => templatesIn(files, folder)))],
  ifSame,
);

/**
 * The names that a computed path can load from the search folders, if it begins with `start`. All of them go into the
 * DAG, so a folder that holds the pipeline, as the whole repository does, gives none to a path that could be anything.
 */
export const computableNamesOf = query((files: PipelineFiles, start: string): Set<string> => {
  const inner = parentOf(start);
  const isWhole = (folder: string): boolean => (folder ? baseName(folder) === '..' : !files.options.repository?.place);
  const names = [...(shipsOwnFolder(files) ? [] : ['']), ...searchPathOf(files)].flatMap((folder) => {
    const isRefused = (!start && isWhole(folder)) || /(^|\/)\./.test(inner);
    const path = isRefused ? undefined : repositoryPath(files, `${folder || '.'}/${inner}`);
    return path === undefined ? [] : templatesIn(files, path).map((name) => (inner ? `${inner}/${name}` : name));
  });
  return new Set(names.filter((name) => name.startsWith(start)));
}, ifSame);

/** With `discover: false` the pipeline's folder may hold anything, so it counts as a search folder does. */
export const shipsOwnFolder = query((files: PipelineFiles) => manifestOf(files).keys.discover !== false);

const templatesIn = query((files: PipelineFiles, folder: string): string[] => {
  const pathOf = (inner: string): string => repositoryPath(files, `${folder || '.'}/${inner}`) ?? folder;
  const below: SourceFiles = {
    list(inner) {
      const entries = files.list(pathOf(inner));
      // Python's packages bring templates of their own.
      return entries.some(({ name }) => name === 'pyvenv.cfg') ? [] : entries;
    },
    read: (inner) => files.read(pathOf(inner)),
  };
  return listTemplateFiles(below, '');
}, ifSame);
