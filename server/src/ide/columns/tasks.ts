// Which tasks can have a use of a name. It asks only what a check has already worked out, so that few need binding.
import { append, query, type Span } from '../../base';
import { type DataObject, isKnown, summaryOf } from '../../catalog';
import type { Schema } from '../../columns';
import { lineageOf } from '../../lineage';
import {
  loadableFiles,
  type Pipeline,
  standInTask,
  type Task,
  TEMPLATE_FILE,
  tasksOfFile,
  templatesOf,
} from '../../project';
import { branchesOf, ownScriptOf } from '../../render';
import type { Home } from '../../tsql';
import { type Word, wordFinder } from './words';

/** By template, the tasks that it is part of. A file that is part of none, such as a disabled task, has a stand-in. */
const loadersOf = query((pipeline: Pipeline) => {
  const byFile = new Map<string, Task[]>();
  const templates = templatesOf(pipeline.files);
  const ofAnyFile: Task[] = [];
  for (const task of pipeline.tasks.values()) {
    const files = new Set(pipeline.loadedWith(ownScriptOf(task)));
    // A path that a tag works out may be any. The renderings show what it includes, but not what it imports.
    if ([...files].some((file) => templates.loads(file).paths.includes(undefined))) {
      ofAnyFile.push(task);
      for (const { pieces } of branchesOf(pipeline, task).renderings) for (const { file } of pieces) files.add(file);
    }
    for (const file of files) append(byFile, file, task);
  }
  for (const file of pipeline.lone ? [] : loadableFiles(pipeline)) {
    if (TEMPLATE_FILE.test(file) && !tasksOfFile(pipeline, file).length)
      byFile.set(file, [...new Set([...(byFile.get(file) ?? [standInTask(pipeline, file)]), ...ofAnyFile])]);
  }
  return byFile;
});

export function tasksLoading(pipeline: Pipeline, file: string): Task[] {
  return loadersOf(pipeline).get(file) ?? [standInTask(pipeline, file)];
}

/** Those whose templates have the word. */
export function tasksSpelling(pipeline: Pipeline, word: Pick<Word, 'isIn'>): Set<Task> {
  const templates = templatesOf(pipeline.files);
  return new Set([...loadersOf(pipeline)].flatMap(([file, tasks]) => (word.isIn(templates.sqlOf(file)) ? tasks : [])));
}

/** The table lineage's object that is this one, and the synonyms that may stand for it. */
export function objectsOf(pipeline: Pipeline, schema: Schema, { id, parts }: Home): DataObject[] {
  const { objects } = lineageOf(pipeline);
  const own = objects.filter((object) => schema.idOf(object) === id);
  const synonyms = new Set([
    ...objects.filter(({ kind }) => kind === 'synonym'),
    ...own.flatMap(({ uses }) => uses.flatMap(({ through }) => through ?? [])),
  ]);
  const name = parts.at(-1)?.toLowerCase();
  return [...own, ...[...synonyms].filter((one) => schema.finalObject(one).target?.at(-1)?.toLowerCase() === name)];
}

/** Those that name an object, and those of `spelling` that may: in a string, in dynamic SQL or by a value of the run. */
export function tasksNaming(pipeline: Pipeline, schema: Schema, home: Home, spelling: Set<Task>): Task[] {
  const objects = objectsOf(pipeline, schema, home).flatMap((object) => [object, ...object.lookalikes]);
  const ids = new Set([
    ...objects.flatMap(({ mentions }) => mentions.map(({ task }) => task)),
    ...schema.definersOf(home.id),
  ]);
  const spellingObject = tasksSpelling(pipeline, wordFinder(home.parts.at(-1) ?? ''));
  const mayName = (task: Task): boolean => {
    if (spellingObject.has(task) || pipeline.tasks.get(task.id) !== task) return spellingObject.has(task);
    const { dynamic, sites } = summaryOf(pipeline, task);
    return dynamic.length > 0 || sites.some((site) => !isKnown(site) || site.effect.parts.at(-1)?.includes('$('));
  };
  return [...[...ids].flatMap((id) => pipeline.tasks.get(id) ?? []), ...[...spelling].filter(mayName)];
}

export const hasDynamicSql = query((pipeline: Pipeline): boolean =>
  [...pipeline.tasks.values()].some((task) => summaryOf(pipeline, task).dynamic.length > 0),
);

/** Those with a string that is just this name, if there is dynamic SQL that it could reach by way of a table. */
export function tasksQuoting(pipeline: Pipeline, word: Word): Task[] {
  const isQuoted = (text: string, { start, end }: Span) =>
    /' ?$/.test(text.slice(Math.max(0, start - 2), start)) && /^ ?'/.test(text.slice(end, end + 2));
  const isIn = (text: string) => word.spansIn(text).some((span) => isQuoted(text, span));
  return hasDynamicSql(pipeline) ? [...tasksSpelling(pipeline, { isIn })] : [];
}
