// Questions about a pipeline's tasks and files.

import { type Diagnostic, type FileSpan, groupBy, ifSame, isError, query, startOf, weaklyMemoized } from '../base';
import { MANIFEST, type ModelTag, settingIn, type TaskKeys } from '../config';
import { nameParts } from '../tsql';
import { discoveryOf, loadableFilesOf } from './discovery';
import { taskNameOf } from './files/ids';
import type { PipelineFiles } from './files/inputs';
import { isReached } from './files/search-path';
import { searchedNamesOf } from './files/searched';
import { traitsAmongAll } from './files/traits';
import type { Pipeline } from './pipeline';
import { objectName, type TaskReference, taskReferencesOf } from './task-references';
import { loadedTemplatesOf, templatePathsOf } from './task-templates';
import { taskTreeOf } from './task-tree';
import { labelOf } from './tasks/folders';
import { type Task, valueTemplatesOf } from './tasks/task';
import { isVirtual } from './templates/templates';

/** Unlike `pipeline.tasks`, these few look at no other task's header. */
export const taskWithId = query(({ files }: Pipeline, id: string) => taskTreeOf(files).byId.get(id)?.task);

export function taskCount({ files }: Pipeline): number {
  return taskTreeOf(files).byId.size;
}

/** The tasks that a file is the template of. */
export function tasksOfFile({ files }: Pipeline, file: string): Task[] {
  return (placedByFile(files).get(file) ?? []).map(({ task }) => task);
}

const placedByFile = query((files: PipelineFiles) => groupBy(taskTreeOf(files).byId.values(), ({ file }) => file));

/** The params of the tasks that have their own. */
export function ownParamsOf({ files }: Pipeline): Task['params'][] {
  return taskTreeOf(files).withParams.map(({ task }) => task.params);
}

/** The files of the sqlcmd runners. */
export function runnersOf({ files }: Pipeline): string[] {
  return [...new Set(taskTreeOf(files).runLines.map(({ file }) => file))];
}

export function tasksWithParameters({ files }: Pipeline): Task[] {
  return taskTreeOf(files).withParameters.map(({ task }) => task);
}

/** Stands for a file that is no task, such as a disabled or included one, so that it can still be rendered. */
export function standInTask({ settings, files }: Pipeline, file: string): Task {
  const task = taskTreeOf(files).leftOut(file);
  if (task) return { ...task, scriptPath: file, model: undefined, check: undefined, branch: undefined };
  const name = taskNameOf(file);
  // With a part of the manifest unread, its defaults could lead to the wrong server.
  const settingErrors = discoveryOf(files).doubts.filter(isError);
  const own = { params: new Map(), allow: [], settingErrors, declaration: startOf(file) };
  return { id: name, name, file, templatePath: file, scriptPath: file, settings: settings.defaults, ...own };
}

/** What `pipeline.loadedWith` gives for one of a task's templates, with the templates of its settings. */
export function loadedByTask(pipeline: Pipeline, task: Task, path = task.scriptPath): string[] {
  if (!task.parameters && !task.databaseTemplate) return pipeline.loadedWith(path);
  const paths = [path, ...valueTemplatesOf(task).map((template) => template.path)];
  return [...new Set(paths.flatMap(pipeline.loadedWith))];
}

/** Where the value of a task's key is written; if nowhere, its declaration. */
export function settingAt({ files }: Pipeline, task: Task, key: keyof TaskKeys): FileSpan {
  return settingIn(layersByTask(files).get(task) ?? [], key) ?? task.declaration;
}

const layersByTask = query(
  (files: PipelineFiles) => new Map(taskTreeOf(files).placed.map(({ task, layers }) => [task, layers])),
);

export function templatePaths({ files }: Pipeline): string[] {
  return templatePathsOf(files);
}

/** Whether a task is made of this file, or may load it. */
export function usesFile(pipeline: Pipeline, file: string): boolean {
  if (!isReached(pipeline.files, file)) return false;
  return tasksOfFile(pipeline, file).length > 0 || setOf(templatePaths(pipeline)).has(file);
}

const setOf = weaklyMemoized((paths: string[]) => new Set(paths));

export function loadableFiles({ files }: Pipeline): string[] {
  return loadableFilesOf(files);
}

/** The same by the names that load them, with those of the search folders. */
export const loadableNames = query(
  ({ files }: Pipeline): string[] => [...new Set([...loadableFilesOf(files), ...searchedNamesOf(files)])],
  ifSame,
);

/** The name of a table that a check refers to. Undefined if a tag names a task that is no model. */
export function partsOfTable(pipeline: Pipeline, table: string[] | Pick<ModelTag, 'id'>): string[] | undefined {
  if (Array.isArray(table)) return table;
  const task = taskWithId(pipeline, table.id);
  const name = task && objectName(task);
  return name ? nameParts(name) : undefined;
}

export function taskReferences({ files }: Pipeline, file: string): TaskReference[] {
  return [...taskReferencesOf(files, file).values()];
}

/** The problems of the manifest, the headers and the files, those that are only loaded included. */
export const loadProblemsOf = query(({ files }: Pipeline): Diagnostic[] => {
  const { problems, templateSpecs } = taskTreeOf(files);
  const loaded = [...loadedTemplatesOf(files).keys()].filter((path) => !isVirtual(templateSpecs.get(path)));
  return [...new Set([...problems(), ...loaded.flatMap((path) => traitsAmongAll(files, path)?.problems ?? [])])];
});

export function manifestError(pipeline: Pipeline): Diagnostic | undefined {
  return loadProblemsOf(pipeline).find((one) => one.file === MANIFEST && isError(one));
}

/** The id of the task or group that a name in the manifest or a header means. */
export function idNamed({ files }: Pipeline, name: string): string {
  const [entry] = taskTreeOf(files).names.matches(name);
  return entry ? labelOf(entry) : name;
}
