// The templates as the chosen tasks have them.
import { ifSame, query, weaklyMemoized } from '../base';
import { loadableFilesOf } from './discovery';
import type { PipelineFiles } from './files/inputs';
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
  const [{ placed }, templates] = [taskTreeOf(files), allTemplates(files)];
  const paths = templates.closure(placed.flatMap(({ scriptPath, templatePath }) => [scriptPath, templatePath]));
  return new Map([...paths].map((path) => [path, templates.loads(path)]));
});

/** Every template that a task may load, the tasks' own included. */
export const templatePathsOf = query((files: PipelineFiles): string[] => {
  const [templates, loaded] = [allTemplates(files), loadedTemplatesOf(files)];
  const isComputed = [...loaded.values()].some(({ paths }) => paths.includes(undefined));
  const paths = isComputed ? templates.closure([...loaded.keys(), ...loadableFilesOf(files)]) : loaded.keys();
  return [...paths].filter((path) => templates.has(path)).sort();
}, ifSame);

/** For a query that goes through them all. */
export function allTemplates(files: PipelineFiles): Templates {
  const { templateSpecs } = taskTreeOf(files);
  return new Templates(files, (path) => templateSpecs.get(path), outlineAmongAll);
}
