// The templates as the chosen tasks have them.
import { ifSame, isAbove, query, weaklyMemoized } from '../base';
import { isParameterPath } from '../config';
import { loadableFilesOf } from './discovery';
import type { PipelineFiles } from './files/inputs';
import { computableNamesOf, shipsOwnFolder } from './files/searched';
import { outlineAmongAll } from './files/traits';
import { taskTreeOf } from './task-tree';
import type { Loads } from './templates/loads';
import { Templates } from './templates/templates';

const specOf = query((files: PipelineFiles, path: string) => taskTreeOf(files).templateSpecs.get(path), ifSame);

export const templatesOf = weaklyMemoized(
  (files: PipelineFiles) => new Templates(files, (path) => specOf(files, path)),
);

/** The tasks' templates, and all that they load by a literal path, each with what it loads. */
export const loadedTemplatesOf = query((files: PipelineFiles): Map<string, Loads> => {
  const [{ placed, templateSpecs }, templates] = [taskTreeOf(files), allTemplates(files)];
  const own = placed.flatMap(({ scriptPath, templatePath }) => [scriptPath, templatePath]);
  const paths = templates.closure(own.concat([...templateSpecs.keys()].filter(isParameterPath)));
  return new Map([...paths].map((path) => [path, templates.loads(path)]));
});

/** Every template that a task may load, the tasks' own included. */
export const templatePathsOf = query((files: PipelineFiles): string[] => {
  const [templates, loaded] = [allTemplates(files), loadedTemplatesOf(files)];
  const isComputed = [...loaded.values()].some(({ paths }) => paths.includes(undefined));
  const paths = new Set(
    isComputed && shipsOwnFolder(files) ? [...loaded.keys(), ...loadableFilesOf(files)] : loaded.keys(),
  );
  const starts = new Set<string>();
  for (const path of isComputed ? paths : [])
    for (const name of namesLoadedBy(files, templates.namesLoaded(path), starts)) paths.add(templates.fileNamed(name));
  return [...paths].filter((path) => templates.has(path)).sort();
}, ifSame);

/** The path of each of those templates, by each name that it has in the DAG, in the order of the names. */
export const templateNamesOf = query((files: PipelineFiles): Map<string, string> => {
  const [templates, paths] = [allTemplates(files), new Set(templatePathsOf(files))];
  const ofTasks = taskTreeOf(files).placed.map(({ templatePath }) => templates.nameOf(templatePath));
  const starts = new Set<string>();
  const loaded = [...paths].flatMap((path) => namesLoadedBy(files, templates.namesLoaded(path), starts));
  const own = [...paths].filter((path) => !isAbove(path));
  const names = [...new Set([...own, ...ofTasks, ...loaded])].sort();
  const named = names.map((name) => [name, templates.fileNamed(name)] as const);
  return new Map(named.filter(([, path]) => paths.has(path)));
});

/** The literal ones, and those in search folders that a computed path could mean, unless its start was `seen` before. */
function namesLoadedBy(files: PipelineFiles, { paths, starts = [] }: Loads, seen: Set<string>): string[] {
  const fresh = starts.filter((start) => !seen.has(start) && seen.add(start));
  return [...paths.flatMap((name) => name || []), ...fresh.flatMap((start) => [...computableNamesOf(files, start)])];
}

/** For a query that goes through them all. */
export function allTemplates(files: PipelineFiles): Templates {
  const { templateSpecs } = taskTreeOf(files);
  return new Templates(files, (path) => templateSpecs.get(path), outlineAmongAll);
}
